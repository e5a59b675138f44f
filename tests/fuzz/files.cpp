// The readers of chips, programs and arrays. They may refuse, but never crash, and what they accept must survive being
// written and read again.
//
//   fuzz_files --reader=chip|npy|assembly
//   fuzz_files --reader=program --file=PATH --open=PATH    writes each input to the first path, and reads the second
//   fuzz_files --reader=network --file=PATH
#include "compiler/target/files.h"

#include <cstdlib>
#include <map>
#include <string>

#include "compiler/target/arch_file.h"
#include "compiler/target/assembly.h"
#include "compiler/target/errors.h"
#include "compiler/target/npy.h"
#include "compiler/target/program_file.h"

namespace pimcycle {
namespace {

std::map<std::string, std::string> options;

void require(bool holds) {
  if (!holds) std::abort();
}

void round_trip(Program program) {
  program.manifest.reset();
  const std::string text = disassemble(program);
  require(disassemble(assemble(text)) == text);
}

void read(std::string_view bytes) {
  const std::string& reader = options.at("reader");
  if (options.contains("file")) write_file(options.at("file"), bytes);
  if (reader == "chip") {
    to_json(to_value(parse_arch(bytes, "chip", "/nonexistent")));
  } else if (reader == "network") {
    with_settings({}, {{"interconnect.table_file", options.at("file")}});
  } else if (reader == "npy") {
    const Array array = parse_npy(bytes);
    require(parse_npy(to_npy(array)).shape == array.shape);
  } else {
    round_trip(reader == "assembly" ? assemble(bytes) : read_program(options.at("open")));
  }
}

}  // namespace
}  // namespace pimcycle

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (int index = 1; index < *argc; ++index) {
    const std::string word = (*argv)[index];
    const size_t equals = word.find('=');
    if (word.starts_with("--")) pimcycle::options[word.substr(2, equals - 2)] = word.substr(equals + 1);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    pimcycle::read({data, size});
  } catch (const pimcycle::InputError&) {
    return 0;
  }
  return 0;
}
