#include "sim/values/datapath.h"

#include <cstring>
#include <numeric>

#include "compiler/target/arithmetic.h"
#include "compiler/target/regions.h"
#include "compiler/target/text.h"

namespace pimcycle::values {

template <typename Numbers>
Datapath<Numbers>::Datapath(const Program& program, Numbers numbers, const Tensors& inputs, int64_t inferences)
    : program_(program),
      manifest_(program.manifest.value()),
      numbers_(std::move(numbers)),
      inferences_(inferences),
      global_(manifest_.global_memory_bytes) {
  for (const CoreProgram& core : program.cores) {
    preload(locals_.emplace_back(core.code.empty() && core.preloads.empty() ? 0 : manifest_.local_memory_bytes),
            core.preloads);
  }
  preload(global_, manifest_.global_preloads);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Region& region = manifest_.inputs[i];
    std::vector<Element>& elements = streams_.emplace_back(stream_for(region)).elements;
    std::ranges::transform(std::span(inputs[i]).first(elements.size()), elements.begin(),
                           [&](float real) { return Numbers::encode(real, region.scale, region.bits); });
  }
  for (const Region& region : manifest_.outputs) streams_.push_back(stream_for(region));
}

template <typename Numbers>
Stream<typename Numbers::Element> Datapath<Numbers>::stream_for(const Region& region) const {
  const int64_t size = elements_of(region);
  return {region.address, bytes_of(region.bits), size * manifest_.batch, std::vector<Element>(size * inferences_)};
}

template <typename Numbers>
void Datapath<Numbers>::preload(Slots<Element>& memory, const std::vector<Preload>& preloads) const {
  for (const Preload& one : preloads)
    memory.write(one.address, Numbers::elements(*manifest_.constants[one.constant]), one.bits);
}

template <typename Numbers>
Tensors Datapath<Numbers>::outputs() const {
  Tensors tensors;
  for (const Region& region : manifest_.outputs) {
    const std::vector<Element>& elements = streams_[manifest_.inputs.size() + tensors.size()].elements;
    std::ranges::transform(elements, tensors.emplace_back(elements.size()).begin(),
                           [&](Element element) { return static_cast<float>(Numbers::decode(element, region.scale)); });
  }
  return tensors;
}

template <typename Numbers>
std::span<const typename Numbers::Element> Datapath<Numbers>::perform(const Task& task) {
  Slots<Element>& local = locals_[task.core];
  const int64_t bytes = task.instruction.d;
  result_.clear();
  switch (const Form form = info(task.instruction.op).form) {
    case Form::load_scalar:
      result_.resize(4);
      load(task, task.global, result_.data(), 4);
      break;
    case Form::ld:
      load(task, task.global, local.at(task.result, bytes), bytes);
      break;
    case Form::st:
      store(task);
      break;
    case Form::ldrow:
      look_up(task);
      break;
    case Form::lldi:
      std::fill_n(local.at(task.result, bytes), bytes, static_cast<int8_t>(task.instruction.a));
      break;
    case Form::lmv:
    case Form::recv:
      std::memmove(local.at(task.result, bytes),
                   locals_[form == Form::recv ? task.sender : task.core].at(task.first, bytes),
                   bytes * sizeof(Element));
      break;
    default:
      if (task.widths.input_bits < 1 || task.widths.output_bits < 1) throw ProgramFault("setbw must come first");
      if (form == Form::mvmul) {
        multiply(task);
      } else {
        calculate(task, form);
      }
      local.write(task.result, result_, task.widths.output_bits);
  }
  return result_;
}

template <typename Numbers>
void Datapath<Numbers>::load(const Task& task, int64_t address, Element* target, int64_t bytes) {
  const auto stream = std::ranges::find_if(streams_, [&](const auto& one) { return one.holds(address); });
  if (stream == streams_.end()) {
    std::copy_n(global_.at(address, bytes), bytes, target);
    return;
  }
  std::fill_n(target, bytes, 0);
  stream->for_each(task.batch, address, bytes, [&](Element element, int64_t offset) { target[offset] = element; });
}

