// Gathers elements of a tensor from the tiles that hold them. Consecutive runs come straight to their place. Strided
// ones, as a transpose or a broadcast makes, come to a staging buffer in few messages and are picked from there.
#include <algorithm>

#include "compiler/codegen/piece_builder.h"

namespace pimcycle::backend {
namespace {

// A run of a view, cut to what is wanted; `start` counts in the target buffer.
std::vector<Run> resolve(const Tensor& tensor, TensorId id, const std::vector<Span>& spans) {
  std::vector<Run> runs;
  int64_t start = 0;
  for (const Span& span : spans) {
    if (span.offset != Span::kZeros && tensor.runs.empty()) runs.push_back({start, span.length, id, span.offset, 1});
    if (span.offset != Span::kZeros && !tensor.runs.empty()) {
      auto run = std::prev(std::ranges::upper_bound(tensor.runs, span.offset, {}, &Run::start));
      for (; run != tensor.runs.end() && run->start < span.offset + span.length; ++run) {
        const Range part = intersect({run->start, run->start + run->length}, {span.offset, span.offset + span.length});
        runs.push_back({start + part.begin - span.offset, part.size(), run->source,
                        run->offset + (part.begin - run->start) * run->stride, part.size() > 1 ? run->stride : 1});
      }
    }
    start += span.length;
  }
  return runs;
}

class Gatherer {
 public:
  Gatherer(PieceBuilder& builder, Ref target, int32_t bits)
      : builder_(builder), lowering_(builder.lowering), target_(target), bits_(bits), width_(bytes_of(bits)) {}

  void add(const Run& run) {
    const Tensor& source = lowering_.graph.tensors[run.source];
    if (run.stride == 0 && source.constant && is_zero(*source.constant, run.offset)) {
      builder_.zero(at(run.start), run.length * width_);
    } else if (run.stride != 1) {
      strided_[run.source].push_back(run);
    } else if (source.constant) {
      copy(at(run.start), builder_.constant(run.source, {{run.offset, run.length}}), run.length);
    } else if (const auto [first, is_new] = seen_.try_emplace({run.source, run.offset, run.length}, run.start);
               !is_new) {
      copy(at(run.start), at(first->second), run.length);
    } else {
      fetch(run.source, {run.offset, run.length}, at(run.start));
    }
  }

  void finish() {
    for (const auto& [source, runs] : strided_) pick(source, runs);
  }

 private:
  static bool is_zero(const Constant& constant, int64_t index) {
    return !constant.values.empty() && constant.values[index] == 0;
  }

  Ref at(int64_t element) const { return target_ + element * width_; }

  void copy(Ref to, Ref from, int64_t elements) {
    builder_.actions().push_back(move_action(to, from, elements * width_, builder_.moving()));
  }

  void fetch(TensorId source, Span span, Ref to) {
    const int32_t stage = lowering_.stage_of[source];
    const Extent& extent = lowering_.stages[stage].extent;
    const Tiling& tiling = lowering_.plan.tilings[stage];
    const int64_t strips = tiling.strips(extent);
    const int64_t parts = tiling.parts(extent);
    while (span.length > 0) {
      const int64_t channel = span.offset % extent.channels;
      const int64_t column = span.offset / extent.channels % extent.columns;
      const int64_t row = span.offset / extent.channels / extent.columns;
      const Range channels = slice(channel / tiling.channels, tiling.channels, extent.channels);
      const Range columns = slice(column / tiling.columns, tiling.columns, extent.columns);
      const Range rows = slice(row / tiling.rows, tiling.rows, extent.rows);
      const int64_t pixels =
          parts > 1 ? 1 : columns.end - column + (strips > 1 ? 0 : (rows.end - row - 1) * extent.columns);
      const int64_t length = std::min(span.length, pixels * channels.size() - (channel - channels.begin));
      const int64_t offset =
          ((row - rows.begin) * columns.size() + column - columns.begin) * channels.size() + channel - channels.begin;
      const int64_t tile = (row / tiling.rows * strips + column / tiling.columns) * parts + channel / tiling.channels;
      builder_.feed(lowering_.tiles[stage][tile], offset * width_, to, length * width_);
      span = {span.offset + length, span.length - length};
      to = to + length * width_;
    }
  }

