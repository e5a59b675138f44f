// Each describe() lists a type's members once, for both reading and writing. A new member goes there.
#include "compiler/target/manifest_file.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "compiler/target/text.h"
#include "compiler/target/value.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr size_t kMaxManifestBytes = 256 << 20;

template <class T, class U>
concept Is = std::same_as<std::remove_const_t<T>, U>;

void describe(Is<Region> auto& region, auto&& member) {
  member("name", region.name);
  member("shape", region.shape);
  member("order", region.order);
  member("dtype", region.dtype);
  member("address", region.address);
  member("bits", region.bits);
  member("scale", region.scale);
}

void describe(Is<Layer> auto& layer, auto&& member) {
  member("name", layer.name);
  member("kind", layer.kind);
}

void describe(Is<Manifest> auto& manifest, auto&& member) {
  member("model_name", manifest.model_name);
  member("model_hash", manifest.model_hash);
  member("objective", manifest.objective);
  member("pipeline_depth", manifest.pipeline_depth);
  member("batch", manifest.batch);
  member("multiply_accumulates", manifest.multiply_accumulates);
  member("crossbar_rows", manifest.crossbar_rows);
  member("weights_across", manifest.weights_across);
  member("activation_bits", manifest.activation_bits);
  member("weight_bits", manifest.weight_bits);
  member("partial_sum_bits", manifest.partial_sum_bits);
  member("local_memory_bytes", manifest.local_memory_bytes);
  member("global_memory_bytes", manifest.global_memory_bytes);
  member("inputs", manifest.inputs);
  member("outputs", manifest.outputs);
  member("layers", manifest.layers);
}

void describe(Is<Purpose> auto& purpose, auto&& member) {
  member("layer", purpose.layer);
  member("skew", purpose.skew);
  member("is_result", purpose.is_result);
  member("first", purpose.scales.first);
  member("second", purpose.scales.second);
  member("result", purpose.scales.result);
  member("is_rectified", purpose.scales.is_rectified);
}

void describe(Is<Constant> auto& constant, auto&& member) {
  member("size", constant.size);
  member("values", constant.values);
  member("levels", constant.levels);
}

void describe(Is<WeightMatrix> auto& matrix, auto&& member) {
  member("constant", matrix.constant);
  member("blocks", matrix.blocks);
}

void describe_purposes(auto& program, auto&& member) {
  member("purposes", program.manifest->purposes);
  for (auto& core : program.cores) member("purposes", core.purposes);
}

void describe_weights(auto& program, auto&& member) {
  member("constants", program.manifest->constants);
  member("matrices", program.manifest->matrices);
  member("global_preloads", program.manifest->global_preloads);
  for (auto& core : program.cores) {
    member("preloads", core.preloads);
    for (auto& group : core.groups) member("matrix", group.matrix);
  }
}

template <class T>
concept Vector = std::same_as<T, std::vector<typename T::value_type>>;

// Stored as it lies in memory, which a struct with padding cannot be.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::same_as<T, WeightBlock> || std::same_as<T, Preload>;

template <class T>
Value to_value(const T& item) {
  Value value;
  if constexpr (Vector<T>) {
    value = Value::List();
    for (const auto& element : item) value.append(to_value(element));
  } else if constexpr (std::is_constructible_v<Value, T>) {
    value = item;
  } else {
    describe(item, [&](const char* key, const auto& member) { value[key] = to_value(member); });
  }
  return value;
}

template <class T>
void from_value(const Value& value, T& item) {
  if constexpr (Vector<T>) {
    for (const Value& element : value.list()) from_value(element, item.emplace_back());
  } else if constexpr (std::is_integral_v<T>) {
    if (!std::in_range<T>(value.integer())) throw InputError("is out of range");
    item = static_cast<T>(value.integer());
  } else if constexpr (std::is_floating_point_v<T>) {
    item = value.real();
  } else if constexpr (std::same_as<T, std::string>) {
    item = value.text();
  } else {
    describe(item, [&](const char* key, auto& member) { located(key, [&] { from_value(value.at(key), member); }); });
  }
}

// A binary file is the magic number, the format, and then each member; a list has its length before it.
constexpr uint32_t kMagic = 0x444d4950;  // "PIMD"

