// The device itself: Paddle's plug-in interface, answered by the CUDA runtime.
// All work goes to each card's default stream, so everything runs in the order it was issued.
#include <cuda_runtime.h>

#include <cstdio>
#include <numeric>

#include "paddle/phi/backends/device_base.h"
#include "paddle/phi/backends/device_ext.h"

namespace {

C_Status Status(cudaError_t error) {
  // Paddle frees its memory pool at exit, when the CUDA runtime may be gone already.
  if (error == cudaSuccess || error == cudaErrorCudartUnloading) return C_SUCCESS;
  std::fprintf(stderr, "cuda_plugin: %s\n", cudaGetErrorString(error));
  cudaGetLastError();  // Reported here; the next kernel launch must not inherit it.
  return C_FAILED;
}

// CUDA keeps a current card for each thread, and Paddle calls from several threads.
template <typename Call, typename... Args>
C_Status On(C_Device card, Call call, Args... args) {
  const cudaError_t error = cudaSetDevice(card->id);
  return Status(error == cudaSuccess ? call(args...) : error);
}

cudaEvent_t Event(C_Event event) { return reinterpret_cast<cudaEvent_t>(event); }

C_Status Count(size_t* count) {
  int cards = 0;
  Status(cudaGetDeviceCount(&cards));  // No driver or no card: say why, and offer no device.
  *count = cards;
  return C_SUCCESS;
}

C_Status List(size_t* ids) {
  int cards = 0;
  cudaGetDeviceCount(&cards);
  std::iota(ids, ids + cards, 0);
  return C_SUCCESS;
}

template <cudaDeviceAttr kName>
C_Status Attribute(C_Device card, size_t* out) {
  int value = 0;
  const C_Status status = Status(cudaDeviceGetAttribute(&value, kName, card->id));
  *out = value;
  return status;
}

C_Status Properties(C_Device card, void* out) {
  cudaDeviceProp p{};
  const C_Status status = Status(cudaGetDeviceProperties(&p, card->id));
  *static_cast<phi::DeviceProp*>(out) = {p.name,
                                         p.major,
                                         p.minor,
                                         p.totalGlobalMem,
                                         p.multiProcessorCount,
                                         p.isMultiGpuBoard != 0,
                                         p.integrated != 0};
  return status;
}

C_Status Supported(C_Device, bool* supported) {
  *supported = true;
  return C_SUCCESS;
}

C_Status Synchronize(C_Device card) { return On(card, cudaDeviceSynchronize); }

C_Status Copy(C_Device card, void* to, const void* from, size_t bytes) {
  return On(card, cudaMemcpy, to, from, bytes, cudaMemcpyDefault);
}

void DescribeCards(C_DeviceInterface& api) {
  api.get_device_count = Count;
  api.get_device_list = List;
  api.set_device = [](C_Device card) { return Status(cudaSetDevice(card->id)); };
  api.get_device = [](C_Device card) { return Status(cudaGetDevice(&card->id)); };
  api.get_device_properties = Properties;
  api.get_multi_process = Attribute<cudaDevAttrMultiProcessorCount>;
  api.get_max_threads_per_mp = Attribute<cudaDevAttrMaxThreadsPerMultiProcessor>;
  api.get_max_threads_per_block = Attribute<cudaDevAttrMaxThreadsPerBlock>;
  api.is_float16_supported = api.is_bfloat16_supported = Supported;
}

void DescribeMemory(C_DeviceInterface& api) {
  api.device_memory_allocate = [](C_Device card, void** data, size_t bytes) {
    return On(card, [=] { return cudaMalloc(data, bytes); });
  };
  api.device_memory_deallocate = [](C_Device card, void* data, size_t) {
    return On(card, cudaFree, data);
  };
  api.device_memory_set = [](C_Device card, void* data, unsigned char value, size_t bytes) {
    return On(card, cudaMemset, data, value, bytes);
  };
  api.device_memory_stats = [](C_Device card, size_t* total, size_t* free) {
    return On(card, cudaMemGetInfo, free, total);
  };
  api.device_min_chunk_size = [](C_Device, size_t* bytes) {
    *bytes = 256;  // The alignment of cudaMalloc, kept when Paddle divides a block.
    return C_SUCCESS;
  };
  api.memory_copy_h2d = api.memory_copy_d2h = api.memory_copy_d2d = Copy;
}

void DescribeOrdering(C_DeviceInterface& api) {
  api.synchronize_device = Synchronize;
  api.synchronize_stream = [](C_Device card, C_Stream) { return Synchronize(card); };
  api.stream_add_callback = [](C_Device card, C_Stream stream, C_Callback call, void* data) {
    C_Status status = Synchronize(card);
    call(card, stream, data, &status);
    return status;
  };
  api.create_event = [](C_Device card, C_Event* event) {
    return On(card, cudaEventCreateWithFlags, reinterpret_cast<cudaEvent_t*>(event),
              cudaEventDisableTiming);
  };
  api.record_event = [](C_Device card, C_Stream, C_Event event) {
    return On(card, cudaEventRecord, Event(event), nullptr);
  };
  api.synchronize_event = [](C_Device card, C_Event event) {
    return On(card, cudaEventSynchronize, Event(event));
  };
  api.destroy_event = [](C_Device card, C_Event event) {
    return On(card, cudaEventDestroy, Event(event));
  };
}

}  // namespace

void InitPlugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = const_cast<char*>("cuda_plugin");
  params->sub_device_type = const_cast<char*>("v1");
  DescribeCards(*params->interface);
  DescribeMemory(*params->interface);
  DescribeOrdering(*params->interface);
}
