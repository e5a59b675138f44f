// A network in the few operations that the chip has, over flat tensors of known size. Nothing of ONNX is left.
//
// Whatever only moves data (Concat, Transpose, Slice, Pad, broadcasting, ...) is a view: a list of runs over other
// tensors. The cores that read a view gather it, and pay for that.
#pragma once

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "compiler/target/program.h"

namespace pimcycle {

using TensorId = int32_t;

// How a tensor's elements lie, outermost first. Work streams by rows. An image is (images x height, width, channels),
// and a matrix is (rows, 1, columns).
struct Extent {
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t channels = 1;

  int64_t size() const { return rows * columns * channels; }
  bool operator==(const Extent&) const = default;
};

// Elements start, start + 1, ... of a view are elements offset, offset + stride, ... of the source.
struct Run {
  int64_t start = 0;
  int64_t length = 0;
  TensorId source = 0;  // not a view, and as wide as the view; may be a constant
  int64_t offset = 0;
  int64_t stride = 1;  // may be 0 or negative
};

// An input of the network, a constant, a view, or the output of one operation.
struct Tensor {
  Extent extent;
  int32_t bits = 0;
  std::shared_ptr<const Constant> constant;
  std::vector<Run> runs;  // a view's: in order, and covering it
};

// One axis of a sliding window. Output o reads inputs o * stride - pad + k * dilation for k below kernel; those
// outside the input take no part.
struct Axis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;

  auto operator<=>(const Axis&) const = default;
};

struct Window {
  int64_t images = 1;
  Axis y;
  Axis x;

  auto operator<=>(const Window&) const = default;
};

// On crossbars; a matrix product with a weight is a 1x1 convolution. Inputs: the image, whatever its extent, read as
// [image][y][x][input channel]; the constant weights [ky][kx][input channel of the group][output channel]; and
// optionally a constant bias as wide as the output. Partial sums have the output's width.
struct Conv {
  Window window;
  int64_t input_channels = 0;
  int64_t output_channels = 0;
  int64_t groups = 1;

  auto operator<=>(const Conv&) const = default;
};

// Folds each window with vvmax or vvadd; a window with no input gives 0. Input and output are equally wide. A
// reduction over the middle axis of [a][n][b] is a pool of `a` images of height n with b channels.
struct Pool {
  Window window;
  int64_t channels = 0;
  Opcode op = Opcode::vvmax;
};

// One unary or binary vector instruction on every element. The inputs are equally wide, and the output too if the
// instruction writes the input width. An input has the output's size, or is a constant that repeats to fill it.
struct Map {
  Opcode op = Opcode::vvadd;
};

// vsoftmax on each run of `length` elements.
struct Softmax {
  int64_t length = 0;
};

// On vector units: output [batch][row][column] is the dot product of first [batch][row][depth] and second
// [batch][column][depth]. The inputs are equally wide, and either may be a constant. A sum along the innermost axis is
// a product with one column of ones.
struct Product {
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
};

// Inputs: 32-bit row numbers, of which negative ones count from the end; a constant table as wide as the output.
struct Lookup {
  int64_t row_length = 0;
};

struct Operation {
  std::variant<Conv, Pool, Map, Softmax, Product, Lookup> kind;
  std::vector<TensorId> inputs;
  TensorId output = 0;
  int32_t layer = 0;       // in Graph::layers; one ONNX node may become several operations
  bool is_result = false;  // the last operation of its layer
  Scales scales;           // given to the instructions that carry it out
};

// Region::address is left for the compiler to set.
struct Port {
  Region region;
  TensorId tensor = 0;  // an output's may be of any kind
};

struct Graph {
  std::string name;
  std::string hash;   // of the model's bytes, external data included
  int32_t batch = 1;  // inferences that the tensors hold, one after another
  std::vector<Tensor> tensors;
  std::vector<Operation> operations;  // each after those that it reads, and all of them needed by an output
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Layer> layers;
  std::vector<std::string> notes;  // what the user should know, such as a batch axis that was bound to 1
};

}  // namespace pimcycle
