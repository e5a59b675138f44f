// Memories of values. Each byte address has a slot that holds a whole element, so an element of any width can carry a
// float, and copying bytes copies elements.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "compiler/target/errors.h"
#include "compiler/target/program.h"

namespace pimcycle::values {

template <typename T>
class Slots {
 public:
  // calloc takes pages from the system only as they are touched.
  explicit Slots(int64_t bytes) : size_(bytes), slots_(static_cast<T*>(std::calloc(bytes + 1, sizeof(T))), &std::free) {
    if (!slots_) throw InputError(fmt::format("this host cannot hold values for a memory of {} bytes", bytes));
  }

  T* at(int64_t address, int64_t bytes) {
    if (address < 0 || bytes < 0 || address > size_ - bytes) {
      throw ProgramFault(
          fmt::format("{} bytes at address {} lie outside the {} bytes of that memory which the program has", bytes,
                      address, size_));
    }
    return slots_.get() + address;
  }

  // Elements of that width, `stride` elements apart, as a plain array: in place, or else in `scratch`.
  const T* read(int64_t address, int64_t count, int64_t bits, std::vector<T>& scratch, int64_t stride = 1) {
    const int64_t step = stride * bytes_of(bits);
    if (step == 1 || count <= 0) return at(address, count);
    const T* first = at(address, bytes_of(bits));
    at(address + (count - 1) * std::clamp(step, -size_, size_), bytes_of(bits));
    if (std::ssize(scratch) < count) scratch.resize(count);
    for (int64_t i = 0; i < count; ++i) scratch[i] = first[i * step];
    return scratch.data();
  }

  void write(int64_t address, std::span<const T> elements, int64_t bits) {
    const int64_t step = bytes_of(bits);
    T* first = at(address, std::ssize(elements) * step);
    if (step == 1) {
      std::ranges::copy(elements, first);
    } else {
      for (int64_t i = 0; i < std::ssize(elements); ++i) first[i * step] = elements[i];
    }
  }

 private:
  int64_t size_;
  std::unique_ptr<T, decltype(&std::free)> slots_;
};

// An input or output in global memory, with a copy for each generation that carries inferences.
template <typename T>
struct Stream {
  int64_t address = 0;
  int64_t element_bytes = 0;
  int64_t per_generation = 0;  // elements
  std::vector<T> elements;

  bool holds(int64_t start) const { return start >= address && start - address < per_generation * element_bytes; }

  // Visits the elements that start within some bytes, with the offset of each from the first byte.
  template <typename Visit>
  void for_each(int64_t batch, int64_t start, int64_t bytes, const Visit& visit) {
    if (bytes > 0 && !holds(start + bytes - 1)) throw ProgramFault("it runs past the end of an input or output");
    const int64_t base = batch * per_generation;
    const int64_t end = std::min(ceil_div(start - address + bytes, element_bytes), std::ssize(elements) - base);
    for (int64_t i = ceil_div(start - address, element_bytes); i < end; ++i) {
      visit(elements[base + i], address + i * element_bytes - start);
    }
  }
};

}  // namespace pimcycle::values
