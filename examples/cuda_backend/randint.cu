// randint, with the stream of Paddle's GPU kernel.
#include "draw.h"

namespace plugin {

template <typename T, typename Context>
void Randint(const Context& context, int low, int high, const phi::IntArray& shape, DataType,
             DenseTensor* out) {
  REQUIRE(low < high, "randint needs low < high, but got %d and %d.", low, high);
  out->Resize(common::make_ddim(shape.GetData()));
  Draw<T>(context, out, funcs::uniform_distribution<uint32_t>(),
          funcs::uniform_int_transform<T, uint32_t>(low, high));
}

}  // namespace plugin

REGISTER(randint, Randint, int, int64_t)
