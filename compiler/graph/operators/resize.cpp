// x
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {}
Operators resize_operators() { return {}; }

}  // namespace pimcycle::lowering
