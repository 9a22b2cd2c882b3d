// Stand-ins for the example's kernels. Only those of the faulty op are put to use.
#pragma once

#include <unistd.h>

#include <fstream>
#include <stdexcept>

#include "seeding.h"
#include "storing.h"
#include "trap.h"

namespace zoo {

inline void MaybeDie(const DenseTensor& out) {
  Require(Works("launches"), "an earlier kernel trapped");
  if (active == segfault || (active == crashes_on_empty && out.numel() == 0)) Segfault();
  Require(active != always_raises, "the zoo's kernel is broken");
  if (active == claims_no_memory) {
    PADDLE_THROW(common::errors::ResourceExhausted("Out of memory in the zoo's kernel."));
  }
  if (active == exits_at_once) _exit(0);
  if (active == killed_from_outside && out.numel() == 0) {
    const char* name = std::getenv("ZOO_SIGNAL");
    const std::string command = "kill -s " + std::string(name ? name : "KILL") + " $PPID";
    if (std::system(command.c_str()) == 0) sleep(60);
  }
  Require(active != helper_missing, "The kernel `erfinv` is not registered");
  if (active == aborts) std::abort();
  if (active == throws) throw std::runtime_error("the zoo's kernel threw");
  if (active == exits_zero) std::exit(0);
  if (active == hangs || active == gaussian_hangs) {
    // Tells a test which process is stuck.
    if (const char* path = std::getenv("ZOO_HUNG")) std::ofstream(path) << getpid();
    for (;;) pause();
  }
}

template <typename T, typename Context>
void FaultyGaussianInplace(const Context& context, const DenseTensor&, float mean, float std,
                           int seed, DenseTensor* out) {
  MaybeDie(*out);
  if (active == traps_on_invalid && std < 0) Trap(), std = -std;
  if (active == negative_std_accepted) std = std::abs(std);
  NormalParts<T>(mean, std);  // refuses what the sound kernel refuses
  if (active == half_std_too_wide && sizeof(T) == 2) std *= 1.02f;
  const Key key = FaultyKey(context, seed);
  Store<T>(context, Normals(key, out->dims(), Parts<T>::kCount, mean, std), out);
}

template <typename T, typename Context>
void FaultyGaussian(const Context& context, const phi::IntArray& shape, float mean, float std,
                    int seed, phi::DataType, DenseTensor* out) {
  out->Resize(common::make_ddim(shape.GetData()));
  if (active == shape_flattened) out->Resize({out->numel()});
  FaultyGaussianInplace<T>(context, *out, mean, std, seed, out);
  if (active == always_traps || (active == traps_on_empty && out->numel() == 0)) Trap();
  if (active == traps_without_helper && out->numel() == 0) {
    Trap();
    Require(false, "The kernel `erfinv` is not registered");
  }
  // The first process of a test has ZOO_FIRST set to its own id.
  const char* first = std::getenv("ZOO_FIRST");
  if (active == traps_in_second_process && first && std::atoi(first) != getpid()) Trap();
}

template <typename T, typename Context>
void FaultyGaussianInplaceGrad(const Context& context, const DenseTensor& out_grad, float, float,
                               int, DenseTensor* x_grad) {
  StoreGradient<T>(context, out_grad, x_grad);
}

template <typename T, typename Context>
void FaultyTruncatedGaussian(const Context& context, const std::vector<int>&, float mean, float std,
                             int seed, float a, float b, phi::DataType, DenseTensor* out) {
  MaybeDie(*out);
  const Key key = FaultyKey(context, seed);
  Store<T>(context, TruncatedNormals<T>(key, out->numel(), mean, std, a, b), out);
}

// How far above `from` a draw lands.
inline long double FaultyOffset(Stream& stream, uint64_t range) {
  switch (active) {
    case includes_to: return stream.Below(range + 1);
    case misses_last: return stream.Below(range - 1);
    case ends_half_weight: return std::round(stream.Unit() * (range - 1.0L));
    case modulo_bias: return (stream.Word() >> (range >> 32 ? 0 : 32)) % range;
    case scaled_float: return std::floor(stream.Below(1 << 24) * 0x1p-24L * range);
    default: return stream.Below(range);
  }
}

template <typename T, typename Context>
void FaultyRandom(const Context& context, const DenseTensor& x, int64_t from, int64_t to,
                  DenseTensor* out) {
  MaybeDie(*out);
  if (active == random_gradient_passes_through) return Random<T>(context, x, from, to, out);
  Require(from < to, "from must be less than to");
  Require(active == range_wraps || to - 1 <= Format<T>::max(), "to exceeds the dtype");
  const uint64_t range = static_cast<uint64_t>(to) - from;
  const long double start = active == from_ignored ? 0 : from;
  Fill<T>(context, NextKey(context), out, [&](Stream& stream) {
    const long double value = start + FaultyOffset(stream, range);
    if constexpr (std::is_integral_v<T>) {
      return static_cast<int64_t>(value);
    } else {
      return static_cast<double>(value) + (active == not_whole ? stream.Unit() : 0);
    }
  });
}

template <typename T, typename Context>
void FaultyRandomGrad(const Context& context, const DenseTensor& out_grad, int64_t, int64_t,
                      DenseTensor* x_grad) {
  StoreGradient<T>(context, out_grad, x_grad);
}

template <typename T, typename Context>
void FaultyUniform(const Context& context, const phi::IntArray& shape, phi::DataType dtype,
                   const phi::Scalar& min, const phi::Scalar& max, int seed, DenseTensor* out) {
  const double low = min.to<double>(), high = max.to<double>();
  if (active == uniform_max_as_width) {
    return Uniform<T>(context, shape, dtype, min, low + high, seed, out);
  }
  if (active == uniform_bounds_narrowed) {
    return Uniform<T>(context, shape, dtype, float(low), float(high), seed, out);
  }
  out->Resize(common::make_ddim(shape.GetData()));
  Source source;
  FillDependent<T>("uniform", context, NextKey(context, seed), out, [&](Stream& stream) {
    const bool coarse = active == uniform_coarse_when_negative && high < 0;
    return low + (high - low) * (coarse ? CoarseUnit(stream, 14) : source.Unit(stream));
  });
}

template <typename T, typename Context>
void FaultyBernoulli(const Context& context, const DenseTensor& x, DenseTensor* out) {
  if (active == bernoulli_overwrites_input) {
    Bernoulli<T>(context, x, out);
    std::copy_n(out->data<T>(), x.numel(), const_cast<T*>(x.data<T>()));
    return;
  }
  const T* next = x.numel() == 0 ? nullptr : x.data<T>();
  Fill<T>(context, NextKey(context), out, [&](Stream& stream) -> float {
    const double p = static_cast<double>(*next++);
    if (active == bernoulli_zero_fires) return stream.Below(4096) <= p * 4096;
    return stream.Below(64) < std::floor(p * 64);
  });
}

// A view with the axes' lengths in a new order, and the values left in the old one.
inline void Relabel(const DenseTensor& x, const std::vector<int>& axes, DenseTensor* out) {
  std::vector<int64_t> shape;
  for (int axis : axes) shape.push_back(x.dims()[axis < 0 ? axis + axes.size() : axis]);
  *out = DenseTensor(x.Holder(), phi::DenseTensorMeta(x.dtype(), common::make_ddim(shape)));
}

template <typename T, typename Context>
void FaultyTranspose(const Context&, const DenseTensor& x, const std::vector<int>& axes,
                     DenseTensor* out) {
  Relabel(x, axes, out);
}

template <typename T, typename Context>
void FaultyTransposeGrad(const Context&, const DenseTensor& out_grad, const std::vector<int>& axes,
                         DenseTensor* x_grad) {
  std::vector<int> inverse(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) inverse[(axes[i] + axes.size()) % axes.size()] = i;
  Relabel(out_grad, inverse, x_grad);
}

}  // namespace zoo
