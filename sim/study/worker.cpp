#include "sim/study/worker.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "compiler/target/files.h"
#include "compiler/target/text.h"
#include "sim/study/point.h"

namespace pimcycle {
namespace {

std::string rest_of(std::FILE* file) {
  std::string text;
  for (int letter = 0; (letter = std::fgetc(file)) != EOF;) text += static_cast<char>(letter);
  return text;
}

}  // namespace

Worker::File Worker::temporary_file() {
  File file(std::tmpfile(), std::fclose);
  if (!file) refuse_file("a temporary file", "create");
  fcntl(fileno(file.get()), F_SETFD, FD_CLOEXEC);
  return file;
}

Worker::Worker(const Command& command, const Value& task) {
  if (std::fputs(to_json(task).c_str(), input_.get()) < 0 || std::fseek(input_.get(), 0, SEEK_SET) != 0) {
    refuse_file("a temporary file", "write");
  }
  Command words = command;
  words.emplace_back("sweep-point");
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int stream = STDIN_FILENO;
  for (const File* file : {&input_, &output_, &errors_})
    posix_spawn_file_actions_adddup2(&actions, fileno(file->get()), stream++);
  // In a group of its own, Ctrl-C reaches only the sweep, which then ends the worker and records no crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(&process_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if ((errno = error) != 0) refuse_file(words[0], "start");
}

Worker::~Worker() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::optional<Value> Worker::poll() {
  int status = 0;
  if (waitpid(process_, &status, WNOHANG) == 0) return {};
  process_ = 0;
  std::rewind(output_.get());
  std::rewind(errors_.get());
  const std::string output = rest_of(output_.get());
  if (status == 0 && output.ends_with("}\n")) return parse_json(output, "a worker's answer");
  // A cluster's scheduler ends a job so; that is no fault of the point.
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM)
    throw InputError("a worker was told to stop; run the sweep again to resume");
  const std::string cause = WIFSIGNALED(status)
                                ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                                : fmt::format("status {}", WEXITSTATUS(status));
  const std::string errors = rest_of(errors_.get());
  constexpr size_t kMostQuoted = 400;
  const std::string_view last_words =
      trimmed(std::string_view(errors).substr(errors.size() - std::min(errors.size(), kMostQuoted)));
  return failure("crashed",
                 fmt::format("its process ended with {}{}{}", cause, last_words.empty() ? "" : ": ", last_words));
}

void Worker::pause() { usleep(2000); }

void serve_point() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Task task = Task::from_value(parse_json(rest_of(stdin), "the task"));
  std::puts(to_json(evaluate(task)).c_str());
  std::fflush(stdout);
}

}  // namespace pimcycle
