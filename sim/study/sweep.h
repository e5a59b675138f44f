// A sweep under way: which points are left, and the rows of the others. Whoever drives it hands out tasks and brings
// back outcomes, in any order; run_locally() does so with processes on this host.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/target/progress.h"
#include "sim/study/journal.h"
#include "sim/study/sweep_file.h"
#include "sim/study/worker.h"

namespace pimcycle {

struct SweepOptions {
  std::vector<Setting> settings;  // as the file's `set`, and over it
  bool prune = false;             // as the file's `prune`
  bool retry = false;             // evaluate again the points that crashed
};

class Sweep {
 public:
  // Takes up the rows in the folder whose chip, options and files are unchanged.
  Sweep(const std::filesystem::path& file, const std::filesystem::path& folder, const SweepOptions& options = {},
        const Progress& progress = ignore_progress);

  const SweepFile& file() const { return file_; }
  size_t size() const { return ids_.size(); }
  const std::vector<size_t>& pending() const { return pending_; }  // when the sweep was opened

  // For a Worker. With pruning it holds the front so far, so ask for it as late as can be.
  Value task(size_t index) const;
  void record(size_t index, const Value& outcome);

  // `jobs` at a time; 0 is one for each processor.
  void run_locally(const Command& command, int jobs, const Progress& progress);

  // Once every point has a row: writes results.jsonl and results.csv, and passes each row to `visit`. Returns a note
  // for each goal whose absence keeps points off the front.
  std::vector<std::string> finish(const std::function<void(const Value& row)>& visit);

  // Lets another sweep into the folder, for a caller that cannot choose when this one is destroyed.
  void close() { output_.reset(); }

 private:
  struct Input {
    std::string hash;
    std::map<std::filesystem::path, std::filesystem::file_time_type> written;
  };

  std::string identify(const Point& point);
  const Input& input(const std::string& key, const std::string& name);
  void note_finished(size_t index, const Value& row);

  SweepFile file_;
  std::unique_ptr<OutputFolder> output_;
  std::filesystem::path jsonl_path_;
  std::filesystem::path csv_path_;
  Journal journal_;
  std::map<std::string, Arch> chips_;
  std::map<std::string, std::string> chip_hashes_;
  std::map<std::string, Input> inputs_;
  std::vector<std::string> ids_;
  std::vector<size_t> pending_;
  std::vector<std::string> workloads_;                // of each point
  std::map<std::string, std::vector<Costs>> fronts_;  // by workload; empty without pruning
};

}  // namespace pimcycle
