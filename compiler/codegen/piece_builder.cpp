#include "compiler/codegen/piece_builder.h"

#include <numeric>

namespace pimcycle::backend {
namespace {

template <class Value>
std::vector<Value> excerpt(const std::vector<Value>& values, const std::vector<Span>& spans) {
  std::vector<Value> result;
  if (values.empty()) return result;
  for (const Span& span : spans) {
    if (span.offset == Span::kZeros) {
      result.resize(result.size() + span.length);
    } else {
      result.insert(result.end(), values.begin() + span.offset, values.begin() + span.offset + span.length);
    }
  }
  return result;
}

int64_t total_length(const std::vector<Span>& spans) {
  return std::transform_reduce(spans.begin(), spans.end(), int64_t{0}, std::plus{}, [](Span s) { return s.length; });
}

// The first `limit` elements of the spans, in a constant of `size` elements that repeats.
std::vector<Span> wrapped(const std::vector<Span>& spans, int64_t size, int64_t limit) {
  std::vector<Span> result;
  for (Span span : spans) {
    span.length = std::min(span.length, limit);
    limit -= span.length;
    while (span.length > 0) {
      const int64_t length = std::min(span.length, size - span.offset % size);
      append_span(result, {span.offset % size, length});
      span = {span.offset + length, span.length - length};
    }
  }
  return result;
}

}  // namespace

void append_span(std::vector<Span>& spans, Span span) {
  if (span.length <= 0) return;
  const auto follows = [&](const Span& last) {
    return last.offset == Span::kZeros ? span.offset == Span::kZeros : span.offset == last.offset + last.length;
  };
  if (!spans.empty() && follows(spans.back())) {
    spans.back().length += span.length;
  } else {
    spans.push_back(span);
  }
}

PieceBuilder::PieceBuilder(Lowering& lowering, int32_t piece, int64_t index_in_stage)
    : lowering(lowering),
      piece(piece),
      stage_index(lowering.plan.pieces[piece].stage),
      stage(lowering.stages[stage_index]),
      tiling(lowering.plan.tilings[stage_index]),
      shape(piece_shape(stage.extent, tiling, index_in_stage)),
      moving_(static_cast<int32_t>(lowering.work.purposes.size())) {
  lowering.work.purposes.push_back({.layer = stage.layer});
}

std::vector<int64_t> PieceBuilder::own_tiles() const {
  std::vector<int64_t> tiles;
  for (int64_t tile = shape.way; tile < tiling.tiles(stage.extent); tile += tiling.ways) tiles.push_back(tile);
  return tiles;
}

std::vector<Span> PieceBuilder::spans_of(int64_t tile) const {
  const Extent& extent = stage.extent;
  const int64_t together = shape.channels.size() == extent.channels ? shape.columns.size() : 1;
  const Range rows = rows_of(tile);
  std::vector<Span> spans;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t column = shape.columns.begin; column < shape.columns.end; column += together) {
      append_span(spans, {(row * extent.columns + column) * extent.channels + shape.channels.begin,
                          together * shape.channels.size()});
    }
  }
  return spans;
}

void PieceBuilder::begin_step() {
  lowering.work.jobs.push_back({.piece = piece});
  feeds_.clear();
}

int32_t PieceBuilder::purpose_of(const Operation& operation, bool is_result) {
  std::vector<Purpose>& purposes = lowering.work.purposes;
  const auto [entry, is_new] = purposes_.try_emplace({&operation, is_result}, static_cast<int32_t>(purposes.size()));
  if (is_new) purposes.push_back({operation.layer, 0, is_result && operation.is_result, operation.scales});
  return entry->second;
}

void PieceBuilder::zero(Ref to, int64_t bytes) {
  append_merging(actions(),
                 {.op = Opcode::lldi, .result = to, .length = static_cast<int32_t>(bytes), .purpose = moving_});
}

int32_t PieceBuilder::constant_index(TensorId tensor, const std::vector<Span>& spans) {
  auto& constants = lowering.work.constants;
  const auto [entry, is_new] = lowering.excerpts.try_emplace({tensor, spans}, static_cast<int32_t>(constants.size()));
  if (is_new) {
    const std::shared_ptr<const Constant>& whole = lowering.graph.tensors[tensor].constant;
    const bool is_whole = spans.size() == 1 && spans[0] == Span{0, whole->size};
    constants.push_back(is_whole
                            ? whole
                            : std::make_shared<const Constant>(Constant{
                                  total_length(spans), excerpt(whole->values, spans), excerpt(whole->levels, spans)}));
  }
  return entry->second;
}

