// What a run showed, in the terms that a proof speaks of. The simulator fills it in and the prover judges it.
#pragma once

#include <cstdint>
#include <optional>

namespace pimcycle {

// Time that requests spent queued behind others, summed over all cores.
struct Contention {
  double local_port_ns = 0;
  double global_memory_ns = 0;
  double link_ns = 0;
};

struct Measurement {
  int64_t generations = 0;
  double makespan_ns = 0;
  std::optional<double> interval_ns;
  bool interval_exact = false;
  std::optional<double> latency_ns;
  Contention contention;
  bool modelled = true;  // false when a user's own TLM-2.0 target took part, of which no proof knows anything
};

}  // namespace pimcycle
