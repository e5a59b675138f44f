// The bytes of a model's tensors: where external ones are, and what they mean.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/graph/lowering/value.h"

namespace pimcycle::lowering {

int64_t byte_count(const Shape& shape, Type type);

// From little-endian elements.
Value decode_tensor(const Shape& shape, Type type, std::string_view bytes);

// Has the shape of a tensor whose file is absent, so that the model can still be timed.
Value missing_tensor(const Shape& shape, Type type);

// Nothing if the file is absent. Refuses a location outside the model's folder, and a file that is too short.
std::optional<std::string> read_external(const std::filesystem::path& model, const std::string& location,
                                         int64_t offset, int64_t length);

}  // namespace pimcycle::lowering
