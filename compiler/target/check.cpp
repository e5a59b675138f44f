#include "compiler/target/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_map>

#include "compiler/target/fields.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

using Quad = uint32_t __attribute__((vector_size(16)));

// What the fields a to d of one code may hold, in a shape that checks all four at once without a branch.
struct Range {
  Quad min = {};
  Quad span = ~Quad{};
};

struct Ranges {
  std::array<Range, 256> fields;
  std::array<bool, 256> needs_care;  // it is unknown, or names another core
};

Ranges ranges_of_fields() {
  Ranges ranges;
  for (size_t code = 0; code < kOpcodes.size(); ++code) {
    ranges.needs_care[code] = kOpcodes[code].name.empty();
    for (const Field& field : fields_of(kOpcodes[code].form)) {
      ranges.needs_care[code] |= field.name == "core";
      if (field.slot >= Slot::rd) continue;
      ranges.fields[code].min[static_cast<int>(field.slot)] = field.min;
      ranges.fields[code].span[static_cast<int>(field.slot)] = int64_t{field.max} - field.min;
    }
  }
  return ranges;
}

std::string place(const CoreProgram& core, const Instruction& instruction) {
  const std::string_view name = info(instruction.op).name;
  return fmt::format("core {}, instruction {} ({})", core.id, &instruction - core.code.data(),
                     name.empty() ? "?" : name);
}

class Checker {
 public:
  explicit Checker(const Program& program) : cores_(kMaxCores) {
    for (const CoreProgram& core : program.cores) cores_.at(core.id) = &core;
  }

  void check(const CoreProgram& core) {
    // An empty range cannot be written as a span, so without groups these take the careful path.
    for (const Opcode op : {Opcode::mvmul, Opcode::xbwrite}) {
      ranges_.fields[static_cast<int>(op)].span[static_cast<int>(Slot::c)] = core.groups.size() - 1;
      ranges_.needs_care[static_cast<int>(op)] = core.groups.empty();
    }
    Quad outside = {};
    unsigned registers = 0;
    for (const Instruction& instruction : core.code) {
      const auto code = static_cast<uint8_t>(instruction.op);
      Quad fields;
      std::memcpy(&fields, &instruction.a, sizeof fields);
      outside |= reinterpret_cast<Quad>(fields - ranges_.fields[code].min > ranges_.fields[code].span);
      registers |= instruction.rd | instruction.rs1;
      if (ranges_.needs_care[code]) check_with_care(core, instruction);
    }
    if (registers < kRegisters && !(outside[0] | outside[1] | outside[2] | outside[3])) return;
    for (const Instruction& instruction : core.code) {
      located(place(core, instruction), [&] { check_fields(core, instruction); });
    }
  }

 private:
  // The exchanges between two cores, as the first of them to be checked has them.
  struct Channel {
    std::vector<const Instruction*> first;
    size_t matched = 0;
  };

  static void check_fields(const CoreProgram& core, Instruction instruction) {
    const OpcodeInfo& about = info(instruction.op);
    if (about.name.empty()) throw InputError(fmt::format("{} is no instruction's code", int(instruction.op)));
    for (const Field& field : fields_of(about.form)) field.set(instruction, field.get(instruction));
    for (const int number : {instruction.rd, instruction.rs1}) {
      if (number >= kRegisters) throw InputError(fmt::format("there is no register {}", number));
    }
    const bool names_group = about.form == Form::mvmul || about.form == Form::xbwrite;
    if (names_group && static_cast<size_t>(instruction.c) >= core.groups.size()) {
      throw InputError(fmt::format("group is {}, but the core has {} array groups", instruction.c, core.groups.size()));
    }
  }

  void check_with_care(const CoreProgram& core, const Instruction& instruction) {
    const bool sends = instruction.op == Opcode::send;
    if (!sends && instruction.op != Opcode::recv && instruction.op != Opcode::sync) {
      return located(place(core, instruction), [&] { check_fields(core, instruction); });
    }
    const CoreProgram* other = instruction.a >= 0 && instruction.a < kMaxCores ? cores_[instruction.a] : nullptr;
    if (!other)
      throw InputError(fmt::format("{}: the program has no core {}", place(core, instruction), instruction.a));
    if (instruction.op == Opcode::sync) return;
    Channel& channel = channels_[sends ? core.id * kMaxCores + other->id : other->id * kMaxCores + core.id];
    if (core.id < other->id) {
      channel.first.push_back(&instruction);
    } else if (channel.matched < channel.first.size()) {
      const Instruction& partner = *channel.first[channel.matched++];
      if (partner.d == instruction.d) return;
      throw InputError(fmt::format("{} moves {} bytes, but its partner, {}, moves {}; give both the same size",
                                   place(*other, partner), partner.d, place(core, instruction), instruction.d));
    }
  }

