#include "compiler/target/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "compiler/target/text.h"

namespace pimcycle {

namespace fs = std::filesystem;

void refuse_file(const fs::path& path, std::string_view action) {
  const std::string cause = std::strerror(errno);
  throw InputError(fmt::format("{}: cannot {} it: {}", printable(path.string()), action, cause));
}

namespace {
thread_local InputLog* current_log = nullptr;
}  // namespace

InputLog::InputLog() : outer_(std::exchange(current_log, this)) {}

InputLog::~InputLog() { current_log = outer_; }

void InputLog::note(const fs::path& path) {
  if (current_log && !path.empty()) current_log->paths_.push_back(fs::absolute(path));
}

void keep_inputs(const std::vector<fs::path>& inputs, const fs::path& output) {
  std::error_code missing;
  if (!fs::exists(output, missing)) return;
  for (const fs::path& input : inputs) {
    if (!fs::equivalent(input, output, missing)) continue;
    throw InputError(output.string() + ": is an input, and would be overwritten; choose another output");
  }
}

Descriptor::Descriptor(const fs::path& path, int flags) : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) refuse_file(path, "open");
  if ((flags & O_ACCMODE) == O_RDONLY) InputLog::note(path);
}

Descriptor::~Descriptor() { close(number_); }

std::string read_file(const fs::path& path, size_t max_bytes) {
  const Descriptor file(path, O_RDONLY);
  struct stat status {};
  fstat(file.get(), &status);
  std::string text;
  char block[1 << 16];
  while (std::max<size_t>(text.size(), status.st_size) <= max_bytes) {
    if (text.empty()) text.reserve(status.st_size);
    const ssize_t count = read(file.get(), block, sizeof block);
    if (count < 0) refuse_file(path, "read");
    if (count == 0) return text;
    text.append(block, count);
  }
  throw InputError(
      fmt::format("{}: is larger than {}, the limit for a file of its kind", path.string(), format_bytes(max_bytes)));
}

MappedFile::MappedFile(const fs::path& path) {
  const Descriptor file(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) refuse_file(path, "read");
  if (!S_ISREG(status.st_mode)) throw InputError(path.string() + ": is not an ordinary file");
  const size_t size = status.st_size;
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) refuse_file(path, "read");
  owner = std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); });
  bytes = {static_cast<const char*>(start), size};
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    static std::atomic<int> drafts = 0;
    if (fs::exists(status) && fs::is_symlink(path, ignored)) path_ = fs::canonical(path);
    draft_ = path_.parent_path() / fmt::format(".pimcycle-draft-{}-{}", getpid(), drafts++);
  }
  file_ = std::fopen((draft_.empty() ? path_ : draft_).c_str(), "wbe");
  if (!file_) refuse_file(path_, "write");
  if (fs::is_regular_file(status)) fs::permissions(draft_, status.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (file_) std::fclose(file_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) refuse_file(path_, "write");
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) refuse_file(path_, "write");
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) refuse_file(path_, "write");
  draft_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace pimcycle
