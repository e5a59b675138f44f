#include "compiler/target/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "compiler/target/files.h"
#include "compiler/target/text.h"
#include "compiler/target/value.h"

namespace pimcycle {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 1 << 16;
constexpr size_t kMaxAxes = 64;
constexpr int64_t kMaxElements = int64_t{1} << 31;

// IEEE binary16, which not every compiler has as a type.
struct Half {
  uint16_t bits = 0;

  Half() = default;
  explicit Half(float value) {
    const float size = std::abs(value);
    const int exponent = std::clamp(std::ilogb(size), -14, 16);
    const float steps = (exponent + 14) * 1024 + std::nearbyint(std::ldexp(size, 10 - exponent));
    bits =
        (std::signbit(value) << 15) | (std::isnan(value) ? 0x7e00 : static_cast<int>(std::min<float>(steps, 0x7c00)));
  }
  explicit operator float() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    float size = std::ldexp(static_cast<float>(exponent ? fraction + 1024 : fraction), std::max(exponent, 1) - 25);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
  }
};

template <class T>
void decode(const char* bytes, bool swap, std::vector<float>& values) {
  for (float& value : values) {
    std::array<char, sizeof(T)> raw;
    std::memcpy(raw.data(), std::exchange(bytes, bytes + sizeof(T)), sizeof(T));
    if (swap) std::ranges::reverse(raw);
    value = static_cast<float>(std::bit_cast<T>(raw));
  }
}

template <class T>
void encode(const std::vector<float>& values, std::string& bytes) {
  std::vector<T> items(values.size());
  std::ranges::transform(values, items.begin(), [](float value) {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      const long double nearest = std::isnan(value) ? 0 : std::nearbyint(value);
      return static_cast<T>(std::clamp<long double>(nearest, Limits::min(), Limits::max()));
    } else {
      return static_cast<T>(value);
    }
  });
  bytes += raw_bytes(items);
}

void encode_booleans(const std::vector<float>& values, std::string& bytes) {
  for (const float value : values) bytes += static_cast<char>(value != 0);
}

struct Type {
  std::string_view name;
  std::string_view code;
  void (*decode)(const char*, bool, std::vector<float>&);
  void (*encode)(const std::vector<float>&, std::string&);

  int64_t bytes() const { return code.back() - '0'; }
};

template <class T>
constexpr Type type(std::string_view name, std::string_view code) {
  return {name, code, decode<T>, encode<T>};
}

constexpr Type kTypes[] = {
    type<float>("float32", "f4"),   type<double>("float64", "f8"),  type<Half>("float16", "f2"),
    type<int8_t>("int8", "i1"),     type<int16_t>("int16", "i2"),   type<int32_t>("int32", "i4"),
    type<int64_t>("int64", "i8"),   type<uint8_t>("uint8", "u1"),   type<uint16_t>("uint16", "u2"),
    type<uint32_t>("uint32", "u4"), type<uint64_t>("uint64", "u8"), {"bool", "b1", decode<uint8_t>, encode_booleans},
};

// The header is a Python dictionary, which is YAML once its tuples are lists.
Value take_header(std::string_view& bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < 12) throw InputError("is not a .npy file; write it with numpy.save");
  const size_t length_bytes = bytes[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 8, length_bytes);
  bytes.remove_prefix(8 + length_bytes);
  if (length > std::min(bytes.size(), kMaxHeaderBytes)) throw InputError("its header is cut short or too long");
  std::string header(bytes.substr(0, length));
  bytes.remove_prefix(length);
  std::ranges::replace(header, '(', '[');
  std::ranges::replace(header, ')', ']');
  return parse_yaml(header, "header");
}

std::vector<float> from_column_major(const Array& array) {
  std::vector<float> values(array.values.size());
  for (size_t from = 0; from < values.size(); ++from) {
    size_t to = 0;
    size_t rest = from;
    for (const int64_t size : array.shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    values[to] = array.values[from];
  }
  return values;
}

}  // namespace

Array parse_npy(std::string_view bytes) {
  const Value header = take_header(bytes);
  const Value& description = header.at("descr");
  const std::string code = description.is<std::string>() ? description.text() : "records";
  const Type* type = std::ranges::find(kTypes, code.substr(!code.empty()), &Type::code);
  if (type == std::end(kTypes)) {
    throw InputError(fmt::format("its elements are {}, not plain numbers; save it as float32", in_quotes(code)));
  }
  Array array{.dtype = std::string(type->name)};
  int64_t count = 1;
  for (const Value& axis : header.at("shape").list()) {
    const int64_t size = array.shape.emplace_back(axis.integer());
    if (size < 0 || size > kMaxElements || (count *= size) > kMaxElements || array.shape.size() > kMaxAxes) {
      throw InputError(
          fmt::format("its shape is negative, or has over {} axes or {} elements", kMaxAxes, kMaxElements));
    }
  }
  if (count * type->bytes() != std::ssize(bytes)) {
    throw InputError(fmt::format("its shape needs {} bytes of data, but it holds {}; save it again",
                                 count * type->bytes(), bytes.size()));
  }
  array.values.resize(count);
  type->decode(bytes.data(), code.front() == '>', array.values);
  if (header.at("fortran_order").boolean()) array.values = from_column_major(array);
  return array;
}

Array read_npy(const std::filesystem::path& path) {
  const MappedFile file(path);
  return located(path, [&] { return parse_npy(file.bytes); });
}

std::string to_npy(const Array& array) {
  const Type* type = std::ranges::find(kTypes, array.dtype, &Type::name);
  if (type == std::end(kTypes)) type = kTypes;  // NumPy has no bfloat16 or float8
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}", type->code,
                                   fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  constexpr size_t kPreamble = 10;
  header.append(63 - (kPreamble + header.size()) % 64, ' ') += '\n';
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)};
  bytes += header;
  type->encode(array.values, bytes);
  return bytes;
}

}  // namespace pimcycle
