#include "compiler/mapping/placement.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace pimcycle::backend {
namespace {

constexpr int64_t kMovesPerCore = 1500;
constexpr int64_t kMostLinkVisits = 60'000'000;

struct Link {
  int32_t other;
  float flits;
};

// Simulated annealing over swaps.
class Annealer {
 public:
  Annealer(int32_t count, const std::vector<Traffic>& traffic, const CostModel& costs)
      : count_(count), links_(count), sites_(nearest_sites(count, costs)), site_count_(std::ssize(sites_)) {
    for (const Traffic& flow : traffic) {
      const auto flits = static_cast<float>(flow.flits);
      links_[flow.first].push_back({flow.second == kGlobalMemory ? count : flow.second, flits});
      if (flow.second != kGlobalMemory) links_[flow.second].push_back({flow.first, flits});
      link_count_ += 2;
    }
    // A message of several flits shows a pipelined link's rate as well as its latency.
    const int64_t bytes = 8 * costs.arch().interconnect.flit_bytes;
    for (int32_t from : sites_) {
      for (int32_t to : sites_) distances_.push_back(from == to ? 0 : costs.message(from, to, bytes));
      distances_.push_back(costs.message(from, kGlobalMemory, bytes));
    }
    site_of_.resize(count + 1);
    std::iota(site_of_.begin(), site_of_.end(), 0);
    site_of_[count] = static_cast<int32_t>(site_count_);  // the global memory
    core_at_.assign(site_count_, -1);
    std::iota(core_at_.begin(), core_at_.begin() + count, 0);
  }

  std::vector<int32_t> run() {
    double total = 0;
    for (int32_t core = 0; core < count_; ++core) total += cost(core);
    const int64_t moves = std::min(kMovesPerCore * count_, kMostLinkVisits / (4 * link_count_ / count_ + 4));
    double temperature = 0.2 * total / count_;
    const double cooling = std::pow(1e-2, 1.0 / moves);
    std::mt19937_64 random(1);
    for (int64_t move = 0; move < moves && total > 0; ++move, temperature *= cooling) {
      const uint64_t draw = random();
      const int32_t from = site_of_[(draw & 0xfffff) % count_];
      const auto to = static_cast<int32_t>((draw >> 20 & 0xfffff) % site_count_);
      const double before = cost(core_at_[from]) + cost(core_at_[to]);
      swap(from, to);
      const double rise = cost(core_at_[from]) + cost(core_at_[to]) - before;
      if (rise > 0 && (draw >> 40) * 0x1p-24 >= std::exp(-rise / temperature)) swap(from, to);
    }
    std::vector<int32_t> places(count_);
    for (int32_t core = 0; core < count_; ++core) places[core] = sites_[site_of_[core]];
    return places;
  }

 private:
  // The cores nearest to the first, with a few to spare.
  static std::vector<int32_t> nearest_sites(int32_t count, const CostModel& costs) {
    std::vector<int32_t> sites(costs.arch().cores);
    std::iota(sites.begin(), sites.end(), 0);
    std::vector<Cycles> distances;
    for (int32_t site : sites) distances.push_back(site ? costs.message(0, site, 1) : 0);
    std::ranges::stable_sort(sites, {}, [&](int32_t site) { return distances[site]; });
    sites.resize(std::min<size_t>(sites.size(), count + count / 4));
    return sites;
  }

  double cost(int32_t core) const {
    if (core < 0) return 0;
    const float* distance = &distances_[site_of_[core] * (site_count_ + 1)];
    float sum = 0;
    for (const Link& link : links_[core]) sum += link.flits * distance[site_of_[link.other]];
    return sum;
  }

  void swap(int32_t a, int32_t b) {
    std::swap(core_at_[a], core_at_[b]);
    for (int32_t site : {a, b}) {
      if (core_at_[site] >= 0) site_of_[core_at_[site]] = site;
    }
  }

  int32_t count_;
  std::vector<std::vector<Link>> links_;
  int64_t link_count_ = 0;
  std::vector<int32_t> sites_;
  int64_t site_count_;
  std::vector<float> distances_;
  std::vector<int32_t> site_of_;
  std::vector<int32_t> core_at_;
};

}  // namespace

std::vector<int32_t> place_cores(int32_t count, const std::vector<Traffic>& traffic, const CostModel& costs) {
  return Annealer(count, traffic, costs).run();
}

}  // namespace pimcycle::backend
