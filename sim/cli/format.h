// Quantities and tables for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pimcycle {

// Four digits and the nearest prefix: "1.625 ms".
std::string format_time(double ns);
std::string format_energy(double pj);
std::string format_power(double mw);

// Four digits, or all of the whole part with its thousands marked.
std::string format_number(double number);
std::string format_share(double share);

// "1 core", "2 cores".
std::string counted(int64_t count, std::string_view noun);

// Columns line up. `align` has an l or an r for each. The cells are made printable.
using Rows = std::vector<std::vector<std::string>>;
std::string format_table(const Rows& rows, std::string_view align);

}  // namespace pimcycle
