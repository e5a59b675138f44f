// Turns a run's accounts into the figures that users read.
#pragma once

#include "sim/model/chip.h"

namespace pimcycle::model {

// All but Simulation::steady.
Simulation summarise(const Job& job, Run run);

// The dynamic energy of a generation other than the first.
double generation_energy_pj(const Job& job);

}  // namespace pimcycle::model
