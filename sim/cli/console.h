// What the command shows while it works, and how it is interrupted.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace pimcycle {

// Thrown from progress after SIGINT or SIGTERM, so that unfinished outputs are cleared away.
struct Interrupted {
  int signal;
};
void catch_interrupts();

// A bar with the time left on a terminal; elsewhere, a line now and then. Short work shows nothing.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void update(std::string_view activity, double share);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::string activity_;
  Clock::time_point activity_start_;
  double first_share_ = 0;
  Clock::time_point last_shown_ = Clock::now();
  bool visible_ = false;
};

// Throws InputError if standard output does not take it.
void print_result(std::string_view text);

}  // namespace pimcycle
