// Branches and loops. The program is one straight list, so a branch is chosen and a loop unrolled at compile time.
#include <algorithm>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

bool holds(const Value& condition) {
  if (!condition.is_known()) refuse("its condition depends on the model's inputs, but programs cannot branch");
  if (condition.items || condition.size() != 1) refuse("its condition must be one boolean");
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
  int64_t copied_before = elements_copied();

  // Refuses a number of trips before they are made.
  void expect(int64_t trips) const {
    check_passes(trips);
    const Attribute* body = call.find("body");
    if (body != nullptr && body->body && trips * std::ssize(body->body->nodes) > kMaxNodes) {
      refuse("unrolled, it is past the limit of {} nodes", kMaxNodes);
    }
  }

  void step(int64_t number, const Values& inputs) {
    check_passes(number + 1);
    if (elements_copied() - copied_before > kMaxCopied) {
      refuse("unrolled, it is past the limit of {} elements that are folded or moved", kMaxCopied);
    }
    Values results = call.run_body("body", inputs, fmt::format("step {}/", number));
    if (results.size() < state.size()) refuse("its body needs {} outputs, but has {}", state.size(), results.size());
    std::copy_n(results.begin(), state.size(), state.begin());
    slices.resize(results.size() - state.size());
    for (size_t i = 0; i < slices.size(); ++i) {
      slices[i].push_back(results[state.size() + i]);
      if (slices[i].back().items) refuse("its body's output {} is a sequence, but must be a tensor", state.size() + i);
    }
  }
};

// Whether a loop's body hands its condition on as it is, so that only the trip count ends it.
bool keeps_condition(const Call& call) {
  const Attribute* attribute = call.find("body");
  if (attribute == nullptr || !attribute->body) return false;
  const Body& body = *attribute->body;
  if (body.inputs.size() < 2 || body.outputs.empty()) return false;
  return body.outputs[0] == body.inputs[1] || std::ranges::any_of(body.nodes, [&](const Node& node) {
           return node.op == "Identity" && node.inputs == std::vector{body.inputs[1]} &&
                  node.outputs == std::vector{body.outputs[0]};
         });
}

Values loop(const Call& call) {
  const int64_t trips = call.has(0) ? call.number(0) : INT64_MAX;
  Unrolling steps{call, {call.input_or(1, cast(1.0, Type::boolean))}};
  for (int64_t input = 2; input < call.input_count; ++input) steps.state.push_back(call.tensor_or_sequence(input));
  call.find("body");
  const auto step = [&](int64_t trip) {
    Values inputs = steps.state;
    inputs.insert(inputs.begin(), integer_constant({}, {trip}));
    steps.step(trip, inputs);
  };
  // As in ONNX Runtime, the body's condition counts even if the node has none.
  int64_t made = 0;
  while (made < trips && holds(steps.state[0])) {
    if (made == 0 && keeps_condition(call)) steps.expect(trips);
    step(made++);
  }
  Values outputs(steps.state.begin() + 1, steps.state.end());
  if (made == 0 && call.output_count > std::ssize(outputs)) step(0);  // only for the shapes of the empty stacks
  for (const Values& slices : steps.slices) outputs.push_back(slice(stack(slices, 0), 0, 0, made));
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
  steps.expect(trips);
  if (trips == 0 && call.output_count > std::ssize(steps.state)) refuse("the axis that it scans is empty");
  for (int64_t trip = 0; trip < trips; ++trip) {
    Values inputs = steps.state;
    for (size_t i = 0; i < sources.size(); ++i) {
      const int64_t length = sources[i].length(option("scan_input_axes", i));
      if (length != trips) refuse("the axes that it scans have lengths {} and {}", trips, length);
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
