// A program: one straight list of instructions for each core, repeated once a generation. Programs that pimcycle
// compiled also carry a manifest, which says what the data means. Timing never depends on the manifest.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/target/code.h"

namespace pimcycle {

struct Constant {
  int64_t size = 0;             // elements
  std::vector<float> values;    // empty when the model came without them
  std::vector<int32_t> levels;  // the same as integers; empty when the model was not calibrated
};

// A rectangle of an array group's matrix, taken from a constant.
struct WeightBlock {
  int32_t row = 0;
  int32_t rows = 0;
  int32_t column = 0;  // counted in whole weights, across all the group's crossbars
  int32_t columns = 0;
  int64_t offset = 0;  // element (r, c) of the block is the constant's element offset + r * stride + c
  int64_t stride = 0;
};

// What an array group holds: blocks that do not overlap, and zeros elsewhere. Replicas share one.
struct WeightMatrix {
  int32_t constant = 0;
  std::vector<WeightBlock> blocks;
};

struct ArrayGroup {
  int32_t crossbars = 0;
  int32_t matrix = -1;  // in Manifest::matrices
  int32_t part = 0;     // groups of different parts take turns in the same crossbars, through xbwrite
};

// A constant that lies in a memory before time starts.
struct Preload {
  int64_t address = 0;
  int32_t bits = 0;
  int32_t constant = 0;
};

// The real value of one integer step in an instruction's operands and result; 0 when the model was not calibrated.
struct Scales {
  double first = 0;
  double second = 0;
  double result = 0;
  bool is_rectified = false;  // only a ReLU reads the result, so its negative values may saturate
};

// What an instruction is for.
struct Purpose {
  int32_t layer = 0;       // in Manifest::layers
  int32_t skew = 0;        // in generation g it works on the inputs of generation g - skew
  bool is_result = false;  // it writes finished elements of the layer's output
  Scales scales;
};

struct CoreProgram {
  int32_t id = 0;
  Code code;
  std::vector<ArrayGroup> groups;
  std::vector<Preload> preloads;   // these two come with a manifest
  std::vector<uint32_t> purposes;  // for each instruction, in Manifest::purposes
};

// An input or output of the network, in global memory. Each generation has its own copy, so that cores in different
// generations never collide. It holds Manifest::batch tensors one after another.
struct Region {
  std::string name;
  std::vector<int64_t> shape;  // as the model declares it
  std::vector<int64_t> order;  // the axes of `shape` as they lie in memory, outermost first
  std::string dtype;           // NumPy's name for the model's element type
  int64_t address = 0;
  int32_t bits = 0;
  double scale = 0;
};

struct Layer {
  std::string name;  // the user's text: may be any bytes
  std::string kind;  // the ONNX operator
};

struct Manifest {
  std::string model_name;
  std::string model_hash;
  std::string objective;
  int32_t pipeline_depth = 0;
  int32_t batch = 1;                 // inferences in one generation
  int64_t multiply_accumulates = 0;  // that the model asks for in one inference

  // What a chip must offer for the program to mean the same on it.
  int64_t crossbar_rows = 0;
  int64_t weights_across = 0;
  int64_t activation_bits = 0;
  int64_t weight_bits = 0;
  int64_t partial_sum_bits = 0;
  int64_t local_memory_bytes = 0;
  int64_t global_memory_bytes = 0;

  std::vector<Region> inputs;
  std::vector<Region> outputs;
  std::vector<Layer> layers;
  std::vector<Purpose> purposes;
  std::vector<std::shared_ptr<const Constant>> constants;
  std::vector<WeightMatrix> matrices;
  std::vector<Preload> global_preloads;
};

struct Program {
  std::vector<CoreProgram> cores;  // those that are present, by rising id
  std::optional<Manifest> manifest;
};

}  // namespace pimcycle
