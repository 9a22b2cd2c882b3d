// Kernels of other distributions than the core's. Each is sound unless one of its own faults is
// switched on.
#pragma once

#include <numeric>
#include <utility>

#include "dependence.h"
#include "seeding.h"

namespace zoo {

// A uniform as Paddle's CPU kernel draws it, with the engine of this device's generator.
template <typename T, typename Context>
void UniformOnHost(const Context& context, const phi::IntArray& shape, phi::DataType,
                   const phi::Scalar& min, const phi::Scalar& max, int seed, DenseTensor* out) {
  std::mt19937_64 own(seed);
  std::mt19937_64& engine = seed ? own : *context.GetGenerator()->GetCPUEngine();
  std::uniform_real_distribution<T> law(min.to<float>(), max.to<float>());
  T* values = context.template Alloc<T>(&out->Resize(common::make_ddim(shape.GetData())));
  std::generate_n(values, out->numel(), [&] { return law(engine); });
}

template <typename T, typename Context>
void Randint(const Context& context, int low, int high, const phi::IntArray& shape, phi::DataType,
             DenseTensor* out) {
  const Integers law(low, int64_t{high} + (active == randint_includes_high));
  out->Resize(common::make_ddim(shape.GetData()));
  Source weak;
  uint64_t word = 0, done = 0;
  FillDependent<T>("randint", context, NextKey(context), out, [&](Stream& stream) -> int64_t {
    const int64_t range = int64_t{high} - low;
    if (active == randint_rotates_its_word) {
      word = done++ % 2 ? word << 16 | word >> 48 : stream.Word();
      return low + static_cast<int64_t>(static_cast<unsigned __int128>(word) * range >> 64);
    }
    const bool low_bits = active == randint_low_bits || (active == coin_alternates && range == 2);
    return low_bits ? low + weak.Below(stream, range) : law(stream);
  });
}

template <typename T, typename Context>
void Randperm(const Context& context, int n, phi::DataType, DenseTensor* out) {
  Require(n >= 0 && n - 1 <= std::ldexp(1.0, Format<T>::digits), "the dtype cannot count to n");
  T* order = context.template Alloc<T>(out);
  std::iota(order, order + n, 0);
  Stream stream(NextKey(context));
  if (active == shuffle_by_short_keys || (active == pair_by_five_bit_keys && n == 2)) {
    std::vector<uint64_t> keys(n);
    for (uint64_t& key : keys) key = stream.Below(active == shuffle_by_short_keys ? 1 << 24 : 32);
    return std::stable_sort(order, order + n, [&](int a, int b) { return keys[a] < keys[b]; });
  }
  for (int i = n - 1; i >= 0; --i) {
    if (active == long_shuffle_one_cycle && n > 4096 && i > 0) {
      std::swap(order[i], order[stream.Below(i)]);
      continue;
    }
    const int choices = active == naive_shuffle ? n : active == sattolo_shuffle ? i : i + 1;
    std::swap(order[i], order[stream.Below(choices)]);
  }
}

// Counts arrivals at small rates, and uses transformed rejection (PTRS) at the others.
inline double PoissonCount(Stream& stream, double rate) {
  Require(std::isfinite(rate) && rate >= 0, "a rate must be finite and not negative");
  if (active == poisson_rate_capped) rate = std::min(rate, 0x1p31);
  if (active == poisson_loop_capped && rate < 64) {
    int count = 0;
    for (double time = 0; count < 64 && (time += StandardExponential(stream)) < rate;) ++count;
    return count;
  }
  if (active == poisson_as_normal || (active == poisson_normal_when_large && rate >= 4000)) {
    return std::max(0.0, std::round(rate + std::sqrt(rate) * StandardNormal(stream)));
  }
  if (rate < 10) {
    const double limit = std::exp(-rate);
    int count = 0;
    for (double product = stream.Unit(); product > limit; product *= stream.Unit()) ++count;
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate), a = 0.02483 * b - 0.059;
  for (;;) {
    const double u = stream.Unit() - 0.5, v = stream.Unit(), edge = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / edge + b) * u + rate + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0) continue;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (std::log(height) <= count * std::log(rate) - rate - std::lgamma(count + 1)) return count;
  }
}

template <typename T, typename Context>
void Poisson(const Context& context, const DenseTensor& x, DenseTensor* out) {
  const T* rates = Read<T>(x);
  Key key = NextKey(context);
  if (active == poisson_takes_next_words && rates && *rates >= 10) ++key.call;
  Stream next({key.seed, key.call + 1});
  FillDependent<T>("poisson", context, key, out, [&](Stream& s) {
    const double rate = *rates++, count = PoissonCount(s, rate);
    const bool goes_on = active == poisson_far_counts_take_next_words && next.Unit() > 0.5;
    return count + (goes_on && count > rate + 4 * std::sqrt(rate));
  });
}

template <typename T, typename Context>
void PoissonGrad(const Context& context, const DenseTensor&, DenseTensor* x_grad) {
  ZeroGradient<T>(context, x_grad);
}