  // The spans that cover the runs' elements. Fetching a short gap is cheaper than another message, as long as the
  // staging buffer stays near the size of the target.
  std::vector<Span> cover(const std::vector<Run>& runs) const {
    std::vector<int64_t> elements;
    for (const Run& run : runs) {
      for (int64_t i = 0; i < (run.stride ? run.length : 1); ++i) elements.push_back(run.offset + i * run.stride);
    }
    std::ranges::sort(elements);
    const Memory& memory = lowering_.costs.arch().core.local_memory;
    const int64_t room = std::max<int64_t>(std::ssize(elements), memory.size / 16 / width_);
    const int64_t gap = std::min(memory.word_bytes / width_, room / std::ssize(elements));
    std::vector<Span> spans;
    for (int64_t element : elements) {
      if (spans.empty() || element > spans.back().offset + spans.back().length + gap) spans.push_back({element, 0});
      spans.back().length = element - spans.back().offset + 1;
    }
    return spans;
  }

  void pick(TensorId source, const std::vector<Run>& runs) {
    const std::vector<Span> spans = cover(runs);
    std::vector<int64_t> starts;
    int64_t staged = 0;
    for (const Span& span : spans) starts.push_back(std::exchange(staged, staged + span.length));
    const Ref staging = builder_.gather(source, spans);
    const auto place = [&](const Run& run, int64_t i) {
      const int64_t element = run.offset + i * run.stride;
      const auto span = std::prev(std::ranges::upper_bound(spans, element, {}, &Span::offset));
      return starts[span - spans.begin()] + element - span->offset;
    };
    for (const Run& run : runs) {
      for (int64_t i = 0, length = 0; i < run.length; i += length) {
        const int64_t first = place(run, i);
        const int64_t stride = i + 1 < run.length ? place(run, i + 1) - first : 1;
        length = run.stride ? 1 : run.length;
        while (i + length < run.length && place(run, i + length) == first + length * stride) ++length;
        builder_.actions().push_back({.op = Opcode::vmv,
                                      .input_bits = static_cast<uint8_t>(bits_),
                                      .result = at(run.start + i),
                                      .first = staging + first * width_,
                                      .length = static_cast<int32_t>(length),
                                      .extra = static_cast<int32_t>(stride),
                                      .purpose = builder_.moving()});
      }
    }
  }

  PieceBuilder& builder_;
  Lowering& lowering_;
  Ref target_;
  int32_t bits_;
  int64_t width_;
  std::map<TensorId, std::vector<Run>> strided_;
  std::map<std::tuple<TensorId, int64_t, int64_t>, int64_t> seen_;  // a run that comes twice is copied here
};

}  // namespace

Ref PieceBuilder::gather(TensorId id, const std::vector<Span>& spans, int64_t slack) {
  const Tensor& tensor = lowering.graph.tensors[id];
  const int64_t width = bytes_of(tensor.bits);
  if (tensor.constant) {
    std::vector<Span> padded = spans;
    append_span(padded, {Span::kZeros, ceil_div(slack, width)});
    return constant(id, padded);
  }
  int64_t elements = 0;
  for (const Span& span : spans) elements += span.length;
  const Ref target = buffer(elements + ceil_div(slack, width), tensor.bits);
  elements = 0;
  for (const Span& span : spans) {
    if (span.offset == Span::kZeros) zero(target + elements * width, span.length * width);
    elements += span.length;
  }
  Gatherer gatherer(*this, target, tensor.bits);
  for (const Run& run : resolve(tensor, id, spans)) gatherer.add(run);
  gatherer.finish();
  return target;
}

}  // namespace pimcycle::backend
