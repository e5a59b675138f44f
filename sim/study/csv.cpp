#include "sim/study/csv.h"

#include "compiler/target/text.h"

namespace pimcycle {
namespace {

std::string cell_of(const Value& value) {
  if (!value.is<std::string>()) return value.is_null() ? "" : value.text();
  std::string text = valid_utf8(value.text());
  if (text.find_first_of("\t\r") == 0 || trimmed(text).find_first_of("=+-@") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string csv_line(const Value::List& cells) {
  std::string line;
  for (const Value& cell : cells) (line += &cell == cells.data() ? "" : ",") += cell_of(cell);
  return line + "\n";
}

}  // namespace pimcycle
