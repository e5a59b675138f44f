// A certificate file is words between white space:
//
//   pimcycle-certificate 1
//   for PROGRAM-HASH/CHIP-HASH
//   lower NUMERATOR DENOMINATOR
//   cycle COUNT EDGE...
//   adds-load GLOBAL-MEMORY LINKS      each 0 or 1
//   upper NUMERATOR DENOMINATOR
//   potentials COUNT POTENTIAL...
//   hash HASH-OF-ALL-THE-WORDS-ABOVE
#include "compiler/proof/certificate.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/target/arch_file.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr int kVersion = 1;
constexpr size_t kMaxDigits = 38;  // any such number fits 128 bits
constexpr std::string_view kSpace = " \t\r\n";

class Words {
 public:
  explicit Words(std::string_view text) : rest_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

  std::string_view next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpace), rest_.size()));
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kSpace));
    rest_.remove_prefix(word.size());
    return word;
  }

  void expect(std::string_view keyword) {
    if (const std::string_view word = next(); word != keyword)
      refuse(word, keyword.empty() ? "its end" : in_quotes(keyword));
  }

  Int128 number(Int128 least, Int128 most) {
    const std::string_view word = next();
    if (word.empty() || word.size() > kMaxDigits || word.find_first_not_of("0123456789") != std::string_view::npos)
      refuse(word, "a number");
    Int128 value = 0;
    for (char digit : word) value = value * 10 + (digit - '0');
    if (value < least || value > most) refuse(word, fmt::format("a number from {} to {}", least, most));
    return value;
  }

  Ratio ratio() {
    constexpr int64_t kMost = int64_t{1} << 62;
    return {static_cast<int64_t>(number(0, kMost)), static_cast<int64_t>(number(1, kMost))};
  }

  template <class Number>
  std::vector<Number> list(Int128 most) {
    std::vector<Number> numbers(static_cast<size_t>(number(0, rest_.size() / 2)));
    for (Number& each : numbers) each = static_cast<Number>(number(0, most));
    return numbers;
  }

 private:
  [[noreturn]] static void refuse(std::string_view word, const std::string& wanted) {
    throw InputError(fmt::format("the certificate has {} in place of {}; write it anew with pimcycle prove",
                                 word.empty() ? "its end" : in_quotes(word), wanted));
  }

  std::string_view rest_;
};

std::string body(const Certificate& certificate, std::string_view subject) {
  return fmt::format(
      "pimcycle-certificate {}\nfor {}\nlower {} {}\ncycle {}\n{}\nadds-load {:d} {:d}\nupper {} {}\npotentials "
      "{}\n{}\n",
      kVersion, subject, certificate.lower.numerator, certificate.lower.denominator, certificate.cycle.size(),
      fmt::join(certificate.cycle, "\n"), certificate.argument.adds_memory_load, certificate.argument.adds_link_load,
      certificate.upper.numerator, certificate.upper.denominator, certificate.potentials.size(),
      fmt::join(certificate.potentials, "\n"));
}

template <class Item>
std::string hash_items(const Item* items, size_t count) {
  return hash_of({reinterpret_cast<const char*>(items), count * sizeof(Item)});
}

// The manifest and the names of files are left out: no time depends on them.
std::string subject_of(const Program& program, Arch arch) {
  std::string code;
  for (const CoreProgram& core : program.cores) {
    code += fmt::format("\n{} {}", core.id, hash_items(core.code.data(), core.code.size()));
    for (const ArrayGroup& group : core.groups) code += fmt::format(" {}", group.crossbars);
  }
  const std::shared_ptr<const LinkTable> table = std::move(arch.interconnect.table);
  arch.name.clear();
  const std::string chip =
      to_json(to_value(arch)) + (table ? hash_items(table->latency_ns.data(), table->latency_ns.size()) : "");
  return hash_of(code) + "/" + hash_of(chip);
}

}  // namespace

std::string to_text(const Certificate& certificate, std::string_view subject) {
  std::string text = body(certificate, subject);
  return text += fmt::format("hash {}\n", hash_of(text));
}

Certificate parse_certificate(std::string_view text, std::string_view subject) {
  Words words(text);
  words.expect("pimcycle-certificate");
  if (const Int128 version = words.number(0, INT32_MAX); version != kVersion) {
    throw InputError(fmt::format("the certificate has version {}, and this pimcycle reads version {}; write it anew",
                                 version, kVersion));
  }
  words.expect("for");
  if (const std::string_view claimed = words.next(); claimed != subject) {
    const bool same_program = claimed.starts_with(subject.substr(0, subject.find('/')));
    throw InputError(
        fmt::format("the certificate was made for another {}; prove this one anew", same_program ? "chip" : "program"));
  }
  Certificate certificate;
  words.expect("lower");
  certificate.lower = words.ratio();
  words.expect("cycle");
  certificate.cycle = words.list<uint32_t>(UINT32_MAX);
  words.expect("adds-load");
  certificate.argument = {words.number(0, 1) == 1, words.number(0, 1) == 1};
  words.expect("upper");
  certificate.upper = words.ratio();
  words.expect("potentials");
  certificate.potentials = words.list<Int128>(Int128{1} << 125);
  words.expect("hash");
  if (words.next() != hash_of(body(certificate, subject)))
    throw InputError("the certificate was altered after it was written; write it anew");
  words.expect("");
  return certificate;
}

std::string certificate_text(const Proof& proof, const Program& program, const Arch& arch) {
  return to_text(*proof.certificate, subject_of(program, arch));
}

Bounds check_certificate(std::string_view text, const Program& program, const Arch& arch) {
  const Certificate certificate = parse_certificate(text, subject_of(program, arch));
  return verify(certificate, proof::Facts(program, arch));
}

}  // namespace pimcycle
