// NumPy's .npy files, of any real, integer or boolean type.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "compiler/target/array.h"

namespace pimcycle {

// These throw InputError, also for a header that claims more than the file holds.
Array parse_npy(std::string_view bytes);
Array read_npy(const std::filesystem::path& path);

// In the array's dtype; integers are rounded and saturate.
std::string to_npy(const Array& array);

}  // namespace pimcycle
