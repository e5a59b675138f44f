#include "sim/study/pareto.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

namespace pimcycle {

bool dominates(const Costs& a, const Costs& b) { return a != b && std::ranges::equal(a, b, std::less_equal()); }

std::vector<bool> pareto_front(const std::vector<Costs>& points, const std::vector<std::string>& workloads) {
  std::vector<size_t> order;
  for (size_t index = 0; index < points.size(); ++index) {
    if (std::ranges::none_of(points[index], [](double cost) { return std::isnan(cost); })) order.push_back(index);
  }
  // In this order a point can be dominated only from before it, and the latest member is the likeliest to do so.
  std::ranges::sort(order, [&](size_t a, size_t b) {
    return std::tie(workloads.at(a), points[a]) < std::tie(workloads.at(b), points[b]);
  });
  std::vector<size_t> members;
  std::vector<bool> on_front(points.size());
  for (const size_t index : order) {
    if (!members.empty() && workloads.at(members.back()) != workloads.at(index)) members.clear();
    const auto beats = [&](size_t member) { return dominates(points[member], points[index]); };
    const bool repeats = !members.empty() && points[members.back()] == points[index];
    on_front[index] = repeats || std::none_of(members.rbegin(), members.rend(), beats);
    if (on_front[index] && !repeats) members.push_back(index);
  }
  return on_front;
}

}  // namespace pimcycle
