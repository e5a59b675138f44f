// The instruction set: one table that drives the file formats, the assembler, the costs and the hazard ranges.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/target/units.h"

namespace pimcycle {

inline constexpr int kRegisters = 32;
inline constexpr int kEventRegisters = 32;

// clang-format off
enum class Opcode : uint8_t {
  nop, sldi, sld, sadd, ssub, smul, saddi, smuli, setbw, mvmul,
  vvadd, vvsub, vvmul, vvdmul, vvmax, vvsll, vvsra, vavg, vrelu, vtanh, vsigm, vsoftmax, vmv, vrsu, vrsl,
  ld, st, lldi, lmv, send, recv, wait, sync,
  vexp = 64, vlog, vsqrt, vrecip, verf, vround, vfloor, vsin, vcos, vvdiv, vvpow, vvless, vvequal, vvmask, vmatvec,
  ldrow, xbwrite,
};
// clang-format on

// One record of a .pim file, byte for byte.
//
//                 a                  b               c        d
//   scalar        imm, or rs2                        offset
//   setbw                            ibiw            obiw
//   mvmul         mbiw               relu            group
//   xbwrite                                          group
//   vector        rs2                offset select   offset   length
//   vmatvec       rs2                                rows     length
//   ld, st, lmv                      offset select   offset   bytes
//   ldrow         rs2                                rows     bytes
//   lldi          imm                offset select   offset   bytes
//   send, recv    core               offset select   offset   bytes
//   sync          core               event register
//   wait                             event register  value
//
// A global address is a register pair: the named register is its low half and the next one its high half.
struct Instruction {
  Opcode op = Opcode::nop;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t flags = 0;
  int32_t a = 0;
  int32_t b = 0;
  int32_t c = 0;
  int32_t d = 0;

  bool operator==(const Instruction&) const = default;
};
static_assert(sizeof(Instruction) == 20);

// Bits of the offset select field.
inline constexpr int kOffsetRd = 1;
inline constexpr int kOffsetRs1 = 2;
inline constexpr int kOffsetRs2 = 4;

enum class Unit : uint8_t { scalar, matrix, vector, transfer };

// Instructions of one form have the same fields and touch memory in the same way.
// clang-format off
enum class Form : uint8_t {
  nop, load_immediate, load_scalar, scalar_registers, scalar_immediate, setbw, mvmul,
  unary, binary, dot, average, gather, clamp, matvec,
  ld, st, lldi, lmv, send, recv, wait, sync, ldrow, xbwrite,
};
// clang-format on

struct OpcodeInfo {
  Opcode op = Opcode::nop;
  std::string_view name;  // empty for a code that is not in use
  Unit unit = Unit::scalar;
  Form form = Form::nop;
  bool writes_input_width = false;  // the result's elements have ibiw bits, not obiw
  std::string_view meaning;
};

// Indexed by code.
extern const std::array<OpcodeInfo, 256> kOpcodes;

inline const OpcodeInfo& info(Opcode op) { return kOpcodes[static_cast<uint8_t>(op)]; }

// Whether pimsim-nn runs it.
constexpr bool is_base(Opcode op) { return op <= Opcode::sync && op != Opcode::vsoftmax; }

// What setbw last set.
struct Widths {
  int32_t input_bits = 0;
  int32_t output_bits = 0;

  bool operator==(const Widths&) const = default;
};

}  // namespace pimcycle
