// Tensors as users hand them in and get them back.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pimcycle {

struct Array {
  std::vector<int64_t> shape;
  std::vector<float> values;      // row-major
  std::string dtype = "float32";  // NumPy's name for the type that it came in, or is to be written in
};

struct NamedArray {
  std::string name;  // empty: matched by position
  Array array;
};

}  // namespace pimcycle
