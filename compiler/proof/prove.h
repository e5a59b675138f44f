// Bounds on the interval and latency of a program, found without simulating it. docs/proofs.md has the arguments.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/measurement.h"
#include "compiler/target/program.h"
#include "compiler/target/progress.h"

namespace pimcycle {

// An empty bound is one that could not be proved.
struct Bounds {
  std::optional<double> lower_ns;
  std::optional<double> upper_ns;
};

// For every N >= 1:  N x lower - head_start_ns <= makespan(N) <= N x upper + tail_ns.
struct FiniteRun {
  double head_start_ns = 0;
  double tail_ns = 0;
};

enum class Resource : uint8_t {
  issue,
  matrix,
  vector,
  local_port,
  network,
  global_memory,
  event_register,
  crossbar_writes
};
inline constexpr std::array<std::string_view, 8> kResourceNames = {
    "issue", "matrix", "vector", "local_port", "network", "global_memory", "event_register", "crossbar_writes"};

// The time for which one generation occupies a first-come, first-served resource.
struct Load {
  Resource resource = Resource::local_port;
  int32_t id = 0;    // the core of a port, a bank of the global memory, or a link
  std::string name;  // "local port of core 3"
  double load_ns = 0;
  bool contended = false;  // requests may meet there in an order that is not fixed
};

struct Share {
  int32_t id = 0;  // of a core, of a layer in Manifest::layers, or a Resource
  double share = 0;
};

// A run of one core's instructions that lies on the critical cycle.
struct CriticalSpan {
  int32_t core = 0;
  int32_t first_instruction = 0;
  int32_t last_instruction = 0;
  double time_ns = 0;
};

// What sets the lower bound. Each list of shares adds up to 1, largest first.
struct Bottleneck {
  std::optional<Load> saturated;  // set when it is a resource's load, and not a cycle of dependencies
  int64_t generations = 0;        // that the critical cycle spans
  std::vector<Share> cores;
  std::vector<Share> layers;  // empty without a manifest
  std::vector<Share> resources;
  std::vector<CriticalSpan> cycle;
};

struct Certificate;  // in compiler/proof/certificate.h

struct Proof {
  Bounds interval;
  Bounds latency;
  FiniteRun finite_run;
  std::string lower_argument;  // a few words on why each bound on the interval holds
  std::string upper_argument;
  Bottleneck bottleneck;
  std::vector<Load> loads;            // every local port, bank and contended link in use, heaviest first
  std::vector<std::string> warnings;  // of event registers that get more tokens than their waits take
  std::shared_ptr<const Certificate> certificate;
};

// The program must be valid for the chip. Throws ProgramFault for one that must deadlock, which includes unmatched
// exchanges and waits that outnumber their syncs, and InputError for a send and a recv of different sizes.
Proof prove(const Program& program, const Arch& arch, const Progress& progress = ignore_progress);

// The text of a certificate file, bound to this program and chip.
std::string certificate_text(const Proof& proof, const Program& program, const Arch& arch);

// Returns the bounds on the interval that a certificate file establishes. Throws InputError, saying why, for one that
// is malformed, is for another program or chip, or does not prove what it claims.
Bounds check_certificate(std::string_view text, const Program& program, const Arch& arch);

enum class Verdict : uint8_t { holds, violated, unproved };
inline constexpr std::array<std::string_view, 3> kVerdictNames = {"holds", "violated", "unproved"};

struct Feedback {
  Verdict verdict = Verdict::unproved;
  std::optional<double> position;  // of the measured interval: 0 at the lower bound, 1 at the upper
  double excess_ns = 0;            // of the measured interval over the lower bound
  std::optional<Resource> cause;   // of that excess
  std::string explanation;         // one sentence for the user; for a violation, the inequality that failed
};

// Holds a run against a proof.
Feedback judge(const Proof& proof, const Measurement& measured);

}  // namespace pimcycle
