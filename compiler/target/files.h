// Reading files, and writing them whole or not at all. Everything here throws InputError with the path and the cause.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pimcycle {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Also reads a pipe.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

// A regular file's bytes, which stay valid while any copy of `owner` lives.
struct MappedFile {
  explicit MappedFile(const std::filesystem::path& path);

  std::shared_ptr<const void> owner;
  std::string_view bytes;
};

// Notes every file that this thread opens for reading while it lives, however one input names another.
class InputLog {
 public:
  InputLog();
  InputLog(const InputLog&) = delete;
  InputLog& operator=(const InputLog&) = delete;
  ~InputLog();

  // For a file that is read without a Descriptor.
  static void note(const std::filesystem::path& path);

  const std::vector<std::filesystem::path>& paths() const { return paths_; }

 private:
  InputLog* outer_;
  std::vector<std::filesystem::path> paths_;
};

// Throws if writing `output` would replace one of the inputs, under whatever name.
void keep_inputs(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output);

// An open file descriptor.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

// Throws for the failure that errno holds.
[[noreturn]] void refuse_file(const std::filesystem::path& path, std::string_view action);

// Takes the place of `path` on commit(); until then, whatever is there stays.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  // empty for a device or pipe, which is written directly
  std::FILE* file_ = nullptr;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

// A set of files that replaces, on commit(), the set of the same kind that pimcycle last wrote into the folder. Other
// files there are never removed or overwritten. A kill at any moment leaves one whole set in whole_folder().
class OutputFolder {
 public:
  OutputFolder(const std::filesystem::path& path, const std::string& kind);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  // Where to write the file of this name.
  std::filesystem::path add(const std::string& name);
  void commit();

 private:
  void publish();

  std::filesystem::path path_;
  std::string list_;  // the name of the hidden file that lists the set
  bool created_;
  Descriptor lock_;
  std::set<std::string> earlier_;
};

// The folder itself, unless a commit into it was cut short.
std::filesystem::path whole_folder(const std::filesystem::path& path, const std::string& kind);

// The bytes of a contiguous container.
template <class Items>
std::string_view raw_bytes(const Items& items) {
  return {reinterpret_cast<const char*>(std::data(items)), std::size(items) * sizeof(*std::data(items))};
}

}  // namespace pimcycle
