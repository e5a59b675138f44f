// The parts of a core that its instructions take turns on. The pipeline calls them directly: they are private to the
// core, so no kernel event is needed to order their use.
#pragma once

#include <systemc>
#include <utility>
#include <vector>

#include "compiler/target/cost.h"
#include "sim/model/port.h"
#include "sim/model/snapshot.h"

namespace pimcycle::model {

struct LocalMemory : sc_core::sc_module {
  explicit LocalMemory(const sc_core::sc_module_name& name) : sc_module(name) {}

  Port port;
};

// Array groups run side by side, behind one slot in which an mvmul waits for its group.
class ArrayGroups : public sc_core::sc_module {
 public:
  ArrayGroups(const sc_core::sc_module_name& name, size_t groups) : sc_module(name), free_(groups) {}

  // kUnknown until the mvmul in the slot knows when it starts.
  Cycles slot_free() const { return slot_free_; }

  // Puts an mvmul into the slot. Returns when it starts, or kUnknown if release() will say.
  Cycles enter(int32_t group, Cycles issue) {
    waiting_group_ = group;
    earliest_start_ = issue + kSlotCycles;
    return start_waiting();
  }

  // Returns when the mvmul in the slot starts, if it was waiting for this group; else kUnknown.
  Cycles release(int32_t group, Cycles free) {
    free_[group] = free;
    return slot_free_ == kUnknown && waiting_group_ == group ? start_waiting() : kUnknown;
  }

  void record(Snapshot& snapshot, Cycles earliest) const {
    for (Cycles free : free_) snapshot.add_free(free, earliest);
    snapshot.add_free(slot_free_, earliest);
    snapshot.add_free(earliest_start_, earliest);
  }

 private:
  Cycles start_waiting() {
    return slot_free_ = std::max(earliest_start_, std::exchange(free_[waiting_group_], kUnknown));
  }

  std::vector<Cycles> free_;
  Cycles slot_free_ = 0;
  Cycles earliest_start_ = 0;
  int32_t waiting_group_ = 0;
};

}  // namespace pimcycle::model
