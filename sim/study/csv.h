// Rows for a spreadsheet.
#pragma once

#include <string>

#include "compiler/target/value.h"

namespace pimcycle {

// Text that a spreadsheet would take for a formula gets an apostrophe before it. Null is an empty cell.
std::string csv_line(const Value::List& cells);

}  // namespace pimcycle
