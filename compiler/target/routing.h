// The way that a message takes through the interconnect, and what it costs when it meets no other.
//
// Each chip is a grid of routers, one for each core, row by row. Its first router is its gateway: the links to other
// chips end there, and the global memory hangs off the first chip's. Routes go along a row first, then along a column.
#pragma once

#include <string>
#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/units.h"

namespace pimcycle {

// The bytes of a request, a grant or a token.
inline constexpr int64_t kFlitOnly = 1;

struct Hop {
  int32_t link = 0;
  Cycles latency = 0;  // from when the head enters the link until it can enter the next
  double pace = 0;     // cycles for each flit: no link passes flits on faster than the slowest before it

  Cycles occupancy(int64_t flits) const { return whole_periods(pace * flits); }
};

class Network {
 public:
  explicit Network(const Arch& arch);

  // Whether messages contend for links. Under the table topology they do not.
  bool routed() const { return net_.topology != Topology::table; }
  int64_t flits(int64_t bytes) const { return bytes == kFlitOnly ? 1 : ceil_div(bytes, net_.flit_bytes); }

  // Either end may be kGlobalMemory.
  Cycles message(int source, int target, int64_t bytes) const;
  double message_energy_pj(int source, int target, int64_t bytes) const;

  // How long a message keeps the queue of the core that it leaves.
  Cycles queue_hold(int source, int target, int64_t bytes) const {
    return routed() ? injection(flits(bytes)) : message(source, target, bytes);
  }

  // The rest is for routed topologies. A message takes launch(), then the latency of each hop, then the last hop's
  // occupancy; with no hops, launch() and its injection.
  Cycles launch() const { return launch_; }
  Cycles injection(int64_t flits) const { return whole_periods(on_chip_.pace * flits); }
  double injection_pace() const { return on_chip_.pace; }
  std::vector<Hop> route(int source, int target) const;
  int32_t links() const { return memory_links() + 2; }
  std::string link_name(int32_t link) const;

  // The cores whose routers a link joins; -1 for the global memory, a bus, and a router without a core.
  std::pair<int32_t, int32_t> link_ends(int32_t link) const;

  // A core's column and row on the floor plan, with one cell between chips.
  std::pair<int32_t, int32_t> position(int core) const {
    const Place& at = place(core);
    return {at.chip % chips_.columns * (routers_.columns + 1) + at.column,
            at.chip / chips_.columns * (routers_.rows + 1) + at.row};
  }

 private:
  struct Grid {
    int32_t columns = 1;
    int32_t rows = 1;
    bool wraps = false;

    int32_t size() const { return columns * rows; }
    int32_t next(int32_t node, int direction) const;
  };
  struct Place {
    int32_t chip = 0;
    int32_t row = 0;
    int32_t column = 0;
  };
  struct Distance {
    int32_t hops = 0;
    int32_t crossings = 0;
  };

  static Grid grid_of(int64_t nodes, int64_t columns, bool wraps);
  const Place& place(int end) const { return places_[end == kGlobalMemory ? 0 : end]; }
  Distance distance(int source, int target) const;
  template <class Visit>
  void walk(int source, int target, Visit&& visit) const;
  int32_t chip_links() const { return 4 * chips_.size() * routers_.size(); }
  int32_t memory_links() const { return chip_links() + 4 * chips_.size(); }

  Interconnect net_;
  double cycles_per_ns_;
  int32_t cores_per_chip_;
  Grid routers_;
  Grid chips_;
  std::vector<Place> places_;
  Cycles launch_;
  Hop on_chip_;
  Hop between_chips_;
  Hop to_memory_;
};

}  // namespace pimcycle
