// JSON as a stream of events, for the readers in this folder. Nothing outside it should include this.
#pragma once

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/errors.h"
#include "compiler/target/files.h"
#include "compiler/target/value.h"

namespace pimcycle {

// Gives RapidJSON's events to a reader's open(is_map), close(), key(text), integer(n), real(x), text(text) and
// other(value). A reader refuses by throwing InputError.
template <class Reader>
class JsonEvents : public rapidjson::BaseReaderHandler<> {
 public:
  explicit JsonEvents(Reader& reader) : reader_(reader) {}

  bool Null() { return reader_.other(Value()), true; }
  bool Bool(bool flag) { return reader_.other(Value(flag)), true; }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) {
    if (int64_t whole = 0; is_all(text, size, whole)) return reader_.integer(whole), true;
    if (double real = 0; is_all(text, size, real)) return reader_.real(real), true;
    throw InputError("a number is too large or too small");
  }
  bool String(const char* text, size_t size, bool /*copy*/) { return reader_.text({text, size}), true; }
  bool Key(const char* text, size_t size, bool /*copy*/) { return reader_.key({text, size}), true; }
  bool StartObject() { return open(true); }
  bool StartArray() { return open(false); }
  bool EndObject(size_t /*size*/) { return --depth_, reader_.close(), true; }
  bool EndArray(size_t size) { return EndObject(size); }

 private:
  static bool is_all(const char* text, size_t size, auto& number) {
    const auto [rest, error] = std::from_chars(text, text + size, number);
    return error == std::errc() && rest == text + size;
  }

  bool open(bool is_map) {
    if (++depth_ > kMaxNesting) throw InputError(fmt::format("nested over {} levels deep", kMaxNesting));
    reader_.open(is_map);
    return true;
  }

  Reader& reader_;
  size_t depth_ = 0;
};

// Throws InputError without a place; the stream then stands where it happened.
template <class Stream, class Reader>
void read_json_events(Stream& stream, Reader& reader) {
  for (const char byte : kByteOrderMark) {
    if (stream.Peek() == byte) stream.Take();
  }
  JsonEvents events(reader);
  // RapidJSON only delimits the numbers: from_chars converts them exactly, and knows when one is out of range.
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, events);
  if (!result) throw InputError(fmt::format("not valid JSON: {}", rapidjson::GetParseError_En(result.Code())));
}

template <class Reader>
void read_json_events(std::string_view text, const std::string& name, Reader& reader) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  try {
    read_json_events(stream, reader);
  } catch (const InputError& error) {
    const auto line = 1 + std::count(text.begin(), text.begin() + stream.Tell(), '\n');
    throw InputError(fmt::format("{}:{}: {}", name, line, error.what()));
  }
}

// The reader that builds a Value.
class JsonTree {
 public:
  static constexpr size_t kMaxValues = 8'000'000;

  Value root;

  void open(bool is_map) { open_.push_back(&add(is_map ? Value(Value::Map()) : Value(Value::List()))); }
  void close() { open_.pop_back(); }
  void key(std::string_view text) { key_ = text; }
  void integer(int64_t number) { add(number); }
  void real(double number) { add(number); }
  void text(std::string_view text) { add(text); }
  void other(Value value) { add(std::move(value)); }

 private:
  Value& add(Value value) {
    size_ += 1 + (key_.size() + (value.is<std::string>() ? value.text().size() : 0)) / sizeof(Value);
    if (size_ > kMaxValues) throw InputError(fmt::format("over {} values", kMaxValues));
    if (open_.empty()) return root = std::move(value);
    Value& parent = *open_.back();
    return parent.is<Value::Map>() ? parent.append(key_, std::move(value)) : parent.append(std::move(value));
  }

  std::vector<Value*> open_;
  std::string key_;
  size_t size_ = 0;
};

}  // namespace pimcycle
