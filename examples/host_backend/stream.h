// The generator: Philox4x64-10, a counter-based one, so a key is its whole state.
#pragma once

#include <array>
#include <cstdint>

namespace host_npu {

// Names the stream of one kernel call. Different keys give streams that never overlap.
struct Key {
  uint64_t seed;
  uint64_t call;
  bool is_op_seed = false;
};

class Stream {
 public:
  explicit Stream(Key key) : key_(key) {}

  uint64_t Word() {
    if (used_ == words_.size()) Refill();
    return words_[used_++];
  }

  // Uniform on [0, 1), in steps of 2^-53.
  double Unit() { return (Word() >> 11) * 0x1p-53; }

  // Uniform on [0, range). Rejecting the 2^64 mod range surplus words removes all bias.
  uint64_t Below(uint64_t range) {
    for (;;) {
      const Wide product = Wide{Word()} * range;
      const uint64_t low = product;
      if (low >= range || low >= -range % range) return product >> 64;
    }
  }

 private:
  using Wide = unsigned __int128;

  void Refill() {
    uint64_t a = block_++, b = key_.call, c = 0, d = 0;
    uint64_t key0 = key_.seed, key1 = key_.is_op_seed;
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
      const Wide left = Wide{a} * 0xD2E7470EE14C6C93, right = Wide{c} * 0xCA5A826395121157;
      a = (right >> 64) ^ b ^ key0;
      b = right;
      c = (left >> 64) ^ d ^ key1;
      d = left;
      key0 += 0x9E3779B97F4A7C15;
      key1 += 0xBB67AE8584CAA73B;
    }
    words_ = {a, b, c, d};
    used_ = 0;
  }

  Key key_;
  uint64_t block_ = 0;
  std::array<uint64_t, 4> words_{};
  unsigned used_ = 4;
};

}  // namespace host_npu
