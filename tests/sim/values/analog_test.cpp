#include <cmath>
#include <random>

#include "tests/sim/values/programs.h"

namespace pimcycle {
namespace {

using testing::ElementsAre;

constexpr ValueMode kAnalog = ValueMode::analog;

// One multiply, whose sums are stored at 32 bits.
HandWritten multiply(const std::vector<int32_t>& weights, int32_t rows) {
  const int64_t columns = std::ssize(weights) / rows;
  HandWritten test = one_core("setbw ibiw=8, obiw=32\nmvmul r2, r0, group=0, mbiw=8", rows, 4 * columns);
  test.manifest().outputs[0].shape = {columns};
  test.manifest().outputs[0].bits = 32;
  test.set_weights(weights, rows);
  test.arch.core.matrix.adc.bits = 24;
  return test;
}

double deviation_from(const std::vector<float>& values, double centre) {
  double squares = 0;
  for (const float value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size()));
}

TEST(Analog, WithoutErrorsAndWithAWideAdcItEqualsQuantized) {
  std::mt19937 random(1);
  std::uniform_int_distribution<int32_t> level(-128, 127);
  std::vector<int32_t> weights(128 * 32);
  std::vector<float> inputs(128 * 4, -128);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = i % 32 == 0 ? 127 : i % 32 == 1 ? -128 : level(random);
  for (size_t i = 128; i < inputs.size(); ++i) inputs[i] = static_cast<float>(i < 256 ? 127 : level(random));
  HandWritten test = multiply(weights, 128);
  const std::vector<float> exact = test.run(inputs, ValueMode::quantized);
  EXPECT_EQ(exact, test.run(inputs));
  for (const bool differential : {false, true}) {
    for (const int64_t cell_bits : {1, 2, 3, 8, 16}) {
      for (const int64_t dac_bits : {1, 3, 8}) {
        test.arch.analog.differential = differential;
        test.arch.core.matrix.crossbar.cell_bits = cell_bits;
        test.arch.core.matrix.dac.bits = dac_bits;
        test.arch.core.matrix.adc.bits = 7 + cell_bits + dac_bits + differential;
        EXPECT_EQ(test.run(inputs, kAnalog), exact) << cell_bits << "-bit cells, " << dac_bits << "-bit DACs";
      }
    }
  }
}

// One pair of 8-bit cells for each weight, so that a column's current is its sum.
HandWritten whole_cells(const std::vector<int32_t>& weights, int32_t rows) {
  HandWritten test = multiply(weights, rows);
  test.arch.core.matrix.crossbar.cell_bits = 8;
  test.arch.analog.differential = true;
  return test;
}

TEST(Analog, ANarrowAdcRoundsToItsStepAndSaturatesAtItsRange) {
  HandWritten test = whole_cells({14, 16, -33, 120}, 1);
  test.arch.core.matrix.adc.bits = 4;
  test.arch.analog.adc_range = 75.0 / (128 * 255);  // 15 steps of 10, from -80 to 70
  EXPECT_THAT(test.run({1}, kAnalog), ElementsAre(10, 20, -30, 70));
}

TEST(Analog, ACalibratedAdcSpansTheCurrentsOfTheFirstInferences) {
  HandWritten test = whole_cells({75, -33, 0, 9}, 2);
  test.arch.core.matrix.adc.bits = 4;
  test.arch.analog.adc_calibration = 1;
  EXPECT_THAT(test.run({1, 0, 0, 1}, kAnalog), ElementsAre(70, -30, 0, 10));  // steps of 10, from the 75
  EXPECT_THAT(test.run({0, 1, 1, 0}, kAnalog), ElementsAre(0, 8, 8, -10));    // steps of 1.2, from the 9
}

TEST(Analog, DriftFollowsItsPowerLawUnlessCompensated) {
  HandWritten test = whole_cells({100, -50}, 1);
  test.arch.analog.drift_exponent = 0.25;
  test.arch.analog.drift_time_s = 16;
  EXPECT_THAT(test.run({1}, kAnalog), ElementsAre(50, -25));
  test.arch.analog.drift_compensated = true;
  EXPECT_THAT(test.run({1}, kAnalog), ElementsAre(100, -50));
}

TEST(Analog, StuckCellsGiveTheExtremeWeights) {
  HandWritten test = multiply({5, -5}, 1);
  test.arch.analog.stuck_low = 1;
  EXPECT_THAT(test.run({2}, kAnalog), ElementsAre(-256, -256));
  std::swap(test.arch.analog.stuck_low, test.arch.analog.stuck_high);
  EXPECT_THAT(test.run({2}, kAnalog), ElementsAre(254, 254));
}

// 50 pairs of cells, each cell off by 0.02 x 255 levels.
constexpr double kColumnDeviation = 10 * 0.02 * 255;

TEST(Analog, ReadNoiseIsNewAtEachRead) {
  HandWritten test = whole_cells(std::vector<int32_t>(50 * 32, 1), 50);
  test.arch.analog.read_noise = 0.02;
  const std::vector<float> inputs(50 * 100, 1);
  const std::vector<float> sums = test.run(inputs, kAnalog);
  EXPECT_NEAR(deviation_from(sums, 50), kColumnDeviation, 0.05 * kColumnDeviation);
  EXPECT_FALSE(std::equal(sums.begin(), sums.begin() + 32, sums.begin() + 32));
  EXPECT_EQ(test.run(inputs, kAnalog), sums);
  EXPECT_NE(test.run(inputs, kAnalog, 1), sums);
}

TEST(Analog, ProgrammingNoiseStaysWithTheCells) {
  HandWritten test = whole_cells(std::vector<int32_t>(50 * 32, 1), 50);
  test.arch.analog.programming_noise = 0.02;
  std::vector<float> all;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const std::vector<float> sums = test.run(std::vector<float>(50 * 2, 1), kAnalog, seed);
    EXPECT_TRUE(std::equal(sums.begin(), sums.begin() + 32, sums.begin() + 32));
    all.insert(all.end(), sums.begin(), sums.end());
  }
  EXPECT_NEAR(deviation_from(all, 50), kColumnDeviation, 0.07 * kColumnDeviation);
}

}  // namespace
}  // namespace pimcycle
