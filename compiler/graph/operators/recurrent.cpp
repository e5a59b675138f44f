// x
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {}
Operators recurrent_operators() { return {}; }

}  // namespace pimcycle::lowering
