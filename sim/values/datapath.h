// The data of a running program in one kind of number: its memories, and what each task does to them.
#pragma once

#include "sim/values/memory.h"
#include "sim/values/numbers.h"

namespace pimcycle::values {

// For each input or output: all its inferences, one after another, as they lie in memory.
using Tensors = std::vector<std::vector<float>>;

template <typename Numbers>
class Datapath {
 public:
  using Element = typename Numbers::Element;

  // Takes the first `inferences` of the inputs.
  Datapath(const Program& program, Numbers numbers, const Tensors& inputs, int64_t inferences);

  // Returns the elements that the task computed, looked up or, for sld, loaded; none if it only moves data.
  std::span<const Element> perform(const Task& task);

  Tensors outputs() const;

 private:
  Stream<Element> stream_for(const Region& region) const;
  void preload(Slots<Element>& memory, const std::vector<Preload>& preloads) const;

  void load(const Task& task, int64_t address, Element* target, int64_t bytes);
  void store(const Task& task);
  void look_up(const Task& task);
  void multiply(const Task& task);
  void calculate(const Task& task, Form form);

  const Program& program_;
  const Manifest& manifest_;
  Numbers numbers_;
  int64_t inferences_;
  std::vector<Slots<Element>> locals_;
  Slots<Element> global_;
  std::vector<Stream<Element>> streams_;  // inputs, then outputs
  std::vector<Element> first_;
  std::vector<Element> second_;
  std::vector<Element> result_;
};

}  // namespace pimcycle::values
