// Pareto fronts, with less being better in every column.
#pragma once

#include <string>
#include <vector>

namespace pimcycle {

using Costs = std::vector<double>;

// No worse in any column, and better in one.
bool dominates(const Costs& a, const Costs& b);

// Whether each point is dominated by no other with the same workload. A point with a NaN takes no part.
std::vector<bool> pareto_front(const std::vector<Costs>& points, const std::vector<std::string>& workloads);

}  // namespace pimcycle
