#include "compiler/target/program_file.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <map>

#include "compiler/target/assembly.h"
#include "compiler/target/check.h"
#include "compiler/target/files.h"
#include "compiler/target/json_program.h"
#include "compiler/target/manifest_file.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "records are used as they lie in the file");

constexpr const char* kKind = "program";
constexpr size_t kMaxConfigBytes = 64 << 20;

struct PimHeader {
  std::array<char, 4> magic = {'P', 'I', 'M', 'B'};
  uint32_t version = 1;
  uint32_t count = 0;
};

Code read_pim(const fs::path& path, int32_t id) {
  const MappedFile file(path);
  const std::string where = fmt::format("{}: core {}", path.string(), id);
  PimHeader header;
  if (file.bytes.size() < sizeof header || !file.bytes.starts_with("PIMB")) {
    throw InputError(where + ": the header of a .pim file is missing or cut short; write the file again");
  }
  std::memcpy(&header, file.bytes.data(), sizeof header);
  if (header.version != PimHeader().version) {
    throw InputError(fmt::format("{}: it has version {}, but only version 1 is known", where, header.version));
  }
  const std::string_view records = file.bytes.substr(sizeof header);
  if (records.size() != header.count * sizeof(Instruction)) {
    throw InputError(
        fmt::format("{}: the header counts {} instructions, but the file ends at instruction {}; write it again", where,
                    header.count, records.size() / sizeof(Instruction)));
  }
  return {{file.owner, reinterpret_cast<const Instruction*>(records.data())}, header.count};
}

void write_pim(const fs::path& path, const Code& code) {
  const std::array header = {PimHeader{.count = static_cast<uint32_t>(code.size())}};
  OutputFile file(path);
  file.write(raw_bytes(header));
  file.write(raw_bytes(code));
  file.commit();
}

// By id; a .pim file wins over a .json one.
std::map<int32_t, fs::path> core_files(const fs::path& folder) {
  std::map<int32_t, fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with("core_")) continue;
    int32_t id = -1;
    const std::string_view ending = std::from_chars(name.data() + 5, name.data() + name.size(), id).ptr;
    if (id >= 0 && (ending == ".pim" || (ending == ".json" && !files.contains(id)))) files[id] = entry.path();
  }
  return files;
}

Program read_folder(const fs::path& folder, Weights weights, const Progress& progress) {
  const fs::path config_path = folder / "config.json";
  if (!fs::exists(config_path))
    throw InputError(folder.string() + ": is not a program's folder; it has no config.json");
  const Value config = parse_json(read_file(config_path, kMaxConfigBytes), config_path);
  const int64_t count = located(config_path, [&] { return config.at("core_cnt").integer(); });
  if (count < 1 || count > kMaxCores) {
    throw InputError(
        fmt::format("{}: core_cnt is {}, but must be from 1 to {}", config_path.string(), count, kMaxCores));
  }
  const std::map<int32_t, fs::path> files = core_files(folder);
  if (!files.empty() && files.rbegin()->first >= count) {
    throw InputError(fmt::format("{}: core_cnt in config.json is only {}; raise it, or remove this file",
                                 files.rbegin()->second.string(), count));
  }
  Program program;
  size_t instructions = 0;
  for (int32_t id = 0; id < count; ++id) {
    const auto file = files.find(id);
    if (file == files.end()) {
      throw InputError(
          fmt::format("{}: core_{}.pim is missing; every core below core_cnt needs a file", folder.string(), id));
    }
    const bool is_pim = file->second.extension() == ".pim";
    program.cores.push_back(
        {.id = id, .code = is_pim ? read_pim(file->second, id) : read_json_core(file->second, id, instructions)});
    if ((instructions += program.cores.back().code.size()) > kMaxInstructions) {
      throw InputError(fmt::format("{}: has over {} instructions", folder.string(), kMaxInstructions));
    }
    progress("reading", static_cast<double>(id) / static_cast<double>(count));
  }
  located(config_path, [&] { apply_config(config, program); });
  read_manifest(folder, weights, program);
  return program;
}

void write_folder(const Program& program, const fs::path& path, const Progress& progress) {
  OutputFolder folder(path, kKind);
  write_file(folder.add("config.json"), to_json(config_of(program)) + "\n");
  const int32_t count = program.cores.back().id + 1;
  auto core = program.cores.begin();
  const Code absent;
  for (int32_t id = 0; id < count; ++id) {
    write_pim(folder.add(fmt::format("core_{}.pim", id)), core->id == id ? core++->code : absent);
    progress("writing", static_cast<double>(id) / count);
  }
  if (program.manifest) write_manifest(program, folder);
  folder.commit();
}

bool looks_like_json(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  const size_t first = bytes.find_first_not_of(" \t\r\n");
  return bytes.starts_with("\x1f\x8b") ||
         (first != std::string_view::npos && (bytes[first] == '{' || bytes[first] == '['));
}

}  // namespace

Program read_program(const fs::path& path, Weights weights, const Progress& progress) {
  Program program;
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    program = read_folder(whole_folder(path, kKind), weights, progress);
  } else if (const MappedFile file(path); file.bytes.starts_with("PIMB")) {
    throw InputError(path.string() + ": holds one core only; give the folder that it lies in");
  } else if (!looks_like_json(file.bytes)) {
    if (path.extension() == ".onnx")
      throw InputError(path.string() + ": is a model; compile it, or use `pimcycle run`");
    return assemble(file.bytes, path);
  }
  if (program.cores.empty()) program = read_json_program(path, progress);
  located(path, [&] { check_program(program); });
  return program;
}

ProgramForm form_of(const fs::path& path) {
  const std::string ending = path.extension();
  if (ending == ".json") return ProgramForm::json;
  if (ending == ".gz") return ProgramForm::gzip;
  return ending == ".asm" || ending == ".s" ? ProgramForm::assembly : ProgramForm::folder;
}

void write_program(const Program& program, const fs::path& path, ProgramForm form, const Progress& progress) {
  if (program.cores.empty()) throw InputError("the program has no core");
  if (form == ProgramForm::folder) return write_folder(program, path, progress);
  OutputFile file(path);
  if (form == ProgramForm::assembly) {
    disassemble(program, [&](std::string_view text) { file.write(text); });
  } else {
    write_json_program(program, file, form == ProgramForm::gzip, progress);
  }
  file.commit();
}

std::vector<fs::path> program_files(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  const fs::path folder = whole_folder(path, kKind);
  std::vector<fs::path> files;
  for (const char* name : {"config.json", kManifestFile, kPurposesFile, kWeightsFile}) {
    if (fs::exists(folder / name)) files.push_back(folder / name);
  }
  for (const auto& [id, file] : core_files(folder)) files.push_back(file);
  return files;
}

}  // namespace pimcycle
