// Weak and sound generators, each as a stream of 32-bit words. $GENERATOR names the one to use.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>

using Words = std::function<uint32_t()>;

// SplitMix64's mixing function, so that no generator suffers from a small seed.
inline uint64_t Mixed(uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

// PCG XSL RR 128/64. Each output gives two words.
class Pcg64 {
 public:
  explicit Pcg64(uint64_t seed) : state_(Wide{seed} << 64 | Mixed(seed)) {}

  uint32_t operator()() {
    if ((second_ = !second_)) return output_ >> 32;
    state_ = state_ * (Wide{0x2360ED051FC65DA4} << 64 | 0x4385DF649FCCF645) + 1;
    const uint64_t folded = state_ >> 64 ^ state_;
    const unsigned turn = state_ >> 122;
    return output_ = folded >> turn | folded << (-turn & 63);
  }

 private:
  using Wide = unsigned __int128;
  Wide state_;
  uint64_t output_ = 0;
  bool second_ = true;
};

// Philox4x32 on the counters 0, 1, 2, ...
class Philox {
 public:
  Philox(uint64_t key, int rounds) : key_(key), rounds_(rounds) {}

  uint32_t operator()() {
    if (used_ % 4 == 0) {
      uint32_t a = used_ / 4, b = used_ / 4 >> 32, c = 0, d = 0, low = key_, high = key_ >> 32;
      for (int round = 0; round < rounds_; ++round, low += 0x9E3779B9, high += 0xBB67AE85) {
        const uint64_t left = uint64_t{a} * 0xD2511F53, right = uint64_t{c} * 0xCD9E8D57;
        a = right >> 32 ^ b ^ low, b = right, c = left >> 32 ^ d ^ high, d = left;
      }
      block_ = {a, b, c, d};
    }
    return block_[used_++ % 4];
  }

 private:
  uint64_t key_, used_ = 0;
  int rounds_;
  std::array<uint32_t, 4> block_{};
};

// A sound bit fills the place that a 31-bit generator leaves, so that its width is no fault.
template <uint64_t kFactor, uint64_t kModulus>
Words Lehmer(uint64_t seed) {
  return [state = seed % (kModulus - 2) | 1, filler = Pcg64(seed)]() mutable -> uint32_t {
    state = state * kFactor % kModulus;
    return state << 1 | filler() >> 31;
  };
}

inline Words Generator(uint64_t seed) {
  const char* variable = std::getenv("GENERATOR");
  const std::string name = variable ? variable : "";
  seed = Mixed(seed + 0x9E3779B97F4A7C15);
  if (name == "randu") return Lehmer<65539, 2147483648>(seed);
  if (name == "minstd") return Lehmer<48271, 2147483647>(seed);
  if (name == "lcg32") return [x = uint32_t(seed)]() mutable { return x = x * 1664525 + 1013904223; };
  if (name == "xorshift32") {
    return [x = uint32_t(seed | 1)]() mutable { return x ^= x << 13, x ^= x >> 17, x ^= x << 5; };
  }
  if (name.rfind("philox", 0) == 0) return Philox(seed, std::stoi(name.substr(6)));
  if (name == "bits16") return [sound = Pcg64(seed)]() mutable { return sound() & 0xFFFF0000; };
  if (name == "mt19937") return std::mt19937(seed);
  if (name == "pcg64") return Pcg64(seed);
  std::fprintf(stderr, "GENERATOR=%s is not in benchmarks/generators/words.h\n", name.c_str());
  std::abort();
}
