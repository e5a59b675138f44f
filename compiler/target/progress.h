// How long work tells its caller that it is alive.
#pragma once

#include <functional>
#include <string_view>

namespace pimcycle {

// Called several times a second with the activity's name and the share of it that is done. It may throw to cancel the
// work; the exception reaches the caller unchanged.
using Progress = std::function<void(std::string_view activity, double share)>;

inline void ignore_progress(std::string_view /*activity*/, double /*share*/) {}

}  // namespace pimcycle
