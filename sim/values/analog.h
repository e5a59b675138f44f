// A matrix multiply as the crossbars do it: weights sliced over cells, inputs fed through the DACs a few bits at a
// time, and every column's current converted by an ADC at every step. docs/values.md gives the model.
#pragma once

#include <functional>
#include <memory>

#include "compiler/target/arch.h"
#include "compiler/target/program.h"

namespace pimcycle::values {

class AnalogCrossbars {
 public:
  virtual ~AnalogCrossbars() = default;

  // What the shift-adders give for each column of one of the manifest's matrices.
  virtual void multiply(int32_t matrix, const int32_t* input, int64_t input_bits, int64_t* sums) = 0;

  // During `work` the ADCs are exact, and each array notes its largest current. Its ADCs then span that.
  virtual void calibrate(const std::function<void()>& work) = 0;
};

std::unique_ptr<AnalogCrossbars> make_analog_crossbars(const Manifest& manifest, const Arch& arch, uint64_t seed);

}  // namespace pimcycle::values
