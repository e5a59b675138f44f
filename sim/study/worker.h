// Each point runs in a process of its own, so that one that crashes or runs out of memory becomes a row like any other.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/target/value.h"

namespace pimcycle {

// How to start the pimcycle command.
using Command = std::vector<std::string>;

class Worker {
 public:
  Worker(const Command& command, const Value& task);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();  // ends the process if it still runs

  // The task's outcome, once the process has ended. Never blocks.
  std::optional<Value> poll();

  // Waits a moment, between two polls.
  static void pause();

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  static File temporary_file();

  File input_ = temporary_file();
  File output_ = temporary_file();
  File errors_ = temporary_file();
  pid_t process_ = 0;
};

// The other end: `pimcycle sweep-point` reads a task from standard input and prints its outcome.
void serve_point();

}  // namespace pimcycle
