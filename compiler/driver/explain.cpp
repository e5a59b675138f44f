#include "compiler/driver/explain.h"

#include <fmt/format.h>

#include <map>

namespace pimcycle::backend {
namespace {

std::string plan_text(const Graph& graph, const std::vector<Stage>& stages, const Plan& plan, const Work& work,
                      std::span<const int32_t> core_of_piece) {
  const std::vector<Layer> layers = layers_with_ports(graph);
  std::string text = "# Each stage, then its pieces with what they ask of a core in one generation.\n";
  const auto out = std::back_inserter(text);
  for (size_t index = 0; index < work.pieces.size(); ++index) {
    const Piece& piece = work.pieces[index];
    const Stage& stage = stages[piece.stage];
    if (index == 0 || work.pieces[index - 1].stage != piece.stage) {
      fmt::format_to(out, "stage {} {:?} ({}, {} operations): {}\n", piece.stage, layers[stage.layer].name,
                     layers[stage.layer].kind, stage.operations.size(),
                     describe(stage.extent, plan.tilings[piece.stage]));
    }
    fmt::format_to(out, "  piece {} on core {}, part {}: {} steps, {:.0f} cycles, {} crossbars, {} bytes\n", index,
                   core_of_piece[index], piece.part, piece.jobs.size(), piece.demand.cycles, piece.demand.crossbars,
                   piece.demand.memory_bytes);
  }
  return text;
}

std::string jobs_text(const Work& work, const Allocation& allocation) {
  std::string text =
      "# Each job with its nominal time in intervals, then its actions as result, operands and length.\n"
      "# An operand is buffer@address.\n";
  const auto out = std::back_inserter(text);
  for (const Job& job : work.jobs) {
    fmt::format_to(out, "piece {}{} at {:.4f}, skew {}\n", job.piece,
                   job.receiver < 0 ? "" : fmt::format(" to piece {}", job.receiver), job.start, job.skew);
    for (const Action& action : job.actions) {
      fmt::format_to(out, "  {}", info(action.op).name);
      for (Ref ref : {action.result, action.first, action.second}) {
        if (ref) fmt::format_to(out, " {}@{}", ref.buffer, allocation.addresses[ref.buffer] + ref.offset);
      }
      fmt::format_to(out, " {}\n", action.length);
    }
  }
  return text;
}

}  // namespace

std::vector<LayerMapping> map_layers(const std::vector<Stage>& stages, const Plan& plan, const Work& work,
                                     std::span<const int32_t> core_of_piece) {
  std::vector<LayerMapping> layers;
  std::map<std::pair<int32_t, std::string>, size_t> rows;  // the steps of an unrolled layer share theirs
  std::vector<size_t> row_of;
  for (size_t index = 0; index < stages.size(); ++index) {
    const Stage& stage = stages[index];
    const std::string tiling = describe(stage.extent, plan.tilings[index]);
    const auto [row, is_new] = rows.try_emplace({stage.layer, tiling}, layers.size());
    if (is_new) layers.push_back({stage.layer, tiling, 0, plan.tilings[index].replicas(stage.extent)});
    row_of.push_back(row->second);
  }
  std::vector<std::map<int32_t, int64_t>> memory(layers.size());  // by core
  for (size_t index = 0; index < work.pieces.size(); ++index) {
    const Piece& piece = work.pieces[index];
    layers[row_of[piece.stage]].crossbars += piece.demand.crossbars;
    memory[row_of[piece.stage]][core_of_piece[index]] += piece.demand.memory_bytes;
  }
  for (size_t index = 0; index < layers.size(); ++index) {
    for (const auto& [core, bytes] : memory[index]) {
      layers[index].cores.push_back(core);
      layers[index].memory_bytes = std::max(layers[index].memory_bytes, bytes);
    }
  }
  return layers;
}

std::vector<std::pair<std::string, std::string>> dump_stages(const Graph& graph, const std::vector<Stage>& stages,
                                                             const Plan& plan, const Work& work,
                                                             std::span<const int32_t> core_of_piece,
                                                             const Allocation& allocation) {
  return {{"1-graph.txt", to_text(graph)},
          {"2-plan.txt", plan_text(graph, stages, plan, work, core_of_piece)},
          {"3-jobs.txt", jobs_text(work, allocation)}};
}

}  // namespace pimcycle::backend
