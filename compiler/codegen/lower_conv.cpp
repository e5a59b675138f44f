// A piece of a convolution: for each group of input rows and each step along it, multiply by every block of the
// pattern and add the results to the tiles that they belong to. The first addition to an element adds the bias.
#include <deque>

#include "compiler/codegen/row_walk.h"

namespace pimcycle::backend {
namespace {

class ConvLowering {
 public:
  ConvLowering(PieceBuilder& builder, const Conv& conv)
      : builder_(builder),
        work_(builder.lowering.work),
        arch_(builder.lowering.costs.arch()),
        conv_(conv),
        operation_(builder.head()),
        unrolling_(builder.tiling.unrolling),
        x_(fetched_axis(conv.window.x)),
        input_bits_(builder.bits(operation_.inputs[0])),
        sum_bits_(builder.bits(operation_.output)),
        sum_width_(bytes_of(sum_bits_)) {
    load_weights();
    find_pixels();
  }

  void run() {
    if (builder_.lowering.plan.parts > 1) write_crossbars();
    for (const RowStep& step : walk_rows(builder_, conv_.window)) {
      builder_.begin_step();
      if (steps_along_ > 0 && !step.groups.empty()) multiply_rows(step.groups);
      for (int64_t tile : step.finished) finish(tile);
    }
  }

 private:
  struct Sums {
    Ref data;
    std::vector<uint8_t> started;  // for each element
  };

  // A result that waits to be added while later multiplies run.
  struct Pending {
    const Block* block;
    RowGroup group;
    int64_t first_pixel;
    Ref result;
  };

  void load_weights() {
    const PieceShape& shape = builder_.shape;
    const Plan& plan = builder_.lowering.plan;
    const auto [first, is_new] = builder_.lowering.matrices.try_emplace(
        {plan.twins_share ? builder_.stage.last_twin : builder_.stage_index, shape.part, shape.depth},
        static_cast<int32_t>(work_.matrices.size()));
    pattern_ = make_pattern(conv_, builder_.tiling, shape.channels, shape.depth, arch_, is_new);
    if (is_new) {
      const TensorId weights = operation_.inputs[1];
      const int32_t constant =
          builder_.constant_index(weights, {{0, builder_.lowering.graph.tensors[weights].constant->size}});
      for (Block& block : pattern_.blocks) work_.matrices.push_back({constant, std::move(block.weights)});
    }
    Piece& piece = work_.pieces[builder_.piece];
    if (plan.twins_share) {
      const auto [lender, is_first] =
          builder_.lowering.lenders.try_emplace(plan.pieces[builder_.piece].bundle, builder_.piece);
      if (!is_first) piece.lender = lender->second;
    }
    for (int64_t copy = 0; copy < unrolling_.copies && piece.lender < 0; ++copy) {
      int32_t matrix = first->second;
      for (const Block& block : pattern_.blocks) {
        piece.groups.push_back({static_cast<int32_t>(block.crossbars), matrix++, piece.part});
      }
    }
    uses_.resize(pattern_.blocks.size());
    ahead_ = multiplies_ahead(arch_, pattern_, unrolling_.copies);
    int64_t longest = 0;
    for (const Block& block : pattern_.blocks) {
      widest_ = std::max(widest_, block.crossbars);
      for (const ResultSpan& span : block.results) longest = std::max(longest, span.length);
    }
    if (operation_.inputs.size() > 2 && shape.depth == 0) {
      const int64_t pixels = std::min(shape.columns.size(), ceil_div(longest, shape.channels.size()) + 1);
      bias_ = builder_.constant(operation_.inputs[2],
                                std::vector(pixels, Span{shape.channels.begin, shape.channels.size()}));
    }
  }

  // Pixels count from the left edge of the strip's first window, in the fetched axis.
  void find_pixels() {
    const Axis& x = conv_.window.x;
    const Range columns = builder_.shape.columns;
    pixel_step_ = x.stride / x_.stride;
    left_ = columns.begin * x.stride - x.pad;
    real_ = {ceil_div(std::max<int64_t>(-left_, 0), pixel_step_),
             std::min((columns.size() - 1) * x_.stride + reach(x_),
                      ceil_div(std::max<int64_t>(x.input - left_, 0), pixel_step_))};
    if (real_.empty()) return;
    const int64_t advance = unrolling_.pixels * x_.stride;
    held_.begin = unrolling_.scatter ? real_.begin / x_.stride * x_.stride : 0;
    steps_along_ =
        unrolling_.scatter ? ceil_div(real_.end - held_.begin, advance) : ceil_div(columns.size(), unrolling_.pixels);
    held_.end = held_.begin + (steps_along_ - 1) * advance + pixels_read(x_, unrolling_);
  }

