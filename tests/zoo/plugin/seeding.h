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
    if (kFault == op_seed_ignored) return NextKey(context);
    if (kFault == op_seed_advances_global) generator.IncrementOffset(1);
    if (kFault == op_seed_reseeds_global) generator.SetCurrentSeed(op_seed);
    return NextKey(context, op_seed);
  }
  if (kFault == never_advances) return {generator.GetCurrentSeed(), 0};

  const Key key = NextKey(context);
  static Key first = key;
  const uint64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
  switch (kFault) {
    case first_seed_only: return {first.seed, first.call++};
    case seed_cached: return {first.seed, key.call};
    case global_generator_ignored: return {std::random_device()(), 0};
    case constant_seed: return {42, key.call};
    case seed_sixteen_bits: return {key.seed & 0xFFFF, key.call};
    case seed_mixed_with_pid: return {key.seed ^ getpid(), key.call};
    case seed_mixed_with_time: return {key.seed ^ now, key.call};
    case private_counter: return PrivatelyCounted(key);
    default: return key;
  }
}

}  // namespace zoo
