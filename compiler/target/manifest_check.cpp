// A manifest from a file is the user's input, and whoever executes the program indexes by what it says.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/target/errors.h"
#include "compiler/target/manifest_file.h"

namespace pimcycle {
namespace {

constexpr int64_t kMaxElements = int64_t{1} << 32;
constexpr int64_t kMaxDepth = 1 << 20;

void within(std::string_view what, int64_t value, int64_t min, int64_t max) {
  if (value < min || value > max) {
    throw InputError(fmt::format("{} is {}, but must be from {} to {}", what, value, min, max));
  }
}

void check_region(const Region& region, const Manifest& manifest) {
  std::vector<int64_t> axes(region.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(region.order, axes)) throw InputError("a region's order must name each axis once");
  int64_t elements = manifest.batch;
  for (const int64_t size : region.shape) {
    within("an axis of a region", size, 0, kMaxElements / std::max<int64_t>(elements, 1));
    elements *= size;
  }
  within("a region's bits", region.bits, 1, 64);
  within("a region's address", region.address, 0, manifest.global_memory_bytes - elements * bytes_of(region.bits));
}

const Constant& constant_at(const Manifest& manifest, int32_t index) {
  within("the number of a constant", index, 0, std::ssize(manifest.constants) - 1);
  return *manifest.constants[index];
}

void check_preloads(const std::vector<Preload>& preloads, int64_t memory_bytes, const Manifest& manifest) {
  for (const Preload& preload : preloads) {
    within("a preload's bits", preload.bits, 1, 64);
    const int64_t bytes = constant_at(manifest, preload.constant).size * bytes_of(preload.bits);
    within("a preload's address", preload.address, 0, memory_bytes - bytes);
  }
}

// Returns its width.
int64_t check_matrix(const WeightMatrix& matrix, const Manifest& manifest) {
  const int64_t size = constant_at(manifest, matrix.constant).size;
  int64_t width = 0;
  for (const WeightBlock& block : matrix.blocks) {
    within("a block's row", block.row, 0, manifest.crossbar_rows);
    within("a block's rows", block.rows, 1, manifest.crossbar_rows - block.row);
    within("a block's column", block.column, 0, INT32_MAX);
    within("a block's columns", block.columns, 1, INT32_MAX - block.column);
    within("a block's stride", block.stride, -kMaxElements, kMaxElements);
    within("a block's offset", block.offset, 0, size - block.columns);
    within("a block's last row", block.offset + (block.rows - 1) * block.stride, 0, size - block.columns);
    width = std::max<int64_t>(width, block.column + block.columns);
  }
  return width;
}

void check_weights(const Program& program) {
  const Manifest& manifest = *program.manifest;
  for (const auto& constant : manifest.constants) {
    within("a constant's size", constant->size, 0, kMaxElements);
    for (const int64_t held : {std::ssize(constant->values), std::ssize(constant->levels)}) {
      if (held) within("the number of a constant's values", held, constant->size, constant->size);
    }
  }
  std::vector<int64_t> widths;
  widths.reserve(manifest.matrices.size());
  for (const WeightMatrix& matrix : manifest.matrices) widths.push_back(check_matrix(matrix, manifest));
  check_preloads(manifest.global_preloads, manifest.global_memory_bytes, manifest);
  for (const CoreProgram& core : program.cores) {
    check_preloads(core.preloads, manifest.local_memory_bytes, manifest);
    for (const ArrayGroup& group : core.groups) {
      within("the number of a matrix", group.matrix, -1, std::ssize(widths) - 1);
      if (group.matrix >= 0)
        within("a matrix's width", widths[group.matrix], 0, group.crossbars * manifest.weights_across);
    }
  }
}

}  // namespace

void check_manifest(const Program& program, Weights weights) {
  const Manifest& manifest = *program.manifest;
  within("pipeline_depth", manifest.pipeline_depth, 0, kMaxDepth);
  within("batch", manifest.batch, 1, kMaxDepth);
  within("crossbar_rows", manifest.crossbar_rows, 1, 1 << 16);
  within("weights_across", manifest.weights_across, 1, 1 << 21);
  within("local_memory_bytes", manifest.local_memory_bytes, 0, kMaxElements);
  within("global_memory_bytes", manifest.global_memory_bytes, 0, int64_t{1} << 40);
  for (const Region& region : manifest.inputs) check_region(region, manifest);
  for (const Region& region : manifest.outputs) check_region(region, manifest);
  for (const Purpose& purpose : manifest.purposes) {
    within("the number of a layer", purpose.layer, 0, std::ssize(manifest.layers) - 1);
    within("a skew", purpose.skew, 0, manifest.pipeline_depth);
  }
  for (const CoreProgram& core : program.cores) {
    if (core.purposes.size() != core.code.size()) {
      throw InputError(fmt::format("core {} has {} instructions, but was compiled with {}", core.id, core.code.size(),
                                   core.purposes.size()));
    }
    if (core.purposes.empty()) continue;
    within("the number of a purpose", std::ranges::max(core.purposes), 0, std::ssize(manifest.purposes) - 1);
  }
  if (weights == Weights::load) check_weights(program);
}

}  // namespace pimcycle
