// Results as text.
#pragma once

#include <string>

#include "compiler/target/pimsim_chip.h"
#include "sim/study/run.h"

namespace pimcycle {

// These take what result_of() gives.
std::string report(const Value& result);
std::string details_report(const Value& result);
std::string explanation_report(const Value& result);

// The lines that pimsim-nn prints, which its users' scripts look for.
std::string pimsim_report(const Study& study, const PimsimRun& run, const std::string& chip_path, double seconds);

}  // namespace pimcycle
