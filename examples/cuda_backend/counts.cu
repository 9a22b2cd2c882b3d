// bernoulli, poisson and binomial, with a stream of the plug-in's own. All arithmetic is in double.
#include "source.h"

namespace plugin {

// Below this mean a count is found by inversion. From here on, by Hörmann's transformed rejection.
constexpr double kLeastForRejection = 10;

// Walks up from 0. next(k) is the chance of k + 1 over that of k.
template <typename Next>
__device__ double Invert(double unit, double chance_of_zero, Next next) {
  double k = 0;
  for (double chance = chance_of_zero; unit > chance && chance > 0; ++k) {
    unit -= chance;
    chance *= next(k);
  }
  return k;
}

// A hat over the counts from 0 to `most`.
struct Hat {
  double a, b, centre, height, most;

  template <typename LogChance>
  __device__ double Draw(Words& words, LogChance log_chance) const {
    for (;;) {
      const double u = words.Unit() - 0.5, edge = 0.5 - fabs(u);
      const double k = floor((2 * a / edge + b) * u + centre);
      const double level = words.Unit() * height / (a / (edge * edge) + b);
      if (k >= 0 && k <= most && log(level) <= log_chance(k)) return k;
    }
  }
};

__device__ double DrawPoisson(Words words, double rate) {
  if (rate < kLeastForRejection) {
    return Invert(words.Unit(), exp(-rate), [=](double k) { return rate / (k + 1); });
  }
  const double b = 0.931 + 2.53 * sqrt(rate);
  const Hat hat{-0.059 + 0.02483 * b, b, rate + 0.43, 1.1239 + 1.1328 / (b - 3.4), INFINITY};
  return hat.Draw(words, [=](double k) { return k * log(rate) - rate - lgamma(k + 1); });
}

// For p up to 1/2.
__device__ double DrawBinomial(Words words, double n, double p) {
  const double odds = p / (1 - p);
  if (n * p < kLeastForRejection) {
    const auto next = [=](double k) { return odds * (n - k) / (k + 1); };
    return fmin(Invert(words.Unit(), exp(n * log1p(-p)), next), n);
  }
  const double std = sqrt(n * p * (1 - p)), b = 1.15 + 2.53 * std, mode = floor((n + 1) * p);
  const Hat hat{-0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, (2.83 + 5.1 / b) * std, n};
  const double at_mode = lgamma(mode + 1) + lgamma(n - mode + 1);
  return hat.Draw(words, [=](double k) {
    return at_mode - lgamma(k + 1) - lgamma(n - k + 1) + (k - mode) * log(odds);
  });
}

// The values of `x`, once each is known to lie in [0, most]. A NaN could keep a loop from ending.
template <typename T>
const T* UpTo(const GPUContext& context, const DenseTensor& x, double most, const char* name) {
  const T* values = Data<T>(x);
  const auto valid = [=] __device__(int64_t i) {
    return static_cast<double>(values[i]) >= 0 && static_cast<double>(values[i]) <= most;
  };
  REQUIRE(All(context, x.numel(), valid), "Each %s must be from 0 to %g.", name, most);
  return values;
}

// Past this, a double is too coarse for the logarithm of a count's chance.
constexpr double kLargestCount = 0x1p40;

template <typename T, typename Context>
void Bernoulli(const Context& context, const DenseTensor& x, DenseTensor* out) {
  const T* chances = UpTo<T>(context, x, 1, "probability");
  const Source source(context);
  Tabulate<T>(context, out, [=] __device__(int64_t i) {
    return source[i].Unit() < static_cast<double>(chances[i]) ? 1.0f : 0.0f;
  });
}

template <typename T, typename Context>
void Poisson(const Context& context, const DenseTensor& x, DenseTensor* out) {
  const T* rates = UpTo<T>(context, x, kLargestCount, "rate");
  const Source source(context);
  Tabulate<T>(context, out, [=] __device__(int64_t i) {
    return DrawPoisson(source[i], static_cast<double>(rates[i]));
  });
}

template <typename T, typename Context>
void Binomial(const Context& context, const DenseTensor& count, const DenseTensor& prob,
              DenseTensor* out) {
  const T* counts = UpTo<T>(context, count, kLargestCount, "count");
  const T* chances = UpTo<T>(context, prob, 1, "probability");
  const Source source(context);
  Tabulate<int64_t>(context, out, [=] __device__(int64_t i) {
    const double n = static_cast<double>(counts[i]), p = static_cast<double>(chances[i]);
    return p <= 0.5 ? DrawBinomial(source[i], n, p) : n - DrawBinomial(source[i], n, 1 - p);
  });
}

}  // namespace plugin

REGISTER(bernoulli, Bernoulli, FLOATS)
REGISTER(poisson, Poisson, FLOATS)
REGISTER_AND(binomial, Binomial, FLOATS) { kernel->OutputAt(0).SetDataType(phi::DataType::INT64); }
