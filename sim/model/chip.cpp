#include "sim/model/chip.h"

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "compiler/target/errors.h"
#include "compiler/target/text.h"
#include "sim/model/core.h"
#include "sim/model/global_memory.h"
#include "sim/model/interconnect.h"
#include "sim/model/memory_bridge.h"
#include "sim/model/user_models.h"

namespace pimcycle::model {
namespace {

constexpr int64_t kInstructionsBetweenGlances = 1 << 18;  // at the wall clock
constexpr std::chrono::milliseconds kProgressPeriod{100};
constexpr Cycles kSliceCycles = 1 << 16;

std::vector<int32_t> ends_of(const Program& program) {
  std::vector<int32_t> ends;
  for (const CoreProgram& core : program.cores) {
    if (!core.code.empty()) ends.push_back(core.id);
  }
  ends.push_back(kGlobalMemory);
  return ends;
}

struct Placeholder : sc_core::sc_module {
  explicit Placeholder(const sc_core::sc_module_name& name) : sc_module(name) {}
};

class Chip : public sc_core::sc_module {
 public:
  Chip(const sc_core::sc_module_name& name, const Kernel& kernel, const Job& job, const RunPlan& plan, Run& run)
      : sc_module(name),
        kernel_(kernel),
        job_(job),
        plan_(plan),
        run_(run),
        alarms_("alarms", kernel),
        interconnect_("interconnect", kernel, job.cost.network(), job.cost.arch().cores, ends_of(job.program),
                      static_cast<bool>(job.options.network)),
        context_{job.cost.arch(), plan_.limits,         run.ledger,
                 alarms_,         interconnect_.pool(), [this](size_t index) { generation_begins(index); }},
        bridge_("memory_bridge", kernel, interconnect_.pool(), job.cost.arch(),
                static_cast<bool>(job.options.global_memory)) {
    for (size_t index = 0; index < job.scripts.size(); ++index) {
      const CoreProgram& core = job.program.cores[index];
      if (core.code.empty()) continue;
      cores_.push_back(make_core(context_, job.scripts[index], index));
      indices_.push_back(index);
      interconnect_.attach(core.id, *cores_.back());
      instructions_ += std::ssize(core.code);
    }
    interconnect_.attach(kGlobalMemory, bridge_);
    if (job.options.global_memory) {
      users_memory_ = job.options.global_memory();
      users_memory_->bind(bridge_.memory.socket);
    } else {
      bridge_.memory.socket.bind(memory_.emplace("global_memory", kernel, job.cost).socket);
    }
    if (job.options.network) {
      users_network_ = job.options.network();
      users_network_->bind(interconnect_.bridge()->network.socket);
    }
  }

  // SystemC looks for a dying port from the newest backwards. It looks for a dying module from the oldest on, and moves
  // the newest into its place. In this order, every search ends at once.
  ~Chip() override {
    if (users_network_) {
      interconnect_.bridge()->dismiss();
      kernel_.wind_up();
    }
    oldest_.reset();
    users_network_.reset();
    users_memory_.reset();
    memory_.reset();
    while (!cores_.empty()) cores_.pop_back();
  }

  void run() {
    const bool may_run_for_ever = job_.options.has_user_model();  // which may have a clock
    do {
      kernel_.run(may_run_for_ever ? std::optional(kSliceCycles) : std::nullopt);
      if (std::exchange(snapshot_due_, false)) seek_repeat();
    } while (!kernel_.starved() && (!may_run_for_ever || busy()));
    check_finished();
    collect();
  }

 private:
  bool in_users_network() const { return users_network_ && !interconnect_.bridge()->idle(); }

  bool busy() const {
    return !interconnect_.idle() || in_users_network() || !alarms_.idle() ||
           std::ranges::any_of(cores_, std::mem_fn(&CoreModule::awaits_memory));
  }

  void generation_begins(size_t index) {
    // The kernel pauses once all that is due now has run, so that the state does not depend on the order of processes.
    if (plan_.seek_repeat && index == indices_.front()) {
      snapshot_due_ = true;
      sc_core::sc_pause();
    }
    done_ += std::ssize(job_.program.cores[index].code);
    if (done_ < next_glance_) return;
    next_glance_ = done_ + kInstructionsBetweenGlances;
    const auto now = std::chrono::steady_clock::now();
    if (now < last_progress_ + kProgressPeriod) return;
    last_progress_ = now;
    const Limits& limits = plan_.limits;
    job_.progress(plan_.activity, limits.horizon == kUnknown ? 1.0 * done_ / instructions_ / limits.generations
                                                             : 1.0 * kernel_.now() / limits.horizon);
  }

