#include "compiler/target/regions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

// For each element as it lies in memory, its row-major index.
std::vector<int64_t> row_major_indices(const Region& region) {
  std::vector<int64_t> indices{0};
  for (const int64_t axis : region.order) {
    const int64_t stride =
        std::reduce(region.shape.begin() + axis + 1, region.shape.end(), int64_t{1}, std::multiplies{});
    std::vector<int64_t> finer;
    finer.reserve(indices.size() * region.shape[axis]);
    for (const int64_t index : indices) {
      for (int64_t i = 0; i < region.shape[axis]; ++i) finer.push_back(index + i * stride);
    }
    indices = std::move(finer);
  }
  return indices;
}

std::vector<const Array*> match(const std::vector<Region>& regions, const std::vector<NamedArray>& arrays) {
  std::vector<std::string> names;
  names.reserve(regions.size());
  for (const Region& region : regions) names.push_back(region.name);
  if (arrays.size() != regions.size()) {
    throw InputError(
        fmt::format("{} arrays were given, but the model's inputs are {}; give one for each", arrays.size(), names));
  }
  std::vector<const Array*> matched(regions.size());
  for (const NamedArray& given : arrays) {
    if (given.name.empty()) continue;
    const size_t index = std::ranges::find(names, given.name) - names.begin();
    if (index == names.size() || matched[index] != nullptr) {
      throw InputError(fmt::format("input {:?} is unknown or given twice; give each of {} once", given.name, names));
    }
    matched[index] = &given.array;
  }
  for (const NamedArray& given : arrays) {
    if (given.name.empty()) *std::ranges::find(matched, nullptr) = &given.array;
  }
  return matched;
}

std::vector<int64_t> stacked_shape(const Region& region, Stacking stacking, int64_t inferences) {
  std::vector<int64_t> shape = region.shape;
  if (stacking == Stacking::batch_axis && !shape.empty() && shape[0] == 1) {
    shape[0] = inferences;
  } else if (stacking != Stacking::none) {
    shape.insert(shape.begin(), inferences);
  }
  return shape;
}

}  // namespace

int64_t elements_of(const Region& region) {
  return std::reduce(region.shape.begin(), region.shape.end(), int64_t{1}, std::multiplies{});
}

Samples to_memory_order(const std::vector<Region>& regions, const std::vector<NamedArray>& arrays) {
  Samples samples;
  for (const Array* array : match(regions, arrays)) {
    const Region& region = regions[samples.tensors.size()];
    const int64_t inferences = array->shape == region.shape || array->shape.empty() ? 1 : array->shape[0];
    const Stacking stacking = array->shape == region.shape                 ? Stacking::none
                              : array->shape.size() == region.shape.size() ? Stacking::batch_axis
                                                                           : Stacking::new_axis;
    if (array->shape != stacked_shape(region, stacking, inferences) || inferences < 1 ||
        std::ssize(array->values) != inferences * elements_of(region)) {
      throw InputError(
          fmt::format("input {:?} is given with shape {}; it needs {}, or that after an axis of inferences",
                      region.name, array->shape, region.shape));
    }
    if (!samples.tensors.empty() && inferences != samples.inferences) {
      throw InputError(fmt::format("input {:?} holds {} inferences, but {:?} holds {}; give each the same number",
                                   region.name, inferences, regions[0].name, samples.inferences));
    }
    const auto is_fraction = [](float value) { return value != std::floor(value); };
    if (region.dtype.find("int") != std::string::npos && std::ranges::any_of(array->values, is_fraction)) {
      throw InputError(
          fmt::format("input {:?} is {}, but is given fractions; give whole numbers", region.name, region.dtype));
    }
    samples.inferences = inferences;
    samples.stacking = std::max(samples.stacking, stacking);
    const std::vector<int64_t> indices = row_major_indices(region);
    std::vector<float>& tensor = samples.tensors.emplace_back();
    tensor.reserve(array->values.size());
    for (size_t base = 0; base < array->values.size(); base += indices.size()) {
      for (const int64_t index : indices) tensor.push_back(array->values[base + index]);
    }
  }
  return samples;
}

std::vector<NamedArray> from_memory_order(const std::vector<Region>& regions, const Samples& samples) {
  std::vector<NamedArray> arrays;
  for (const Region& region : regions) {
    const std::vector<float>& tensor = samples.tensors[arrays.size()];
    Array array{stacked_shape(region, samples.stacking, samples.inferences), std::vector<float>(tensor.size()),
                region.dtype};
    const std::vector<int64_t> indices = row_major_indices(region);
    for (size_t base = 0; base < tensor.size(); base += indices.size()) {
      for (size_t i = 0; i < indices.size(); ++i) array.values[base + indices[i]] = tensor[base + i];
    }
    arrays.push_back({region.name, std::move(array)});
  }
  return arrays;
}

}  // namespace pimcycle
