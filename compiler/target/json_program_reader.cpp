#include <zlib.h>

#include <charconv>

#include "compiler/target/check.h"
#include "compiler/target/fields.h"
#include "compiler/target/json_events.h"
#include "compiler/target/json_program.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

// A file that may be gzip, as RapidJSON's input stream.
class InflatingStream {
 public:
  using Ch = char;

  InflatingStream(const fs::path& path, const Progress& progress)
      : file_(gzopen(path.c_str(), "rbe"), gzclose), progress_(progress) {
    if (!file_) refuse_file(path, "open");
    file_bytes_ = static_cast<double>(fs::file_size(path));
    gzbuffer(file_.get(), kBlockBytes / 4);
    refill();
  }

  char Peek() const { return *next_; }
  char Take() {
    const char letter = *next_;
    if (++next_ >= end_) refill();
    return letter;
  }
  size_t Tell() const { return before_ + (next_ - block_.data()); }

  // RapidJSON names these, and calls them only to parse in place.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*letter*/) {}
  static size_t PutEnd(char* /*begin*/) { return 0; }

  // A file that yields nothing for long is refused, as a decompression bomb is.
  void note_yield() { last_yield_ = before_; }

 private:
  static constexpr int kBlockBytes = 1 << 17;
  static constexpr int64_t kMaxBarrenBytes = 64 << 20;

  [[gnu::noinline]] void refill() {
    before_ += end_ - block_.data();
    const int count = gzread(file_.get(), block_.data(), kBlockBytes);
    next_ = block_.data();
    end_ = next_ + std::max(count, 0);
    if (count <= 0) {
      block_[0] = '\0';
      int status = Z_OK;
      gzerror(file_.get(), &status);
      if (status != Z_OK) throw InputError("the gzip data is damaged or cut short; copy or write the file again");
    }
    if (before_ > kMaxJsonBytes)
      throw InputError("over " + format_bytes(kMaxJsonBytes) + " of JSON; use the folder form");
    if (before_ - last_yield_ > kMaxBarrenBytes) {
      throw InputError("over " + format_bytes(kMaxBarrenBytes) + " of JSON without an instruction");
    }
    progress_("reading", static_cast<double>(gzoffset(file_.get())) / std::max(file_bytes_, 1.0));
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  const Progress& progress_;
  std::vector<char> block_ = std::vector<char>(kBlockBytes);
  const char* next_ = block_.data();
  const char* end_ = next_;
  int64_t before_ = 0;
  int64_t last_yield_ = 0;
  double file_bytes_ = 0;
};

// Every key of an instruction. The others are passed over, as pimsim-nn does.
class Keys {
 public:
  static constexpr size_t kMaxKeys = 32;
  static constexpr size_t kOther = kMaxKeys - 1;
  static constexpr size_t kOp = 0;

  Keys() {
    for (size_t code = 0; code < kOpcodes.size(); ++code) {
      for (const Field& field : fields_of(kOpcodes[code].form)) {
        if (index_of(field.name) == kOther) names_.push_back(field.name);
        fields[code].emplace_back(&field, index_of(field.name));
      }
    }
  }

  size_t index_of(std::string_view name) const {
    for (size_t index = 0; index < names_.size(); ++index) {
      const std::string_view known = names_[index];
      if (known.size() == name.size() && known.back() == name.back() && known == name) return index;
    }
    return kOther;
  }

  std::array<std::vector<std::pair<const Field*, size_t>>, 256> fields;  // by code, each with its key's index

 private:
  std::vector<std::string_view> names_ = {"op"};
};

// Depth 1 is the whole program, 2 a core's list, 3 an instruction, and 4 its offset.
class ProgramReader {
 public:
  Program program;
  std::optional<Value> config;

  explicit ProgramReader(InflatingStream& stream) : stream_(stream) {}

  void start_at_core(int32_t id, size_t earlier) {
    depth_ = 1;
    instructions_ = earlier;
    program.cores.push_back({.id = id});
    code_ = &program.cores.back().code.edit();
  }

  std::string place() const {
    return code_ && depth_ > 1 ? fmt::format("core {}, instruction {}: ", program.cores.back().id, code_->size()) : "";
  }

