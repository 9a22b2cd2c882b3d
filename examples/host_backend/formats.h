// Number formats. Values are drawn in double and rounded, to nearest, when they are stored.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "paddle/phi/common/data_type.h"
#include "require.h"

namespace host_npu {

using phi::dtype::bfloat16;
using phi::dtype::float16;
using complex64 = phi::dtype::complex<float>;
using complex128 = phi::dtype::complex<double>;

// An element of type T is kCount numbers of type Type.
template <typename T>
struct Parts {
  using Type = T;
  static constexpr int kCount = 1;
};
template <typename T>
struct Parts<phi::dtype::complex<T>> {
  using Type = T;
  static constexpr int kCount = 2;
};

// The precision and range of T, in types that arithmetic works on.
template <typename T>
struct Format : std::numeric_limits<T> {};
template <>
struct Format<float16> {
  static constexpr int digits = 11, min_exponent = -13;
  static constexpr double max() { return 65504; }
};
template <>
struct Format<bfloat16> {
  static constexpr int digits = 8, min_exponent = -125;
  static constexpr double max() { return 0x1.FEp127; }
};

// The largest finite value of T that is at most x. A long double holds every int64 exactly.
template <typename T>
long double Floor(long double x) {
  x = std::min<long double>(x, Format<T>::max());
  int exponent = 0;
  std::frexp(x, &exponent);
  const long double step =
      std::ldexp(1.0L, std::max(exponent, Format<T>::min_exponent) - Format<T>::digits);
  return std::floor(x / step) * step;
}

// The values of T inside [low, high]. Rounding can carry a value over a bound that T cannot
// hold, or on to one that is excluded; a value that went through Keep stays inside.
template <typename T>
class Interval {
 public:
  Interval(long double low, long double high) : first_(0 - Floor<T>(-low)), last_(Floor<T>(high)) {
    Require(first_ <= last_, "the dtype has no value between the bounds");
  }

  double Keep(double value) const { return std::clamp(value, first_, last_); }

 private:
  double first_, last_;
};

}  // namespace host_npu
