#include <fmt/core.h>

#include <algorithm>

#include "compiler/proof/prove.h"

namespace pimcycle {
namespace {

// Both sides are exact until they are turned into nanoseconds.
constexpr double kRounding = 1e-12;

// Empty if the figure lies within the bounds.
std::string breach(std::string_view what, double measured_ns, const Bounds& bounds, double scale_ns) {
  const double slack = kRounding * std::max(measured_ns, scale_ns);
  if (bounds.lower_ns && measured_ns < *bounds.lower_ns - slack) {
    return fmt::format("{} is {} ns, below its proved lower bound of {} ns", what, measured_ns, *bounds.lower_ns);
  }
  if (bounds.upper_ns && measured_ns > *bounds.upper_ns + slack) {
    return fmt::format("{} is {} ns, above its proved upper bound of {} ns", what, measured_ns, *bounds.upper_ns);
  }
  return "";
}

// An estimated interval may lie just outside bounds that are right, so it is not held against them.
std::string first_breach(const Proof& proof, const Measurement& measured) {
  std::string found;
  if (measured.interval_ns && measured.interval_exact)
    found = breach("the interval", *measured.interval_ns, proof.interval, 0);
  if (found.empty() && measured.latency_ns) found = breach("the latency", *measured.latency_ns, proof.latency, 0);
  if (!found.empty()) return found;
  const auto generations = static_cast<double>(measured.generations);
  const Bounds run{generations * *proof.interval.lower_ns - proof.finite_run.head_start_ns,
                   generations * *proof.interval.upper_ns + proof.finite_run.tail_ns};
  return breach(fmt::format("the makespan of {} generations", measured.generations), measured.makespan_ns, run,
                proof.finite_run.head_start_ns);
}

// Where nothing queued, only the choice between tokens can have cost anything.
Resource most_waited_for(const Contention& waits) {
  const double most = std::max({waits.local_port_ns, waits.global_memory_ns, waits.link_ns});
  if (most == 0) return Resource::event_register;
  return most == waits.global_memory_ns ? Resource::global_memory
         : most == waits.link_ns        ? Resource::network
                                        : Resource::local_port;
}

std::string_view in_words(Resource resource) {
  switch (resource) {
    case Resource::global_memory:
      return "queueing at the global memory";
    case Resource::network:
      return "queueing for links";
    case Resource::local_port:
      return "queueing at the local memories' ports";
    default:
      return "waits and hazards that the lower bound cannot count on";
  }
}

void place_interval(const Proof& proof, const Measurement& measured, Feedback& feedback) {
  const double lower = *proof.interval.lower_ns;
  const double width = *proof.interval.upper_ns - lower;
  const double excess = *measured.interval_ns - lower;
  feedback.position = width > 0 ? std::clamp(excess / width, 0.0, 1.0) : 0;
  if (width <= 0 || excess <= kRounding * lower) {
    feedback.explanation = measured.interval_exact ? "the interval equals its lower bound"
                                                   : "the estimated interval agrees with its lower bound";
    return;
  }
  feedback.excess_ns = excess;
  feedback.cause = most_waited_for(measured.contention);
  feedback.explanation = fmt::format("the interval is {:.3g}% above its lower bound, mostly from {}",
                                     100 * excess / lower, in_words(*feedback.cause));
}

}  // namespace

Feedback judge(const Proof& proof, const Measurement& measured) {
  if (!measured.modelled) return {.explanation = "nothing is proved of a run with a user's own memory or network"};
  if (!proof.interval.lower_ns || !proof.interval.upper_ns) return {.explanation = "the interval has no proved bounds"};
  Feedback feedback{.verdict = Verdict::holds,
                    .explanation = "the makespan lies within what is proved of a run this long"};
  if (measured.interval_ns) place_interval(proof, measured, feedback);
  if (std::string broken = first_breach(proof, measured); !broken.empty()) {
    feedback = {.verdict = Verdict::violated, .explanation = std::move(broken)};
  }
  return feedback;
}

}  // namespace pimcycle
