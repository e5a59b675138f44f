// A tensor of the model while it is imported: a strided window on a constant, on a tensor of the graph, or on a list
// of places in several tensors. Moving data only makes new windows and lists; the builder turns one into a view when
// an operation reads it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/graph/graph.h"
#include "compiler/graph/lowering/shape.h"

namespace pimcycle::lowering {

class Builder;
struct Padding;

// A place is an element of a tensor: the tensor's id above these bits, and the offset in them.
inline constexpr int kOffsetBits = 32;

struct Storage {
  std::vector<float> reals;       // a constant's, if its type is real
  std::vector<int64_t> integers;  // an integer constant's, or else the list of places
  Builder* builder = nullptr;     // null for a constant
  TensorId tensor = -1;           // set when the elements are those of one tensor
  int32_t bits = 0;
  bool is_missing = false;                  // stands in for a constant whose file is absent
  mutable std::map<Shape, TensorId> reads;  // the tensors already made of it
};

struct Value {
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  Type type = Type::float32;
  std::shared_ptr<const Storage> storage;
  std::shared_ptr<const Padding> padding;           // set when this is another value with zeros around it
  std::shared_ptr<const Value> opposite;            // set when this is the logical negation of another
  std::shared_ptr<const std::vector<Value>> items;  // set when this is no tensor, but a sequence of them

  Value(double scalar = 0);  // implicit, so that formulas read as formulas
  Value(Shape dense_shape, Type element_type, Storage elements);

  int64_t rank() const { return std::ssize(shape); }
  int64_t size() const { return element_count(shape); }
  int64_t length(int64_t axis) const { return shape[checked_axis(axis, rank())]; }
  bool is_constant() const { return storage->builder == nullptr; }
  bool is_known() const { return is_constant() && !storage->is_missing; }
  bool is_dense() const;
  bool is_broadcast() const;
};

struct Padding {
  Value inner;
  Shape before;
};

using Values = std::vector<Value>;

Value real_constant(Shape shape, std::vector<float> elements);
Value integer_constant(Shape shape, std::vector<int64_t> elements, Type type = Type::int64);

// A constant's elements in row-major order, converted if need be. The integers of any other value are its places.
std::vector<float> reals(const Value& value);
std::vector<int64_t> integers(const Value& value);

// How many elements those two have given on this thread: a clock for the work of importing.
int64_t elements_copied();

// The one number that all the elements of a constant are, if there is one.
std::optional<float> uniform_value(const Value& value);

// The axes as they lie in the storage, outermost first.
Axes memory_order(const Value& value);

Value transpose(const Value& value, const Axes& order);
Value swap_last_axes(const Value& value);
Value reshape(const Value& value, const Shape& shape);
Value unsqueeze(const Value& value, const Axes& axes);
Value broadcast(const Value& value, const Shape& shape);
Value slice(const Value& value, int64_t axis, int64_t start, int64_t count, int64_t step = 1);

// Shapes a vector so that it broadcasts along one axis of a tensor.
Value along_axis(const Value& vector, int64_t axis, int64_t rank);

Value concat(Values parts, int64_t axis);

// Along a new axis.
Value stack(Values parts, int64_t axis);

// Picks positions along an axis. Position -1 gives `fill`.
Value take(const Value& value, int64_t axis, const std::vector<int64_t>& positions, const Value& fill = 0.0);

}  // namespace pimcycle::lowering
