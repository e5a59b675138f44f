// The pimcycle command. Results go to standard output, and progress, notes and errors to standard error.
#pragma once

#include <string>
#include <vector>

namespace pimcycle {

// Returns the exit status. `self` is how to start this command again, for a sweep's workers.
int run_command(const std::vector<std::string>& words, const std::vector<std::string>& self);

}  // namespace pimcycle
