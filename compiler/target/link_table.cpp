// A pimsim-nn network file: {"latency": {source: {target: ns}}, "energy": {source: {target: pJ}}}.
#include <charconv>

#include "compiler/target/json_events.h"
#include "compiler/target/pimsim_chip.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr size_t kMaxBytes = 512 << 20;
constexpr double kMaxCost = 1e9;

class TableReader {
 public:
  TableReader(int64_t cores, int64_t memory_id) : memory_id_(memory_id) { resize(cores); }

  LinkTable table;
  int64_t highest = -1;  // core that the file names
  bool has_latency = false;

  void open(bool is_map) {
    if (!is_map || ++depth_ > 3) other({});
  }
  void close() { --depth_; }
  void key(std::string_view text) {
    if (depth_ == 1) {
      static constexpr std::string_view kSections[] = {"latency", "energy"};
      is_latency_ = choice_of(text, kSections) == 0;
      has_latency |= is_latency_;
      return;
    }
    int id = 0;
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), id);
    if (error != std::errc() || rest != text.end() || (id < 0 && id != memory_id_)) {
      throw InputError(fmt::format("{} is neither a core nor the global memory, {}", in_quotes(text), memory_id_));
    }
    if (id == memory_id_) id = kGlobalMemory;
    highest = std::max<int64_t>(highest, id);
    (depth_ == 2 ? source_ : target_) = id;
  }
  void integer(int64_t number) { real(static_cast<double>(number)); }
  void real(double number) {
    if (depth_ != 3 || number < 0 || number > kMaxCost) other({});
    if (highest < table.cores)
      (is_latency_ ? table.latency_ns : table.energy_pj)[table.index(source_, target_)] = number;
  }
  void text(std::string_view /*text*/) { other({}); }
  [[noreturn]] static void other(const Value& /*value*/) {
    throw InputError(R"(expected {"latency": {"SOURCE": {"TARGET": COST}}, "energy": {...}}, with no cost below 0)");
  }

 private:
  void resize(int64_t cores) {
    if (cores > kMaxTableCores) {
      throw InputError(
          fmt::format("a latency table covers at most {} cores, not {}; give latencies by hops in a YAML chip",
                      kMaxTableCores, cores));
    }
    table.cores = cores;
    table.latency_ns.resize((cores + 1) * (cores + 1));
    table.energy_pj.resize(table.latency_ns.size());
  }

  int64_t memory_id_;
  int depth_ = 0;
  bool is_latency_ = false;
  int source_ = 0;
  int target_ = 0;
};

}  // namespace

void load_link_table(Arch& arch, const std::filesystem::path& folder) {
  Interconnect& net = arch.interconnect;
  const std::filesystem::path path = folder / net.table_file;
  const std::string text = read_file(path, kMaxBytes);
  // A file may cover more cores than the chip has, and an override may use them; that takes a second pass.
  for (int64_t cores = arch.cores;;) {
    TableReader reader(cores, net.table_memory_id);
    read_json_events(text, path, reader);
    if (!reader.has_latency) throw InputError(path.string() + ": the key 'latency' is missing");
    if (reader.highest < cores) {
      reader.table.hash = hash_of(text);
      net.table = std::make_shared<LinkTable>(std::move(reader.table));
      break;
    }
    cores = reader.highest + 1;
  }
  net.table_file = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

}  // namespace pimcycle
