#include "sim/values/analog.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "compiler/target/arithmetic.h"
#include "sim/values/numbers.h"

namespace pimcycle::values {
namespace {

constexpr int64_t kNoiseSamples = 1 << 18;

double power_of_two(int64_t exponent) { return std::ldexp(1.0, static_cast<int>(exponent)); }

std::mt19937_64 random_stream(uint64_t seed, int64_t stream) {
  std::seed_seq words{seed, seed >> 32, static_cast<uint64_t>(stream)};
  return std::mt19937_64(words);
}

// Turns the level that a cell should hold into the conductance that it has, in levels.
class CellWriter {
 public:
  CellWriter(const Analog& effects, double top_level, const std::mt19937_64& random)
      : effects_(effects), top_level_(top_level), log_time_(std::log(effects.drift_time_s)), random_(random) {}

  double write(int64_t level) {
    if (effects_.stuck_low + effects_.stuck_high > 0) {
      const double luck = uniform_(random_);
      if (luck < effects_.stuck_low + effects_.stuck_high) return luck < effects_.stuck_low ? 0 : top_level_;
    }
    auto conductance = static_cast<double>(level);
    if (effects_.programming_noise > 0) conductance += effects_.programming_noise * top_level_ * normal_(random_);
    if (log_time_ == 0) return conductance;
    double exponent = effects_.drift_compensated ? 0 : effects_.drift_exponent;
    if (effects_.drift_spread > 0) exponent += effects_.drift_spread * normal_(random_);
    return conductance * std::exp(-exponent * log_time_);
  }

 private:
  const Analog& effects_;
  double top_level_;
  double log_time_;
  std::mt19937_64 random_;
  std::uniform_real_distribution<double> uniform_;
  std::normal_distribution<double> normal_;
};

// One step's conversion of every column, added to the totals with that step's weight.
struct Conversion {
  double step = 1;  // current for each code
  double lowest_code = 0;
  double highest_code = 0;
  double deviation = 0;  // of the read noise
  double weight = 1;
};

template <typename Current>
void convert_columns(Conversion adc, const Current* currents, const float* noise, std::span<double> totals) {
  const double per_step = 1 / adc.step;
  for (size_t i = 0; i < totals.size(); ++i) {
    const double steps =
        std::clamp((currents[i] + adc.deviation * noise[i]) * per_step, adc.lowest_code, adc.highest_code);
    totals[i] += round_to_even(steps) * (adc.step * adc.weight);
  }
}

PIMCYCLE_VECTORISED void convert(Conversion adc, const float* currents, const float* noise, std::span<double> totals) {
  convert_columns(adc, currents, noise, totals);
}

PIMCYCLE_VECTORISED void convert(Conversion adc, const double* currents, const float* noise, std::span<double> totals) {
  convert_columns(adc, currents, noise, totals);
}

// `Current` must hold a column's largest current exactly.
template <typename Current>
class Crossbars final : public AnalogCrossbars {
 public:
  Crossbars(const Manifest& manifest, const Arch& arch, uint64_t seed)
      : manifest_(manifest),
        unit_(arch.core.matrix),
        effects_(arch.analog),
        seed_(seed),
        cell_bits_(std::min(unit_.crossbar.cell_bits, manifest.weight_bits)),
        slices_(ceil_div(manifest.weight_bits, cell_bits_)),
        top_level_((int64_t{1} << cell_bits_) - 1),
        zero_level_(effects_.differential ? 0 : int64_t{1} << (manifest.weight_bits - 1)),
        arrays_(manifest.matrices.size()),
        random_(random_stream(seed, -1)) {}

  void multiply(int32_t matrix, const int32_t* input, int64_t input_bits, int64_t* sums) override {
    if (arrays_[matrix].cells.empty()) arrays_[matrix] = program(matrix);
    Array& array = arrays_[matrix];
    const int64_t rows = std::ssize(array.is_driven);
    const int64_t columns = slices_ * array.width;
    inputs_.resize(rows);
    digits_.resize(rows);
    totals_.assign(columns, 0);
    double input_sum = 0;
    for (int64_t row = 0; row < rows; ++row) input_sum += inputs_[row] = input[row] * array.is_driven[row];

    for (int64_t shift = 0; shift < input_bits; shift += unit_.dac.bits) {
      // Inputs are two's complement, so the last digit carries the sign.
      const int64_t digit_bits = std::min(unit_.dac.bits, input_bits - shift);
      const bool is_signed = shift + digit_bits == input_bits;
      const int32_t mask = is_signed ? -1 : highest_level(digit_bits + 1);
      const auto distance = static_cast<int32_t>(std::min<int64_t>(shift, 31));
      for (int64_t row = 0; row < rows; ++row) digits_[row] = static_cast<Current>(inputs_[row] >> distance & mask);
      if (std::ranges::all_of(digits_, [](Current digit) { return digit == 0; })) continue;
      currents_.assign(columns, 0);
      multiply_add(digits_.data(), {array.cells.data(), rows, columns, columns}, currents_.data());
      Conversion adc = conversion(array, digit_bits, is_signed);
      adc.weight = power_of_two(shift);
      convert(adc, currents_.data(), noise(columns), totals_);
    }
    for (int64_t column = 0; column < array.width; ++column) {
      double total = 0;
      for (int64_t slice = slices_ - 1; slice >= 0; --slice) {
        total = total * static_cast<double>(top_level_ + 1) + totals_[slice * array.width + column];
      }
      sums[column] = std::llrint(total - input_sum * static_cast<double>(zero_level_));
    }
  }

