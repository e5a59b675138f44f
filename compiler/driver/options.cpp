#include "compiler/driver/options.h"

#include <fmt/format.h>

#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr int64_t kLargestBatch = 4096;

std::string one_of(std::string_view value, std::initializer_list<std::string_view> choices) {
  return std::string(choices.begin()[choice_of(value, {choices.begin(), choices.end()})]);
}

int64_t from_one_to(std::string_view value, int64_t most) {
  const int64_t number = parse_integer(value);
  if (number < 1 || number > most) throw InputError(fmt::format("{} is not from 1 to {}", number, most));
  return number;
}

}  // namespace

std::vector<std::string> compile_option_keys() {
  return {"objective", "isa", "tiling", "scheduler", "scheduler_weights", "batch"};
}

void set_compile_option(CompileOptions& options, std::string_view key, std::string_view value) {
  located(printable(key), [&] {
    if (key == "objective") {
      options.objective = one_of(value, {"throughput", "latency"});
    } else if (key == "isa") {
      options.import.base_isa = one_of(value, {"base", "extended"}) == "base";
    } else if (key == "tiling") {
      options.tiling = one_of(value, {"quick", "search"});
    } else if (key == "scheduler") {
      options.scheduler = one_of(value, {"uniform", "min-stall", "weighted"});
    } else if (key == "scheduler_weights") {
      options.scheduler_weights = value;
    } else if (key == "batch") {
      options.batch = static_cast<int32_t>(from_one_to(value, kLargestBatch));
    } else if (key.starts_with("dim.")) {
      options.import.dims[std::string(key.substr(4))] = from_one_to(value, INT32_MAX);
    } else {
      throw InputError(fmt::format("not an option of the compiler; {}", suggestion(key, compile_option_keys())));
    }
  });
}

}  // namespace pimcycle
