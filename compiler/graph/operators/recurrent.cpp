// RNN, GRU and LSTM, unrolled. The inputs of all steps go through their weights together.
#include <algorithm>
#include <cctype>

#include "compiler/graph/lowering/levels.h"
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

// One direction of a layer. Matrices are [input][gate x hidden].
struct Cell {
  const Call& call;
  int64_t direction = 0;
  int64_t hidden = 0;
  Value recurrence;
  Value recurrence_bias;
  std::vector<std::string> activations;
  bool is_quantized = false;

  Value own(int64_t input) const { return gather(call[input], integer_constant({}, {direction}), 0); }

  // Input 1 or 2 as a matrix. ONNX Runtime's quantized layer has them transposed, with grids in further inputs.
  Value weights(int64_t input) const {
    return is_quantized ? dequantize(own(input), grid_along(own(6 + 2 * input), own(7 + 2 * input), 1, 2))
                        : transpose(own(input), {1, 0});
  }

  // That layer also quantizes whatever it multiplies by them.
  Value multiply(const Value& x, const Value& matrix) const {
    if (!is_quantized) return matmul(x, matrix);
    const Grid grid = grid_spanning(x);
    return matmul(dequantize(quantize(x, grid, Type::uint8), grid), matrix);
  }

  Value gates(const Value& all, int64_t first, int64_t count = 1) const {
    return slice(all, -1, first * hidden, count * hidden);
  }

  Value activate(size_t index, const Value& x, bool may_clip = true) const {
    const float limit = call.real("clip", 0);
    const Value clipped = limit > 0 && may_clip ? clip(x, -limit, limit) : x;
    std::string name = activations[index];
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (name == "sigmoid") return map(Opcode::vsigm, clipped);
    if (name == "tanh") return map(Opcode::vtanh, clipped);
    if (name == "relu") return relu(clipped);
    refuse("activation '{}' is not supported; use Sigmoid, Tanh or Relu", activations[index]);
  }

  // The state's share of some gates.
  Value recur(const Value& state, int64_t first, int64_t count) const {
    const Value product = multiply(state, gates(recurrence, first, count));
    return call.has(3) ? product + gates(recurrence_bias, first, count) : product;
  }
};

// A step takes its input's share of the gates and the state, and gives the next state.
using Step = Values (*)(const Cell&, const Value&, const Values&);

Values rnn_step(const Cell& cell, const Value& x, const Values& state) {
  return {cell.activate(0, cell.recur(state[0], 0, 1) + x)};
}

Values gru_step(const Cell& cell, const Value& x, const Values& state) {
  const Value& h = state[0];
  const Value both = cell.activate(0, cell.recur(h, 0, 2) + cell.gates(x, 0, 2));
  const Value reset = cell.gates(both, 1);
  const Value recalled =
      cell.call.flag("linear_before_reset") ? cell.recur(h, 2, 1) * reset : cell.recur(reset * h, 2, 1);
  const Value candidate = cell.activate(1, recalled + cell.gates(x, 2));
  return {(h - candidate) * cell.gates(both, 0) + candidate};
}

Values lstm_step(const Cell& cell, const Value& x, const Values& state) {
  const Value sums = cell.recur(state[0], 0, 4) + x;
  const auto gate = [&](int64_t index, const Value& memory) {
    const Value sum = cell.gates(sums, index);
    return cell.activate(0, cell.call.has(7) ? sum + memory * cell.gates(cell.own(7), index) : sum);
  };
  const Value input = gate(0, state[1]);
  const Value forget = cell.call.flag("input_forget") ? 1.0 - input : gate(2, state[1]);
  const Value memory = forget * state[1] + input * cell.activate(1, cell.gates(sums, 3));
  return {gate(1, memory) * cell.activate(2, memory, false), memory};
}

struct Recurrence {
  Step step = nullptr;
  int64_t states = 1;
  std::vector<std::string> activations;
  bool is_quantized = false;
};