Ref PieceBuilder::constant(TensorId tensor, const std::vector<Span>& spans) {
  const int32_t index = constant_index(tensor, spans);
  Ref& ref = constants_[{index, bits(tensor)}];
  if (!ref) ref = lowering.work.add_buffer(piece, total_length(spans), bits(tensor), Space::local, index);
  return ref;
}

void PieceBuilder::feed(const Tile& tile, int64_t offset, Ref to, int64_t bytes) {
  Work& work = lowering.work;
  const auto [entry, is_new] = feeds_.try_emplace({tile.data.buffer, to.buffer}, work.feeds.size());
  if (is_new) work.feeds.push_back({tile.job, static_cast<int32_t>(work.jobs.size() - 1)});
  append_merging(work.feeds[entry->second].moves, move_action(to, tile.data + offset, bytes, moving_));
}

Tile& PieceBuilder::tile_slot(int64_t tile) {
  const Extent& extent = stage.extent;
  return lowering.tiles[stage_index][(tile * tiling.strips(extent) + shape.strip) * tiling.parts(extent) + shape.part];
}

Ref PieceBuilder::apply_map(const Operation& operation, int64_t tile, std::map<TensorId, Ref>& values, Ref result) {
  const Graph& graph = lowering.graph;
  const std::vector<Span> spans = spans_of(tile);
  const int64_t elements = total_length(spans);
  const int32_t input_bits = bits(operation.inputs[0]);
  const int32_t output_bits = bits(operation.output);

  // Constants that repeat with the channels or the rows are loaded once, as long as a chunk of the tile.
  int64_t period = 1;
  for (TensorId input : operation.inputs) {
    const int64_t size = graph.tensors[input].extent.size();
    if (!graph.tensors[input].constant || size == 1) continue;
    const Extent& extent = stage.extent;
    period = std::max(period, extent.channels % size == 0                    ? shape.channels.size()
                              : extent.columns * extent.channels % size == 0 ? row_length()
                                                                             : elements);
  }
  const auto is_constant = [&](TensorId input) { return graph.tensors[input].constant != nullptr; };
  const int64_t wanted = constant_chunk_bytes(lowering.costs.arch()) / bytes_of(input_bits);
  const int64_t chunk = std::ranges::any_of(operation.inputs, is_constant)
                            ? std::min(elements, std::max<int64_t>(1, wanted / period) * period)
                            : elements;
  Ref operands[2];
  int64_t steps[2] = {};
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const TensorId input = operation.inputs[i];
    if (is_constant(input)) {
      operands[i] = constant(input, wrapped(spans, graph.tensors[input].extent.size(), chunk));
      continue;
    }
    if (!values.contains(input)) values[input] = gather(input, spans);
    operands[i] = values[input];
    steps[i] = bytes_of(input_bits);
  }
  if (!result) result = buffer(elements, output_bits);
  for (int64_t done = 0; done < elements; done += chunk) {
    actions().push_back({std::get<Map>(operation.kind).op, static_cast<uint8_t>(input_bits),
                         static_cast<uint8_t>(output_bits), result + done * bytes_of(output_bits),
                         operands[0] + done * steps[0], operands[1] + done * steps[1],
                         static_cast<int32_t>(std::min(chunk, elements - done)), 0, purpose_of(operation, true)});
  }
  return result;
}

void PieceBuilder::finish_tile(int64_t tile, Ref result) {
  const std::vector<Operation>& operations = lowering.graph.operations;
  std::map<TensorId, Ref> values;
  if (result && !stage.operations.empty()) values[head().output] = result;
  std::vector<TensorId> temporaries;
  for (size_t i = result ? 1 : 0; i < stage.operations.size(); ++i) {
    const Operation& operation = operations[stage.operations[i]];
    // A temporary that no later map reads gives its buffer to the result. The tile itself gets a fresh one, which
    // then waits for its readers while the rest is reused.
    const auto is_free = [&](TensorId tensor) {
      const auto reads = [&](int32_t later) { return std::ranges::count(operations[later].inputs, tensor) > 0; };
      return bits(tensor) == bits(operation.output) &&
             std::ranges::none_of(std::span(stage.operations).subspan(i + 1), reads);
    };
    Ref reused;
    if (const auto free = std::ranges::find_if(temporaries, is_free);
        free != temporaries.end() && operation.output != stage.tensor) {
      reused = values[*free];
      temporaries.erase(free);
    }
    result = values[operation.output] = apply_map(operation, tile, values, reused);
    temporaries.push_back(operation.output);
  }
  tile_slot(tile) = {result, static_cast<int32_t>(lowering.work.jobs.size() - 1)};
}

}  // namespace pimcycle::backend
