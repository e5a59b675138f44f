// The named cost functions of the instruction scheduler.
#pragma once

#include "compiler/codegen/schedule.h"
#include "compiler/driver/options.h"

namespace pimcycle::backend {

// Throws InputError for a file of weights that is missing, broken, or given to another scheduler than `weighted`.
SchedulerWeights scheduler_weights(const CompileOptions& options);

}  // namespace pimcycle::backend
