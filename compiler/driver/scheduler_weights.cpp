#include "compiler/driver/scheduler_weights.h"

#include <fmt/format.h>

#include "compiler/target/text.h"
#include "compiler/target/value.h"

namespace pimcycle::backend {
namespace {

constexpr std::string_view kKeys[] = {"stall", "order", "matrix", "vector", "transfer"};
constexpr double kLargestWeight = 1e12;

SchedulerWeights read_weights(const std::string& path) {
  SchedulerWeights weights;
  double* const fields[] = {&weights.stall, &weights.order, &weights.matrix, &weights.vector, &weights.transfer};
  const Value file = read_yaml(path);
  for (const Member& member : *located(path, [&] { return &file.map(); })) {
    located(fmt::format("{}:{}", path, member.value.line), [&] {
      if (member.key == "format") return require_format(file, 1);
      double& weight = *fields[choice_of(member.key, kKeys)];
      weight = member.value.real();
      const double least = member.key == "stall" || member.key == "order" ? 0 : -kLargestWeight;
      if (!(weight >= least && weight <= kLargestWeight)) {
        throw InputError(fmt::format("{} is {}, but must be from {} to {}", member.key, weight, least, kLargestWeight));
      }
    });
  }
  return weights;
}

}  // namespace

SchedulerWeights scheduler_weights(const CompileOptions& options) {
  if (options.scheduler == "weighted") {
    if (options.scheduler_weights.empty()) {
      throw InputError("the scheduler 'weighted' needs its weights; name a YAML file with --scheduler-weights");
    }
    return read_weights(options.scheduler_weights);
  }
  if (!options.scheduler_weights.empty()) {
    throw InputError(fmt::format("the scheduler '{}' takes no weights; add --scheduler weighted", options.scheduler));
  }
  return options.scheduler == "uniform" ? SchedulerWeights{.stall = 0, .order = 1} : SchedulerWeights{};
}

}  // namespace pimcycle::backend
