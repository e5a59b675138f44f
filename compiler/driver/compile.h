// The compiler: a model and a chip in; a program, its proof and the reasons for it out.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/driver/options.h"
#include "compiler/proof/prove.h"

namespace pimcycle {

// How a layer, with those fused into it, lies on the chip.
struct LayerMapping {
  int32_t layer = 0;   // in Manifest::layers
  std::string tiling;  // in words
  int64_t crossbars = 0;
  int64_t replicas = 0;
  std::vector<int32_t> cores;
  int64_t memory_bytes = 0;  // the most that it takes on one core
};

struct Candidate {
  std::string name;
  Bounds bounds;     // on the objective
  std::string fate;  // "chosen", or why not
};

struct Explanation {
  std::vector<LayerMapping> layers;
  std::vector<Candidate> candidates;
  double floor_ns = 0;  // no mapping of this network onto this chip has a shorter interval
  std::string floor_reason;
  int32_t parts = 1;  // above 1, the crossbars are rewritten between parts of the network
};

struct Compilation {
  Program program;
  Proof proof;
  Explanation explanation;
  std::vector<std::string> notes;
  std::vector<std::pair<std::string, std::string>> dumps;  // a file name and its text, for each stage
};

Compilation compile(const ModelSource& model, const Arch& arch, const CompileOptions& options = {},
                    const Progress& progress = ignore_progress);

}  // namespace pimcycle