class BinaryWriter {
 public:
  explicit BinaryWriter(const fs::path& path) : file(path) {
    (*this)("header", std::vector<uint32_t>{kMagic, kFormat});
  }

  template <class T>
  void operator()(const char* key, const T& item) {
    if constexpr (Plain<T>) {
      static_assert(std::is_arithmetic_v<T> || std::has_unique_object_representations_v<T>);
      file.write(raw_bytes(std::span(&item, 1)));
    } else if constexpr (Vector<T>) {
      (*this)(key, uint64_t{item.size()});
      if constexpr (Plain<typename T::value_type>) {
        file.write(raw_bytes(item));
      } else {
        for (const auto& element : item) (*this)(key, element);
      }
    } else if constexpr (std::same_as<T, std::shared_ptr<const Constant>>) {
      (*this)(key, *item);
    } else {
      describe(item, *this);
    }
  }

  OutputFile file;
};

class BinaryReader {
 public:
  explicit BinaryReader(std::string_view bytes) : rest(bytes) {
    std::vector<uint32_t> header;
    (*this)("header", header);
    if (header != std::vector<uint32_t>{kMagic, kFormat}) throw InputError("it has an unknown format");
  }

  template <class T>
  void operator()(const char* key, T& item) {
    if constexpr (std::same_as<T, bool>) {
      item = *take(key, 1, 1) != 0;
    } else if constexpr (Plain<T>) {
      std::memcpy(&item, take(key, 1, sizeof item), sizeof item);
    } else if constexpr (Vector<T>) {
      using Element = typename T::value_type;
      uint64_t count = 0;
      (*this)(key, count);
      if constexpr (Plain<Element>) {
        const char* bytes = take(key, count, sizeof(Element));
        item.resize(count);
        if (count) std::memcpy(item.data(), bytes, count * sizeof(Element));
      } else {
        while (count--) (*this)(key, item.emplace_back());
      }
    } else if constexpr (std::same_as<T, std::shared_ptr<const Constant>>) {
      auto constant = std::make_shared<Constant>();
      (*this)(key, *constant);
      item = std::move(constant);
    } else {
      describe(item, *this);
    }
  }

  std::string_view rest;

 private:
  const char* take(const char* key, uint64_t count, size_t size) {
    if (count > rest.size() / size) throw InputError(fmt::format("it ends inside its {}", key));
    return std::exchange(rest, rest.substr(count * size)).data();
  }
};

void read_binary(const fs::path& path, const std::function<void(BinaryReader&)>& read) {
  const MappedFile file(path);
  located(path, [&] {
    BinaryReader reader(file.bytes);
    read(reader);
    if (!reader.rest.empty()) throw InputError("it holds more than this program needs");
  });
}

}  // namespace

void write_manifest(const Program& program, OutputFolder& folder) {
  Value manifest;
  manifest["format"] = kFormat;
  manifest.merge(to_value(*program.manifest));
  write_file(folder.add(kManifestFile), to_json(manifest, true) + "\n");

  BinaryWriter purposes(folder.add(kPurposesFile));
  describe_purposes(program, purposes);
  purposes.file.commit();

  BinaryWriter weights(folder.add(kWeightsFile));
  describe_weights(program, weights);
  weights.file.commit();
}

void read_manifest(const fs::path& folder, Weights weights, Program& program) {
  const fs::path path = folder / kManifestFile;
  if (!fs::exists(path)) return;
  try {
    const Value manifest = parse_json(read_file(path, kMaxManifestBytes), path);
    located(path, [&] {
      require_format(manifest, kFormat);
      from_value(manifest, program.manifest.emplace());
    });
    read_binary(folder / kPurposesFile, [&](BinaryReader& reader) { describe_purposes(program, reader); });
    if (weights == Weights::load) {
      read_binary(folder / kWeightsFile, [&](BinaryReader& reader) { describe_weights(program, reader); });
    }
    located(folder, [&] { check_manifest(program, weights); });
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}; compile again, or remove {} to time the instructions alone", error.what(), kManifestFile));
  }
}

}  // namespace pimcycle
