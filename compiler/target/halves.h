// Shares a pass over a large program between two threads. Such passes wait for memory, so more would gain little.
#pragma once

#include <future>

#include "compiler/target/program.h"

namespace pimcycle {

// Calls work(first, end) for runs of places in Program::cores that together cover them all. If several calls throw,
// the exception is the one for the first cores.
template <class Work>
void in_halves(const Program& program, const Work& work) {
  constexpr size_t kWorthAThread = 200'000;  // instructions
  size_t total = 0;
  for (const CoreProgram& core : program.cores) total += core.code.size();
  if (total < kWorthAThread) return work(size_t{0}, program.cores.size());

  size_t half = 0;
  for (size_t before = 0; 2 * before < total; ++half) before += program.cores[half].code.size();
  std::future<void> second = std::async(std::launch::async | std::launch::deferred, work, half, program.cores.size());
  work(size_t{0}, half);
  second.get();
}

}  // namespace pimcycle
