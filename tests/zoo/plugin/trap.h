// A device error that outlives its call, as a failed check inside a CUDA kernel does.
// ZOO_TRAP lists what follows the trap, and all but "aborts" is the default:
//   raises    the call itself raises, where otherwise it returns
//   launches  every later call of a normal kernel raises
//   copies    every later copy fails
//   waits     every later synchronization fails
//   aborts    those later failures abort the process
#pragma once

#include "fault.h"
#include "paddle/phi/backends/device_ext.h"

#define InitPlugin InitExample
#include "runtime.cc"
#undef InitPlugin

namespace zoo {

inline std::string effects;

inline bool Follows(const char* word) { return effects.find(word) != std::string::npos; }

inline bool Works(const char* part) {
  if (Follows(part) && Follows("aborts")) std::abort();
  return !Follows(part);
}

inline void Trap() {
  const char* chosen = std::getenv("ZOO_TRAP");
  effects = chosen ? chosen : "raises launches copies waits";
  Require(!Follows("raises"), "the kernel trapped");
}

inline C_Status Copy(C_Device card, void* to, const void* from, size_t size) {
  return Works("copies") ? Memory<C_Device>::Copy(card, to, from, size) : C_FAILED;
}

}  // namespace zoo

void InitPlugin(CustomRuntimeParams* params) {
  InitExample(params);
  C_DeviceInterface& api = *params->interface;
  api.memory_copy_h2d = api.memory_copy_d2h = zoo::Copy;
  api.async_memory_copy_h2d = api.async_memory_copy_d2h =
      [](C_Device card, C_Stream, void* to, const void* from, size_t size) {
        return zoo::Copy(card, to, from, size);
      };
  api.synchronize_device = [](C_Device) { return zoo::Works("waits") ? C_SUCCESS : C_FAILED; };
  if (zoo::active == zoo::first_card_dies) {
    api.get_device_properties = [](C_Device card, void*) {
      if (card->id == 0) std::abort();
      return C_SUCCESS;
    };
  }
  if (zoo::active == zoo::card_is_full) {
    api.device_memory_allocate = [](C_Device card, void** memory, size_t size) {
      return size < (1 << 20) ? Allocate(card, memory, size) : C_FAILED;
    };
  }
}
