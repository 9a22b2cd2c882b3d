// The quantile function of a normal distribution cut to [a, b], in double and accurate in both tails.
#pragma once

#include <cmath>
#include <cstdint>

namespace plugin {

class TruncatedNormal {
 public:
  TruncatedNormal(double mean, double std, double a, double b) : mean_(mean), a_(a), b_(b) {
    // Mirror the distribution if need be, so that `near_` is the bound with more mass and far_ >= |near_|.
    const bool mirrored = mean - a > b - mean;
    scale_ = mirrored ? -std : std;
    edge_ = mirrored ? b : a;
    near_ = (edge_ - mean) / scale_;
    far_ = ((mirrored ? a : b) - mean) / scale_;
  }

  // Maps a uniform 64-bit word to a value.
  __host__ __device__ double operator()(uint64_t word) const {
    // The shares of the mass on either side of the value: each is exact where it is small.
    const double below = (word + 0.5) * 0x1p-64, above = (~word + 0.5) * 0x1p-64;
    const double value = scale_ == 0       ? mean_
                         : near_ < kRemote ? mean_ + scale_ * Quantile(below, above)
                                           : edge_ + scale_ * Excess(below, above);
    return fmin(fmax(value, a_), b_);
  }

 private:
  // Tail probabilities underflow a double a little past 37 standard deviations.
  static constexpr double kRemote = 30;

  // Inverts whichever of the two tail probabilities is the smaller.
  __host__ __device__ double Quantile(double below, double above) const {
    const double mass = normcdf(-near_) - normcdf(-far_);
    const double upper = normcdf(-far_) + above * mass;
    return upper < 0.5 ? -normcdfinv(upper) : normcdfinv(normcdf(near_) + below * mass);
  }

  // The distance past a remote `near_`, by Newton's method on the logarithm of the tail.
  __host__ __device__ double Excess(double below, double above) const {
    const double target = -log(above + below * exp(-Decay(far_ - near_)));
    double t = 0;
    for (int step = 0; step < 6; ++step) t += (target - Decay(t)) * Mills(near_ + t);
    return t;
  }

  // -log(P(Z > near + t) / P(Z > near)); its slope is 1 / Mills(near + t).
  __host__ __device__ double Decay(double t) const {
    return t * (near_ + t / 2) - log(Mills(near_ + t) / Mills(near_));
  }

  // P(Z > z) over the density at z.
  __host__ __device__ static double Mills(double z) {
    return sqrt(M_PI / 2) * erfcx(z * M_SQRT1_2);
  }

  double mean_, a_, b_, scale_, edge_, near_, far_;
};

}  // namespace plugin
