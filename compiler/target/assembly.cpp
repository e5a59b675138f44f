#include "compiler/target/assembly.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/target/check.h"
#include "compiler/target/fields.h"
#include "compiler/target/files.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr int kFormat = 1;

// The next word of a line, which loses it. An equals sign is a word of its own.
std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t,")));
  const std::string_view word = line.substr(0, line.starts_with('=') ? 1 : line.find_first_of(" \t,="));
  line.remove_prefix(word.size());
  return word;
}

struct Operand {
  std::string_view name;  // empty when it is given by position
  std::string_view value;
};

bool take_operand(std::string_view& line, Operand& operand) {
  operand = {{}, take_word(line)};
  if (std::string_view rest = line; take_word(rest) == "=") {
    operand = {operand.value, take_word(rest)};
    line = rest;
    return true;
  }
  return !operand.value.empty();
}

// Reads the operands into their fields; returns which were given, as bits.
unsigned read_operands(std::string_view line, std::span<const Field> fields, Instruction& instruction) {
  unsigned given = 0;
  size_t position = 0;
  for (Operand operand; take_operand(line, operand);) {
    const size_t index =
        operand.name.empty() ? position++ : std::ranges::find(fields, operand.name, &Field::name) - fields.begin();
    if (index >= fields.size()) {
      if (operand.name.empty() || fields.empty()) throw InputError("too many operands, at " + in_quotes(operand.value));
      std::vector<std::string> names;
      for (const Field& field : fields) names.emplace_back(field.name);
      throw InputError(
          fmt::format("no operand is named {}; {}", in_quotes(operand.name), suggestion(operand.name, names)));
    }
    const Field& field = fields[index];
    if (given >> index & 1) throw InputError(fmt::format("{} is given twice", field.name));
    given |= 1U << index;
    if (field.is_register()) {
      if (!operand.value.starts_with('r')) {
        throw InputError(
            fmt::format("{} must be a register, such as r0, not {}", field.name, in_quotes(operand.value)));
      }
      operand.value.remove_prefix(1);
    }
    const int64_t value = parse_integer(operand.value);
    if (value < INT32_MIN || value > UINT32_MAX) throw InputError(fmt::format("{} does not fit 32 bits", value));
    field.set(instruction, value);
  }
  for (size_t index = 0; index < fields.size(); ++index) {
    if (fields[index].required && !(given >> index & 1))
      throw InputError(fmt::format("{} is missing", fields[index].name));
  }
  return given;
}

Instruction read_instruction(std::string_view name, std::string_view operands) {
  Instruction instruction{.op = opcode_named(name)};
  const auto fields = fields_of(info(instruction.op).form);
  const unsigned given = read_operands(operands, fields, instruction);
  if (instruction.op == Opcode::send && !(given >> (fields.size() - 1))) instruction.rs1 = instruction.rd;
  return instruction;
}

class Assembler {
 public:
  Program program;

  void read(std::string line_text) {
    for (char& letter : line_text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    std::string_view line = line_text;
    const std::string_view word = take_word(line);
    if (word.empty()) return;
    if (word.starts_with('.')) return directive(word, line);
    if (++instructions_ > kMaxTextInstructions) {
      throw InputError(fmt::format("over {} instructions; use the folder form", kMaxTextInstructions));
    }
    const Instruction instruction = read_instruction(word, line);
    core().code.push_back(instruction);
  }

 private:
  CoreProgram& core() {
    if (program.cores.empty()) throw InputError("this belongs to no core; put a line such as `.core 0` before it");
    return program.cores.back();
  }

  void directive(std::string_view word, std::string_view operands) {
    static constexpr Field kVersion[] = {{"format", Slot::a, kFormat, kFormat}};
    static constexpr Field kCore[] = {{"id", Slot::a, 0, kMaxCores - 1}};
    static constexpr Field kGroup[] = {{"crossbars", Slot::a, 1}, {"part", Slot::b, 0, INT32_MAX, false}};
    Instruction numbers;
    if (word == ".format") {
      read_operands(operands, kVersion, numbers);
    } else if (word == ".core") {
      read_operands(operands, kCore, numbers);
      if (seen_[numbers.a]) throw InputError(fmt::format("core {} is given twice", numbers.a));
      seen_[numbers.a] = true;
      program.cores.push_back({.id = numbers.a});
    } else if (word == ".group") {
      read_operands(operands, kGroup, numbers);
      core().groups.push_back({.crossbars = numbers.a, .part = numbers.b});
    } else {
      throw InputError(
          fmt::format("{} is no directive; {}", in_quotes(word), suggestion(word, {".format", ".core", ".group"})));
    }
  }

  std::vector<bool> seen_ = std::vector<bool>(kMaxCores);
  int64_t instructions_ = 0;
};

void append(std::string& text, const Instruction& instruction) {
  const OpcodeInfo& about = info(instruction.op);
  text += about.name;
  std::string_view separator = " ";
  for (const Field& field : fields_of(about.form)) {
    const int32_t value = field.get(instruction);
    if (!field.required && value == (field.is_register() ? instruction.rd : 0)) continue;
    text += std::exchange(separator, ", ");
    if (!field.required || !(field.is_register() || field.name == "imm")) (text += field.name) += '=';
    if (field.is_register()) text += 'r';
    text += fmt::format_int(value).c_str();
  }
}

}  // namespace

Program assemble(std::string_view text, const std::string& name) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.substr(0, 256).find('\0') != std::string_view::npos) {
    throw InputError(name + ": is not UTF-8 text; if it is assembly, save it as UTF-8");
  }
  Assembler assembler;
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line =
        text.substr(0, std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
    try {
      assembler.read(std::string(line.substr(0, std::min(line.find_first_of(";#"), line.find("//")))));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", name, number, error.what()));
    }
  }
  std::ranges::sort(assembler.program.cores, {}, &CoreProgram::id);
  located(name, [&] { check_program(assembler.program); });
  return std::move(assembler.program);
}

void disassemble(const Program& program, const std::function<void(std::string_view)>& write) {
  write(fmt::format(".format {}\n", kFormat));
  for (const CoreProgram& core : program.cores) {
    std::string text = fmt::format("\n.core {}\n", core.id);
    for (const ArrayGroup& group : core.groups) {
      text += fmt::format(".group {}{}\n", group.crossbars, group.part ? fmt::format(", part={}", group.part) : "");
    }
    int32_t layer = -1;
    for (size_t index = 0; index < core.code.size(); ++index) {
      if (program.manifest && index < core.purposes.size()) {
        const int32_t next = program.manifest->purposes[core.purposes[index]].layer;
        if (std::exchange(layer, next) != next && next >= 0) {
          text += fmt::format("  ; {}\n", printable(program.manifest->layers[layer].name));
        }
      }
      append(text += "  ", core.code[index]);
      text += '\n';
    }
    write(text);
  }
}

std::string disassemble(const Program& program) {
  std::string text;
  disassemble(program, [&](std::string_view piece) { text += piece; });
  return text;
}

std::string to_text(const Instruction& instruction) {
  std::string text;
  append(text, instruction);
  return text;
}

}  // namespace pimcycle
