// A core's instructions. They are either owned, or lie in a mapped .pim file: copying a large program out of the page
// cache takes longer than timing it.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "compiler/target/isa.h"

namespace pimcycle {

class Code {
 public:
  using value_type = Instruction;
  using const_iterator = const Instruction*;

  Code() = default;
  Code(std::vector<Instruction> code) : owned_(std::move(code)) {}
  Code(std::initializer_list<Instruction> code) : owned_(code) {}
  // `first` shares ownership of whatever holds the instructions.
  Code(std::shared_ptr<const Instruction> first, size_t count) : mapped_(std::move(first)), mapped_count_(count) {}

  const Instruction* data() const { return mapped_ ? mapped_.get() : owned_.data(); }
  size_t size() const { return mapped_ ? mapped_count_ : owned_.size(); }
  bool empty() const { return size() == 0; }
  const Instruction* begin() const { return data(); }
  const Instruction* end() const { return data() + size(); }
  const Instruction& operator[](size_t index) const { return data()[index]; }
  const Instruction& front() const { return *begin(); }
  const Instruction& back() const { return end()[-1]; }
  bool operator==(const Code& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

  // For any change. Mapped instructions are copied first.
  std::vector<Instruction>& edit() {
    if (mapped_) {
      owned_.assign(begin(), end());
      mapped_.reset();
    }
    return owned_;
  }
  void push_back(const Instruction& instruction) { edit().push_back(instruction); }
  void reserve(size_t count) { edit().reserve(count); }

 private:
  std::vector<Instruction> owned_;
  std::shared_ptr<const Instruction> mapped_;
  size_t mapped_count_ = 0;
};

}  // namespace pimcycle
