#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include "compiler/target/fields.h"
#include "compiler/target/json_program.h"

namespace pimcycle {
namespace {

constexpr size_t kBlockBytes = 1 << 16;

class Deflater {
 public:
  Deflater() {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    if (deflateInit2(&stream_, 3, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream_); }

  void write(std::string_view text, bool last, OutputFile& file) {
    stream_.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream_.avail_in = text.size();
    do {
      char block[kBlockBytes];
      stream_.next_out = reinterpret_cast<Bytef*>(block);
      stream_.avail_out = sizeof block;
      deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
      file.write({block, sizeof block - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

 private:
  z_stream stream_{};
};

void append(std::string& text, const Instruction& instruction) {
  const OpcodeInfo& about = info(instruction.op);
  ((text += R"({"op":")") += about.name) += '"';
  bool in_offset = false;  // the select bits and the value that follows them share an object
  for (const Field& field : fields_of(about.form)) {
    const bool starts_offset = field.name == "offset_select";
    ((text += starts_offset ? R"(,"offset":{")" : ",\"") += field.name) += "\":";
    text += fmt::format_int(field.get(instruction)).c_str();
    if (std::exchange(in_offset, starts_offset)) text += '}';
  }
  text += '}';
}

}  // namespace

void write_json_program(const Program& program, OutputFile& file, bool gzip, const Progress& progress) {
  Deflater deflater;
  std::string text = R"({"config":)" + to_json(config_of(program));
  const auto flush = [&](bool last) {
    gzip ? deflater.write(text, last, file) : file.write(text);
    text.clear();
  };
  for (const CoreProgram& core : program.cores) {
    progress("writing", static_cast<double>(core.id) / (program.cores.back().id + 1));
    text += fmt::format(",\n\"core{}\":[", core.id);
    for (const Instruction& instruction : core.code) {
      append(text += &instruction == core.code.begin() ? "\n" : ",\n", instruction);
      if (text.size() > kBlockBytes) flush(false);
    }
    text += ']';
  }
  text += "}\n";
  flush(true);
}

}  // namespace pimcycle
