// The three ways in which a call into pimcycle fails. Library code throws these and never prints or exits.
#pragma once

#include <stdexcept>

namespace pimcycle {

// The user's input is refused (status 2). The message says where, what, and how to mend it.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The program deadlocks or faults when it runs (status 3).
struct ProgramFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A mistake in pimcycle itself (status 1).
struct Bug : std::logic_error {
  using std::logic_error::logic_error;
};

}  // namespace pimcycle
