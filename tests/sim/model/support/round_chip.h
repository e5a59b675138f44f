// A chip of round numbers, for cycles that are worked out by hand. A cycle is a nanosecond.
//
//   local memory    16-byte words: 10 cycles to read one and 20 to write one
//   global memory   16-byte words: 30 and 40
//   vector          100 cycles for 16 elements
//   mvmul           16 inputs and 16 outputs for each crossbar: 10 to read, 1000 to compute, 20 to write
//   links           16-byte flits: 20 cycles each between cores, and 50 to or from the global memory
#pragma once

#include <string>
#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/program.h"

namespace pimcycle {

Arch round_chip(int64_t rob_size = 1, int64_t cores = 4);

// The round chip as a row of routers: 2 cycles to launch, 3 for each hop and 1 for each flit.
Arch round_row(Topology topology, int64_t cores = 4);

// Assembly for each core, with | between instructions. Each core has three array groups of one crossbar, and its list
// gets a preamble, after which widths are 8 bits and registers 1 to 7 hold 1000 times their number.
Program round_program(const std::vector<std::string>& cores);

inline constexpr double kPreamble = 8;
inline constexpr double kFirstIssue = 2 + kPreamble;

}  // namespace pimcycle
