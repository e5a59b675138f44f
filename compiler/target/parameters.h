// The table of a chip's parameters. It drives loading, --set, validation, writing and the reference page.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/value.h"

namespace pimcycle {

// One key, bound to its member of one chip.
struct Parameter {
  std::string key;
  std::variant<int64_t*, double*, bool*, std::string*, Topology*> member;
  std::string_view meaning;
  double min = 0;
  double max = 1e9;

  Value get() const;

  // Throws InputError, naming the key, for text that is not a value in range.
  void set(std::string_view text) const;

  // The last word of the key, or "bytes" for a size.
  std::string_view unit() const;
};

std::vector<Parameter> parameters_of(Arch& arch);

// Throws InputError with the nearest key.
const Parameter& find_parameter(const std::vector<Parameter>& parameters, std::string_view key);

}  // namespace pimcycle
