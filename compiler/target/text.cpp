#include "compiler/target/text.h"

#include <fmt/format.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pimcycle {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";
constexpr size_t kLongestQuote = 80;

struct Multiple {
  std::string_view unit;
  std::string_view spelling;
  double factor;
};

// Memories are sized in powers of two, so KB means KiB, as it does in their data sheets.
// clang-format off
constexpr Multiple kMultiples[] = {
    {"bytes", "B", 1},
    {"bytes", "KiB", 0x1p10}, {"bytes", "KB", 0x1p10}, {"bytes", "kB", 0x1p10}, {"bytes", "K", 0x1p10},
    {"bytes", "MiB", 0x1p20}, {"bytes", "MB", 0x1p20}, {"bytes", "M", 0x1p20},
    {"bytes", "GiB", 0x1p30}, {"bytes", "GB", 0x1p30}, {"bytes", "G", 0x1p30},
    {"ns", "ps", 1e-3}, {"ns", "us", 1e3}, {"ns", "µs", 1e3}, {"ns", "ms", 1e6},
    {"mw", "uW", 1e-3}, {"mw", "µW", 1e-3}, {"mw", "mW", 1}, {"mw", "W", 1e3},
    {"pj", "fJ", 1e-3}, {"pj", "pJ", 1}, {"pj", "nJ", 1e3},
    {"mm2", "um2", 1e-6},
};
// clang-format on

double factor_of(std::string_view spelling, std::string_view unit, std::string_view text) {
  if (spelling.empty() || spelling == unit) return 1;
  std::vector<std::string_view> known;
  for (const Multiple& multiple : kMultiples) {
    if (multiple.unit != unit) continue;
    if (multiple.spelling == spelling) return multiple.factor;
    known.push_back(multiple.spelling);
  }
  if (spelling.front() == ',') {
    throw InputError(
        fmt::format("{} has a comma; write fractions with a point, and thousands with no mark", in_quotes(text)));
  }
  throw InputError(fmt::format("{} is not a number{}{}", in_quotes(text), known.empty() ? "" : ", or one followed by ",
                               fmt::join(known, ", ")));
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t changed = diagonal + (std::tolower(letter) != std::tolower(static_cast<unsigned char>(b[j])));
      diagonal = row[j + 1];
      row[j + 1] = std::min({changed, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

template <class Keep>
std::string keeping(std::string_view text, Keep keep) {
  std::string result;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code = 0;
    const bool valid = rapidjson::UTF8<>::Decode(stream, &code);
    const size_t length = valid ? stream.Tell() : 1;
    result += valid && keep(code) ? text.substr(0, length) : kReplacement;
    text.remove_prefix(length);
  }
  return result;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  return keeping(text, [](unsigned) { return true; });
}

std::string printable(std::string_view text) {
  return keeping(text, [](unsigned code) { return code >= 0x20 && (code < 0x7f || code > 0x9f); });
}

std::string in_quotes(std::string_view text) {
  return fmt::format("'{}{}'", printable(text.substr(0, kLongestQuote)), text.size() > kLongestQuote ? "..." : "");
}

std::string suggestion(std::string_view given, const std::vector<std::string>& choices) {
  given = given.substr(0, kLongestQuote);
  const std::string* nearest = nullptr;
  size_t least = std::string::npos;
  for (const std::string& choice : choices) {
    // A key at the wrong level, such as rob_size for core.rob_size, is near, and so is one without its unit.
    size_t distance = edit_distance(given, choice);
    if (given.size() > 3 && choice.find(given) != std::string::npos) distance = std::min<size_t>(distance, 2);
    if (distance < least) {
      least = distance;
      nearest = &choice;
    }
  }
  if (nearest && (least <= std::max<size_t>(2, given.size() / 3) || choices.size() > 12)) {
    return fmt::format("did you mean {}?", in_quotes(*nearest));
  }
  return fmt::format("use one of {}", printable(fmt::format("{}", fmt::join(choices, ", "))));
}

size_t choice_of(std::string_view given, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, given);
  if (found != choices.end()) return found - choices.begin();
  throw InputError(
      fmt::format("{} is not known; {}", in_quotes(given), suggestion(given, {choices.begin(), choices.end()})));
}

double parse_real(std::string_view text, std::string_view unit) {
  std::string digits(trimmed(text));
  std::erase(digits, '_');
  if (const size_t at = digits.find("\u00A0"); at != std::string::npos) digits.erase(at, 2);  // pasted from a paper
  const char* first = digits.data() + (digits.starts_with('+') ? 1 : 0);
  const char* last = digits.data() + digits.size();
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  double value = 0;
  const auto [rest, error] = hexadecimal ? std::from_chars(first + 2, last, value, std::chars_format::hex)
                                         : std::from_chars(first, last, value);
  if (error != std::errc() || !std::isfinite(value)) throw InputError(in_quotes(text) + " is not a number");
  return value * factor_of(trimmed({rest, last}), unit, text);
}

int64_t parse_integer(std::string_view text, std::string_view unit) {
  const double value = parse_real(text, unit);
  if (value != std::floor(value)) throw InputError(in_quotes(text) + " is not a whole number");
  if (std::abs(value) >= 0x1p53) throw InputError(in_quotes(text) + " is too large");
  return static_cast<int64_t>(value);
}

bool parse_boolean(std::string_view text) {
  std::string word(trimmed(text));
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw InputError(in_quotes(text) + " is neither true nor false");
}

std::string format_bytes(int64_t bytes) {
  constexpr std::string_view kNames[] = {"B", "KiB", "MiB", "GiB"};
  size_t step = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && step + 1 < std::size(kNames); ++step) bytes /= 1024;
  return fmt::format("{} {}", bytes, kNames[step]);
}

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace pimcycle
