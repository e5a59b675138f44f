#include "compiler/proof/port_charges.h"

namespace pimcycle::proof {

void PortCharges::Charges::meet(const Action& rival, bool both_requests) {
  const Cycles request = std::max(rival.step.read, rival.step.write);
  if (rival.unit == Unit::vector) vector_rival = std::max(vector_rival, request);
  if (rival.unit == Unit::matrix) matrix_rivals += both_requests ? port_time(rival) : request;
}

// Either choice is sound. Only ops whose stops all lie in their own generation are outwaited.
bool PortCharges::is_outwaited(uint32_t op) {
  const Action& action = routine_.action(op);
  const uint32_t end = op + routine_.overlap.reach[op];
  if (action.unit == Unit::transfer || end > routine_.code.ops.size()) return false;
  uint32_t first_stop = 0;
  int64_t stops = 0;
  for (uint32_t younger = end - 1; younger > op; --younger) {
    if (!routine_.action(younger).external) continue;
    first_stop = younger;
    ++stops;
  }
  // Each stop may pay for it twice: as a path enters, and as one leaves.
  if (2 * stops * port_time(action) <= action.step.total()) return false;
  outwaits_.push_back({first_stop, op});
  return true;
}

PortCharges::PortCharges(const Routine& routine, bool waits) : routine_(routine) {
  if (!waits) return;
  const size_t count = routine.code.ops.size();
  ops_.resize(count + 1);
  for (uint32_t op = 0; op < count; ++op) {
    const Action& action = routine.action(op);
    const Cycles load = action.unit == Unit::vector ? 0 : port_time(action);
    ops_[op + 1].position = ops_[op].position + load;
    const bool outwaited = is_outwaited(op);
    size_t younger = op;
    for (uint32_t ahead = 1; ahead < routine.overlap.reach[op]; ++ahead) {
      younger = younger + 1 == count ? 0 : younger + 1;
      const Action& other = routine.action(younger);
      // A path through an outwaited op may have waited for both requests of the ops behind a stop.
      ops_[op].meet(other, ops_[op].after_outwaited);
      if (outwaited && other.external) {
        ops_[younger].after_outwaited = true;
      } else {
        ops_[younger].entry += load;
        ops_[younger].meet(action);
      }
    }
  }
  std::ranges::stable_sort(outwaits_, {}, &Outwait::stop);
}

}  // namespace pimcycle::proof