  void seek_repeat() {
    // Once a core has met the limit, the chip is no longer on the course that an endless run would take.
    plan_.seek_repeat = std::ranges::none_of(cores_, [](const auto& core) { return core->pipeline().exhausted(); });
    if (!plan_.seek_repeat) return;

    const int64_t generation = cores_.front()->pipeline().generation();
    int64_t latest = 0;
    Snapshot snapshot(kernel_.now());
    for (const auto& core : cores_) {
      latest = std::max(latest, core->pipeline().generation());
      snapshot.add(core->pipeline().generation() - generation);
      core->record(snapshot);
    }
    interconnect_.record(snapshot);
    bridge_.record(snapshot);
    memory_->record(snapshot);

    const auto [seen, is_new] = seen_.try_emplace(hash_of(snapshot.bytes()), generation, snapshot.now());
    if (is_new) return;
    const auto [first, then] = seen->second;
    run_.repeat = {first, generation - first, snapshot.now() - then};
    plan_.limits.generations = latest + 1;
    plan_.seek_repeat = false;
  }

  void check_finished() const {
    if (in_users_network()) throw ProgramFault("deadlock: the network never delivered a message");
    std::vector<Standstill> standstills(job_.scripts.size());
    for (size_t i = 0; i < cores_.size(); ++i) {
      if (cores_[i]->awaits_memory()) throw ProgramFault("deadlock: the global memory never answered a request");
      standstills[indices_[i]] = cores_[i]->standstill();
    }
    const std::string deadlock = describe_deadlock(job_.program, standstills);
    if (!deadlock.empty()) throw ProgramFault(deadlock);
  }

  void collect() {
    run_.generations = cores_.empty() && plan_.limits.horizon != kUnknown ? 0 : plan_.limits.generations;
    for (size_t i = 0; i < cores_.size(); ++i) {
      cores_[i]->pipeline().close();
      const CoreAccounts& accounts = run_.ledger.cores[indices_[i]];
      run_.makespan = std::max(run_.makespan, accounts.time.total);
      run_.generations = std::min(run_.generations, accounts.completed);
      run_.local_port_waits += accounts.port_waits;
    }
    if (plan_.limits.horizon != kUnknown) run_.makespan = plan_.limits.horizon;
    if (memory_) run_.banks = memory_->banks();
    if (interconnect_.links()) run_.links = interconnect_.links()->ports();
  }

  const Kernel& kernel_;
  const Job& job_;
  RunPlan plan_;
  Run& run_;

  std::optional<Placeholder> oldest_{"placeholder"};
  Alarms alarms_;
  InterconnectModule interconnect_;
  CoreContext context_;
  MemoryBridge bridge_;
  std::optional<GlobalMemory> memory_;
  std::unique_ptr<UserMemory> users_memory_;
  std::unique_ptr<UserNetwork> users_network_;
  std::vector<std::unique_ptr<CoreModule>> cores_;  // those with instructions
  std::vector<size_t> indices_;                     // of each in Program::cores

  bool snapshot_due_ = false;
  std::unordered_map<std::string, std::pair<int64_t, Cycles>>
      seen_;  // generation and time, by the state's 128-bit hash

  int64_t instructions_ = 0;  // in one generation
  int64_t done_ = 0;
  int64_t next_glance_ = 0;
  std::chrono::steady_clock::time_point last_progress_;
};

}  // namespace

Run run_chip(const Job& job, const RunPlan& plan) {
  const Arch& arch = job.cost.arch();
  const TraceOptions trace = job.options.trace.value_or(TraceOptions{});
  Run run{Ledger(job.scripts.size(), job.layers(), arch.core.period_ns,
                 {trace.from_ns, trace.to_ns, static_cast<size_t>(trace.max_events)})};
  const Kernel kernel(arch.core.period_ns);
  Chip chip("chip", kernel, job, plan, run);
  chip.run();
  return run;
}

}  // namespace pimcycle::model
