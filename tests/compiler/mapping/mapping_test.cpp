#include <gmock/gmock.h>

#include <random>

#include "compiler/mapping/floor.h"
#include "compiler/mapping/packing.h"
#include "compiler/mapping/placement.h"
#include "compiler/mapping/solvers.h"

namespace pimcycle::backend {
namespace {

using testing::ElementsAre;

// Crossbars of 128 rows and 32 weights across.
Arch chip(int64_t cores) { return {.cores = cores}; }

Conv square_conv(int64_t side, int64_t kernel, int64_t inputs, int64_t outputs, int64_t groups = 1) {
  const Axis axis{side, side, kernel, 1, 1, kernel / 2};
  return {{1, axis, axis}, inputs, outputs, groups};
}

struct GraphMaker {
  Graph graph{.layers = {{"layer", "Conv"}}};

  TensorId tensor(Extent extent, bool constant = false) {
    graph.tensors.push_back({extent, 8, constant ? std::make_shared<Constant>(Constant{extent.size()}) : nullptr});
    return static_cast<TensorId>(graph.tensors.size() - 1);
  }
  TensorId input(Extent extent) { return graph.inputs.emplace_back(Port{{}, tensor(extent)}).tensor; }
  TensorId map(Opcode op, std::vector<TensorId> inputs) {
    const TensorId output = tensor(graph.tensors[inputs[0]].extent);
    graph.operations.push_back({Map{op}, std::move(inputs), output});
    return output;
  }
  TensorId conv(TensorId input, const Conv& conv) {
    const Window& window = conv.window;
    const TensorId weights =
        tensor({window.y.kernel * window.x.kernel, conv.input_channels, conv.output_channels}, true);
    const TensorId output = tensor({window.y.output, window.x.output, conv.output_channels});
    graph.operations.push_back({conv, {input, weights}, output});
    return output;
  }
  Graph finish(const std::vector<TensorId>& outputs) {
    for (TensorId output : outputs) graph.outputs.push_back({{}, output});
    return graph;
  }
};

TEST(Stages, MapsJoinTheOperationBeforeThem) {
  GraphMaker maker;
  const TensorId x = maker.input({4, 4, 8});
  const TensorId y = maker.conv(x, square_conv(4, 3, 8, 8));
  const TensorId gated = maker.map(Opcode::vvmul, {y, maker.map(Opcode::vsigm, {y})});
  const std::vector<Stage> stages = form_stages(maker.finish({maker.map(Opcode::vvadd, {gated, x})}), 4);
  ASSERT_EQ(stages.size(), 3);
  EXPECT_THAT(stages[1].operations, ElementsAre(0, 1, 2, 3));
}

TEST(Stages, AResultThatOthersReadEndsItsStage) {
  GraphMaker maker;
  const TensorId y = maker.conv(maker.input({4, 4, 8}), square_conv(4, 3, 8, 8));
  const std::vector<Stage> stages = form_stages(maker.finish({maker.map(Opcode::vrelu, {y}), y}), 4);
  ASSERT_EQ(stages.size(), 5);
  EXPECT_THAT(stages[1].operations, ElementsAre(0));
  EXPECT_THAT(stages[2].operations, ElementsAre(1));
}

TEST(Pattern, TwoPixelsScatterToThreeRowsOfFour) {
  const Tiling tiling{.channels = 64, .depth = 64, .unrolling = {.pixels = 2, .scatter = true}};
  const Pattern pattern = make_pattern(square_conv(56, 3, 64, 64), tiling, {0, 64}, 0, chip(1), true);
  ASSERT_EQ(pattern.blocks.size(), 1);
  EXPECT_EQ(pattern.crossbars, 3 * 4 * 64 / 32);
  ASSERT_EQ(pattern.blocks[0].results.size(), 3);
  EXPECT_EQ(pattern.blocks[0].results[0].start, -2 * 64);
  EXPECT_EQ(pattern.blocks[0].results[0].length, 4 * 64);
  EXPECT_EQ(pattern.blocks[0].weights.size(), 2 * 9);
}

TEST(Pattern, DepthwiseChannelsShareCrossbarsAlongTheDiagonal) {
  const Tiling tiling{.channels = 256, .depth = 256, .unrolling = {.scatter = true}};
  const Pattern pattern = make_pattern(square_conv(14, 3, 256, 256, 256), tiling, {0, 256}, 0, chip(1), false);
  EXPECT_EQ(pattern.blocks.size(), 2);
  EXPECT_EQ(pattern.crossbars, 2 * 9 * 128 / 32);
}

TEST(Solvers, EveryOptionFitsACore) {
  GraphMaker maker;
  const Graph graph = maker.finish({maker.conv(maker.input({28, 28, 300}), square_conv(28, 3, 300, 500))});
  const CostModel costs(chip(64));
  for (TilingSolver solver : {TilingSolver::quick, TilingSolver::search}) {
    const auto options = solve_tilings(graph, form_stages(graph, 1)[1], costs, {solver, 16, 32 << 10});
    ASSERT_GT(options.size(), 1);
    for (const TilingOption& option : options) {
      EXPECT_LE(option.demand.crossbars, 64);
      EXPECT_LE(option.demand.memory_bytes, 32 << 10);
      EXPECT_GE(option.demand.crossbars * option.pieces * 128 * 32, 9 * 300 * 500);
    }
  }
}

TEST(Packing, RandomItemsRespectEveryCapacityAndEndNearlyEven) {
  std::mt19937 random(1);
  std::vector<Demand> items;
  for (int i = 0; i < 200; ++i) items.push_back({1.0 + random() % 100, static_cast<int64_t>(random() % 12), 10});
  const Demand capacity{0, 64, 120};
  Packing packing = balance(items, capacity, 20).value();
  const double busiest = level(items, capacity, packing);
  std::vector<Demand> bins(20);
  double total = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    bins.at(packing.bin_of[i]) += items[i];
    total += items[i].cycles;
  }
  for (const Demand& bin : bins) {
    EXPECT_LE(bin.cycles, busiest);
    EXPECT_LE(bin.crossbars, 64);
    EXPECT_LE(bin.memory_bytes, 120);
  }
  EXPECT_LT(busiest, 1.05 * total / 20);
  EXPECT_FALSE(balance(items, capacity, 16));  // 200 items of 10 bytes need 17
}

TEST(Placement, AShuffledChainLiesAlongNeighbours) {
  const CostModel costs(chip(16));
  std::vector<Traffic> chain;
  for (int32_t i = 0; i < 15; ++i) chain.push_back({i * 7 % 16, (i + 1) * 7 % 16, 100});
  const std::vector<int32_t> places = place_cores(16, chain, costs);
  Cycles total = 0;
  for (const Traffic& link : chain) total += costs.message(places[link.first], places[link.second], 1);
  EXPECT_LE(total, 16 * costs.message(0, 1, 1));  // 15 neighbours are the best there is
}

TEST(Floor, CountsEachPartialSumOnce) {
  GraphMaker maker;
  const Graph graph = maker.finish({maker.conv(maker.input({1, 1, 256}), square_conv(1, 1, 256, 2048))});
  Arch arch = chip(2);
  arch.global_memory.word_bytes = 1024;
  // Two multiplies of all 64 crossbars: each reads 8 words, computes, and writes 128. Their sum takes 128 steps.
  const Cycles compute = CostModel(arch).step({.op = Opcode::mvmul, .a = 8}, {8, 8}).compute;
  EXPECT_DOUBLE_EQ(interval_floor(graph, CostModel(arch)).cycles,
                   (2 * (8 * 8 + compute + 128 * 10) + 128 * (2 * 8 + 8 + 10)) / 2.0);
}

}  // namespace
}  // namespace pimcycle::backend
