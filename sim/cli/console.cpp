#include "sim/cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "compiler/target/files.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

volatile std::sig_atomic_t interrupt = 0;

void note_interrupt(int signal) {
  interrupt = signal;
  alarm(2);  // ends work that reports no progress
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, note_interrupt) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a write past the file size limit then fails as on a full disk
}

void ProgressBar::update(std::string_view activity, double share) {
  if (interrupt) throw Interrupted{interrupt};
  const Clock::time_point now = Clock::now();
  if (activity != activity_ || share < first_share_) {
    activity_ = activity;
    activity_start_ = now;
    first_share_ = share;
  }
  static const bool on_terminal = isatty(STDERR_FILENO);
  const double pause_seconds = !on_terminal ? 5 : visible_ ? 0.1 : 0.5;
  if (std::chrono::duration<double>(now - last_shown_).count() < pause_seconds) return;
  last_shown_ = now;

  share = std::clamp(share, 0.0, 1.0);
  const double seconds = std::chrono::duration<double>(now - activity_start_).count();
  std::string left;
  if (seconds > 1 && share > first_share_) {
    const auto rest = static_cast<int64_t>(std::min(seconds * (1 - share) / (share - first_share_), 1e9));
    left = fmt::format(", {}:{:02} left", rest / 60, rest % 60);
  }
  constexpr int kWidth = 24;
  const std::string bar = fmt::format("{} [{:<{}}] {:.0f}%{}", printable(activity),
                                      std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, 100 * share, left);
  std::fputs((on_terminal ? "\r" + bar + "\x1b[K" : bar + "\n").c_str(), stderr);
  visible_ = on_terminal;
}

void ProgressBar::clear() {
  if (visible_) std::fputs("\r\x1b[K", stderr);
  visible_ = false;
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    refuse_file("standard output", "write");
  }
}

}  // namespace pimcycle
