#include "sim/cli/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/target/text.h"

namespace pimcycle {
namespace {

std::string with_prefix(double value, std::initializer_list<const char*> units) {
  if (!std::isfinite(value)) return "-";
  const auto* unit = units.begin();
  for (; value >= 999.95 && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{} {}", format_number(value), *unit);
}

}  // namespace

std::string format_time(double ns) { return with_prefix(ns, {"ns", "us", "ms", "s"}); }
std::string format_energy(double pj) { return with_prefix(pj, {"pJ", "nJ", "uJ", "mJ", "J"}); }
std::string format_power(double mw) { return with_prefix(mw, {"mW", "W"}); }

std::string format_number(double number) {
  if (!std::isfinite(number)) return "-";
  if (number < 1000 || number > 1e18) return fmt::format("{:.4g}", number);
  return fmt::format("{}", fmt::group_digits(std::llround(number)));
}

std::string format_share(double share) { return std::isfinite(share) ? fmt::format("{:.1f}%", 100 * share) : "-"; }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_number(static_cast<double>(count)), noun, count == 1 ? "" : "s");
}

std::string format_table(const Rows& rows, std::string_view align) {
  constexpr size_t kWidest = 48;  // one long name should not push every row apart
  std::vector<size_t> widths(align.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), std::min(row[i].size(), kWidest));
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += fmt::format(fmt::runtime(align[i] == 'r' ? "  {:>{}}" : "  {:<{}}"), printable(row[i]), widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace pimcycle
