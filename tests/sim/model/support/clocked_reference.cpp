#include "tests/sim/model/support/clocked_reference.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "compiler/target/hazards.h"

namespace pimcycle {
namespace {

constexpr Cycles kNever = INT64_MAX / 2;

// A step of an instruction. It is tried in each cycle from the end of the one before, and returns when it will be
// over, or kNever if it cannot begin yet.
using Phase = std::function<Cycles()>;

struct InFlight {
  Action action;
  Footprint touched;
  std::deque<Phase> phases;
  Cycles next_phase = 0;
  bool started = false;  // of an mvmul

  Cycles last_step() const { return phases.empty() ? next_phase : kNever; }
};

struct ClockedCore {
  size_t issued = 0;
  Widths widths;
  Registers registers;
  std::deque<InFlight> rob;
  Cycles port_free = 0;
  Cycles queue_free = 0;
  Cycles finish = 0;
  std::set<int32_t> requests;
  bool has_reply = false;  // a grant, data or the memory's answer
  std::map<int32_t, int64_t> tokens;
};

enum class Kind { request, grant, data, token, read, write, answer };

class ClockedChip {
 public:
  ClockedChip(const Program& program, const Arch& arch, int64_t generations)
      : program_(program), cost_(arch), generations_(generations), cores_(program.cores.size()) {}

  std::vector<Cycles> run() {
    for (bool active = true; active; ++now_) {
      for (; !agenda_.empty() && std::get<0>(agenda_.begin()->first) == now_; agenda_.erase(agenda_.begin()))
        agenda_.begin()->second();
      active = false;
      for (size_t id = 0; id < cores_.size(); ++id) active |= tick(static_cast<int32_t>(id));
    }
    std::vector<Cycles> finishes(cores_.size());
    std::ranges::transform(cores_, finishes.begin(), &ClockedCore::finish);
    return finishes;
  }

 private:
  using Arrive = std::function<void()>;
  using Rank = std::tuple<int32_t, int32_t, Kind>;

  Cycles take(Cycles& free, Cycles duration) const { return free = std::max(free, now_) + duration; }

  void hop(Cycles time, const Rank& rank, std::deque<Hop> route, int64_t flits, const Arrive& arrive) {
    agenda_.emplace(std::tuple(time, rank), [=, this]() mutable {
      const Hop link = route.front();
      route.pop_front();
      const Cycles tail = take(link_free_[link.link], link.occupancy(flits)) + link.latency;
      if (route.empty()) agenda_.emplace(std::tuple(tail, rank), arrive);
      if (!route.empty()) hop(tail - link.occupancy(flits), rank, route, flits, arrive);
    });
  }

  void post(Kind kind, int32_t source, int32_t target, int64_t bytes, const Arrive& arrive) {
    const Network& network = cost_.network();
    const Cycles hold = network.queue_hold(source, target, bytes);
    const Cycles leaves = source == kGlobalMemory ? now_ : take(cores_[source].queue_free, hold) - hold;
    const std::vector<Hop> route = network.routed() ? network.route(source, target) : std::vector<Hop>();
    if (route.empty())
      agenda_.emplace(std::tuple(leaves + network.message(source, target, bytes), Rank(source, target, kind)), arrive);
    if (!route.empty())
      hop(leaves + network.launch(), {source, target, kind}, {route.begin(), route.end()}, network.flits(bytes),
          arrive);
  }

  void access_memory(int32_t id, const Action& action, uint64_t address) {
    const bool stores = action.form == Form::st;
    const Arrive reply = [=, this] { cores_[id].has_reply = true; };
    const Arrive answer = [=, this] { post(Kind::answer, kGlobalMemory, id, action.bytes, reply); };
    post(stores ? Kind::write : Kind::read, id, kGlobalMemory, stores ? action.bytes : kFlitOnly, [=, this] {
      const Cycles served = take(bank_free_[bank_of(cost_.arch().global_memory, address)], action.global);
      agenda_.emplace(std::tuple(served, Rank()),
                      !stores && cost_.arch().interconnect.charge_load_reply ? answer : reply);
    });
  }

