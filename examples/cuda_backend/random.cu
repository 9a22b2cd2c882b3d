// Tensor.random_, with the stream of Paddle's GPU kernel, and so with its biases.
#include "draw.h"
#include "paddle/phi/kernels/random_kernel.h"

namespace plugin {

// Ranges from here up take 64-bit words; smaller ones take 32-bit words.
constexpr uint64_t kWideRange = 1 << 28;

template <typename T, typename Word>
void DrawModulo(const GPUContext& context, DenseTensor* out, int64_t first, uint64_t count) {
  Draw<T>(context, out, funcs::uniform_distribution<Word>(),
          funcs::uniform_int_from_to_distribution<T, Word>(count, first));
}

template <typename T, typename Context>
void Random(const Context& context, const DenseTensor&, int64_t from, int64_t to,
            DenseTensor* out) {
  // A float type cannot hold every integer: the wheel's helpers move the ends inwards.
  int64_t first = from, end = to;
  if constexpr (!std::is_integral_v<T>) {
    first = phi::update_from<T>(from);
    end = phi::update_to<T>(to);
  }
  REQUIRE(first < end, "random_ has no value of this dtype in [%d, %d).", from, to);
  const uint64_t count = static_cast<uint64_t>(end) - first;
  const auto draw = count < kWideRange ? DrawModulo<T, uint32_t> : DrawModulo<T, uint64_t>;
  draw(context, out, first, count);
}

}  // namespace plugin

REGISTER(random, Random, FLOATS, int, int64_t)
