// What a simulation reports, as plain data.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/energy.h"
#include "compiler/target/measurement.h"

namespace pimcycle {

enum class Stall : uint8_t {
  local_port,      // another instruction holds the local memory's port
  partner,         // the other side of an exchange has not arrived
  network,         // a message is queued or under way
  global_memory,   // the global memory is serving this request, or others before it
  event,           // a wait lacks tokens
  reorder_buffer,  // the last three stop issue, and so appear in the scalar unit's row alone
  hazard,
  busy_unit,
};
inline constexpr std::array<std::string_view, 8> kStallNames = {
    "local_port", "partner", "network", "global_memory", "event", "reorder_buffer", "hazard", "busy_unit"};

// Indexed by Unit. The scalar unit's row is the issue stage: it is busy for one cycle an instruction.
inline constexpr std::array<std::string_view, 4> kUnitNames = {"scalar", "matrix", "vector", "transfer"};

// For a core or a unit these add up to the makespan. Where instructions overlap, a cycle belongs to the oldest.
struct TimeShare {
  double busy_ns = 0;
  std::array<double, kStallNames.size()> stall_ns{};
  double idle_ns = 0;

  bool operator==(const TimeShare&) const = default;
};

struct CoreStats {
  int32_t id = 0;
  int64_t instructions = 0;  // executed
  double finish_ns = 0;
  double local_port_busy_ns = 0;
  double dynamic_energy_pj = 0;
  TimeShare time;
  std::array<TimeShare, kUnitNames.size()> units;
};

// Summed over the cores that work on a layer; never idle.
struct LayerStats {
  int64_t instructions = 0;
  TimeShare time;
  ByComponent dynamic_energy_pj;
};

// A link that messages contend for.
struct LinkStats {
  std::string name;  // "link from router 3 to router 4"; routers are numbered as the cores of one chip are
  double busy_ns = 0;
  double wait_ns = 0;
  std::pair<int32_t, int32_t> ends;  // as Network::link_ends
};

// What xbwrite did, over the whole run.
struct CrossbarWrites {
  double time_ns = 0;  // summed over the cores
  double energy_pj = 0;
  double writes_per_cell = 0;  // on the core that wears fastest, with its writes spread over the crossbars it uses
};

// One instruction, from its start to its end.
struct TraceEvent {
  int32_t core = 0;
  int32_t instruction = 0;  // its place in the core's list
  int64_t generation = 0;
  Opcode op = Opcode::nop;
  int32_t group = 0;   // of an mvmul
  int32_t layer = -1;  // in Manifest::layers
  double start_ns = 0;
  double end_ns = 0;
  double stall_ns = 0;  // the part of that time in which it waited
};

struct Trace {
  std::vector<TraceEvent> events;  // by core, then in program order
  bool truncated = false;          // TraceOptions::max_events was reached
};

// A stretch of one core's time in which it worked on one generation.
struct GenerationSpan {
  int32_t core = 0;
  int64_t generation = 0;
  double start_ns = 0;
  double end_ns = 0;
};

struct SteadyState {
  double interval_ns = 0;
  bool interval_exact = false;
  double latency_ns = 0;
  double energy_per_inference_pj = 0;  // like the interval, for one generation, whatever Manifest::batch is
  int64_t period_generations = 0;      // after which the state repeats; 0 when the interval is an estimate
  int64_t warm_up_generations = 0;     // before the first state that was seen again
};

struct Simulation {
  int64_t generations = 0;  // with a time limit, the fewest that an active core completed
  double makespan_ns = 0;
  double energy_pj = 0;
  std::optional<SteadyState> steady;

  int64_t instructions = 0;  // executed
  ByComponent dynamic_energy_pj;
  ByComponent static_energy_pj;
  std::vector<CoreStats> cores;      // as Program::cores
  std::vector<LayerStats> layers;    // as Manifest::layers
  std::vector<LinkStats> links;      // those that carried a message; none under the table topology
  double global_memory_busy_ns = 0;  // of the busiest bank
  Contention contention;
  CrossbarWrites crossbar_writes;
  bool modelled = true;  // false with a user's own memory or network

  // When the last core ended each of the first generations. The differences converge on the interval.
  std::vector<double> generation_ends_ns;
  std::vector<GenerationSpan> timeline;  // of the first few generations
  std::optional<Trace> trace;
};

}  // namespace pimcycle
