#include "compiler/target/value.h"

#include <fmt/core.h>

#include "compiler/target/text.h"

namespace pimcycle {
namespace {

void flatten(const Value& map, const std::string& prefix, Value::Map& flat) {
  for (const auto& [key, value] : map.map()) {
    if (value.is<Value::Map>()) {
      flatten(value, prefix + key + ".", flat);
    } else {
      flat.push_back({prefix + key, value});
    }
  }
}

}  // namespace

Value::Value() = default;
Value::Value(bool flag) : data_(flag) {}
Value::Value(int64_t number) : data_(number) {}
Value::Value(double number) : data_(number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(List list) : data_(std::move(list)) {}
Value::Value(Map map) : data_(std::move(map)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

void Value::refuse(std::string_view wanted) const {
  const std::string found = is_null() ? "nothing" : is<List>() ? "a list" : is<Map>() ? "keys" : in_quotes(text());
  throw InputError(fmt::format("expected {}, but found {}", wanted, found));
}

bool Value::boolean() const { return is<bool>() ? std::get<bool>(data_) : parse_boolean(text()); }
int64_t Value::integer() const { return is<int64_t>() ? std::get<int64_t>(data_) : parse_integer(text()); }
double Value::real() const { return is<double>() ? std::get<double>(data_) : parse_real(text()); }

std::string Value::text() const {
  if (is<bool>()) return boolean() ? "true" : "false";
  if (is<int64_t>()) return std::to_string(integer());
  if (is<double>()) return fmt::format("{}", real());
  if (!is<std::string>()) refuse("one value");
  return std::get<std::string>(data_);
}

const Value::List& Value::list() const {
  if (!is<List>()) refuse("a list");
  return std::get<List>(data_);
}

const Value::Map& Value::map() const {
  if (!is<Map>()) refuse("keys with values");
  return std::get<Map>(data_);
}

const Value* Value::find(std::string_view key) const {
  for (const Member& member : map()) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

const Value& Value::at(std::string_view key) const {
  const Value* value = find(key);
  if (!value) throw InputError(fmt::format("the key {} is missing", in_quotes(key)));
  return *value;
}

Value& Value::operator[](std::string_view key) {
  const Value* value = is_null() ? nullptr : find(key);
  return value ? const_cast<Value&>(*value) : append(std::string(key), {});
}

Value& Value::append(Value item) {
  if (is_null()) data_ = List();
  return std::get<List>(data_).emplace_back(std::move(item));
}

Value& Value::append(std::string key, Value item) {
  if (is_null()) data_ = Map();
  return std::get<Map>(data_).emplace_back(Member{std::move(key), std::move(item)}).value;
}

void Value::merge(const Value& other) {
  for (const auto& [key, value] : other.map()) (*this)[key] = value;
}

Value::Map flattened(const Value& map) {
  Value::Map flat;
  flatten(map, "", flat);
  return flat;
}

void require_format(const Value& map, int64_t version) {
  const int64_t found = map.at("format").integer();
  if (found != version) {
    throw InputError(fmt::format("it has format {}, but this pimcycle reads format {}", found, version));
  }
}

}  // namespace pimcycle
