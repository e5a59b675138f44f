#include "compiler/codegen/lower.h"

#include <fmt/format.h>

#include "compiler/codegen/piece_builder.h"

namespace pimcycle::backend {
namespace {

constexpr int64_t kMostActions = 50'000'000;

// Between a tile and its place in a region of global memory.
void access_region(PieceBuilder& builder, Opcode op, int64_t tile, Ref local, Ref region) {
  const int64_t width = bytes_of(builder.bits(builder.stage.tensor));
  for (const Span& span : builder.spans_of(tile)) {
    const Ref global = region + span.offset * width;
    Action action = op == Opcode::ld ? move_action(local, global, span.length * width, builder.moving())
                                     : move_action(global, local, span.length * width, builder.moving());
    action.op = op;
    builder.actions().push_back(action);
    local = local + action.length;
  }
}

Ref lower_softmax(PieceBuilder& builder, int64_t tile) {
  const Operation& operation = builder.head();
  const auto input_bits = static_cast<uint8_t>(builder.bits(operation.inputs[0]));
  const auto output_bits = static_cast<uint8_t>(builder.bits(operation.output));
  const int64_t length = builder.row_length();
  const int64_t elements = builder.rows_of(tile).size() * length;
  const Ref input = builder.gather(operation.inputs[0], builder.spans_of(tile));
  const Ref result = builder.buffer(elements, output_bits);
  for (int64_t at = 0; at < elements; at += length) {
    builder.actions().push_back({Opcode::vsoftmax,
                                 input_bits,
                                 output_bits,
                                 result + at * bytes_of(output_bits),
                                 input + at * bytes_of(input_bits),
                                 {},
                                 static_cast<int32_t>(length),
                                 0,
                                 builder.purpose_of(operation, true)});
  }
  return result;
}

Ref lower_lookup(PieceBuilder& builder, int64_t tile) {
  const Operation& operation = builder.head();
  const TensorId source = operation.inputs[1];
  const int64_t size = builder.lowering.graph.tensors[source].extent.size();
  const int32_t bits = builder.bits(source);
  Ref& table = builder.lowering.tables[source];
  if (!table) {
    table =
        builder.lowering.work.add_buffer(-1, size, bits, Space::global, builder.constant_index(source, {{0, size}}));
  }
  const Range rows = builder.rows_of(tile);
  const int64_t row_bytes = builder.row_length() * bytes_of(bits);
  const Ref numbers = builder.gather(operation.inputs[0], {{rows.begin, rows.size()}});
  const Ref result = builder.buffer(rows.size() * builder.row_length(), bits);
  for (int64_t row = 0; row < rows.size(); ++row) {
    builder.actions().push_back({Opcode::ldrow, 0, 0, result + row * row_bytes, table, numbers + row * sizeof(int32_t),
                                 static_cast<int32_t>(row_bytes), static_cast<int32_t>(size / builder.row_length()),
                                 builder.purpose_of(operation, true)});
  }
  return result;
}

// Stages in which each tile is one step of its own.
void lower_tile(PieceBuilder& builder, int64_t tile) {
  const Graph& graph = builder.lowering.graph;
  const Work& work = builder.lowering.work;
  const Stage& stage = builder.stage;
  builder.begin_step();
  Ref result;
  if (stage.role == Role::store) {
    const Ref data = builder.gather(stage.tensor, builder.spans_of(tile));
    return access_region(builder, Opcode::st, tile, data, {work.output_buffers[stage.port]});
  }
  const int64_t elements = builder.rows_of(tile).size() * builder.row_length();
  if (stage.role != Role::compute) result = builder.buffer(elements, builder.bits(stage.tensor));
  if (stage.role == Role::load) access_region(builder, Opcode::ld, tile, result, {work.input_buffers[stage.port]});
  if (stage.role == Role::relay) {
    const Ref data = builder.gather(stage.tensor, builder.spans_of(tile));
    builder.actions().push_back(move_action(result, data, work.buffers[result.buffer].bytes, builder.moving()));
  }
  if (head_as<Softmax>(graph, stage)) result = lower_softmax(builder, tile);
  if (head_as<Lookup>(graph, stage)) result = lower_lookup(builder, tile);
  builder.finish_tile(tile, result);
}

void lower_piece(PieceBuilder& builder) {
  const Graph& graph = builder.lowering.graph;
  if (const auto* conv = head_as<Conv>(graph, builder.stage)) return lower_conv(builder, *conv);
  if (const auto* pool = head_as<Pool>(graph, builder.stage)) return lower_pool(builder, *pool);
  if (const auto* product = head_as<Product>(graph, builder.stage)) return lower_product(builder, *product);
  for (int64_t tile : builder.own_tiles()) lower_tile(builder, tile);
}

std::vector<int32_t> add_regions(Work& work, const Graph& graph, const std::vector<Port>& ports) {
  std::vector<int32_t> buffers;
  for (const Port& port : ports) {
    const Tensor& tensor = graph.tensors[port.tensor];
    buffers.push_back(work.add_buffer(-1, tensor.extent.size(), tensor.bits, Space::global).buffer);
  }
  return buffers;
}

}  // namespace

Work lower(const Graph& graph, const std::vector<Stage>& stages, const Plan& plan, const CostModel& costs,
           bool base_isa) {
  Lowering lowering{graph, stages, plan, costs, base_isa};
  Work& work = lowering.work;
  work.input_buffers = add_regions(work, graph, graph.inputs);
  work.output_buffers = add_regions(work, graph, graph.outputs);
  lowering.stage_of.resize(graph.tensors.size());
  for (size_t index = 0; index < stages.size(); ++index) {
    const Stage& stage = stages[index];
    const Tiling& tiling = plan.tilings[index];

    lowering.tiles.emplace_back(tiling.tiles(stage.extent) * tiling.strips(stage.extent) * tiling.parts(stage.extent));
    for (int64_t i = 0; i < tiling.pieces(stage.extent); ++i) {
      const auto id = static_cast<int32_t>(work.pieces.size());
      work.pieces.push_back({plan.pieces[id].stage,
                             plan.pieces[id].part,
                             plan.pieces[id].core,
                             {std::ssize(work.jobs)},
                             {std::ssize(work.feeds)},
                             {std::ssize(work.buffers)}});
      PieceBuilder builder(lowering, id, i);
      lower_piece(builder);
      Piece& piece = work.pieces.back();
      piece.jobs.end = std::ssize(work.jobs);
      piece.feeds.end = std::ssize(work.feeds);
      piece.buffers.end = std::ssize(work.buffers);
      for (int64_t job = piece.jobs.begin; job < piece.jobs.end; ++job)
        lowering.actions += std::ssize(work.jobs[job].actions);
      for (int64_t feed = piece.feeds.begin; feed < piece.feeds.end; ++feed) {
        lowering.actions += 2 * std::ssize(work.feeds[feed].moves);
      }
      if (lowering.actions > kMostActions) {
        throw ResourceLimit(fmt::format(
            "the program would pass the limit of {} instructions; use a smaller input or batch", kMostActions));
      }
    }
    if (stage.role != Role::store) lowering.stage_of[stage.tensor] = static_cast<int32_t>(index);
  }
  return std::move(work);
}

}  // namespace pimcycle::backend