Cell make_cell(const Call& call, const Recurrence& kind, int64_t direction) {
  Cell cell{call, direction, 0, 0.0, 0.0, kind.activations, kind.is_quantized};
  cell.recurrence = cell.weights(2);
  cell.hidden = cell.recurrence.length(0);
  if (call.integer("hidden_size", cell.hidden) != cell.hidden)
    refuse("hidden_size does not suit weights of shape {}", describe(call[2].shape));
  if (call.has(3)) cell.recurrence_bias = slice(cell.own(3), 0, cell.recurrence.length(1), cell.recurrence.length(1));
  if (const Attribute* names = call.find("activations")) {
    const size_t count = kind.activations.size();
    if (names->texts.size() < (direction + 1) * count) refuse("it needs {} activations for each direction", count);
    std::copy_n(names->texts.begin() + direction * count, count, cell.activations.begin());
  }
  return cell;
}

// The outputs of all steps, then each last state, with an axis of length one for the direction.
Values run_direction(const Call& call, const Recurrence& kind, int64_t direction, bool is_reversed) {
  const Cell cell = make_cell(call, kind, direction);
  const Axes time_first = call.flag("layout") ? Axes{1, 0, 2} : Axes{0, 1, 2};
  Value projected = cell.multiply(transpose(call[0], time_first), cell.weights(1));
  if (call.has(3)) projected = projected + slice(cell.own(3), 0, 0, projected.length(2));
  const int64_t steps = projected.length(0);
  const Shape shape{1, projected.length(1), cell.hidden};
  check_passes(steps);

  Values state;
  for (int64_t input = 5; input < 5 + kind.states; ++input) {
    state.push_back(
        broadcast(call.has(input) ? slice(transpose(call[input], time_first), 0, direction, 1) : Value(), shape));
  }
  Values outputs(steps);
  for (int64_t done = 0; done < steps; ++done) {
    const int64_t time = is_reversed ? steps - 1 - done : done;
    const Values next = kind.step(cell, slice(projected, 0, time, 1), state);
    const Value is_running =
        call.has(4) ? less(integer_constant({}, {time}), along_axis(call[4], 1, 3)) : cast(1.0, Type::boolean);
    for (size_t i = 0; i < state.size(); ++i) state[i] = where(is_running, next[i], state[i]);
    outputs[time] = where(is_running, next[0], 0.0);
  }
  state.insert(state.begin(), unsqueeze(concat(outputs, 0), {1}));
  return state;
}

Values unroll(const Call& call, const Recurrence& kind) {
  const std::string direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  Values results = run_direction(call, kind, 0, direction == "reverse");
  if (direction == "bidirectional") {
    const Values back = run_direction(call, kind, 1, true);
    for (size_t i = 0; i < results.size(); ++i) results[i] = concat({results[i], back[i]}, i == 0 ? 1 : 0);
  }
  if (!call.flag("layout")) return results;
  for (Value& result : results) result = transpose(result, result.rank() == 4 ? Axes{2, 0, 1, 3} : Axes{1, 0, 2});
  return results;
}

}  // namespace

Operators recurrent_operators() {
  return {
      {"RNN", nullptr,
       [](const Call& call) {
         return unroll(call, {rnn_step, 1, {"Tanh"}});
       }},
      {"GRU", nullptr,
       [](const Call& call) {
         return unroll(call, {gru_step, 1, {"Sigmoid", "Tanh"}});
       }},
      {"LSTM", nullptr,
       [](const Call& call) {
         return unroll(call, {lstm_step, 2, {"Sigmoid", "Tanh", "Tanh"}});
       }},
      {"com.microsoft.DynamicQuantizeLSTM", nullptr,
       [](const Call& call) {
         return unroll(call, {lstm_step, 2, {"Sigmoid", "Tanh", "Tanh"}, true});
       }},
  };
}

}  // namespace pimcycle::lowering