  Ranges ranges_ = ranges_of_fields();
  std::vector<const CoreProgram*> cores_;  // by id
  std::unordered_map<int64_t, Channel> channels_;
};

void check_groups(const CoreProgram& core) {
  if (std::ssize(core.groups) > kMaxGroups) {
    throw InputError(fmt::format("core {} has over {} array groups", core.id, kMaxGroups));
  }
  for (size_t index = 0; index < core.groups.size(); ++index) {
    const ArrayGroup& group = core.groups[index];
    if (group.crossbars < 1 || group.part < 0) {
      throw InputError(
          fmt::format("core {}, array group {}: it needs at least one crossbar, and a part from 0", core.id, index));
    }
  }
}

void check_resources(const CoreProgram& core, const Arch& arch) {
  if (core.id >= arch.cores) {
    throw InputError(fmt::format("it uses core {}, but the chip has {} cores", core.id, arch.cores));
  }
  std::map<int32_t, int64_t> crossbars;  // by part
  for (const ArrayGroup& group : core.groups) crossbars[group.part] += group.crossbars;
  for (const auto& [part, count] : crossbars) {
    if (count <= arch.core.matrix.crossbars) continue;
    throw InputError(fmt::format("core {} needs {} crossbars, but core.matrix.crossbars is {}", core.id, count,
                                 arch.core.matrix.crossbars));
  }
  if (crossbars.size() > 1 && arch.core.matrix.crossbar.write_latency_ns == 0) {
    throw InputError(
        fmt::format("core {} rewrites crossbars, but core.matrix.crossbar.write_latency_ns is 0", core.id));
  }
  if (arch.core.instruction_memory && std::ssize(core.code) > arch.core.instruction_memory) {
    throw InputError(fmt::format("core {} has {} instructions, but core.instruction_memory is {}", core.id,
                                 core.code.size(), arch.core.instruction_memory));
  }
}

void check_needs(const Manifest& manifest, const Arch& arch) {
  const auto same = [](std::string_view what, int64_t compiled, int64_t offered) {
    if (compiled == offered) return;
    throw InputError(fmt::format("it was compiled for {} = {}, but the chip has {}", what, compiled, offered));
  };
  const auto enough = [](std::string_view key, int64_t needed, int64_t offered) {
    if (needed > offered) throw InputError(fmt::format("it needs {} bytes, but {} is {}", needed, key, offered));
  };
  const Crossbar& crossbar = arch.core.matrix.crossbar;
  same("precision.activation_bits", manifest.activation_bits, arch.precision.activation_bits);
  same("precision.weight_bits", manifest.weight_bits, arch.precision.weight_bits);
  same("precision.partial_sum_bits", manifest.partial_sum_bits, arch.precision.partial_sum_bits);
  same("core.matrix.crossbar.rows", manifest.crossbar_rows, crossbar.rows);
  same("weights across a crossbar (columns x cell_bits / weight_bits)", manifest.weights_across,
       weights_across(crossbar, arch.precision.weight_bits));
  enough("core.local_memory.size", manifest.local_memory_bytes, arch.core.local_memory.size);
  enough("global_memory.size", manifest.global_memory_bytes, arch.global_memory.size);
}

}  // namespace

void check_program(const Program& program) {
  if (program.cores.empty()) throw InputError("the program has no core");
  int32_t last = -1;
  for (const CoreProgram& core : program.cores) {
    if (core.id == last) throw InputError(fmt::format("core {} is given twice", core.id));
    if (core.id < last || core.id >= kMaxCores) {
      throw InputError(fmt::format("core {}: ids must rise, and stay below {}", core.id, kMaxCores));
    }
    last = core.id;
    check_groups(core);
  }
  Checker checker(program);
  for (const CoreProgram& core : program.cores) checker.check(core);
}

void check_fit(const Program& program, const Arch& arch) {
  try {
    if (program.manifest) check_needs(*program.manifest, arch);
    for (auto core = program.cores.rbegin(); core != program.cores.rend(); ++core) check_resources(*core, arch);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the program does not fit the chip {}: {}; change the chip, or compile for this one",
                                 in_quotes(arch.name), error.what()));
  }
}

}  // namespace pimcycle
