// A study as plain data: what --json prints, Python returns, and a sweep's row is cut from. docs/command.md has the
// keys.
#pragma once

#include "compiler/target/value.h"
#include "sim/study/run.h"

namespace pimcycle {

// The headline figures alone.
Value summary_of(const Study& study);

// What reproduces them: version, seed, model hash, options and chip.
Value provenance_of(const Study& study);

// Both of those, and the breakdowns by core, layer, component and link.
Value result_of(const Study& study);

// The figures that follow from an interval and the energy of one generation, which may be measured or bounds.
Value rates_of(const Study& study, double interval_ns, double generation_energy_pj);

// A chip's area, peak power and peak rate.
Value figures_of(const Arch& arch);

}  // namespace pimcycle
