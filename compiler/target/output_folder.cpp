// New files gather in a hidden folder, and one rename marks them as whole. Only then are they linked into place, and
// the hidden folder stays until all of them are.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <sstream>

#include "compiler/target/errors.h"
#include "compiler/target/files.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDraft = ".pimcycle-draft";
constexpr const char* kLink = ".pimcycle-link";
constexpr const char* kWhole = "-whole";  // after the name of the list

std::string list_name(const std::string& kind) { return ".pimcycle-" + kind; }

std::set<std::string> read_list(const fs::path& list) {
  std::set<std::string> names;
  if (!fs::exists(list)) return names;
  std::istringstream lines(read_file(list, 1 << 24));
  for (std::string name; std::getline(lines, name);) {
    if (!name.empty() && name.front() != '.' && name.find('/') == std::string::npos) names.insert(name);
  }
  return names;
}

bool create(const fs::path& folder) {
  std::error_code error;
  const bool created = fs::create_directories(folder, error);
  if (error) throw InputError(fmt::format("{}: cannot make it a folder: {}", folder.string(), error.message()));
  return created;
}

void link_into(const fs::path& folder, const fs::path& file) {
  fs::remove(folder / kLink);
  std::error_code no_links;
  fs::create_hard_link(file, folder / kLink, no_links);
  if (no_links) fs::copy_file(file, folder / kLink);
  fs::rename(folder / kLink, folder / file.filename());
  fs::remove(folder / kLink);  // renaming onto another link to the same file leaves both
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path, const std::string& kind)
    : path_(path), list_(list_name(kind)), created_(create(path)), lock_(path, O_RDONLY | O_DIRECTORY) {
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(path.string() + ": another pimcycle is writing there; wait for it, or choose another folder");
  }
  fs::remove_all(path_ / kDraft);
  if (fs::exists(path_ / (list_ + kWhole))) publish();
  earlier_ = read_list(path_ / list_);
  create(path_ / kDraft);
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(path_ / kDraft, ignored);
  if (created_) fs::remove(path_, ignored);  // only if it is still empty
}

fs::path OutputFolder::add(const std::string& name) {
  if (!earlier_.contains(name) && fs::exists(fs::symlink_status(path_ / name))) {
    throw InputError(fmt::format("{}: pimcycle did not write this file, and will not replace it; choose another folder",
                                 (path_ / name).string()));
  }
  return path_ / kDraft / name;
}

void OutputFolder::commit() {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_ / kDraft)) names.insert(entry.path().filename());
  std::string list;
  for (const std::string& name : names) list += name + "\n";
  write_file(path_ / kDraft / list_, list);
  fs::rename(path_ / kDraft, path_ / (list_ + kWhole));
  publish();
}

void OutputFolder::publish() {
  const fs::path whole = path_ / (list_ + kWhole);
  const std::set<std::string> names = read_list(whole / list_);
  for (const std::string& name : read_list(path_ / list_)) {
    if (!names.contains(name)) fs::remove(path_ / name);
  }
  link_into(path_, whole / list_);
  for (const std::string& name : names) link_into(path_, whole / name);
  fs::rename(whole, path_ / kDraft);
  fs::remove_all(path_ / kDraft);
}

fs::path whole_folder(const fs::path& path, const std::string& kind) {
  const fs::path whole = path / (list_name(kind) + kWhole);
  return fs::exists(whole) ? whole : path;
}

}  // namespace pimcycle
