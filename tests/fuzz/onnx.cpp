// An ONNX file is refused, or gives a graph that can be run, calibrated and batched.
#include "compiler/graph/import.h"
#include "compiler/target/errors.h"
#include "compiler/target/regions.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pimcycle;
  const ModelSource model{"/nonexistent/model.onnx", {reinterpret_cast<const char*>(data), size}};
  try {
    const Graph graph = import_model(model, {}, {});
    to_text(repeat_over_batch(graph, 2));
    ImportOptions options;
    for (const Port& input : graph.inputs) {
      options.calibration.push_back({"", {input.region.shape, std::vector<float>(elements_of(input.region), 1)}});
    }
    import_model(model, {}, options);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
