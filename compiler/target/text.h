// Numbers, names and messages as users type and read them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/errors.h"

namespace pimcycle {

std::string_view trimmed(std::string_view text);

// With every byte that is not UTF-8 replaced.
std::string valid_utf8(std::string_view text);

// Safe on one line of a terminal: control characters are replaced too.
std::string printable(std::string_view text);

// Printable, in quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

// "did you mean 'x'?" for the nearest choice, or a list of the choices when they are few and none is near.
std::string suggestion(std::string_view given, const std::vector<std::string>& choices);

// The place of `given` among the choices. Throws InputError with a suggestion.
size_t choice_of(std::string_view given, std::span<const std::string_view> choices);

// These read 12, 1e3, 0x40 and 1_000, and throw InputError otherwise. `unit` is one of bytes, ns, mw, pj and mm2, whose
// multiples may then follow the number ("64 KiB", "1.5 us"), or any other word, which may follow it as it is.
double parse_real(std::string_view text, std::string_view unit = {});
int64_t parse_integer(std::string_view text, std::string_view unit = {});
bool parse_boolean(std::string_view text);

// Exact: "64 KiB", "1000 B".
std::string format_bytes(int64_t bytes);

// 32 hexadecimal digits that change when the bytes do. Not for security.
std::string hash_of(std::string_view bytes);

// Calls `work`, and puts "where: " before the message of any InputError from it.
template <class Work>
auto located(const std::string& where, Work&& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(where + ": " + error.what());
  }
}

}  // namespace pimcycle
