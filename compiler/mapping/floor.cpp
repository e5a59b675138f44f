#include "compiler/mapping/floor.h"

#include <algorithm>
#include <map>

namespace pimcycle::backend {
namespace {

// How many outputs of an axis meet each number of real inputs.
std::map<int64_t, int64_t> tap_counts(const Axis& axis) {
  std::map<int64_t, int64_t> counts;
  for (int64_t output = 0; output < axis.output; ++output) {
    int64_t taps = 0;
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t input = output * axis.stride - axis.pad + tap * axis.dilation;
      taps += input >= 0 && input < axis.input;
    }
    ++counts[taps];
  }
  return counts;
}

// Whether some operation needs every element of the tensor.
bool is_wholly_read(const Graph& graph, TensorId tensor) {
  const auto covers = [](const Axis& axis) {
    return axis.dilation == 1 && axis.stride <= axis.kernel &&
           (axis.output - 1) * axis.stride + axis.kernel - axis.pad >= axis.input;
  };
  return std::ranges::any_of(graph.operations, [&](const Operation& operation) {
    const Conv* conv = std::get_if<Conv>(&operation.kind);
    return conv && operation.inputs[0] == tensor && covers(conv->window.y) && covers(conv->window.x);
  });
}

// Cycles for each byte, at the rate of whole words and without rounding.
double per_byte(const Memory& memory, int64_t latency_cycles, const Arch& arch) {
  return latency_cycles * memory.period_ns / arch.core.period_ns / memory.word_bytes;
}

}  // namespace

// An output that sums k products needs ceil(k / crossbar rows) partial sums. Each is written to local memory by a
// multiply that yields at most a core's worth of them, and all but the first are added to another.
Floor interval_floor(const Graph& graph, const CostModel& costs) {
  const Arch& arch = costs.arch();
  const MatrixUnit& matrix = arch.core.matrix;
  const Memory& local = arch.core.local_memory;
  const double read = per_byte(local, local.read_latency_cycles, arch);
  const double write = per_byte(local, local.write_latency_cycles, arch);
  const double per_multiply = matrix.crossbars * weights_across(matrix.crossbar, arch.precision.weight_bits);
  double port = 0;
  double multiplying = 0;
  double adding = 0;
  for (const Operation& operation : graph.operations) {
    const Conv* conv = std::get_if<Conv>(&operation.kind);
    if (!conv) continue;
    double partials = 0;
    double additions = 0;
    const std::map<int64_t, int64_t> along = tap_counts(conv->window.x);
    for (const auto& [y_taps, rows] : tap_counts(conv->window.y)) {
      for (const auto& [x_taps, columns] : along) {
        const double outputs = static_cast<double>(conv->window.images) * rows * columns * conv->output_channels;
        const int64_t each = ceil_div(y_taps * x_taps * conv->input_channels / conv->groups, matrix.crossbar.rows);
        partials += outputs * each;
        additions += outputs * std::max<int64_t>(each - 1, 0);
      }
    }
    const Widths widths{graph.tensors[operation.inputs[0]].bits, graph.tensors[operation.output].bits};
    const Step step = costs.step({.op = Opcode::mvmul, .a = static_cast<int32_t>(arch.precision.weight_bits)}, widths);
    port += partials / per_multiply * step.read +
            bytes_of(widths.output_bits) * (partials * write + additions * (2 * read + write));
    multiplying += partials / per_multiply * step.compute;
    adding += additions * arch.core.vector.latency_cycles / arch.core.vector.width;
  }
  const Memory& global = arch.global_memory;
  const auto bytes = [&](const Port& port) {
    return graph.tensors[port.tensor].extent.size() * bytes_of(graph.tensors[port.tensor].bits);
  };
  double at_global = 0;
  for (const Port& port : graph.outputs) at_global += bytes(port) * per_byte(global, global.write_latency_cycles, arch);
  for (const Port& port : graph.inputs) {
    if (is_wholly_read(graph, port.tensor))
      at_global += bytes(port) * per_byte(global, global.read_latency_cycles, arch);
  }
  const double cores = arch.cores;
  const Floor floors[] = {
      {arch.core.rob_size == 1 ? (port + multiplying + adding) / cores : 0,
       "the widest multiplies and their additions, spread evenly over the cores"},
      {port / cores,
       "the local-memory traffic of the widest multiplies and their additions, spread evenly over the cores"},
      {multiplying / cores, "every crossbar multiplying all the time"},
      {adding / cores, "the additions of partial sums, spread evenly over the vector units"},
      {at_global / global.banks, "reading the inputs from global memory and writing the outputs"},
  };
  return *std::ranges::max_element(floors, {}, &Floor::cycles);
}

}  // namespace pimcycle::backend
