// The form of the graphs that values lower to. tests/python checks whole models against ONNX Runtime.
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "compiler/graph/evaluate.h"
#include "compiler/graph/import.h"
#include "compiler/graph/lowering/builder.h"
#include "compiler/graph/lowering/layers.h"

namespace pimcycle::lowering {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class GraphTest : public testing::Test {
 protected:
  GraphTest() { builder_.graph.layers.push_back({"layer", "Test"}); }

  Value input(const Shape& shape) {
    Value value = builder_.add_tensor(shape, Type::float32, {1, 1, element_count(shape)}, 8);
    builder_.graph.inputs.push_back({{}, value.storage->tensor});
    return value;
  }

  // With the passes run, as the importer runs them.
  Graph finish(const Value& output) {
    builder_.graph.outputs.push_back({{}, builder_.read(output, {1, 1, output.size()}, 8)});
    Graph graph = builder_.graph;
    remove_unused(graph);
    fold_affine(graph);
    widen_sums(graph, builder_.precision);
    remove_unused(graph);
    renumber(graph);
    return graph;
  }

  static std::vector<int32_t> result_widths(const Graph& graph) {
    std::vector<int32_t> widths;
    widths.reserve(graph.operations.size());
    for (const Operation& operation : graph.operations) widths.push_back(graph.tensors[operation.output].bits);
    return widths;
  }

  Builder builder_{{}, false};
};

TEST_F(GraphTest, MovesThatCancelLeaveTheTensorItself) {
  const Value x = input({2, 3});
  const Value halves = concat({slice(x, 1, 0, 1), slice(x, 1, 1, 2)}, 1);
  EXPECT_EQ(finish(transpose(transpose(halves, {1, 0}), {1, 0})).tensors.size(), 1);
}

TEST_F(GraphTest, TransposeIsOneStridedRunForEachRow) {
  const Graph graph = finish(transpose(input({3, 2}), {1, 0}));
  EXPECT_THAT(graph.tensors.back().runs, ElementsAre(FieldsAre(0, 3, 0, 0, 2), FieldsAre(3, 3, 0, 1, 2)));
}

TEST_F(GraphTest, ElementwiseWorkFollowsMemoryOrder) {
  const Value x = transpose(input({3, 2}), {1, 0});
  const Graph graph = finish(transpose(relu(x + real_constant({2, 1}, {1, -1})), {1, 0}));
  for (const Tensor& tensor : graph.tensors) EXPECT_TRUE(tensor.runs.empty());
  EXPECT_THAT(evaluate(graph, {{0, 0, 2, 2, -3, 3}})[0], ElementsAre(1, 0, 3, 1, 0, 2));
}

TEST_F(GraphTest, ScaleAndShiftFoldIntoTheWeightsAndTheRescaleIsWrittenOut) {
  const Value product = matmul(input({1, 2}), real_constant({2, 2}, {1, 2, 3, 4}));
  const Graph graph = finish((product + 1.0) * real_constant({2}, {10, 100}));
  EXPECT_THAT(result_widths(graph), ElementsAre(24, 8));
  EXPECT_THAT(graph.tensors[graph.operations[0].inputs[1]].constant->values, ElementsAre(10, 200, 30, 400));
  EXPECT_THAT(evaluate(graph, {{1, 1}})[0], ElementsAre(50, 700));
}

TEST_F(GraphTest, AnAverageIsWidenedSummedAndNarrowedByItsDivision) {
  const Graph graph = finish(mean(input({2, 2}), {0}));
  EXPECT_THAT(result_widths(graph), ElementsAre(24, 24, 8));
  EXPECT_THAT(evaluate(graph, {{1, 2, 3, 6}})[0], ElementsAre(2, 4));
}

TEST_F(GraphTest, ABatchGivesEachInferenceItsOwnResult) {
  const Value x = input({2, 2});
  const Value mixed = matmul(matmul(x, real_constant({2, 2}, {1, 2, 3, 4})), x);
  const Value padded = take(mixed, 0, {1, -1, 0}, 7.0);
  const Graph graph = finish(softmax(padded - mean(padded, {1}) * reduce(Opcode::vvmax, padded, {0}), {1}));
  std::vector<float> expected = evaluate(graph, {{0.1F, 0.2F, 0.3F, 0.4F}})[0];
  const std::vector<float> second = evaluate(graph, {{0.5F, -0.1F, 0, 0.2F}})[0];
  expected.insert(expected.end(), second.begin(), second.end());
  EXPECT_EQ(evaluate(repeat_over_batch(graph, 2), {{0.1F, 0.2F, 0.3F, 0.4F, 0.5F, -0.1F, 0, 0.2F}})[0], expected);
}

TEST(Manual, ListsExactlyTheSupportedOperators) {
  std::ifstream page(DOCS_FOLDER "/models.md");
  std::vector<std::string> listed;
  std::string line;
  while (std::getline(page, line) && line != "## Inputs and outputs") {
    std::istringstream words(line.starts_with('|') ? line : "");
    for (std::string word; words >> word;) {
      if (word.starts_with('`')) listed.push_back(word.substr(1, word.size() - 2));
    }
  }
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(supported_operators()));
}

}  // namespace
}  // namespace pimcycle::lowering
