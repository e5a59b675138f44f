#include "compiler/target/isa.h"

namespace pimcycle {
namespace {

using enum Opcode;
constexpr Unit kScalar = Unit::scalar;
constexpr Unit kVector = Unit::vector;
constexpr Unit kTransfer = Unit::transfer;

constexpr OpcodeInfo kRows[] = {
    {nop, "nop", kScalar, Form::nop, false, "Nothing"},
    {sldi, "sldi", kScalar, Form::load_immediate, false, "rd = imm"},
    {sld, "sld", kScalar, Form::load_scalar, false, "rd = the four bytes of global memory at rs1 + offset"},
    {sadd, "sadd", kScalar, Form::scalar_registers, false, "rd = rs1 + rs2"},
    {ssub, "ssub", kScalar, Form::scalar_registers, false, "rd = rs1 - rs2"},
    {smul, "smul", kScalar, Form::scalar_registers, false, "rd = rs1 * rs2"},
    {saddi, "saddi", kScalar, Form::scalar_immediate, false, "rd = rs1 + imm"},
    {smuli, "smuli", kScalar, Form::scalar_immediate, false, "rd = rs1 * imm"},
    {setbw, "setbw", kScalar, Form::setbw, false, "Set the widths of input and output elements"},
    {mvmul, "mvmul", Unit::matrix, Form::mvmul, false, "[rd] = [rs1] times the matrix of an array group"},
    {vvadd, "vvadd", kVector, Form::binary, true, "[rd] = [rs1] + [rs2]"},
    {vvsub, "vvsub", kVector, Form::binary, true, "[rd] = [rs1] - [rs2]"},
    {vvmul, "vvmul", kVector, Form::binary, false, "[rd] = [rs1] * [rs2]"},
    {vvdmul, "vvdmul", kVector, Form::dot, false, "One element at rd = the dot product of [rs1] and [rs2]"},
    {vvmax, "vvmax", kVector, Form::binary, true, "[rd] = max([rs1], [rs2])"},
    {vvsll, "vvsll", kVector, Form::binary, false, "[rd] = [rs1] shifted left by [rs2]"},
    {vvsra, "vvsra", kVector, Form::binary, false, "[rd] = [rs1] shifted right by [rs2], keeping the sign"},
    {vavg, "vavg", kVector, Form::average, false, "One element at rd = the mean of [rs1], taken with stride rs2"},
    {vrelu, "vrelu", kVector, Form::unary, true, "[rd] = max([rs1], 0)"},
    {vtanh, "vtanh", kVector, Form::unary, false, "[rd] = tanh([rs1])"},
    {vsigm, "vsigm", kVector, Form::unary, false, "[rd] = 1 / (1 + exp(-[rs1]))"},
    {vsoftmax, "vsoftmax", kVector, Form::unary, false, "[rd] = the softmax of [rs1]"},
    {vmv, "vmv", kVector, Form::gather, true, "[rd] = [rs1], taken with stride rs2"},
    {vrsu, "vrsu", kVector, Form::clamp, false, "[rd] = min([rs1], rs2)"},
    {vrsl, "vrsl", kVector, Form::clamp, false, "[rd] = max([rs1], rs2)"},
    {ld, "ld", kTransfer, Form::ld, false, "Copy from global memory at rs1 to local memory at rd"},
    {st, "st", kTransfer, Form::st, false, "Copy from local memory at rs1 to global memory at rd"},
    {lldi, "lldi", kTransfer, Form::lldi, false, "Fill local memory at rd with the byte imm"},
    {lmv, "lmv", kTransfer, Form::lmv, false, "Copy local memory from rs1 to rd"},
    {send, "send", kTransfer, Form::send, false, "Send local memory at rd to a core's matching recv"},
    {recv, "recv", kTransfer, Form::recv, false, "Receive a core's matching send into local memory at rd"},
    {wait, "wait", kTransfer, Form::wait, false, "Block until an event register reaches a value, then subtract it"},
    {sync, "sync", kTransfer, Form::sync, false, "Add one to a core's event register"},
    {vexp, "vexp", kVector, Form::unary, false, "[rd] = exp([rs1])"},
    {vlog, "vlog", kVector, Form::unary, false, "[rd] = the natural logarithm of [rs1]"},
    {vsqrt, "vsqrt", kVector, Form::unary, false, "[rd] = the square root of [rs1]"},
    {vrecip, "vrecip", kVector, Form::unary, false, "[rd] = 1 / [rs1]"},
    {verf, "verf", kVector, Form::unary, false, "[rd] = erf([rs1])"},
    {vround, "vround", kVector, Form::unary, false, "[rd] = [rs1] rounded to a whole number, halves to even"},
    {vfloor, "vfloor", kVector, Form::unary, false, "[rd] = [rs1] rounded down"},
    {vsin, "vsin", kVector, Form::unary, false, "[rd] = sin([rs1])"},
    {vcos, "vcos", kVector, Form::unary, false, "[rd] = cos([rs1])"},
    {vvdiv, "vvdiv", kVector, Form::binary, false, "[rd] = [rs1] / [rs2]"},
    {vvpow, "vvpow", kVector, Form::binary, false, "[rd] = [rs1] to the power of [rs2]"},
    {vvless, "vvless", kVector, Form::binary, false, "[rd] = 1 where [rs1] < [rs2], else 0"},
    {vvequal, "vvequal", kVector, Form::binary, false, "[rd] = 1 where [rs1] = [rs2], else 0"},
    {vvmask, "vvmask", kVector, Form::binary, true, "[rd] = [rs1] where [rs2] is not 0, else 0"},
    {vmatvec, "vmatvec", kVector, Form::matvec, false, "[rd] = the dot products of [rs1] with each row at rs2"},
    {ldrow, "ldrow", kTransfer, Form::ldrow, false,
     "As ld, of the row of the table at rs1 that the 32-bit element at rs2 numbers"},
    {xbwrite, "xbwrite", kTransfer, Form::xbwrite, false,
     "Fetch an array group's weights from global memory at rs1 and write them into its crossbars"},
};

constexpr std::array<OpcodeInfo, 256> index_by_code() {
  std::array<OpcodeInfo, 256> table{};
  for (const OpcodeInfo& row : kRows) table[static_cast<uint8_t>(row.op)] = row;
  return table;
}

}  // namespace

constinit const std::array<OpcodeInfo, 256> kOpcodes = index_by_code();

}  // namespace pimcycle
