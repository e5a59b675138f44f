// x
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {}
Operators attention_operators() { return {}; }

}  // namespace pimcycle::lowering
