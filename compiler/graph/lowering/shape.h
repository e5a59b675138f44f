// Shapes, element types, and the limits on a model's size.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/target/errors.h"

namespace pimcycle::lowering {

// A fuzzer would spend all its time on tensors that are large but allowed.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr int64_t kMaxElements = int64_t{1} << 15;
#else
inline constexpr int64_t kMaxElements = int64_t{1} << 28;  // of a constant, and along any one axis
#endif
inline constexpr int64_t kMaxActivations = kMaxElements / 4;  // elements of any other tensor
inline constexpr int64_t kMaxRank = 16;
inline constexpr int64_t kMaxRuns = 1 << 24;                 // of all views
inline constexpr int64_t kMaxNesting = 32;                   // of functions, branches and loops
inline constexpr int64_t kMaxSequence = 1 << 14;             // tensors in a sequence
inline constexpr int64_t kMaxNodes = 1'000'000;              // once functions are expanded; also limits the operations
inline constexpr int64_t kMaxPasses = 1 << 16;               // of a node that is unrolled
inline constexpr int64_t kMaxRevisited = kMaxElements / 32;  // elements that its passes go over on the chip
inline constexpr int64_t kMaxCopied = kMaxElements / 2;      // elements that they fold or move in the compiler

// The importer puts the file and the node before the message.
template <typename... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw InputError(fmt::format(message, std::forward<Arguments>(arguments)...));
}

using Shape = std::vector<int64_t>;
using Axes = std::vector<int64_t>;

// Refuses a shape that is negative or past the limits.
int64_t element_count(const Shape& shape);
void check_activation_limit(const Shape& shape);

// Refuses too many passes, or too many elements in those after the first.
void check_passes(int64_t passes, int64_t elements_each = 0, int64_t limit = kMaxRevisited);

std::string describe(const Shape& shape);

// first, first + 1, ..., end - 1.
Axes count_up(int64_t first, int64_t end);
Shape part(const Shape& shape, int64_t first, int64_t end);
Shape joined(Shape first, const Shape& second);
Shape permuted(const Shape& shape, const Axes& order);
Axes inverse(const Axes& order);
Axes without(Axes axes, const Axes& unwanted);
bool contains(const Axes& axes, int64_t axis);
Axes channels_last(int64_t rank);
Shape dense_strides(const Shape& shape);
Shape broadcast_shape(const Shape& first, const Shape& second);

// Negative axes count from the end. Refuses one that is out of range or repeated.
int64_t checked_axis(int64_t axis, int64_t rank);
Axes checked_axes(Axes axes, int64_t rank);

// Numbered as in ONNX.
// clang-format off
enum class Type : int32_t {
  float32 = 1, uint8, int8, uint16, int16, int32, int64, boolean = 9, float16, float64, uint32, uint64, bfloat16 = 16,
  uint4 = 21, int4,
};
// clang-format on

struct TypeInfo {
  Type type = Type::float32;
  const char* numpy_name = "";  // of the nearest type that NumPy has
  int32_t bits = 0;
  bool is_integer = false;
  int64_t lowest = 0;
  int64_t highest = 0;
};

// Refuses strings, complex numbers and floats of fewer than 16 bits.
const TypeInfo& type_info(int64_t onnx_number);
inline const TypeInfo& type_info(Type type) { return type_info(static_cast<int64_t>(type)); }
inline bool is_integer(Type type) { return type_info(type).is_integer; }

}  // namespace pimcycle::lowering
