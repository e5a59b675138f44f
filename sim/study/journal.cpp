#include "sim/study/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

constexpr int kFormat = 1;

}  // namespace

Journal::Journal(const std::filesystem::path& path) : path_(path), file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  const std::string start = fmt::format(R"({{"format":{},"id":")", kFormat);
  const MappedFile file(path);
  std::string_view rest = file.bytes;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const bool is_torn = line.size() == rest.size();
    if (!line.starts_with(start) && !(is_torn && start.starts_with(line))) {
      throw InputError(fmt::format("{}:{}: is not a row of format {}; move the file away, or choose another folder",
                                   path.string(), number, kFormat));
    }
    if (is_torn) break;
    lines_[std::string(line.substr(start.size(), line.find('"', start.size()) - start.size()))] = line;
    rest.remove_prefix(line.size() + 1);
  }
  if (ftruncate(file_.get(), static_cast<off_t>(file.bytes.size() - rest.size())) != 0) refuse_file(path, "write");
}

std::optional<Value> Journal::find(const std::string& id) const {
  const auto found = lines_.find(id);
  if (found == lines_.end()) return {};
  return parse_json(found->second, path_.string() + ", row " + id);
}

void Journal::append(const std::string& id, const Value& row) {
  Value marked = Value::Map{{"format", kFormat}, {"id", id}};
  marked.merge(row);
  const std::string line = (lines_[id] = to_json(marked)) + "\n";
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = write(file_.get(), rest.data(), rest.size());
    if (count < 0) refuse_file(path_, "write");
    rest.remove_prefix(count);
  }
}

}  // namespace pimcycle
