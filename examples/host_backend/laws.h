// Samplers: each checks its parameters, then turns a stream into doubles that follow its distribution.
#pragma once

#include <algorithm>
#include <cmath>

#include "require.h"
#include "stream.h"

namespace host_npu {

inline double StandardExponential(Stream& stream) { return -std::log(1 - stream.Unit()); }

// The standard normal by the ziggurat method: layers of equal area cover the density, and a point
// of a random layer counts if it lies under the curve. Nearly every value costs just one word.
class Ziggurat {
 public:
  Ziggurat() {
    const double area = kTail * Density(kTail) + std::sqrt(M_PI / 2) * std::erfc(kTail / M_SQRT2);
    edge_[0] = area / Density(kTail);
    edge_[1] = kTail;
    for (int i = 2; i < kLayers; ++i) {
      edge_[i] = std::sqrt(-2 * std::log(Density(edge_[i - 1]) + area / edge_[i - 1]));
    }
  }

  double operator()(Stream& stream) const {
    for (;;) {
      // The layer and the position take separate bits of the word.
      const uint64_t word = stream.Word();
      const int layer = word % kLayers;
      const double x = (static_cast<int64_t>(word) >> 8) * 0x1p-55 * edge_[layer];
      if (std::abs(x) < edge_[layer + 1]) return x;
      if (layer == 0) return std::copysign(Tail(stream), x);
      const double bottom = Density(edge_[layer]), top = Density(edge_[layer + 1]);
      if (bottom + (top - bottom) * stream.Unit() < Density(x)) return x;
    }
  }

 private:
  static constexpr int kLayers = 256;
  static constexpr double kTail = 3.6541528853610088;  // makes the top layer end at the peak

  static double Density(double x) { return std::exp(-x * x / 2); }

  static double Tail(Stream& stream) {
    for (;;) {
      const double beyond = StandardExponential(stream) / kTail;
      if (StandardExponential(stream) >= beyond * beyond / 2) return kTail + beyond;
    }
  }

  double edge_[kLayers + 1] = {};
};

inline const Ziggurat StandardNormal;

class Normal {
 public:
  Normal(double mean, double std) : mean_(mean), std_(std) {
    Require(std::isfinite(mean), "mean must be finite");
    Require(std::isfinite(std) && std >= 0, "std must be finite and not negative");
  }

  double operator()(Stream& stream) const { return mean_ + std_ * StandardNormal(stream); }

 private:
  double mean_, std_;
};

// A normal restricted to [a, b], by rejection. Inverting the CDF would lose all precision a few
// std from the mean; here the proposal suits the bounds, and a good share is accepted for any.
class TruncatedNormal {
 public:
  TruncatedNormal(double mean, double std, double a, double b)
      : normal_(mean, std), mean_(mean), std_(std), a_(a), b_(b) {
    Require(a <= b, "a must not exceed b");
    peak_ = std::clamp(mean, a, b);
    Require(std::isfinite(peak_), "[a, b] must hold a finite value");
    gap_ = std::abs(peak_ - mean) / std;
    width_ = (b - a) / std;
    rate_ = (gap_ + std::hypot(gap_, 2)) / 2;
  }

  double operator()(Stream& stream) const {
    if (std_ == 0) return peak_;
    if (width_ * rate_ < 2) return FromUniform(stream);
    return gap_ == 0 ? FromNormal(stream) : FromExponential(stream);
  }

 private:
  // The density changes little between the bounds.
  double FromUniform(Stream& stream) const {
    for (;;) {
      const double value = a_ + (b_ - a_) * stream.Unit();
      const double distance = std::abs(value - peak_) / std_;
      if (StandardExponential(stream) >= distance * (gap_ + distance / 2)) return value;
    }
  }

  // The bounds are wide and hold the mean.
  double FromNormal(Stream& stream) const {
    for (;;) {
      const double value = normal_(stream);
      if (a_ <= value && value <= b_) return value;
    }
  }

  // The bounds lie in one tail. Measuring from the nearer one keeps every digit.
  double FromExponential(Stream& stream) const {
    for (;;) {
      const double distance = StandardExponential(stream) / rate_;
      const double excess = distance - 1 / rate_;
      if (distance <= width_ && StandardExponential(stream) >= excess * excess / 2) {
        return peak_ + std::copysign(distance * std_, peak_ - mean_);
      }
    }
  }

  Normal normal_;
  double mean_, std_, a_, b_;
  double peak_;   // the point of [a, b] nearest to the mean
  double gap_;    // from the mean to the peak, in std
  double width_;  // from a to b, in std
  double rate_;   // of the exponential proposal that is accepted most often
};

// Whole numbers in [from, to). Unsigned arithmetic keeps the widest ranges from overflowing.
class Integers {
 public:
  Integers(int64_t from, int64_t to) : from_(from), range_(to - from_) {
    Require(from < to, "from must be less than to");
  }

  int64_t operator()(Stream& stream) const { return from_ + stream.Below(range_); }

 private:
  uint64_t from_, range_;
};

}  // namespace host_npu