template <typename Numbers>
void Datapath<Numbers>::store(const Task& task) {
  const int64_t bytes = task.instruction.d;
  const Element* source = locals_[task.core].at(task.first, bytes);
  const auto stream = std::ranges::find_if(streams_, [&](const auto& one) { return one.holds(task.global); });
  if (stream == streams_.end()) {
    std::copy_n(source, bytes, global_.at(task.global, bytes));
    return;
  }
  stream->for_each(task.batch, task.global, bytes, [&](Element& element, int64_t offset) { element = source[offset]; });
}

template <typename Numbers>
void Datapath<Numbers>::look_up(const Task& task) {
  Slots<Element>& local = locals_[task.core];
  const int64_t rows = task.instruction.c;
  const int64_t bytes = task.instruction.d;
  const int64_t row = to_level(*local.at(task.second, 4), 32);
  if (row < -rows || row >= rows) {
    throw InputError(fmt::format("layer {} is given index {}, but its table has {} rows; check the inputs",
                                 in_quotes(manifest_.layers[task.purpose.layer].name), row, rows));
  }
  global_.at(task.global, rows * bytes);
  load(task, task.global + (row < 0 ? row + rows : row) * bytes, local.at(task.result, bytes), bytes);
  const int64_t count = bytes / bytes_of(manifest_.activation_bits);
  const Element* found = local.read(task.result, count, manifest_.activation_bits, first_);
  result_.assign(found, found + count);
}

template <typename Numbers>
void Datapath<Numbers>::multiply(const Task& task) {
  const ArrayGroup& group = program_.cores[task.core].groups[task.instruction.c];
  const int64_t columns = group.crossbars * manifest_.weights_across;
  locals_[task.core].at(task.result, columns);
  result_.resize(columns);
  if (group.matrix < 0) return;
  const int64_t rows = rows_of(manifest_.matrices[group.matrix]);
  numbers_.multiply(task, group.matrix, locals_[task.core].read(task.first, rows, task.widths.input_bits, first_),
                    result_);
  if (task.instruction.b == 0) return;
  for (Element& element : result_) element = std::max<Element>(element, 0);
}

template <typename Numbers>
void Datapath<Numbers>::calculate(const Task& task, Form form) {
  Slots<Element>& local = locals_[task.core];
  const int64_t length = task.instruction.d;
  const int64_t bits = task.widths.input_bits;
  const bool is_product = form == Form::dot || form == Form::matvec;
  const int64_t rows = form == Form::matvec ? task.instruction.c : 1;
  const int64_t count = is_product || form == Form::average ? rows : length;
  local.at(task.result, count);
  result_.resize(count);

  const Element* first =
      local.read(task.first, length, bits, first_, form == Form::gather || form == Form::average ? task.second : 1);
  const Element* second =
      is_product || form == Form::binary ? local.read(task.second, rows * length, bits, second_) : first;
  const auto fit = [&](double number) { return Numbers::encode(number, 1, task.widths.output_bits); };
  if (is_product) {
    for (int64_t row = 0; row < rows; ++row) result_[row] = Numbers::dot(task, first, second + row * length, length);
  } else if (form == Form::gather) {
    std::copy_n(first, length, result_.begin());
  } else if (form == Form::average) {
    result_[0] = fit(std::accumulate(first, first + length, 0.0) / static_cast<double>(length));
  } else if (form == Form::clamp) {
    const auto bound = static_cast<Element>(task.second);
    const bool is_upper = task.instruction.op == Opcode::vrsu;
    for (int64_t i = 0; i < length; ++i)
      result_[i] = fit(is_upper ? std::min(first[i], bound) : std::max(first[i], bound));
  } else {
    numbers_.apply(task, first, second, result_);
  }
}

template class Datapath<Reals>;
template class Datapath<Levels>;

}  // namespace pimcycle::values
