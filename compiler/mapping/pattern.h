// A convolution as array groups. A multiply reads a run of one input row, or of a few rows side by side, and yields
// every partial sum that the run contributes to: all kernel rows at once, and several output pixels. A wide multiply
// costs little more than a narrow one, so this is where most of the speed comes from.
//
//   3x3 kernel, 64 channels, 128 crossbar rows, scatter:
//     reads 2 pixels of input row y  ->  adds to 4 pixels in each of the output rows y - 1, y and y + 1
#pragma once

#include <vector>

#include "compiler/mapping/tiling.h"
#include "compiler/target/arch.h"

namespace pimcycle::backend {

// Consecutive results of a multiply that belong to consecutive elements of an output row.
struct ResultSpan {
  int64_t row = 0;    // output row, from the one whose window starts at or just before the input rows
  int64_t start = 0;  // element in the piece's output row, from the multiply's first pixel; may be negative
  int64_t length = 0;
  int64_t column = 0;  // where it lies in the multiply's result
};

struct Block {
  int64_t phase = 0;  // it serves input rows at this distance past a multiple of the stride
  Range inputs;       // elements of each input row, from the multiply's first pixel
  int64_t crossbars = 0;
  std::vector<ResultSpan> results;
  std::vector<WeightBlock> weights;
};

struct Pattern {
  Range input_channels;
  std::vector<Block> blocks;
  int64_t crossbars = 0;  // of one copy
};

// The horizontal axis as a piece sees it. A kernel one pixel wide fetches only the pixels that it uses.
Axis fetched_axis(const Axis& x);

// The input pixels that the blocks of one step along a row cover.
int64_t pixels_read(const Axis& fetched, const Unrolling& unrolling);

// The input channels that these output channels depend on.
Range input_channels_of(const Conv& conv, Range output_channels);

// The blocks of one piece. Block::weights is filled only on request.
Pattern make_pattern(const Conv& conv, const Tiling& tiling, Range channels, int64_t depth_index, const Arch& arch,
                     bool with_weights);

}  // namespace pimcycle::backend
