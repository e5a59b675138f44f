// Branches and loops. The program is one straight list, so a branch is chosen and a loop unrolled at compile time.
#include <algorithm>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

bool holds(const Value& condition) {
  if (!condition.is_known()) refuse("its condition depends on the model's inputs, but programs cannot branch");
  return uniform_value(condition) != 0.0F;
}

Values branch(const Call& call) {
  const bool is_taken = holds(call[0]);
  call.find(is_taken ? "else_branch" : "then_branch");
  return call.run_body(is_taken ? "then_branch" : "else_branch");
}

// A body gives the next state, and then one slice of each further output.
struct Unrolling {
  const Call& call;
  Values state;
  std::vector<Values> slices;

  void step(int64_t number, const Values& inputs) {
    Values results = call.run_body("body", inputs, fmt::format("step {}/", number));
    if (results.size() < state.size()) refuse("its body needs {} outputs, but has {}", state.size(), results.size());
    std::copy_n(results.begin(), state.size(), state.begin());
    slices.resize(results.size() - state.size());
    for (size_t i = 0; i < slices.size(); ++i) slices[i].push_back(results[state.size() + i]);
  }
};

Values loop(const Call& call) {
  const int64_t trips = call.has(0) ? call.number(0) : INT64_MAX;
  Unrolling steps{call, call.inputs(2)};
  steps.state.insert(steps.state.begin(), call.input_or(1, cast(1.0, Type::boolean)));
  call.find("body");
  for (int64_t trip = 0; trip < trips && (!call.has(1) || holds(steps.state[0])); ++trip) {
    Values inputs = steps.state;
    inputs.insert(inputs.begin(), integer_constant({}, {trip}));
    steps.step(trip, inputs);
  }
  Values outputs(steps.state.begin() + 1, steps.state.end());
  for (const Values& slices : steps.slices) outputs.push_back(stack(slices, 0));
  return outputs;
}

Values scan(const Call& call) {
  if (call.opset < 9) refuse("its form with a batch axis is not supported; export at opset 9 or later");
  const Values all = call.inputs();
  const int64_t scanned = call.integer("num_scan_inputs");
  if (scanned < 1 || scanned > std::ssize(all)) refuse("num_scan_inputs must be from 1 to {}", all.size());
  const auto option = [&](std::string_view name, size_t index) {
    const Shape list = call.list(name);
    return index < list.size() ? list[index] : 0;
  };
  const Values sources(all.end() - scanned, all.end());
  const int64_t trips = sources[0].length(option("scan_input_axes", 0));
  Unrolling steps{call, {all.begin(), all.end() - scanned}};
  for (int64_t trip = 0; trip < trips; ++trip) {
    Values inputs = steps.state;
    for (size_t i = 0; i < sources.size(); ++i) {
      const int64_t position = option("scan_input_directions", i) == 0 ? trip : trips - 1 - trip;
      inputs.push_back(gather(sources[i], integer_constant({}, {position}), option("scan_input_axes", i)));
    }
    steps.step(trip, inputs);
  }
  call.find("scan_output_directions");  // may be there, and empty, when nothing is stacked
  call.find("scan_output_axes");
  for (size_t i = 0; i < steps.slices.size(); ++i) {
    if (option("scan_output_directions", i) != 0) std::ranges::reverse(steps.slices[i]);
    steps.state.push_back(stack(steps.slices[i], option("scan_output_axes", i)));
  }
  return steps.state;
}

}  // namespace

Operators control_operators() { return {{"If", nullptr, branch}, {"Loop", nullptr, loop}, {"Scan", nullptr, scan}}; }

}  // namespace pimcycle::lowering