  std::deque<Phase> phases_of(int32_t id, InFlight& entry, const Instruction& instruction) {
    ClockedCore& core = cores_[id];
    const Action& action = entry.action;
    const Step step = action.step;
    const int32_t peer = instruction.a;
    const auto port = [&](Cycles duration) -> Phase {
      return [=, this, &core] { return take(core.port_free, duration); };
    };
    const auto pause = [&](Cycles duration) -> Phase { return [=, this] { return now_ + duration; }; };
    const auto until = [&](const std::function<bool()>& ready) -> Phase {
      return [=, this] { return ready() ? now_ : kNever; };
    };
    const auto message = [&](Kind kind, int64_t bytes, const std::function<void(ClockedCore&)>& arrive) {
      return until([=, this] { return post(kind, id, peer, bytes, [=, this] { arrive(cores_[peer]); }), true; });
    };
    const auto replies = [](ClockedCore& other) { other.has_reply = true; };
    const Phase reply = until([&core] { return std::exchange(core.has_reply, false); });
    const Phase memory = until([=, this, address = global_address(instruction, core.registers).value] {
      return access_memory(id, action, address), true;
    });
    const Phase group = until([this, &core, &entry] {
      return entry.started = std::ranges::none_of(core.rob, [&](const InFlight& other) {
               return other.started && other.action.instruction.c == entry.action.instruction.c &&
                      now_ <= other.last_step();
             });
    });
    switch (action.form) {
      case Form::mvmul:
        return {pause(1), group, port(step.read), pause(step.compute), port(step.write)};
      case Form::lldi:
      case Form::lmv:
        return {port(step.read + step.write)};
      case Form::send:
        return {message(Kind::request, kFlitOnly, [id](ClockedCore& other) { other.requests.insert(id); }), reply,
                port(step.read), message(Kind::data, action.bytes, replies)};
      case Form::recv:
        return {until([&core, peer] { return core.requests.erase(peer) > 0; }),
                message(Kind::grant, kFlitOnly, replies), reply, port(step.write)};
      case Form::sync:
        return {message(Kind::token, kFlitOnly, [=](ClockedCore& other) { ++other.tokens[instruction.b]; }), pause(1)};
      case Form::wait:
        return {pause(1), until([=, &held = core.tokens[instruction.b]] {
                  return held >= instruction.c && (held -= instruction.c, true);
                })};
      case Form::ld:
        return {memory, reply, port(step.write)};
      case Form::ldrow:
        return {port(step.read), memory, reply, port(step.write)};
      case Form::st:
        return {port(step.read), memory, reply, pause(1)};
      case Form::xbwrite:
        return {memory, reply, pause(step.compute)};
      default:
        return {port(step.read), pause(step.compute), port(step.write)};
    }
  }

  void advance(InFlight& entry) const {
    while (!entry.phases.empty() && entry.next_phase <= now_) {
      const Cycles over = entry.phases.front()();
      if (over == kNever) return;
      entry.next_phase = over;
      entry.phases.pop_front();
    }
  }

  void try_issue(int32_t id) {
    ClockedCore& core = cores_[id];
    const CoreProgram& list = program_.cores[id];
    const Instruction& instruction = list.code[core.issued % list.code.size()];
    if (info(instruction.op).unit == Unit::scalar) {
      core.registers.execute(instruction);
      if (instruction.op == Opcode::setbw) core.widths = {instruction.b, instruction.c};
    } else {
      CostedCode alone;
      cost_code({}, {id, {instruction}, list.groups}, cost_, core.widths, 1, alone);
      InFlight entry{alone.actions[0], footprint(instruction, alone.actions[0], core.registers)};
      for (const InFlight& older : core.rob) {
        const bool holds_unit = older.action.unit == Unit::matrix ? !older.started : now_ <= older.last_step();
        if (older.action.unit == entry.action.unit && holds_unit) return;
        if (now_ < older.last_step() + 2 && conflict(older.touched, entry.touched)) return;
      }
      InFlight& placed = core.rob.emplace_back(entry);
      placed.phases = phases_of(id, placed, instruction);
      advance(placed);
    }
    ++core.issued;
    core.finish = now_ + 1;
  }

  // Returns whether the core has more to do.
  bool tick(int32_t id) {
    ClockedCore& core = cores_[id];
    for (InFlight& entry : core.rob) advance(entry);
    for (; !core.rob.empty() && core.rob.front().last_step() + 2 <= now_; core.rob.pop_front())
      core.finish = std::max(core.finish, now_);
    const bool more = core.issued < generations_ * program_.cores[id].code.size();
    if (more && now_ >= 2 && std::ssize(core.rob) < cost_.arch().core.rob_size) try_issue(id);
    return more || !core.rob.empty();
  }

  const Program& program_;
  CostModel cost_;
  size_t generations_;
  std::vector<ClockedCore> cores_;
  Cycles now_ = 0;
  std::multimap<std::tuple<Cycles, Rank>, Arrive> agenda_;
  std::map<int32_t, Cycles> link_free_;
  std::map<int32_t, Cycles> bank_free_;
};

}  // namespace

std::vector<Cycles> clocked_finish_times(const Program& program, const Arch& arch, int64_t generations) {
  return ClockedChip(program, arch, generations).run();
}

}  // namespace pimcycle
