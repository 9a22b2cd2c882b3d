// Faults in how a kernel gets its key.
#pragma once

#include <unistd.h>

#include <chrono>
#include <random>

#include "fault.h"

namespace zoo {

// Only reseeding leaves Paddle's offset at 0, so a state saved after any draw does not rewind this.
inline Key PrivatelyCounted(Key key) {
  static uint64_t calls = 0;
  if (key.call == 0) calls = 0;
  return {key.seed, calls++};
}

inline Key FaultyKey(const phi::DeviceContext& context, int op_seed = 0) {
  phi::Generator& generator = *context.GetGenerator();
  if (op_seed != 0) {
    if (active == op_seed_sixteen_bits) return {uint64_t(op_seed & 0xFFFF), 0, true};
    if (active == op_seed_ignored) return NextKey(context);
    if (active == op_seed_advances_global) generator.IncrementOffset(1);
    if (active == op_seed_reseeds_global) generator.SetCurrentSeed(op_seed);
    return NextKey(context, op_seed);
  }
  if (active == never_advances) return {generator.GetCurrentSeed(), 0};
  if (active == cards_share_generator) {
    static phi::Generator& only = generator;
    const auto [seed, call] = only.IncrementOffset(1);
    return {seed, call};
  }

  const Key key = NextKey(context);
  static Key first = key;
  const uint64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
  switch (active) {
    case first_seed_only: return {first.seed, first.call++};
    case seed_cached: return {first.seed, key.call};
    case global_generator_ignored: return {std::random_device()(), 0};
    case constant_seed: return {42, key.call};
    case seed_sixteen_bits: return {key.seed & 0xFFFF, key.call};
    case seed_mixed_with_pid: return {key.seed ^ getpid(), key.call};
    case seed_mixed_with_time: return {key.seed ^ now, key.call};
    case private_counter:
    case dropout_private_counter: return PrivatelyCounted(key);
    case seed_thirty_two_bits: return {key.seed & 0xFFFFFFFF, key.call};
    case seed_zero_means_random: return {key.seed ? key.seed : now, key.call};
    case seed_mixed_with_thread: return {key.seed ^ gettid(), key.call};
    case call_counter_wraps: return {key.seed, key.call & 0xFF};
    case counts_before_drawing: return {key.seed, key.call + 1};
    default: return key;
  }
}

}  // namespace zoo
