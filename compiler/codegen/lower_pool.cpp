// A piece of a pool. Rows are folded first, as long vectors, and then the pixels of each folded row.
#include "compiler/codegen/row_walk.h"

namespace pimcycle::backend {
namespace {

class PoolLowering {
 public:
  PoolLowering(PieceBuilder& builder, const Pool& pool)
      : builder_(builder),
        pool_(pool),
        x_(pool.window.x),
        y_(pool.window.y),
        bits_(builder.bits(builder.head().output)),
        channels_(builder.shape.channels.size()),
        pixel_bytes_(channels_ * bytes_of(bits_)),
        pixels_(intersect({builder.shape.columns.begin * x_.stride - x_.pad,
                           (builder.shape.columns.end - 1) * x_.stride - x_.pad + reach(x_)},
                          {0, x_.input})) {}

  void run() {
    for (const RowStep& step : walk_rows(builder_, pool_.window)) {
      builder_.begin_step();
      if (!pixels_.empty() && !step.groups.empty()) fold_rows(step.groups);
      for (int64_t tile : step.finished) finish(tile);
      // The step's input is about to go, so a row that has met only one input row takes a copy.
      for (auto& [tile, rows] : open_) {
        for (Fold& fold : rows) settle(fold, pixels_.size(), builder_.actions());
      }
    }
  }

 private:
  // A running result. Its first operand is not copied, but waits for the second.
  struct Fold {
    Ref home;
    Ref value;  // none, the first operand, or `home`
  };

  void include(Fold& fold, Ref operand, int64_t pixels, std::vector<Action>& actions) {
    if (fold.value) {
      append_merging(actions,
                     {pool_.op, static_cast<uint8_t>(bits_), 0, fold.home, fold.value, operand,
                      static_cast<int32_t>(pixels * channels_), 0, builder_.purpose_of(builder_.head(), false)});
    }
    fold.value = fold.value ? fold.home : operand;
  }

  void settle(Fold& fold, int64_t pixels, std::vector<Action>& actions) {
    if (!fold.value || fold.value == fold.home) return;
    append_merging(actions, move_action(fold.home, fold.value, pixels * pixel_bytes_, builder_.moving()));
    fold.value = fold.home;
  }

  std::vector<Fold>& rows_of(int64_t tile) {
    std::vector<Fold>& rows = open_[tile];
    if (rows.empty()) {
      const int64_t count = builder_.rows_of(tile).size();
      const Ref data = builder_.buffer(count * std::max<int64_t>(pixels_.size(), 1) * channels_, bits_);
      for (int64_t row = 0; row < count; ++row) rows.push_back({data + row * pixels_.size() * pixel_bytes_});
    }
    return rows;
  }

  void fold_rows(const std::vector<RowGroup>& groups) {
    std::vector<Span> spans;
    for (const RowGroup& group : groups) {
      append_pixels(spans, pool_.window, pool_.channels, group.image, group.first - y_.pad, pixels_, 1,
                    builder_.shape.channels);
    }
    Ref input = builder_.gather(builder_.head().inputs[0], spans);
    for (const RowGroup& group : groups) {
      const Range outputs{ceil_div(std::max<int64_t>(group.first - reach(y_) + 1, 0), y_.stride),
                          std::min(group.first / y_.stride + 1, y_.output)};
      for (int64_t y = outputs.begin; y < outputs.end; ++y) {
        const auto row = own_row(builder_, pool_.window, group.image, y);
        if (!row || (group.first - y * y_.stride) % y_.dilation != 0) continue;
        std::vector<Action> action;  // kept apart: merged with the last, it could read what that one writes
        include(rows_of(row->tile)[row->row], input, pixels_.size(), action);
        builder_.actions().insert(builder_.actions().end(), action.begin(), action.end());
      }
      input = input + pixels_.size() * pixel_bytes_;
    }
  }

  void finish(int64_t tile) {
    const std::vector<Fold>& rows = rows_of(tile);
    const Range columns = builder_.shape.columns;
    const Ref result = builder_.buffer(std::ssize(rows) * builder_.row_length(), bits_);
    std::vector<Fold> folds(rows.size() * columns.size());
    for (size_t i = 0; i < folds.size(); ++i) folds[i].home = result + i * pixel_bytes_;
    for (int64_t tap = 0; tap < x_.kernel; ++tap) {
      std::vector<Action> actions;
      for (size_t i = 0; i < folds.size(); ++i) {
        const Ref row = rows[i / columns.size()].value;
        const int64_t pixel =
            (columns.begin + static_cast<int64_t>(i) % columns.size()) * x_.stride - x_.pad + tap * x_.dilation;
        if (row && pixel >= pixels_.begin && pixel < pixels_.end) {
          include(folds[i], row + (pixel - pixels_.begin) * pixel_bytes_, 1, actions);
        }
      }
      builder_.actions().insert(builder_.actions().end(), actions.begin(), actions.end());
    }
    for (Fold& fold : folds) {
      settle(fold, 1, builder_.actions());
      if (!fold.value) builder_.zero(fold.home, pixel_bytes_);
    }
    open_.erase(tile);
    builder_.finish_tile(tile, result);
  }

  PieceBuilder& builder_;
  const Pool& pool_;
  const Axis& x_;
  const Axis& y_;
  int32_t bits_;
  int64_t channels_;
  int64_t pixel_bytes_;
  Range pixels_;  // of the input that the strip needs
  std::map<int64_t, std::vector<Fold>> open_;
};

}  // namespace

void lower_pool(PieceBuilder& builder, const Pool& pool) { PoolLowering(builder, pool).run(); }

}  // namespace pimcycle::backend