  void calibrate(const std::function<void()>& work) override {
    is_calibrating_ = true;
    work();
    is_calibrating_ = false;
  }

 private:
  struct Array {
    double reach = 0;                // the largest current for each unit of a digit
    int64_t width = 0;               // in weights
    std::vector<int32_t> is_driven;  // for each row
    std::vector<Current> cells;      // [row][slice][weight]
  };

  Array program(int32_t index) const {
    const WeightMatrix& matrix = manifest_.matrices[index];
    const std::vector<int32_t>& levels = manifest_.constants[matrix.constant]->levels;
    Array array{.is_driven = std::vector<int32_t>(rows_of(matrix))};
    for (const WeightBlock& block : matrix.blocks)
      array.width = std::max<int64_t>(array.width, block.column + block.columns);
    if (effects_.adc_calibration == 0) array.reach = static_cast<double>(unit_.crossbar.rows * top_level_);
    std::vector<int32_t> weights(array.is_driven.size() * array.width);
    for (const WeightBlock& block : matrix.blocks) {
      for (int64_t row = 0; row < block.rows; ++row) {
        array.is_driven[block.row + row] = 1;
        std::copy_n(&levels[block.offset + row * block.stride], block.columns,
                    &weights[(block.row + row) * array.width + block.column]);
      }
    }
    CellWriter writer(effects_, static_cast<double>(top_level_), random_stream(seed_, index));
    array.cells.reserve(weights.size() * slices_);
    for (auto row = weights.begin(); row != weights.end(); row += array.width) {
      for (int64_t slice = 0; slice < slices_; ++slice) {
        const auto cell = [&](int64_t level) {
          return writer.write(std::max<int64_t>(level, 0) >> slice * cell_bits_ & top_level_);
        };
        for (const int64_t weight : std::span(row, array.width)) {
          const double positive = cell(weight + zero_level_);
          array.cells.push_back(static_cast<Current>(effects_.differential ? positive - cell(-weight) : positive));
        }
      }
    }
    return array;
  }

  // For the currents of such digits.
  Conversion conversion(Array& array, int64_t digit_bits, bool is_signed) const {
    double low = is_signed ? -power_of_two(digit_bits - 1) : 0;
    double high = low + power_of_two(digit_bits) - 1;
    if (effects_.differential) {
      high = std::max(high, -low);
      low = -high;
    }
    if (is_calibrating_) {
      const auto [least, most] = std::ranges::minmax(currents_);
      array.reach = std::max({array.reach, low < 0 ? least / low : 0, high > 0 ? most / high : 0});
      return {.lowest_code = -0x1p50, .highest_code = 0x1p50};
    }
    const double reach = effects_.adc_range * array.reach;
    const double codes = power_of_two(unit_.adc.bits) - 1;
    Conversion adc{.step = std::max(1.0, (high - low) * reach / codes)};
    adc.lowest_code = std::round(codes * low / (high - low));
    adc.highest_code = adc.lowest_code + codes;
    if (effects_.read_noise > 0) {
      double squares = 0;
      for (const Current digit : digits_) squares += digit * digit;
      adc.deviation =
          effects_.read_noise * static_cast<double>(top_level_) * std::sqrt(squares * (effects_.differential ? 2 : 1));
    }
    return adc;
  }

  // Standard normal numbers: a stretch of one long table, from a random start.
  const float* noise(int64_t count) {
    std::normal_distribution<float> normal;
    while (std::ssize(noise_) < kNoiseSamples + count) noise_.push_back(effects_.read_noise > 0 ? normal(random_) : 0);
    return &noise_[effects_.read_noise > 0 ? random_() % kNoiseSamples : 0];
  }

  const Manifest& manifest_;
  const MatrixUnit& unit_;
  const Analog& effects_;
  const uint64_t seed_;
  const int64_t cell_bits_;
  const int64_t slices_;
  const int64_t top_level_;
  const int64_t zero_level_;  // what is added to a weight to make it a conductance
  bool is_calibrating_ = false;
  std::vector<Array> arrays_;
  std::mt19937_64 random_;
  std::vector<float> noise_;
  std::vector<int32_t> inputs_;
  std::vector<Current> digits_;
  std::vector<Current> currents_;
  std::vector<double> totals_;
};

}  // namespace

std::unique_ptr<AnalogCrossbars> make_analog_crossbars(const Manifest& manifest, const Arch& arch, uint64_t seed) {
  const MatrixUnit& unit = arch.core.matrix;
  const double largest =
      static_cast<double>(unit.crossbar.rows) * power_of_two(unit.crossbar.cell_bits + unit.dac.bits);
  if (largest <= 0x1p24) return std::make_unique<Crossbars<float>>(manifest, arch, seed);
  return std::make_unique<Crossbars<double>>(manifest, arch, seed);
}

}  // namespace pimcycle::values
