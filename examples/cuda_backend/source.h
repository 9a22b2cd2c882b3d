// Where the plug-in's own kernels get their random numbers. The stream is the same on every card.
#pragma once

#include "plugin.h"

namespace plugin {

// One element's words: a Philox subsequence of its own.
class Words {
 public:
  __device__ Words(uint64_t seed, uint64_t element, uint64_t offset) {
    curand_init(seed, element, offset, &state_);
  }

  __device__ uint64_t Next() {
    const uint64_t high = curand(&state_);
    return high << 32 | curand(&state_);
  }

  // Uniform on (0, 1), with 52 bits.
  __device__ double Unit() { return ((Next() >> 12) + 0.5) * 0x1p-52; }

  __device__ double Gumbel() { return -log(-log(Unit())); }

 private:
  curandStatePhilox4_32_10_t state_;
};

// Making one takes a call's words from the card's generator.
class Source {
 public:
  explicit Source(const GPUContext& context) {
    std::tie(seed_, offset_) = context.GetGenerator()->IncrementOffset(kReserved);
  }

  __device__ Words operator[](int64_t element) const { return Words(seed_, element, offset_); }

 private:
  // Words for each element. A sampler that rejects takes a varying number, and the next call must
  // get none of them. This is enough for 1,024 rejections in a row.
  static constexpr uint64_t kReserved = 4096;

  uint64_t seed_, offset_;
};

}  // namespace plugin
