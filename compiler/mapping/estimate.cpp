#include "compiler/mapping/estimate.h"

#include <cmath>

namespace pimcycle::backend {
namespace {

constexpr double kIssueCycles = 2;  // from one instruction's last step to the next one's first
constexpr int64_t kBuffered = 3;    // tiles at each end of a piece: one in use, and others on their way

// Two hops long. Where there are several chips, half go to the next.
double usual_message(const CostModel& costs, int64_t bytes) {
  const Arch& arch = costs.arch();
  const auto to = [&](int64_t core) {
    return costs.message(0, static_cast<int>(std::min(core, arch.cores - 1)), bytes);
  };
  if (arch.interconnect.chips == 1) return to(2);
  return (to(2) + to(ceil_div(arch.cores, arch.interconnect.chips) + 2)) / 2.0;
}

}  // namespace

// The largest piece of a tiling.
struct Estimator::Shape {
  int64_t tiles = 0;
  int64_t rows = 0;
  int64_t row = 0;   // elements of one row
  int64_t tile = 0;  // elements of one tile
  int64_t run = 0;   // elements of a tile that lie together in the whole tensor
};

ExchangeCost exchange_cost(const CostModel& costs, int64_t bytes) {
  const double sender = 2 * usual_message(costs, kFlitOnly) + costs.local_read(bytes) + kIssueCycles;
  return {sender, sender + usual_message(costs, bytes) + costs.local_write(bytes)};
}

int64_t multiplies_ahead(const Arch& arch, const Pattern& pattern, int64_t copies) {
  int64_t blocks = 0;
  int64_t entries = 0;
  for (const Block& block : pattern.blocks) {
    if (block.phase != pattern.blocks[0].phase) break;
    ++blocks;
    entries += 1 + std::ssize(block.results);
  }
  if (arch.core.rob_size == 1 || blocks == 0) return 0;
  return std::clamp<int64_t>(arch.core.rob_size * blocks / entries, 1, std::min<int64_t>(blocks * copies, 8));
}

int64_t constant_chunk_bytes(const Arch& arch) { return std::min<int64_t>(arch.core.local_memory.size / 128, 4096); }

Estimator::Estimator(const Graph& graph, const Stage& stage, const CostModel& costs)
    : graph_(graph), stage_(stage), costs_(costs) {}

const Tensor& Estimator::head_input(size_t index) const {
  return graph_.tensors[graph_.operations[stage_.operations[0]].inputs[index]];
}

int32_t Estimator::head_bits() const { return graph_.tensors[graph_.operations[stage_.operations[0]].output].bits; }

double Estimator::vector_cycles(Opcode op, int64_t length, int32_t input_bits, int32_t output_bits) const {
  const Instruction instruction{.op = op, .d = static_cast<int32_t>(std::min<int64_t>(length, INT32_MAX))};
  return costs_.step(instruction, {input_bits, output_bits}).total() + kIssueCycles;
}

double Estimator::receive_cycles(const Tensor& tensor, double elements, int64_t run) const {
  if (tensor.constant) return 0;
  if (!tensor.runs.empty()) run = std::min(run, ceil_div(tensor.extent.size(), std::ssize(tensor.runs)));
  return elements / run * exchange_cost(costs_, run * bytes_of(tensor.bits)).receiver;
}

PatternCost Estimator::cost_of(const Pattern& pattern, const Unrolling& unrolling) const {
  const Arch& arch = costs_.arch();
  const Widths widths{head_input(0).bits, head_bits()};
  const Instruction multiply{.op = Opcode::mvmul, .a = static_cast<int32_t>(arch.precision.weight_bits)};
  const int64_t ahead = multiplies_ahead(arch, pattern, unrolling.copies);
  PatternCost cost{.crossbars = pattern.crossbars * unrolling.copies};
  int64_t widest = 0;
  for (const Block& block : pattern.blocks) {
    const Step step = costs_.step(multiply, widths, block.crossbars);
    cost.multiply_cycles += (ahead ? step.read + step.write : step.total()) + kIssueCycles + 1;
    if (ahead) cost.least_cycles += (step.total() + step.read) / static_cast<double>(ahead);
    if (unrolling.rows > 1) {
      cost.multiply_cycles +=
          unrolling.rows * vector_cycles(Opcode::lmv, block.inputs.size() * bytes_of(widths.input_bits), 0, 0);
    }
    for (const ResultSpan& span : block.results) {
      cost.add_cycles += vector_cycles(Opcode::vvadd, span.length, widths.output_bits, 0);
    }
    widest = std::max(widest, block.crossbars);
  }
  const Crossbar& crossbar = arch.core.matrix.crossbar;
  const int64_t result = widest * weights_across(crossbar, multiply.a) * bytes_of(widths.output_bits);
  cost.scratch_bytes = (ahead + 1) * (result + crossbar.rows * bytes_of(widths.input_bits));
  return cost;
}

namespace {

// The input rows that a piece takes in. Tiles that are dealt out in turn each need their own margin.
double input_rows(const Window& window, const Tiling& tiling, int64_t tiles) {
  const Axis& y = window.y;
  const auto covered = [&](int64_t outputs) {
    return std::min({(outputs - 1) * y.stride + reach(y), outputs * y.kernel, y.input});
  };
  if (tiling.ways == 1) return window.images * covered(y.output);
  if (tiling.rows >= y.output) return tiles * covered(y.output) * static_cast<double>(tiling.rows) / y.output;
  return tiles * covered(tiling.rows);
}

int64_t input_columns(const Axis& x, const Tiling& tiling) {
  const Axis fetched = fetched_axis(x);
  return std::min((tiling.columns - 1) * fetched.stride + reach(fetched), x.input);
}

// The tiles that are being summed at one time.
int64_t open_tiles(const Axis& y, const Tiling& tiling) {
  const int64_t rows = std::min((reach(y) + tiling.unrolling.rows - 2) / y.stride, y.output - 1);
  return 1 + ceil_div(rows, tiling.rows * tiling.ways);
}

}  // namespace

void Estimator::add_window_input(const Window& window, int64_t channels, const Shape& shape,
                                 TilingOption& option) const {
  const Tiling& tiling = option.tiling;
  const Tensor& input = head_input(0);
  const int64_t row = input_columns(window.x, tiling) * channels;
  const double elements = input_rows(window, tiling, shape.tiles) * row;
  const bool whole_pixels = channels * window.images * window.y.input * window.x.input == input.extent.size() &&
                            fetched_axis(window.x).stride == window.x.stride;
  option.demand.cycles += receive_cycles(input, elements, whole_pixels ? row : channels);
  option.demand.memory_bytes += kBuffered * tiling.step_rows * row * bytes_of(input.bits);
  option.fetches[0] = elements * option.pieces / input.extent.size();
}

void Estimator::add_conv(const Conv& conv, const PatternCost& pattern, const Shape& shape, TilingOption& option) const {
  const Tiling& tiling = option.tiling;
  const Unrolling& unrolling = tiling.unrolling;
  const Axis& y = conv.window.y;
  const Axis x = fetched_axis(conv.window.x);
  add_window_input(conv.window, tiling.depth, shape, option);

  const int64_t along = unrolling.scatter ? ceil_div(input_columns(conv.window.x, tiling), unrolling.pixels * x.stride)
                                          : ceil_div(tiling.columns, unrolling.pixels);
  const int64_t bands = tiling.ways == 1 ? conv.window.images : shape.tiles;
  const double rows = input_rows(conv.window, tiling, shape.tiles) + bands * (unrolling.rows - 1) / 2.0;
  const double steps = along * rows / std::max(unrolling.rows, std::min(y.stride, y.kernel));
  const double adds = static_cast<double>(shape.rows) * tiling.columns / unrolling.pixels /
                      std::max<int64_t>(1, unrolling.rows / y.stride);
  option.demand.cycles +=
      std::max(steps * pattern.multiply_cycles + adds * pattern.add_cycles, steps * pattern.least_cycles);

  const int64_t sums = shape.tile * bytes_of(head_bits());
  option.demand.crossbars = pattern.crossbars;
  option.demand.memory_bytes += open_tiles(y, tiling) * sums + pattern.scratch_bytes +
                                (unrolling.pixels + reach(x)) * tiling.channels * bytes_of(head_bits());
  if (tiling.depths > 1) {
    const ExchangeCost exchange = exchange_cost(costs_, sums);
    option.demand.cycles +=
        shape.tiles * (exchange.receiver + vector_cycles(Opcode::vvadd, shape.tile, head_bits(), 0));
    option.demand.memory_bytes += 2 * sums;
  }
}

void Estimator::add_pool(const Pool& pool, const Shape& shape, TilingOption& option) const {
  const Tiling& tiling = option.tiling;
  const Window& window = pool.window;
  add_window_input(window, tiling.channels, shape, option);
  const int64_t row = input_columns(window.x, tiling) * tiling.channels;
  const int64_t run = window.x.stride == 1 ? shape.row : tiling.channels;
  const double down = (std::min(window.y.kernel, window.y.input) - 1) * vector_cycles(pool.op, row, head_bits(), 0);
  const double along = std::max<int64_t>(1, std::min(window.x.kernel, window.x.input) - 1) *
                       (static_cast<double>(shape.row) / run) * vector_cycles(pool.op, run, head_bits(), 0);
  option.demand.cycles += shape.rows * (down + along);
  option.demand.memory_bytes += open_tiles(window.y, tiling) * tiling.rows * row * bytes_of(head_bits());
}

void Estimator::add_product(const Product& product, const Shape& shape, TilingOption& option) const {
  const Tiling& tiling = option.tiling;
  const Tensor& first = head_input(0);
  const Tensor& second = head_input(1);
  const int64_t matrix = tiling.channels * product.depth;
  const int64_t batches = std::min(product.batches, shape.tiles * ceil_div(tiling.rows, product.rows));
  const Instruction matvec{
      .op = Opcode::vmatvec, .c = static_cast<int32_t>(tiling.channels), .d = static_cast<int32_t>(product.depth)};
  option.demand.cycles += shape.rows * (costs_.step(matvec, {first.bits, head_bits()}).total() + kIssueCycles) +
                          receive_cycles(first, shape.rows * product.depth, tiling.rows * product.depth) +
                          receive_cycles(second, batches * matrix, matrix);
  const int64_t held = second.constant ? batches : std::min(batches, 1 + ceil_div(tiling.rows, product.rows)) + 1;
  const int64_t rows_held = first.constant ? shape.rows : kBuffered * tiling.rows;
  option.demand.memory_bytes += (rows_held * product.depth + held * matrix) * bytes_of(first.bits);
  option.fetches[0] = tiling.parts(stage_.extent);
  option.fetches[first.constant ? 0 : 1] =
      second.constant ? option.fetches[0] : static_cast<double>(batches) * tiling.ways / product.batches;
}

// Loads, stores, lookups and softmax.
void Estimator::add_rowwise(const Shape& shape, TilingOption& option) const {
  const double elements = shape.rows * shape.row;
  if (head_as<Softmax>(graph_, stage_)) {
    const Tensor& input = head_input(0);
    option.demand.cycles += receive_cycles(input, elements, shape.run) +
                            shape.rows * vector_cycles(Opcode::vsoftmax, shape.row, input.bits, head_bits());
    option.demand.memory_bytes += kBuffered * shape.tile * bytes_of(input.bits);
  }
  if (stage_.role == Role::relay) {
    option.demand.cycles +=
        shape.tiles * vector_cycles(Opcode::lmv, shape.tile * bytes_of(graph_.tensors[stage_.tensor].bits), 0, 0);
  }
  if (!stage_.uses_global_memory) return;
  const int64_t run = stage_.role == Role::compute ? shape.row : shape.run;
  const int64_t bytes = run * bytes_of(graph_.tensors[stage_.tensor].bits);
  const Cycles link = costs_.message(0, kGlobalMemory, bytes);
  const Cycles access = stage_.role == Role::store
                            ? costs_.local_read(bytes) + link + costs_.global_write(bytes)
                            : costs_.message(0, kGlobalMemory, 1) + costs_.global_read(bytes) +
                                  (costs_.arch().interconnect.charge_load_reply ? link : 0) + costs_.local_write(bytes);
  option.demand.cycles += elements / run * (access + kIssueCycles);
}

void Estimator::add_maps(const Shape& shape, TilingOption& option) const {
  const double tiles = static_cast<double>(shape.rows) / option.tiling.rows;
  int64_t temporaries = 0;
  for (int32_t index : stage_.operations) {
    const Operation& operation = graph_.operations[index];
    const Map* map = std::get_if<Map>(&operation.kind);
    if (!map) continue;
    const int32_t bits = graph_.tensors[operation.inputs[0]].bits;
    option.demand.cycles += tiles * vector_cycles(map->op, shape.tile, bits, graph_.tensors[operation.output].bits);
    if (operation.output != stage_.tensor) temporaries += shape.tile * bytes_of(graph_.tensors[operation.output].bits);
    for (TensorId id : operation.inputs) {
      const Tensor& input = graph_.tensors[id];
      if (!input.constant) continue;
      const bool repeats = stage_.extent.columns * stage_.extent.channels % input.extent.size() == 0;
      const bool by_channel = stage_.extent.channels % input.extent.size() == 0;
      const int64_t chunk = std::max(option.tiling.channels, constant_chunk_bytes(costs_.arch()) / bytes_of(bits));
      option.demand.memory_bytes += bytes_of(bits) * (by_channel ? std::min(chunk, shape.tile)
                                                      : repeats  ? shape.tile
                                                                 : shape.rows * shape.row);
    }
  }
  option.demand.memory_bytes += std::min(temporaries, 3 * shape.tile * bytes_of(graph_.tensors[stage_.tensor].bits));
  for (const StageInput& input : stage_.inputs) {
    if (!input.is_elementwise) continue;
    const Tensor& tensor = graph_.tensors[input.tensor];
    option.demand.cycles += receive_cycles(tensor, shape.rows * shape.row, shape.run);
    option.demand.memory_bytes += kBuffered * shape.tile * bytes_of(tensor.bits);
  }
}

TilingOption Estimator::estimate(const Tiling& tiling, const PatternCost& pattern) const {
  const Extent& extent = stage_.extent;
  Shape shape{.tiles = ceil_div(tiling.tiles(extent), tiling.ways), .row = tiling.columns * tiling.channels};
  shape.rows = std::min(shape.tiles * tiling.rows, extent.rows);
  shape.tile = tiling.rows * shape.row;
  shape.run = tiling.channels < extent.channels ? tiling.channels
              : tiling.columns < extent.columns ? shape.row
                                                : shape.tile;
  TilingOption option{tiling, tiling.pieces(extent)};
  const Window* window = window_of(graph_, stage_);
  option.delay = static_cast<double>(tiling.depths) / shape.tiles;
  if (window && extent.rows == 1) option.delay /= ceil_div(window->y.input, tiling.step_rows);
  if (stage_.role != Role::store) {
    const int64_t width = bytes_of(graph_.tensors[stage_.tensor].bits);
    const int64_t run = std::min(shape.run, std::max(shape.row, costs_.arch().core.local_memory.word_bytes));
    const ExchangeCost exchange = exchange_cost(costs_, run * width);
    option.send_cycles =
        shape.rows * (static_cast<double>(shape.row) / run) * (exchange.sender + exchange.receiver) / 2;
    option.demand.memory_bytes = (kBuffered - 1) * shape.tile * width;
  }
  if (const auto* conv = head_as<Conv>(graph_, stage_)) add_conv(*conv, pattern, shape, option);
  if (const auto* pool = head_as<Pool>(graph_, stage_)) add_pool(*pool, shape, option);
  if (const auto* product = head_as<Product>(graph_, stage_)) add_product(*product, shape, option);
  add_rowwise(shape, option);
  add_maps(shape, option);
  return option;
}

}  // namespace pimcycle::backend
