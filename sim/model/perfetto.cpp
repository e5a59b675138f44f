// The Trace Event format: a process for each core, and a thread for each unit and array group in it.
#include <fmt/format.h>

#include <map>
#include <utility>

#include "compiler/target/value.h"
#include "sim/model/simulate.h"

namespace pimcycle {
namespace {

constexpr int kVectorTrack = 1;
constexpr int kTransferTrack = 2;
constexpr int kFirstGroupTrack = 3;

int track_of(const TraceEvent& event) {
  const Unit unit = info(event.op).unit;
  return unit == Unit::matrix ? kFirstGroupTrack + event.group : unit == Unit::vector ? kVectorTrack : kTransferTrack;
}

std::string track_name(int track) {
  if (track >= kFirstGroupTrack) return fmt::format("array group {}", track - kFirstGroupTrack);
  return track == kVectorTrack ? "vector" : "transfer";
}

}  // namespace

std::string perfetto_json(const Trace& trace, const Program& program) {
  std::vector<std::string> layers;
  for (const Layer& layer : program.manifest ? program.manifest->layers : std::vector<Layer>{}) {
    layers.push_back(R"(,"layer":)" + to_json(Value(layer.name)));
  }

  fmt::memory_buffer text;
  const auto out = std::back_inserter(text);
  fmt::format_to(out, R"({{"displayTimeUnit":"ns","otherData":{{"truncated":{}}},"traceEvents":[)", trace.truncated);
  // Slices on one track must not overlap, and an instruction may issue before the one ahead of it has ended.
  std::map<std::pair<int32_t, int>, double> track_ends;
  const char* separator = "\n";
  for (const TraceEvent& event : trace.events) {
    double& track_end = track_ends[{event.core, track_of(event)}];
    const double start_ns = std::max(event.start_ns, std::exchange(track_end, event.end_ns));
    fmt::format_to(out,
                   R"({}{{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{:.6f},"dur":{:.6f},)"
                   R"("args":{{"instruction":{},"generation":{},"stall_ns":{}{}}}}})",
                   std::exchange(separator, ",\n"), info(event.op).name, event.core + 1, track_of(event),
                   start_ns / 1000, (event.end_ns - start_ns) / 1000, event.instruction, event.generation,
                   event.stall_ns, event.layer < 0 ? std::string_view() : layers[event.layer]);
  }
  int32_t named = -1;
  for (const auto& [track, end_ns] : track_ends) {
    const auto [core, thread] = track;
    const auto name = [&, core = core, thread = thread](std::string_view what, const std::string& label) {
      fmt::format_to(out, R"(,{}{{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":"{}"}}}})", "\n", what,
                     core + 1, thread, label);
    };
    if (std::exchange(named, core) != core) name("process_name", fmt::format("core {}", core));
    name("thread_name", track_name(thread));
  }
  fmt::format_to(out, "\n]}}\n");
  return fmt::to_string(text);
}

}  // namespace pimcycle
