#include "sim/study/run_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/target/check.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr int64_t kMaxGenerations = 1'000'000'000;
constexpr int64_t kMaxExact = (int64_t{1} << 53) - 1;  // what any reader of JSON keeps

int64_t within(std::string_view text, int64_t least, int64_t most) {
  const int64_t number = parse_integer(text);
  if (number >= least && number <= most) return number;
  throw InputError(fmt::format("it is {}, but must be from {} to {}", number, least, most));
}

void set_trace_option(TraceOptions& trace, std::string_view key, std::string_view value) {
  if (key == "trace_from") {
    trace.from_ns = parse_real(value, "ns");
  } else if (key == "trace_to") {
    trace.to_ns = parse_real(value, "ns");
  } else if (key == "trace_cores") {
    const size_t dash = value.find('-', 1);
    const int64_t first = within(value.substr(0, dash), 0, kMaxCores - 1);
    const int64_t last = within(value.substr(dash + 1), first, kMaxCores - 1);
    for (int64_t id = first; id <= last; ++id) trace.cores.push_back(static_cast<int32_t>(id));
  } else {
    throw InputError("not an option of a run");
  }
  if (trace.to_ns <= trace.from_ns) throw InputError("the trace's window must end after it starts");
}

}  // namespace

void set_run_option(RunOptions& options, std::string_view key, std::string_view value) {
  SimulationOptions& simulation = options.simulation;
  located(printable(key), [&] {
    if (key == "generations") {
      simulation.generations = within(value, 1, kMaxGenerations);
    } else if (key == "budget") {
      simulation.budget_steps = within(value, 1, kMaxExact);
    } else if (key == "values") {
      options.data.values.mode = static_cast<ValueMode>(choice_of(value, kValueModeNames));
    } else if (key == "seed") {
      options.data.values.seed = within(value, 0, kMaxExact);
    } else {
      set_trace_option(simulation.trace ? *simulation.trace : simulation.trace.emplace(), key, value);
    }
  });
}

void refuse_compile_options(const std::string& program, const std::vector<std::string>& given) {
  if (given.empty()) return;
  throw InputError(fmt::format("{}: is a program already, so {} would do nothing; drop that, or give the model",
                               program, fmt::join(given, ", ")));
}

void require_known(std::string_view noun, const std::string& name, const std::vector<std::string>& known) {
  if (std::ranges::count(known, name) > 0) return;
  throw InputError(fmt::format("there is no {} {}; {}", noun, in_quotes(name), suggestion(name, known)));
}

}  // namespace pimcycle
