#include "compiler/target/fields.h"

#include <fmt/core.h>

#include <unordered_map>

#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr int32_t kMaxBits = 64;
constexpr int32_t kMaxRows = 1 << 24;

constexpr Field kRd{"rd", Slot::rd, 0, kRegisters - 1};
constexpr Field kRs1{"rs1", Slot::rs1, 0, kRegisters - 1};
constexpr Field kRs2{"rs2", Slot::a, 0, kRegisters - 1};
constexpr Field kImm{"imm", Slot::a};
constexpr Field kCore{"core", Slot::a, 0};
constexpr Field kLen{"len", Slot::d, 0};
constexpr Field kSize{"size", Slot::d, 0};
constexpr Field kGroup{"group", Slot::c, 0};
constexpr Field kRows{"rows", Slot::c, 0, kMaxRows};
constexpr Field kEvent{"event_register", Slot::b, 0, kEventRegisters - 1};
constexpr Field kSelect{"offset_select", Slot::b, 0, kOffsetRd | kOffsetRs1 | kOffsetRs2, false};
constexpr Field kOffset{.name = "offset_value", .slot = Slot::c, .required = false};
constexpr Field kIbiw{"ibiw", Slot::b, 0, kMaxBits};
constexpr Field kObiw{"obiw", Slot::c, 0, kMaxBits};
constexpr Field kMbiw{"mbiw", Slot::a, 1, kMaxBits};
constexpr Field kRelu{"relu", Slot::b, 0, 1, false};
constexpr Field kValue{"wait_value", Slot::c, 0};
constexpr Field kSendRs1{"rs1", Slot::rs1, 0, kRegisters - 1, false};  // the specification's place for the address

template <const Field&... Fields>
constexpr std::array<Field, sizeof...(Fields)> kList = {Fields...};

}  // namespace

int32_t Field::get(const Instruction& instruction) const {
  const int32_t slots[] = {instruction.a, instruction.b, instruction.c, instruction.d, instruction.rd, instruction.rs1};
  return slots[static_cast<int>(slot)];
}

void Field::set(Instruction& instruction, int64_t value) const {
  if (min != INT32_MIN && (value < min || value > max)) {
    throw InputError(fmt::format("{} is {}, but must be from {} to {}", name, value, min, max));
  }
  if (slot >= Slot::rd) {
    (slot == Slot::rd ? instruction.rd : instruction.rs1) = static_cast<uint8_t>(value);
  } else {
    int32_t* const slots[] = {&instruction.a, &instruction.b, &instruction.c, &instruction.d};
    *slots[static_cast<int>(slot)] = static_cast<int32_t>(value);
  }
}

std::span<const Field> fields_of(Form form) {
  // clang-format off
  switch (form) {
    case Form::nop: return {};
    case Form::load_immediate: return kList<kRd, kImm>;
    case Form::load_scalar: return kList<kRd, kRs1, kOffset>;
    case Form::scalar_registers: return kList<kRd, kRs1, kRs2>;
    case Form::scalar_immediate: return kList<kRd, kRs1, kImm>;
    case Form::setbw: return kList<kIbiw, kObiw>;
    case Form::mvmul: return kList<kRd, kRs1, kGroup, kMbiw, kRelu>;
    case Form::unary: return kList<kRd, kRs1, kLen, kSelect, kOffset>;
    case Form::binary: case Form::dot: case Form::average: case Form::gather: case Form::clamp:
      return kList<kRd, kRs1, kRs2, kLen, kSelect, kOffset>;
    case Form::matvec: return kList<kRd, kRs1, kRs2, kRows, kLen>;
    case Form::ld: case Form::st: return kList<kRd, kRs1, kSize, kSelect, kOffset>;
    case Form::lldi: return kList<kRd, kImm, kLen, kSelect, kOffset>;
    case Form::lmv: return kList<kRd, kRs1, kLen, kSelect, kOffset>;
    case Form::send: return kList<kRd, kCore, kSize, kSelect, kOffset, kSendRs1>;
    case Form::recv: return kList<kRd, kCore, kSize, kSelect, kOffset>;
    case Form::wait: return kList<kEvent, kValue>;
    case Form::sync: return kList<kCore, kEvent>;
    case Form::ldrow: return kList<kRd, kRs1, kRs2, kRows, kSize>;
    case Form::xbwrite: return kList<kRs1, kGroup>;
  }
  // clang-format on
  return {};
}

Opcode opcode_named(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, Opcode> map = {{"vsigmoid", Opcode::vsigm}, {"vsub", Opcode::vvsub}};
    for (const OpcodeInfo& row : kOpcodes) {
      if (!row.name.empty()) map.emplace(row.name, row.op);
    }
    return map;
  }();
  if (const auto found = kByName.find(name); found != kByName.end()) return found->second;
  std::vector<std::string> names;
  for (const OpcodeInfo& row : kOpcodes) {
    if (!row.name.empty()) names.emplace_back(row.name);
  }
  throw InputError(fmt::format("{} is no instruction; {}", in_quotes(name), suggestion(name, names)));
}

}  // namespace pimcycle