  void write_crossbars() {
    builder_.begin_step();
    int32_t index = 0;
    for (const ArrayGroup& group : work_.pieces[builder_.piece].groups) {
      Ref& stored = builder_.lowering.stored_weights[group.matrix];
      if (!stored)
        stored = work_.add_buffer(-1, builder_.lowering.costs.group_bytes(group.crossbars), 8, Space::global);
      builder_.actions().push_back({.op = Opcode::xbwrite,
                                    .first = stored,
                                    .length = group.crossbars,
                                    .extra = index++,
                                    .purpose = builder_.moving()});
    }
  }

  Ref gather_rows(const std::vector<RowGroup>& groups) {
    const int64_t channels = pattern_.input_channels.size();
    std::vector<Span> spans;
    for (const RowGroup& group : groups) {
      for (int64_t padded = group.first; padded < group.first + unrolling_.rows; ++padded) {
        const int64_t y = padded - conv_.window.y.pad;
        if (y < 0 || y >= conv_.window.y.input) {
          append_span(spans, {Span::kZeros, held_.size() * channels});
          continue;
        }
        append_span(spans, {Span::kZeros, (real_.begin - held_.begin) * channels});
        append_pixels(spans, conv_.window, conv_.input_channels, group.image, y,
                      {left_ + real_.begin * pixel_step_, left_ + real_.end * pixel_step_}, pixel_step_,
                      pattern_.input_channels);
        append_span(spans, {Span::kZeros, (held_.end - real_.end) * channels});
      }
    }
    // A multiply reads a whole crossbar's rows, whatever its block uses.
    const int64_t unused = arch_.core.matrix.crossbar.rows - pattern_.blocks.back().inputs.size();
    return builder_.gather(operation_.inputs[0], spans, unrolling_.rows > 1 ? 0 : unused * bytes_of(input_bits_));
  }

  void multiply_rows(const std::vector<RowGroup>& groups) {
    const Crossbar& crossbar = arch_.core.matrix.crossbar;
    const int64_t channels = pattern_.input_channels.size();
    const int64_t width = bytes_of(input_bits_);
    const int64_t row_bytes = held_.size() * channels * width;
    Ref input = gather_rows(groups);
    const int64_t result_length = widest_ * weights_across(crossbar, arch_.precision.weight_bits);
    const Ref results = builder_.buffer((ahead_ + 1) * result_length, sum_bits_);
    const Ref packed = unrolling_.rows > 1 ? builder_.buffer((ahead_ + 1) * crossbar.rows, input_bits_) : Ref{};
    std::deque<Pending> pending;
    int64_t issued = 0;
    for (const RowGroup& group : groups) {
      for (int64_t step = 0; step < steps_along_; ++step) {
        const int64_t shift = step * unrolling_.pixels * x_.stride * channels;
        const Range real{(real_.begin - held_.begin) * channels - shift, (real_.end - held_.begin) * channels - shift};
        for (const Block& block : pattern_.blocks) {
          const int64_t slot = issued % (ahead_ + 1);
          const Pending next{&block, group, held_.begin / x_.stride + step * unrolling_.pixels,
                             results + slot * result_length * sum_width_};
          if (block.phase != group.first % conv_.window.y.stride || intersect(block.inputs, real).empty()) continue;
          bool needed = false;
          for_each_result(next, [&](const OwnRow&, Range, Ref) { needed = true; });
          if (!needed) continue;
          multiply(next, input + (shift + block.inputs.begin) * width, row_bytes,
                   packed + slot * crossbar.rows * width);
          ++issued;
          pending.push_back(next);
          for (; std::ssize(pending) > ahead_; pending.pop_front()) add(pending.front());
        }
      }
      input = input + unrolling_.rows * row_bytes;
    }
    for (const Pending& last : pending) add(last);
  }

  void multiply(const Pending& next, Ref input, int64_t row_bytes, Ref packed) {
    if (packed) {
      const int64_t bytes = next.block->inputs.size() * bytes_of(input_bits_);
      for (int64_t row = 0; row < unrolling_.rows; ++row) {
        append_merging(builder_.actions(),
                       move_action(packed + row * bytes, input + row * row_bytes, bytes, builder_.moving()));
      }
    }
    const int64_t block = next.block - pattern_.blocks.data();
    const int64_t group = uses_[block]++ % unrolling_.copies * std::ssize(pattern_.blocks) + block;
    builder_.actions().push_back({Opcode::mvmul,
                                  static_cast<uint8_t>(input_bits_),
                                  static_cast<uint8_t>(sum_bits_),
                                  next.result,
                                  packed ? packed : input,
                                  {},
                                  static_cast<int32_t>(next.block->crossbars),
                                  static_cast<int32_t>(group),
                                  builder_.purpose_of(operation_, false)});
  }

