// x
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {}
Operators quantization_operators() { return {}; }

}  // namespace pimcycle::lowering
