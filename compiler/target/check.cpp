#include "compiler/target/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_map>

#include "compiler/target/fields.h"
#include "compiler/target/halves.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr size_t kBlock = 512;       // instructions
constexpr size_t kReadAhead = 2048;  // bytes: the processor's own prefetcher stops at the end of each page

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

void check_fields(const CoreProgram& core, Instruction instruction) {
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

// A send, recv or sync, copied while its instruction is in the cache.
struct Contact {
  Opcode op;
  int32_t core;
  int32_t bytes;
  int32_t instruction;
};

// The first loop runs at the speed of memory, because it has no branch and no call.
void check_block(const CoreProgram& core, std::span<const Instruction> block, const Ranges& ranges,
                 std::vector<Contact>& contacts) {
  std::array<const Instruction*, kBlock> careful;
  size_t count = 0;
  Quad outside = {};
  unsigned registers = 0;
  for (const Instruction& instruction : block) {
    const auto code = static_cast<uint8_t>(instruction.op);
    __builtin_prefetch(reinterpret_cast<const char*>(&instruction) + kReadAhead);
    Quad fields;
    std::memcpy(&fields, &instruction.a, sizeof fields);
    outside |= reinterpret_cast<Quad>(fields - ranges.fields[code].min > ranges.fields[code].span);
    registers |= instruction.rd | instruction.rs1;
    careful[count] = &instruction;
    count += ranges.needs_care[code];
  }
  bool suspect = registers >= kRegisters || (outside[0] | outside[1] | outside[2] | outside[3]);
  for (const Instruction* one : std::span(careful).first(count)) {
    suspect |= one->op != Opcode::send && one->op != Opcode::recv && one->op != Opcode::sync;
    contacts.push_back({one->op, one->a, one->d, static_cast<int32_t>(one - core.code.data())});
  }
  if (!suspect) return;
  for (const Instruction& one : block) located(place(core, one), [&] { check_fields(core, one); });
}

void check_code(std::span<const CoreProgram> cores, std::span<std::vector<Contact>> contacts) {
  Ranges ranges = ranges_of_fields();
  for (size_t index = 0; index < cores.size(); ++index) {
    const CoreProgram& core = cores[index];
    // An empty range cannot be written as a span, so without groups these take the careful path.
    for (const Opcode op : {Opcode::mvmul, Opcode::xbwrite}) {
      ranges.fields[static_cast<int>(op)].span[static_cast<int>(Slot::c)] = core.groups.size() - 1;
      ranges.needs_care[static_cast<int>(op)] = core.groups.empty();
    }
    for (size_t first = 0; first < core.code.size(); first += kBlock) {
      check_block(core, {&core.code[first], std::min(kBlock, core.code.size() - first)}, ranges, contacts[index]);
    }
  }
}

void check_contacts(const Program& program, const std::vector<std::vector<Contact>>& contacts) {
  // The exchanges in one direction between two cores, as the core with the lower id has them.
  struct Channel {
    std::vector<const Contact*> first;
    size_t matched = 0;
  };
  std::unordered_map<int64_t, Channel> channels;
  std::vector<const CoreProgram*> by_id(program.cores.back().id + 1);
  for (const CoreProgram& core : program.cores) by_id[core.id] = &core;
  for (size_t index = 0; index < program.cores.size(); ++index) {
    const CoreProgram& core = program.cores[index];
    for (const Contact& contact : contacts[index]) {
      const Instruction& instruction = core.code[contact.instruction];
      const CoreProgram* other = contact.core < std::ssize(by_id) ? by_id[contact.core] : nullptr;
      if (!other)
        throw InputError(fmt::format("{}: the program has no core {}", place(core, instruction), contact.core));
      if (contact.op == Opcode::sync) continue;
      Channel& channel =
          channels[contact.op == Opcode::send ? core.id * kMaxCores + other->id : other->id * kMaxCores + core.id];
      if (core.id < other->id) {
        channel.first.push_back(&contact);
      } else if (channel.matched < channel.first.size()) {
        const Contact& partner = *channel.first[channel.matched++];
        if (partner.bytes == contact.bytes) continue;
        throw InputError(fmt::format("{} moves {} bytes, but its partner, {}, moves {}; give both the same size",
                                     place(*other, other->code[partner.instruction]), partner.bytes,
                                     place(core, instruction), contact.bytes));
      }
    }
  }
}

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
  // This is the first touch of a mapped program, and most of the time that loading takes, so two threads share it.
  std::vector<std::vector<Contact>> contacts(program.cores.size());
  in_halves(program, [&](size_t first, size_t end) {
    check_code(std::span(program.cores).subspan(first, end - first), std::span(contacts).subspan(first));
  });
  check_contacts(program, contacts);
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
