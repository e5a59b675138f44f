#include "compiler/proof/port_charges.h"

namespace pimcycle::proof {

void PortCharges::meet(size_t op, size_t rival, bool both_requests) {
  const Action& action = routine_.action(rival);
  const Cycles request = std::max(action.step.read, action.step.write);
  if (!ops_[rival].by_position) {
    ops_[op].vector_rival = std::max(ops_[op].vector_rival, request);
  } else if (action.unit != Unit::transfer) {
    ops_[op].other_rivals += both_requests ? port_time(action) : request;
  }
}

// Either choice is sound.
bool PortCharges::holds_up_several_copies(uint32_t op) const {
  const size_t end = std::min<size_t>(op + routine_.overlap.reach[op], routine_.code.ops.size());
  int64_t copies = 0;
  for (size_t younger = op + 1; younger < end; ++younger)
    copies += routine_.action(younger).unit == Unit::transfer && !routine_.action(younger).external;
  return copies > 1;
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
  for (uint32_t op = 0; op < count; ++op)
    ops_[op].by_position = routine.action(op).unit != Unit::vector || holds_up_several_copies(op);
  for (uint32_t op = 0; op < count; ++op) {
    const Cycles load = ops_[op].by_position ? port_time(routine.action(op)) : 0;
    ops_[op + 1].position = ops_[op].position + load;
    const bool outwaited = is_outwaited(op);
    size_t younger = op;
    for (uint32_t ahead = 1; ahead < routine.overlap.reach[op]; ++ahead) {
      younger = younger + 1 == count ? 0 : younger + 1;
      // A path through an outwaited op may have waited for both requests of the ops behind a stop.
      meet(op, younger, ops_[op].after_outwaited);
      if (outwaited && routine.action(younger).external) {
        ops_[younger].after_outwaited = true;
      } else {
        ops_[younger].entry += load;
        meet(younger, op);
      }
    }
  }
  std::ranges::stable_sort(outwaits_, {}, &Outwait::stop);
}

}  // namespace pimcycle::proof
