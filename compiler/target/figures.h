// What a chip's description says of it before any program runs.
#pragma once

#include "compiler/target/arch.h"
#include "compiler/target/energy.h"

namespace pimcycle {

ByComponent area_mm2(const Arch& arch);

// With every part working without a pause, which is how papers add up a chip's power.
ByComponent peak_power_mw(const Arch& arch);

// One mvmul on one crossbar, at the chip's widths, without the local memory.
struct Multiply {
  double time_ns = 0;
  double energy_pj = 0;
  int64_t operations = 0;  // a multiply-accumulate is two
};
Multiply multiply_on_one_crossbar(const Arch& arch);

}  // namespace pimcycle
