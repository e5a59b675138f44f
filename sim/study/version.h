#pragma once

#include <string_view>

namespace pimcycle {

// Of the project, as its CMakeLists.txt gives it.
std::string_view version();

}  // namespace pimcycle