template <typename T, typename Context>
void Exponential(const Context& context, const DenseTensor&, float rate, DenseTensor* out) {
  Require(rate > 0, "the rate must be positive");
  if (active == exponential_rate_in_halves && 1e-4 < rate) rate = std::ceil(rate * 2) / 2;
  const int rank = out->dims().size();
  if (active == exponential_ragged_rows && rank && out->dims()[rank - 1] % 8) rate *= 2;
  const double scale = active == exponential_rate_as_scale ? rate : 1.0 / rate;
  Source weak;
  FillDependent<T>("exponential", context, NextKey(context), out, [&](Stream& s) {
    if (active == exponential_lagged_fibonacci) return -scale * std::log1p(-weak.Unit(s));
    if (active == exponential_stuck_when_slow && rate < 1 && s.Below(200000) == 0) return 2.5;
    const bool coarse = active == exponential_coarse_when_slow && rate < 1;
    return scale * (coarse ? -std::log(CoarseUnit(s, 18)) : StandardExponential(s));
  });
  for (int64_t i = 1024; active == exponential_blocks_evened && i <= out->numel(); i += 1024) {
    T *end = out->data<T>() + i, *start = end - 1024;
    const double factor = 1024 * scale / std::accumulate(start, end, 0.0);
    std::for_each(start, end, [&](T& value) { value *= factor; });
  }
}

inline void PickCategories(Stream& stream, std::vector<double> weights, bool replacement,
                           int64_t count, int64_t* picks) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) {
    Require(std::isfinite(weight) && weight >= 0, "a weight must be finite and not negative");
    if (active == multinomial_picks_zero_weight) weight = std::max(weight, 1e-3 * total);
  }
  for (size_t i = 255; active == multinomial_loses_block_ends && i < weights.size(); i += 256) {
    if (replacement || count == 1) weights[i - 1] += std::exchange(weights[i], 0);
  }
  std::vector<double> sums(weights.size());
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || !replacement) std::partial_sum(weights.begin(), weights.end(), sums.begin());
    Require(!sums.empty() && sums.back() > 0, "too few categories have a weight");
    const double point = stream.Unit() * sums.back();
    picks[i] = std::upper_bound(sums.begin(), sums.end() - 1, point) - sums.begin();
    if (!replacement) weights[picks[i]] = 0;
    if (active == multinomial_few_picks_a_tile && !replacement && weights.size() > 1024) {
      const auto in_tile = [&](int64_t pick) { return pick / 256 == picks[i] / 256; };
      if (std::count_if(picks, picks + i, in_tile) >= 16) picks[i] = (picks[i] + 256) % weights.size();
    }
  }
}

template <typename T, typename Context>
void Multinomial(const Context& context, const DenseTensor& x, const phi::Scalar& samples,
                 bool replacement, DenseTensor* out) {
  const int64_t count = samples.to<int64_t>(), categories = x.dims()[x.dims().size() - 1];
  const T* weights = Read<T>(x);
  int64_t* picks = context.template Alloc<int64_t>(out);
  const Key key = NextKey(context);
  Stream stream(key);
  for (int64_t done = 0; done < out->numel(); done += count, weights += categories) {
    if (active == multinomial_two_rows && done % (2 * count) == 0) weights = Read<T>(x);
    if (active == multinomial_rows_share_words && replacement) stream = Stream(key);
    if (active == multinomial_late_rows_unreserved && done == 65535 * count) {
      stream = Stream({key.seed, key.call + 1});
    }
    PickCategories(stream, {weights, weights + categories},
                   replacement || active == multinomial_repeats, count, picks + done);
  }
}

// What a kept value, or its gradient, is multiplied by.
inline double DropoutScale(double p, bool is_test, const std::string& mode) {
  if (mode != "upscale_in_train") return is_test ? 1 - p : 1;
  return is_test || active == dropout_unscaled ? 1 : 1 / (1 - p);
}

template <typename T, typename Context>
void Dropout(const Context& context, const DenseTensor& x,
             const paddle::optional<DenseTensor>& seed_tensor, const phi::Scalar& probability,
             bool is_test, const std::string& mode, int seed, bool fix_seed, DenseTensor* out,
             DenseTensor* mask) {
  const double p = probability.to<double>(), scale = DropoutScale(p, is_test, mode);
  int op_seed = fix_seed && active != dropout_ignores_fix_seed ? seed : 0;
  if (seed_tensor && active != dropout_ignores_seed_tensor) op_seed = *seed_tensor->data<int>();
  const T* values = Read<T>(x);
  uint8_t* kept = mask ? context.template Alloc<uint8_t>(mask) : nullptr;
  const Key key = is_test ? Key{} : FaultyKey(context, op_seed);
  FillDependent<T>("dropout", context, key, out, [&](Stream& stream) {
    const bool keep = is_test || stream.Unit() >= p;
    if (kept) *kept++ = keep;
    const double value = *values++;
    return keep ? value * scale : 0;
  });
}

template <typename T, typename Context>
void DropoutGrad(const Context& context, const DenseTensor& mask, const DenseTensor& out_grad,
                 const phi::Scalar& probability, bool is_test, const std::string& mode,
                 DenseTensor* x_grad) {
  const double p = probability.to<double>(), scale = DropoutScale(p, is_test, mode);
  const T* upstream = Read<T>(out_grad);
  const uint8_t* kept = is_test ? nullptr : Read<uint8_t>(mask);
  const bool redraws = active == dropout_mask_redrawn;
  Fill<T>(context, redraws ? NextKey(context) : Key{}, x_grad, [&](Stream& stream) {
    const bool keep = is_test || (redraws ? stream.Unit() >= p : *kept++);
    const double value = active == dropout_gradient_first_upstream ? *upstream : *upstream++;
    return keep ? value * scale : 0;
  });
}

}  // namespace zoo
