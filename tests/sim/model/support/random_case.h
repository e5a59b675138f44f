// Seeded random chips and programs. Transfers join their cores' lists in one global order, so none deadlocks.
#pragma once

#include "compiler/target/arch.h"
#include "compiler/target/program.h"

namespace pimcycle {

struct CaseKind {
  int64_t rob_size = 1;
  Topology topology = Topology::table;
  bool exchanges = true;
  bool global_memory = false;
  bool shared_registers = false;
  bool spare_tokens = false;
  bool moving_addresses = false;  // some differ between generations, or are loaded; some widths are set late
  bool empty_messages = false;
  int64_t most_cores = 6;
  int64_t most_steps = 20;  // for each core
};

struct RandomCase {
  Program program;
  Arch arch;
};

RandomCase random_case(uint32_t seed, const CaseKind& kind);

// A kind with any mix of features.
CaseKind random_kind(uint32_t seed);

}  // namespace pimcycle