  // Visits the results that fall inside this piece: their row, their elements in it, and where they are.
  template <class Visit>
  void for_each_result(const Pending& pending, const Visit& visit) const {
    const int64_t base_row = pending.group.first / conv_.window.y.stride;
    const int64_t base = pending.first_pixel * builder_.shape.channels.size();
    for (const ResultSpan& span : pending.block->results) {
      const Range elements =
          intersect({base + span.start, base + span.start + span.length}, {0, builder_.row_length()});
      const auto row = own_row(builder_, conv_.window, pending.group.image, base_row + span.row);
      if (row && !elements.empty()) {
        visit(*row, elements, pending.result + (span.column + elements.begin - base - span.start) * sum_width_);
      }
    }
  }

  Sums& sums_of(int64_t tile) {
    Sums& sums = open_[tile];
    if (!sums.data) {
      sums.started.resize(builder_.rows_of(tile).size() * builder_.row_length());
      sums.data = builder_.buffer(std::ssize(sums.started), sum_bits_);
    }
    return sums;
  }

  // Visits the runs of a range whose elements are all started, or all not.
  template <class Visit>
  static void for_each_run(Sums& sums, Range range, const Visit& visit) {
    for (uint8_t* const flags = sums.started.data(); !range.empty();) {
      const bool started = flags[range.begin];
      const int64_t end = std::find(flags + range.begin, flags + range.end, !started) - flags;
      visit(Range{range.begin, end}, started);
      std::fill(flags + range.begin, flags + end, 1);
      range.begin = end;
    }
  }

  Action addition(Ref to, Ref first, Ref second, int64_t length) const {
    return {Opcode::vvadd,    static_cast<uint8_t>(sum_bits_), 0, to, first, second, static_cast<int32_t>(length), 0,
            builder_.moving()};
  }

  Ref bias_at(int64_t element) const { return bias_ + element % builder_.shape.channels.size() * sum_width_; }

  void add(const Pending& pending) {
    std::vector<Action> actions;
    for_each_result(pending, [&](const OwnRow& row, Range elements, Ref result) {
      if (row.tile < first_open_) return;  // rows of padding, packed beside real ones, reach tiles that are done
      Sums& sums = sums_of(row.tile);
      const int64_t first = row.row * builder_.row_length() + elements.begin;
      for_each_run(sums, {first, first + elements.size()}, [&](Range run, bool started) {
        const Ref to = sums.data + run.begin * sum_width_;
        const Ref from = result + (run.begin - first) * sum_width_;
        append_merging(actions, started ? addition(to, to, from, run.size())
                                : bias_ ? addition(to, bias_at(run.begin), from, run.size())
                                        : move_action(to, from, run.size() * sum_width_, builder_.moving()));
      });
    });
    builder_.actions().insert(builder_.actions().end(), actions.begin(), actions.end());
  }

  void finish(int64_t tile) {
    Sums& sums = sums_of(tile);
    const int64_t length = std::ssize(sums.started);
    const int64_t channels = builder_.shape.channels.size();
    for_each_run(sums, {0, length}, [&](Range run, bool started) {  // windows that lie wholly in the padding
      if (!started && !bias_) builder_.zero(sums.data + run.begin * sum_width_, run.size() * sum_width_);
      for (int64_t at = run.begin; !started && bias_ && at < run.end; at = round_up(at + 1, channels)) {
        const int64_t bytes = (std::min(round_up(at + 1, channels), run.end) - at) * sum_width_;
        builder_.actions().push_back(move_action(sums.data + at * sum_width_, bias_at(at), bytes, builder_.moving()));
      }
    });
    if (builder_.shape.depth > 0) {
      const Ref earlier = builder_.buffer(length, sum_bits_);
      builder_.feed(builder_.tile_slot(tile), 0, earlier, length * sum_width_);
      builder_.actions().push_back(addition(sums.data, sums.data, earlier, length));
    }
    if (builder_.shape.depth + 1 < builder_.tiling.depths) {
      builder_.tile_slot(tile) = {sums.data, static_cast<int32_t>(work_.jobs.size() - 1)};
    } else {
      builder_.finish_tile(tile, sums.data);
    }
    open_.erase(tile);
    first_open_ = tile + 1;
  }

  PieceBuilder& builder_;
  Work& work_;
  const Arch& arch_;
  const Conv& conv_;
  const Operation& operation_;
  Unrolling unrolling_;
  Axis x_;
  int32_t input_bits_;
  int32_t sum_bits_;
  int64_t sum_width_;
  Pattern pattern_;
  std::vector<int64_t> uses_;  // of each block, to take its copies in turn
  int64_t widest_ = 0;
  int64_t ahead_ = 0;
  Ref bias_;

  int64_t left_ = 0;  // the input pixel at the left edge of the strip's first window
  int64_t pixel_step_ = 1;
  Range real_;  // pixels that exist
  Range held_;  // pixels in the input buffer: the real ones and zeros around them
  int64_t steps_along_ = 0;

  std::map<int64_t, Sums> open_;
  int64_t first_open_ = 0;
};

}  // namespace

void lower_conv(PieceBuilder& builder, const Conv& conv) { ConvLowering(builder, conv).run(); }

}  // namespace pimcycle::backend
