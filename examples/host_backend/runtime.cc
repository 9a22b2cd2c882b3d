// The device runtime: two cards whose memory is the host's and whose work is synchronous.
// Replace each callback with the matching call into your driver.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <numeric>

#include "paddle/phi/backends/device_ext.h"

namespace {

constexpr size_t kCards = 2;
constexpr size_t kAlignment = 256;

char device_type[] = "host_npu";
char sub_device_type[] = "v1";
thread_local int current_card = 0;

template <typename... Arguments>
C_Status Nothing(Arguments...) {
  return C_SUCCESS;
}

C_Status SetCard(const C_Device card) {
  current_card = card->id;
  return C_SUCCESS;
}

C_Status GetCard(const C_Device card) {
  card->id = current_card;
  return C_SUCCESS;
}

C_Status CountCards(size_t* count) {
  *count = kCards;
  return C_SUCCESS;
}

C_Status ListCards(size_t* cards) {
  std::iota(cards, cards + kCards, 0);
  return C_SUCCESS;
}

C_Status Allocate(const C_Device, void** memory, size_t size) {
  return posix_memalign(memory, kAlignment, size) == 0 ? C_SUCCESS : C_FAILED;
}

C_Status Free(const C_Device, void* memory, size_t) {
  std::free(memory);
  return C_SUCCESS;
}

// Paddle's copy callbacks differ only in the cards and the stream that lead their arguments.
template <typename... Where>
struct Memory {
  static C_Status Copy(Where..., void* to, const void* from, size_t size) {
    std::memmove(to, from, size);
    return C_SUCCESS;
  }
};

C_Status MemoryStats(const C_Device, size_t* total, size_t* free) {
  *total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  *free = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return C_SUCCESS;
}

C_Status MinChunkSize(const C_Device, size_t* size) {
  *size = kAlignment;
  return C_SUCCESS;
}

}  // namespace

void InitPlugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = device_type;
  params->sub_device_type = sub_device_type;

  C_DeviceInterface& api = *params->interface;
  api.get_device_count = CountCards;
  api.get_device_list = ListCards;
  api.set_device = SetCard;
  api.get_device = GetCard;

  api.device_memory_allocate = api.host_memory_allocate = Allocate;
  api.device_memory_deallocate = api.host_memory_deallocate = Free;
  api.device_memory_stats = MemoryStats;
  api.device_min_chunk_size = MinChunkSize;

  api.memory_copy_h2d = api.memory_copy_d2h = api.memory_copy_d2d = Memory<C_Device>::Copy;
  api.memory_copy_p2p = Memory<C_Device, C_Device>::Copy;
  api.async_memory_copy_h2d = api.async_memory_copy_d2h = api.async_memory_copy_d2d =
      Memory<C_Device, C_Stream>::Copy;
  api.async_memory_copy_p2p = Memory<C_Device, C_Device, C_Stream>::Copy;

  api.create_stream = Nothing;
  api.destroy_stream = Nothing;
  api.create_event = Nothing;
  api.record_event = Nothing;
  api.destroy_event = Nothing;
  api.stream_wait_event = Nothing;
  api.synchronize_device = Nothing;
  api.synchronize_stream = Nothing;
  api.synchronize_event = Nothing;
}
