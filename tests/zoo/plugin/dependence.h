// Faults in how values depend on each other: along axes, between calls and in series; and values
// that are coarse or seldom stuck.
#pragma once

#include <vector>

#include "fault.h"

namespace zoo {

// The key that the faulty op draws with, in place of the one that it was given.
inline Key NeighbourKey(Key key, size_t item_bytes) {
  switch (active) {
    case exponential_reuses_words: --key.call; break;
    case dropout_never_advances:
    case randint_never_advances: key.call = 0; break;
    case dropout_takes_next_words: ++key.call; break;
    case randint_dtypes_share_words: key = {~key.seed, key.call + (item_bytes == 4)}; break;
    default: break;
  }
  return key;
}

// After how many elements the stream starts again, or 0.
inline int64_t RestartPeriod(const phi::DDim& shape) {
  if (active == dropout_one_mask_a_batch && shape.size() == 2) return shape[1];
  if (active == poisson_channels_repeat && shape.size() == 4) return shape[2] * shape[3];
  if (active == exponential_samples_repeat && shape.size() == 5) {
    return shape[1] * shape[2] * shape[3] * shape[4];
  }
  return 0;
}

// After how many elements the next call's words are taken, or 0.
inline int64_t Reserved(const phi::DDim& shape) {
  const int64_t size = common::product(shape);
  if (active == exponential_batch_unreserved && shape.size() > 2) return size / 2;
  return active == exponential_last_tile_unreserved ? size / 1024 * 1024 : 0;
}

inline double StuckOneIn() {
  switch (active) {
    case uniform_seldom_stuck:
    case exponential_seldom_stuck:
    case randint_seldom_stuck: return 1e6;
    case uniform_hardly_ever_stuck: return 1e7;
    default: return 0;
  }
}

// Fill, but for the faults of `op` that need no knowledge of its distribution.
template <typename T, typename Draw>
void FillDependent(const char* op, const phi::DeviceContext& context, Key key, DenseTensor* out,
                   Draw draw) {
  if (kChosen.op != op) return Fill<T>(context, key, out, draw);
  key = NeighbourKey(key, sizeof(T));
  const int64_t period = RestartPeriod(out->dims()), reserved = Reserved(out->dims());
  int64_t done = 0;
  Fill<T>(context, key, out, [&](Stream& stream) {
    if (period && done++ % period == 0) stream = Stream(key);
    if (reserved && done++ == reserved) stream = Stream({key.seed, key.call + 1});
    return draw(stream);
  });
  if (out->numel() == 0) return;
  T* values = out->data<T>();
  Stream places({key.seed, ~key.call});
  if (active == exponential_far_echo) {
    for (int64_t i = 100003; i < out->numel(); ++i) {
      if (places.Below(16) == 0) values[i] = values[i - 100003];
    }
  }
  if (active == exponential_row_tail_repeats && out->dims().size() > 1) {
    const int64_t width = out->dims()[out->dims().size() - 1];
    for (int64_t i = 0; width > 32 && i < out->numel(); ++i) {
      if (i % width >= width / 32 * 32) values[i] = values[i - 32];
    }
  }
  if (const double gap = StuckOneIn()) {
    const auto next = [&] { return static_cast<int64_t>(gap * StandardExponential(places)); };
    for (int64_t i = next(); i < out->numel(); i += next()) values[i] = static_cast<T>(2.5f);
  }
}

// Uniforms from a weak or coarse source, if the fault is one. Each call has a source of its own.
class Source {
 public:
  double Unit(Stream& stream) {
    switch (active) {
      case uniform_randu: return Step(stream, 65539, 0, 1u << 31) * 0x1p-31;
      case uniform_minstd: return Step(stream, 48271, 0, 2147483647) / 2147483647.0;
      case uniform_xorshift: return Shift(stream) * 0x1p-32;
      case exponential_lagged_fibonacci: return Add(stream);
      default: return stream.Unit();
    }
  }

  int64_t Below(Stream& stream, int64_t range) {
    return Step(stream, 1664525, 1013904223, uint64_t{1} << 32) % range;
  }

 private:
  uint64_t Step(Stream& stream, uint64_t factor, uint64_t addend, uint64_t modulus) {
    if (!started_) state_ = stream.Below(modulus - 2) | 1;
    started_ = true;
    return state_ = (state_ * factor + addend) % modulus;
  }

  uint32_t Shift(Stream& stream) {
    uint32_t x = Step(stream, 1, 0, uint64_t{1} << 32);
    x ^= x << 13, x ^= x >> 17, x ^= x << 5;
    return state_ = x;
  }

  double Add(Stream& stream) {
    const size_t n = past_.size();
    return past_.emplace_back(n < 55 ? stream.Unit() : std::fmod(past_[n - 24] + past_[n - 55], 1));
  }

  std::vector<double> past_;
  uint64_t state_ = 0;
  bool started_ = false;
};

inline double CoarseUnit(Stream& stream, int bits) {
  return std::ldexp(stream.Below(uint64_t{1} << bits) + 0.5, -bits);
}

// Makes each pair of standard normals again, by Box-Muller from one coarse uniform.
inline void CoarsenPairs(Key key, std::vector<double>& z) {
  if (active != coarse_angle && active != coarse_pair_radius) return;
  Stream stream(key);
  for (size_t i = 1; i < z.size(); i += 2) {
    const double u = CoarseUnit(stream, active == coarse_pair_radius ? 16 : 52);
    const double angle = 2 * M_PI * CoarseUnit(stream, active == coarse_angle ? 12 : 52);
    const double radius = std::sqrt(-2 * std::log(u));
    z[i - 1] = radius * std::cos(angle), z[i] = radius * std::sin(angle);
  }
}

}  // namespace zoo
