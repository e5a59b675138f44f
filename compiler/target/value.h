// A small tree of plain data: what a YAML or JSON file holds, and what a result is. It keeps the parsers' headers out
// of everything else. Not for bulk data.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pimcycle {

struct Member;

class Value {
 public:
  using List = std::vector<Value>;
  using Map = std::vector<Member>;  // in the order of insertion
  using Data = std::variant<std::monostate, bool, int64_t, double, std::string, List, Map>;

  Value();
  Value(bool flag);
  Value(int64_t number);
  Value(double number);
  Value(std::string text);
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(List list);
  Value(Map map);
  template <std::integral T>
  Value(T number) : Value(static_cast<int64_t>(number)) {}
  template <class T>
  Value(const std::vector<T>& items) : Value(List(items.begin(), items.end())) {}
  template <class T>
  Value(const std::optional<T>& item) : Value(item ? Value(*item) : Value()) {}

  // Out of line, which saves every user from compiling them.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(data_);
  }
  bool is_null() const { return is<std::monostate>(); }
  const Data& data() const { return data_; }

  // These throw InputError for a value of another kind. Text converts, since every YAML scalar is text.
  bool boolean() const;
  int64_t integer() const;
  double real() const;
  std::string text() const;
  const List& list() const;
  const Map& map() const;
  const Value& at(std::string_view key) const;
  const Value* find(std::string_view key) const;

  // These make a null value a map or a list.
  Value& operator[](std::string_view key);
  Value& append(Value item);
  Value& append(std::string key, Value item);  // the key must be new
  void merge(const Value& other);

  int32_t line = 0;  // in its YAML file, from 1

 private:
  [[noreturn]] void refuse(std::string_view wanted) const;

  Data data_;
};

struct Member {
  std::string key;
  Value value;
};

inline constexpr size_t kMaxNesting = 32;
inline constexpr size_t kMaxYamlBytes = 1 << 20;
inline constexpr size_t kMaxYamlValues = 200'000;  // with aliases expanded

// Nested maps as one map with dotted keys.
Value::Map flattened(const Value& map);

// `name` is for messages. These throw InputError with the line.
Value parse_yaml(std::string_view text, const std::string& name);
Value read_yaml(const std::filesystem::path& path);
Value parse_json(std::string_view text, const std::string& name);

std::string to_yaml(const Value& value);

// Numbers that JSON cannot hold become null, and text becomes valid UTF-8.
std::string to_json(const Value& value, bool indent = false);

// Throws InputError unless `map` has the key `format` with this version.
void require_format(const Value& map, int64_t version);

}  // namespace pimcycle
