#include "compiler/graph/onnx/tensor_data.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>

#include "compiler/target/files.h"

namespace pimcycle::lowering {
namespace {

namespace fs = std::filesystem;

template <typename Stored, typename Result, typename Convert>
std::vector<Result> decode(std::string_view bytes, const Convert& convert) {
  std::vector<Result> elements(bytes.size() / sizeof(Stored));
  for (size_t i = 0; i < elements.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, bytes.data() + i * sizeof stored, sizeof stored);
    elements[i] = static_cast<Result>(convert(stored));
  }
  return elements;
}

float from_float16(uint16_t bits) {
  const uint32_t magnitude = (bits & 0x7fffU) << 13;
  const bool is_finite = (bits & 0x7c00) != 0x7c00;
  const float real =
      is_finite ? std::bit_cast<float>(magnitude) * 0x1p112F : std::bit_cast<float>(magnitude | 0x7f800000);
  return (bits & 0x8000) != 0 ? -real : real;
}

std::vector<float> decode_reals(Type type, std::string_view bytes) {
  switch (type) {
    case Type::float16:
      return decode<uint16_t, float>(bytes, from_float16);
    case Type::bfloat16:
      return decode<uint16_t, float>(bytes, [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
    case Type::float64:
      return decode<double, float>(bytes, std::identity{});
    default:
      return decode<float, float>(bytes, std::identity{});
  }
}

std::vector<int64_t> decode_integers(const TypeInfo& type, std::string_view bytes, int64_t count) {
  std::vector<int64_t> elements(count);
  const int unused_bits = 64 - type.bits;
  for (int64_t i = 0; i < count; ++i) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + i * type.bits / 8, (type.bits + 7) / 8);
    word = word >> (i * type.bits % 8) << unused_bits;
    elements[i] =
        type.lowest < 0 ? static_cast<int64_t>(word) >> unused_bits : static_cast<int64_t>(word >> unused_bits);
  }
  return elements;
}

bool is_within(const fs::path& file, const fs::path& folder) {
  const fs::path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

int64_t byte_count(const Shape& shape, Type type) { return (element_count(shape) * type_info(type).bits + 7) / 8; }

Value decode_tensor(const Shape& shape, Type type, std::string_view bytes) {
  if (std::ssize(bytes) != byte_count(shape, type)) {
    refuse("its shape {} needs {} bytes, but it holds {}; export the model again", describe(shape),
           byte_count(shape, type), bytes.size());
  }
  if (is_integer(type))
    return integer_constant(shape, decode_integers(type_info(type), bytes, element_count(shape)), type);
  return {shape, type, {.reals = decode_reals(type, bytes)}};
}

Value missing_tensor(const Shape& shape, Type type) {
  // Any numbers will do that no simplification takes for special.
  Storage storage{.is_missing = true};
  if (is_integer(type)) {
    storage.integers.assign(element_count(shape), 1);
  } else {
    storage.reals.assign(element_count(shape), 0.75F);
  }
  return {shape, type, std::move(storage)};
}

std::optional<std::string> read_external(const fs::path& model, const std::string& location, int64_t offset,
                                         int64_t length) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(model).parent_path());
  const fs::path file = fs::weakly_canonical(folder / location);
  // A download cache keeps a model and its data as links into one other folder.
  const bool is_beside = is_within(file, folder) || file.parent_path() == fs::weakly_canonical(model).parent_path();
  if (!is_within((folder / location).lexically_normal(), folder) || !is_beside) {
    refuse("its data is at '{}', outside the model's folder; keep external data beside the model", location);
  }
  if (!fs::exists(file)) return std::nullopt;
  InputLog::note(file);
  const auto size = static_cast<int64_t>(fs::file_size(file));
  if (offset < 0 || offset > size - length) {
    refuse("it needs {} bytes at offset {} of '{}', which has {}; copy that file again", length, offset, location,
           size);
  }
  std::string bytes(length, '\0');
  if (!std::ifstream(file, std::ios::binary).seekg(offset).read(bytes.data(), length)) {
    refuse("'{}' cannot be read; check its permissions", location);
  }
  return bytes;
}

}  // namespace pimcycle::lowering
