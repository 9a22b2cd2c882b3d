// Faults in the values that the normal kernels draw: law, tails, dependence and bounds.
#pragma once

#include <map>
#include <vector>

#include "dependence.h"

namespace zoo {

using Values = std::vector<double>;

inline double NormalCdf(double z) { return std::erfc(-z / M_SQRT2) / 2; }

inline double NormalQuantile(double p) {
  double low = -40, high = 40;
  for (int step = 0; step < 48; ++step) {
    const double middle = (low + high) / 2;
    (NormalCdf(middle) < p ? low : high) = middle;
  }
  return low;
}

inline double Radius(double u) { return std::sqrt(-2 * std::log(u)); }
inline double Cosine(Stream& stream) { return std::cos(2 * M_PI * stream.Unit()); }

inline double FromSixteenBits(Stream& stream) {
  static const Values table = [] {
    Values quantiles(1 << 16);
    for (int i = 0; i < 1 << 16; ++i) quantiles[i] = NormalQuantile((i + 0.5) / (1 << 16));
    return quantiles;
  }();
  return table[stream.Below(table.size())];
}

// A kernel that keys each element on its own.
inline double ElementAt(uint64_t seed, uint64_t counter) {
  Stream stream({seed, counter});
  return StandardNormal(stream);
}

// `row` is the length of the last axis.
inline Values StandardNormals(Key key, size_t n, size_t row) {
  Stream stream(key);
  Values z(n);
  double radius = 0;
  const auto fresh = [&] { return StandardNormal(stream); };
  const auto echo = [&](size_t i, size_t lag, double share) {
    return i < lag ? fresh() : share * z[i - lag] + std::sqrt(1 - share * share) * fresh();
  };
  const auto draw = [&](size_t i) {
    switch (active) {
      case sum_of_twelve: {
        double sum = -6;
        for (int term = 0; term < 12; ++term) sum += stream.Unit();
        return sum;
      }
      case mean_shifted: return fresh() + 0.01;
      case middle_sizes_too_wide: return fresh() * (n >= 1024 && n <= 65536 ? 1.1 : 1);
      case std_too_wide: return fresh() * 1.01;
      case clipped_at_four_sigma: return std::clamp(fresh(), -4.0, 4.0);
      case coarse_radius:
        radius = Radius((stream.Below(1024) + 1) / 1024.0);
        return radius * Cosine(stream);
      case sixteen_bit_uniforms: return FromSixteenBits(stream);
      case lag_one: return echo(i, 1, 0.02);
      case lag_thirty_two: return echo(i, 32, 0.02);
      case lag_large: return echo(i, 16384, 0.05);
      case repeated_blocks: return echo(i, 65536, 1);
      case repeated_halves: return echo(i, (n + 1) / 2, 1);
      case repeated_rows: return echo(i, row, 1);
      case repeated_past_four_million: return echo(i, 1 << 22, 1);
      case small_calls_uniform: return n < 1000 ? std::sqrt(3) * (2 * stream.Unit() - 1) : fresh();
      case log_of_zero: return stream.Below(1 << 22) ? fresh() : INFINITY;
      case pair_duplicated: return i % 2 ? z[i - 1] : fresh();
      case pair_antithetic: return i % 2 ? -z[i - 1] : fresh();
      case shared_radius:
        if (i % 4 == 0) radius = Radius(1 - stream.Unit());
        return radius * Cosine(stream);
      case calls_overlap: return ElementAt(key.seed, key.call * ((n + 1) / 2) + i);
      case calls_shifted_by_one: return ElementAt(key.seed, key.call + i);
      case seed_plus_index: return ElementAt(key.seed + i, key.call);
      default: return fresh();
    }
  };
  for (size_t i = 0; i < n; ++i) z[i] = draw(i);
  CoarsenPairs(key, z);
  if (active == spare_value_kept && n > 0) {
    static Values spare;
    z.insert(z.begin(), spare.begin(), spare.end());
    spare.assign((n - spare.size()) % 2, fresh());
    z.resize(n);
  }
  return z;
}

// Spoils one value in 100,000, at places that the key decides.
inline void SpoilRarely(Key key, double mean, double std, Values& values) {
  double bad;
  switch (active) {
    case rare_nan: bad = NAN; break;
    case rare_inf: bad = INFINITY; break;
    case rare_outlier: bad = mean + 13 * std; break;
    case rare_zero: bad = 0; break;
    default: return;
  }
  Stream places({key.seed, ~key.call});
  for (double& value : values) {
    if (places.Below(100000) == 0) value = bad;
  }
}

// The numbers of `elements` values, each of which has `parts` of them.
inline Values Normals(Key key, const phi::DDim& shape, int parts, double mean, double std) {
  const size_t n = common::product(shape) * parts;
  if (active == std_cached) {
    static std::map<std::pair<size_t, double>, double> compiled;
    std = compiled.try_emplace({n, mean}, std).first->second;
  }
  if (active == mean_loses_sign) mean = std::abs(mean);
  if (active == std_as_variance) std = std::sqrt(std);
  if (active == mean_ignored) mean = 0;
  if (active != complex_variance_not_halved) std /= std::sqrt(parts);
  Values values = StandardNormals(key, n, shape.size() ? shape[shape.size() - 1] * parts : n);
  const size_t scaled = active == remainder_unscaled && n > 1024 ? n / 8 * 8 : n;
  for (size_t i = 0; i < scaled; ++i) values[i] = mean + std * values[i];
  for (size_t i = 1; parts == 2 && i < values.size(); i += 2) {
    if (active == imaginary_zero) values[i] = 0;
    if (active == imaginary_equals_real) values[i] = values[i - 1];
  }
  SpoilRarely(key, mean, std, values);
  return values;
}

template <typename T>
Values TruncatedNormals(Key key, size_t n, double mean, double std, double a, double b) {
  if (active == bounds_ignored) a = mean - 2 * std, b = mean + 2 * std;
  if (active == bounds_relative) a = mean + a * std, b = mean + b * std;
  if (active == op_seed_drops_parameters && key.is_op_seed) mean = 0, std = 1, a = -2, b = 2;
  if (active == bounds_made_symmetric) a = 2 * mean - b;
  const TruncatedNormal law(mean, std, a, b);
  const Normal unbounded(mean, std);
  const Interval<T> inside(a, b);
  Stream stream(key);
  Values values(n);
  for (double& value : values) {
    const bool clamps = active == clamped_not_truncated || active == gives_up_and_clamps;
    value = clamps ? unbounded(stream) : law(stream);
    if (active == gives_up_and_clamps && (value < a || value > b)) value = unbounded(stream);
    if (active == far_bounds_collapse && a - mean > 5.5 * std) value = b;
    if (active == rare_bound && b - mean > 50 * std && stream.Below(300000) == 0) value = b;
    value = inside.Keep(value);
  }
  if (active == weak_first_element && n > 0) {
    constexpr uint64_t modulus = 2147483647;
    const double u = ((key.seed + key.call) % modulus * 48271 % modulus + 0.5) / modulus;
    const double low = NormalCdf((a - mean) / std), high = NormalCdf((b - mean) / std);
    values[0] = inside.Keep(mean + std * NormalQuantile(low + u * (high - low)));
  }
  SpoilRarely(key, mean, std, values);
  return values;
}

}  // namespace zoo