  void open(bool is_map) {
    if (in_tree()) {
      tree_.open(is_map);
    } else if (depth_ < 3 && is_map != (depth_ != 1)) {
      refuse_shape();
    } else if (depth_ == 2) {
      numbers_.fill(0);
      op_.reset();
    }
    ++depth_;
  }

  void close() {
    if (--depth_ == 0) return;
    if (in_tree()) {
      tree_.close();
      if (depth_ == 1 && section_ == "config") config = std::move(tree_.root);
    } else if (depth_ == 2) {
      finish_instruction();
    }
  }

  void key(std::string_view text) {
    if (depth_ == 1) return start_section(text);
    if (in_tree()) return tree_.key(text);
    key_ = keys_.index_of(text);
  }

  void integer(int64_t number) {
    if (in_tree()) return tree_.integer(number);
    if (depth_ < 3) refuse_shape();
    numbers_[key_] = number;
  }

  void real(double number) {
    if (in_tree()) return tree_.real(number);
    integer(static_cast<int64_t>(std::clamp(number, -0x1p62, 0x1p62)));
  }

  void text(std::string_view text) {
    if (in_tree() || depth_ != 3 || key_ != Keys::kOp) return other(text);
    op_ = opcode_named(text);
  }

  void other(const Value& value) {
    if (in_tree()) return tree_.other(value);
    if (depth_ < 3 && !(depth_ == 1 && value.is_null())) refuse_shape();
    if (depth_ >= 3 && key_ != Keys::kOther) integer(value.is<bool>() ? value.boolean() : value.integer());
  }

 private:
  bool in_tree() const { return !code_ && depth_ > 0; }

  [[noreturn]] static void refuse_shape() {
    throw InputError(
        R"(expected {"config": {...}, "core0": [{"op": ...}, ...], ...}, or one such list in a core's file)");
  }

  void start_section(std::string_view name) {
    section_ = name;
    code_ = nullptr;
    int32_t id = -1;
    if (!name.starts_with("core") || std::from_chars(name.begin() + 4, name.end(), id).ptr != name.end() || id < 0)
      return;
    if (id >= kMaxCores || std::ssize(program.cores) >= kMaxCores)
      throw InputError(fmt::format("over {} cores", kMaxCores));
    if (!program.cores.empty()) program.cores.back().code.edit().shrink_to_fit();
    start_at_core(id, instructions_);
  }

  void finish_instruction() {
    if (!op_) throw InputError(R"("op" is missing)");
    if (++instructions_ > kMaxTextInstructions) {
      throw InputError(fmt::format("over {} instructions; use .pim files", kMaxTextInstructions));
    }
    Instruction instruction{.op = *op_};
    for (const auto& [field, key] : keys_.fields[static_cast<size_t>(*op_)]) field->set(instruction, numbers_[key]);
    code_->push_back(instruction);
    stream_.note_yield();
  }

  InflatingStream& stream_;
  const Keys keys_;
  int depth_ = 0;
  std::string section_;
  JsonTree tree_;
  std::vector<Instruction>* code_ = nullptr;
  size_t instructions_ = 0;
  size_t key_ = Keys::kOther;
  std::optional<Opcode> op_;
  std::array<int64_t, Keys::kMaxKeys> numbers_{};
};

void read_events(const fs::path& path, InflatingStream& stream, ProgramReader& reader) {
  try {
    read_json_events(stream, reader);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: byte {}: {}{}", path.string(), stream.Tell(), reader.place(), error.what()));
  }
}

}  // namespace

Program read_json_program(const fs::path& path, const Progress& progress) {
  InflatingStream stream = located(path, [&] { return InflatingStream(path, progress); });
  ProgramReader reader(stream);
  read_events(path, stream, reader);
  if (!reader.config) throw InputError(path.string() + ": is not a program; it has no 'config' object");
  std::ranges::sort(reader.program.cores, {}, &CoreProgram::id);
  located(path, [&] { apply_config(*reader.config, reader.program); });
  return std::move(reader.program);
}

Code read_json_core(const fs::path& path, int32_t id, size_t earlier) {
  const Progress silent = ignore_progress;
  InflatingStream stream = located(path, [&] { return InflatingStream(path, silent); });
  ProgramReader reader(stream);
  reader.start_at_core(id, earlier);
  read_events(path, stream, reader);
  return std::move(reader.program.cores.front().code);
}

}  // namespace pimcycle
