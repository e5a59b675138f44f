// Values to and from JSON.
#include <rapidjson/prettywriter.h>

#include <cmath>

#include "compiler/target/json_events.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

template <class Writer>
void write_text(std::string_view text, Writer& out) {
  const std::string valid = valid_utf8(text);
  out.String(valid.data(), valid.size());
}

template <class Writer>
void write_line(const Value& value, Writer& out) {
  const std::string line = to_json(value);
  out.RawValue(line.data(), line.size(), rapidjson::kObjectType);
}

// With indentation, a list of numbers and each row of a table still take one line.
template <class Writer>
void write(const Value& value, Writer& out) {
  constexpr bool kIndents = !std::is_same_v<Writer, rapidjson::Writer<rapidjson::StringBuffer>>;
  if (value.is<Value::Map>()) {
    out.StartObject();
    for (const auto& [key, member] : value.map()) {
      write_text(key, out);
      write(member, out);
    }
    out.EndObject();
  } else if (kIndents && value.is<Value::List>() && (value.list().empty() || !value.list()[0].is<Value::Map>())) {
    write_line(value, out);
  } else if (value.is<Value::List>()) {
    out.StartArray();
    for (const Value& item : value.list()) kIndents ? write_line(item, out) : write(item, out);
    out.EndArray();
  } else if (value.is<std::string>()) {
    write_text(value.text(), out);
  } else if (value.is<bool>()) {
    out.Bool(value.boolean());
  } else if (value.is<int64_t>()) {
    out.Int64(value.integer());
  } else if (value.is<double>() && std::isfinite(value.real())) {
    out.Double(value.real());
  } else {
    out.Null();
  }
}

}  // namespace

Value parse_json(std::string_view text, const std::string& name) {
  JsonTree tree;
  read_json_events(text, name, tree);
  return std::move(tree.root);
}

std::string to_json(const Value& value, bool indent) {
  rapidjson::StringBuffer buffer;
  if (indent) {
    rapidjson::PrettyWriter out(buffer);
    out.SetIndent(' ', 2);
    write(value, out);
  } else {
    rapidjson::Writer out(buffer);
    write(value, out);
  }
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace pimcycle
