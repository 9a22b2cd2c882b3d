// uniform and randint, correct but for their words, which come from $GENERATOR.
#include "kernels.h"
#include "paddle/phi/core/kernel_registry.h"
#include "words.h"

namespace {

Words ForThisCall(const phi::DeviceContext& context, int op_seed = 0) {
  const host_npu::Key key = host_npu::NextKey(context, op_seed);
  return Generator(Mixed(key.seed + key.is_op_seed * 0x9E3779B97F4A7C15) + key.call);
}

// A float32 takes the first 24 bits of a word, and a float64 the first 53 of two.
template <typename T, typename Context>
void Uniform(const Context& context, const phi::IntArray& shape, phi::DataType,
             const phi::Scalar& min, const phi::Scalar& max, int seed, phi::DenseTensor* out) {
  const double low = min.to<double>(), high = max.to<double>();
  host_npu::Require(low <= high && std::isfinite(high - low), "min and max must be in order");
  const host_npu::Interval<T> inside(low, std::nexttoward(static_cast<long double>(high), low));
  const Words next = ForThisCall(context, seed);
  out->Resize(common::make_ddim(shape.GetData()));
  std::generate_n(context.template Alloc<T>(out), out->numel(), [&] {
    const uint64_t word = next();
    const double unit = sizeof(T) == 4 ? (word >> 8) * 0x1p-24 : (word << 21 | next() >> 11) * 0x1p-53;
    return inside.Keep(low + (high - low) * unit);
  });
}

// The remainder of a word, so its last bits. Words past the last whole range are drawn again.
template <typename T, typename Context>
void Randint(const Context& context, int low, int high, const phi::IntArray& shape, phi::DataType,
             phi::DenseTensor* out) {
  host_npu::Require(low < high, "low must be less than high");
  const uint64_t range = int64_t{high} - low, usable = (uint64_t{1} << 32) / range * range;
  const Words next = ForThisCall(context);
  out->Resize(common::make_ddim(shape.GetData()));
  std::generate_n(context.template Alloc<T>(out), out->numel(), [&] {
    uint64_t word = next();
    while (word >= usable) word = next();
    return static_cast<T>(low + static_cast<int64_t>(word % range));
  });
}

}  // namespace

PD_REGISTER_PLUGIN_KERNEL(uniform, host_npu, ALL_LAYOUT, Uniform, float, double) {}
PD_REGISTER_PLUGIN_KERNEL(randint, host_npu, ALL_LAYOUT, Randint, int32_t) {}
