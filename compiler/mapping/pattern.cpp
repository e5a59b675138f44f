#include "compiler/mapping/pattern.h"

#include <map>

namespace pimcycle::backend {
namespace {

// Input `input` of an axis meets kernel index `tap` in the window of output `output`.
struct Tap {
  int64_t input;
  int64_t tap;
  int64_t output;
};

std::vector<Tap> taps_of(const Axis& axis, Range inputs) {
  std::vector<Tap> taps;
  for (int64_t input = inputs.begin; input < inputs.end; ++input) {
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t start = input - tap * axis.dilation;
      if (start % axis.stride == 0) taps.push_back({input, tap, start / axis.stride});
    }
  }
  return taps;
}

class PatternMaker {
 public:
  PatternMaker(const Conv& conv, const Unrolling& unrolling, Range outputs, Range inputs, const Arch& arch)
      : conv_(conv),
        unrolling_(unrolling),
        x_(fetched_axis(conv.window.x)),
        outputs_(outputs),
        inputs_(inputs),
        group_inputs_(conv.input_channels / conv.groups),
        group_outputs_(conv.output_channels / conv.groups),
        rows_(arch.core.matrix.crossbar.rows / unrolling.rows),
        across_(weights_across(arch.core.matrix.crossbar, arch.precision.weight_bits)) {}

  Pattern make(bool with_weights) const {
    Pattern pattern{inputs_};
    const int64_t length = pixels_read(x_, unrolling_) * inputs_.size();
    for (int64_t phase = 0; phase < conv_.window.y.stride; phase += unrolling_.rows) {
      const std::vector<Tap> row_taps = taps_of(conv_.window.y, {phase, phase + unrolling_.rows});
      if (row_taps.empty()) continue;
      for (int64_t begin = 0; begin < length;) {
        Block block{phase, {begin, std::min(cut_after(begin), length)}};
        fill(block, row_taps, with_weights);
        begin = block.inputs.end;
        pattern.crossbars += block.crossbars;
        if (block.crossbars > 0) pattern.blocks.push_back(std::move(block));
      }
    }
    return pattern;
  }

 private:
  // A block of a grouped convolution that held the end of one pixel and the start of the next would need the output
  // channels of both ends, so those blocks stop at pixels.
  int64_t cut_after(int64_t begin) const {
    const int64_t pixel = inputs_.size();
    if (pixel <= group_inputs_) return begin + rows_;
    if (pixel <= rows_) return begin + rows_ / pixel * pixel;
    const int64_t whole_groups = group_inputs_ <= rows_ ? rows_ / group_inputs_ * group_inputs_ : rows_;
    return std::min(begin + whole_groups, (begin / pixel + 1) * pixel);
  }

  Range channels_in(const Block& block, int64_t pixel) const {
    const int64_t shift = inputs_.begin - pixel * inputs_.size();
    return intersect({block.inputs.begin + shift, block.inputs.end + shift}, inputs_);
  }

  Range outputs_of(Range channels) const {
    return intersect(
        {channels.begin / group_inputs_ * group_outputs_, ceil_div(channels.end, group_inputs_) * group_outputs_},
        outputs_);
  }

  void fill(Block& block, const std::vector<Tap>& row_taps, bool with_weights) const {
    std::vector<Tap> taps =
        taps_of(x_, {block.inputs.begin / inputs_.size(), ceil_div(block.inputs.end, inputs_.size())});
    if (!unrolling_.scatter) {
      std::erase_if(taps, [&](const Tap& tap) { return tap.output < 0 || tap.output >= unrolling_.pixels; });
    }
    std::map<int64_t, Range> pixels;  // the channels that the block adds to, in each output pixel
    for (const Tap& tap : taps) {
      const Range touched = outputs_of(channels_in(block, tap.input));
      Range& hull = pixels.try_emplace(tap.output, touched).first->second;
      hull = {std::min(hull.begin, touched.begin), std::max(hull.end, touched.end)};
    }
    std::map<int64_t, int64_t> pixel_column;  // where channel 0 of each would lie
    std::vector<ResultSpan> spans;
    int64_t width = 0;
    for (const auto& [pixel, channels] : pixels) {
      const int64_t start = pixel * outputs_.size() + channels.begin - outputs_.begin;
      if (spans.empty() || spans.back().start + spans.back().length != start) spans.push_back({0, start, 0, width});
      spans.back().length += channels.size();
      pixel_column[pixel] = width - channels.begin;
      width += channels.size();
    }
    std::map<int64_t, int64_t> row_column;
    for (const Tap& tap : row_taps) row_column[tap.output] = 0;
    int64_t columns = 0;
    for (auto& [row, column] : row_column) {
      column = columns;
      for (const ResultSpan& span : spans)
        block.results.push_back({row, span.start, span.length, column + span.column});
      columns += width;
    }
    block.crossbars = ceil_div(columns, across_);
    if (!with_weights) return;
    for (const Tap& y : row_taps) {
      for (const Tap& x : taps) add_weights(block, y, x, row_column[y.output] + pixel_column[x.output]);
    }
  }

  void add_weights(Block& block, const Tap& y, const Tap& x, int64_t column) const {
    const Range channels = channels_in(block, x.input);
    const int64_t row =
        (y.input - block.phase) * block.inputs.size() + x.input * inputs_.size() - block.inputs.begin - inputs_.begin;
    for (int64_t group = channels.begin / group_inputs_; group * group_inputs_ < channels.end; ++group) {
      const Range in = intersect(slice(group, group_inputs_, conv_.input_channels), channels);
      const Range out = outputs_of(in);
      const int64_t weight_row = (y.tap * x_.kernel + x.tap) * group_inputs_ + in.begin % group_inputs_;
      block.weights.push_back({static_cast<int32_t>(row + in.begin), static_cast<int32_t>(in.size()),
                               static_cast<int32_t>(column + out.begin), static_cast<int32_t>(out.size()),
                               weight_row * conv_.output_channels + out.begin, conv_.output_channels});
    }
  }

  const Conv& conv_;
  Unrolling unrolling_;
  Axis x_;
  Range outputs_;
  Range inputs_;
  int64_t group_inputs_;
  int64_t group_outputs_;
  int64_t rows_;  // of a crossbar, for each input row
  int64_t across_;
};

}  // namespace

Axis fetched_axis(const Axis& x) {
  Axis fetched = x;
  if (x.kernel == 1) fetched.stride = 1;
  return fetched;
}

int64_t pixels_read(const Axis& fetched, const Unrolling& unrolling) {
  return unrolling.scatter ? unrolling.pixels * fetched.stride
                           : (unrolling.pixels - 1) * fetched.stride + reach(fetched);
}

Range input_channels_of(const Conv& conv, Range output_channels) {
  const int64_t inputs = conv.input_channels / conv.groups;
  const int64_t outputs = conv.output_channels / conv.groups;
  return {output_channels.begin / outputs * inputs, ceil_div(output_channels.end, outputs) * inputs};
}

Pattern make_pattern(const Conv& conv, const Tiling& tiling, Range channels, int64_t depth_index, const Arch& arch,
                     bool with_weights) {
  const Range all = input_channels_of(conv, channels);
  const Range own = slice(depth_index, tiling.depth, all.size());
  return PatternMaker(conv, tiling.unrolling, channels, {all.begin + own.begin, all.begin + own.end}, arch)
      .make(with_weights);
}

}  // namespace pimcycle::backend
