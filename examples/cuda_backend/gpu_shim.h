// What Paddle's GPU headers expect of a CUDA build and a CPU wheel leaves undefined.
// Include it before any header of Paddle.
#pragma once

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <curand_kernel.h>

#include <array>

// Without the macro, float16(half) has an empty body, and float16 arithmetic gives garbage.
// It cannot stay defined: it changes the layout of classes that the wheel has compiled.
#define PADDLE_WITH_CUDA
#include "paddle/phi/common/float16.h"
#undef PADDLE_WITH_CUDA

#include "paddle/phi/backends/custom/custom_context.h"
#include "paddle/phi/backends/gpu/gpu_context.h"
#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/enforce.h"

#define PADDLE_ENFORCE_GPU_SUCCESS(error) ::phi::CheckCuda(error)

namespace phi {

inline void CheckCuda(cudaError_t error) {
  if (error != cudaSuccess) {
    PADDLE_THROW(common::errors::External("cuda_plugin: %s", cudaGetErrorString(error)));
  }
}

inline int CardAttribute(cudaDeviceAttr name, int card) {
  int value = 0;
  CheckCuda(cudaDeviceGetAttribute(&value, name, card));
  return value;
}

// A plug-in's context, seen as a GPU's. Making one selects its card for this thread.
class GPUContext {
 public:
  GPUContext(const CustomContext& context) : context_(context) { CheckCuda(cudaSetDevice(card())); }

  template <typename T>
  T* Alloc(DenseTensor* tensor) const {
    return context_.Alloc<T>(tensor);
  }
  const CustomContext& custom() const { return context_; }
  const Place& GetPlace() const { return context_.GetPlace(); }
  Generator* GetGenerator() const { return context_.GetGenerator(); }
  cudaStream_t stream() const { return nullptr; }

  int GetComputeCapability() const {
    return 10 * Ask(cudaDevAttrComputeCapabilityMajor) + Ask(cudaDevAttrComputeCapabilityMinor);
  }
  int GetSMCount() const { return Ask(cudaDevAttrMultiProcessorCount); }
  int GetMaxThreadsPerBlock() const { return Ask(cudaDevAttrMaxThreadsPerBlock); }
  int GetMaxPhysicalThreadCount() const {
    return GetSMCount() * Ask(cudaDevAttrMaxThreadsPerMultiProcessor);
  }
  std::array<unsigned, 3> GetCUDAMaxGridDimSize() const {
    return {unsigned(Ask(cudaDevAttrMaxGridDimX)), unsigned(Ask(cudaDevAttrMaxGridDimY)),
            unsigned(Ask(cudaDevAttrMaxGridDimZ))};
  }

 private:
  int card() const { return GetPlace().GetDeviceId(); }
  int Ask(cudaDeviceAttr name) const { return CardAttribute(name, card()); }

  const CustomContext& context_;
};

namespace backends::gpu {

// The two properties that set the launch geometry, and with it the stream.
struct Geometry {
  int multiProcessorCount;
  int maxThreadsPerMultiProcessor;
};

inline Geometry GetDeviceProperties(int card) {
  return {CardAttribute(cudaDevAttrMultiProcessorCount, card),
          CardAttribute(cudaDevAttrMaxThreadsPerMultiProcessor, card)};
}

// Named by templates that this plug-in never instantiates, so a declaration is enough.
template <typename T>
__device__ T CudaShuffleDownSync(unsigned, T, int);
#define CREATE_SHFL_MASK(mask, predicate) mask = __ballot_sync(~0u, predicate)

}  // namespace backends::gpu
}  // namespace phi

#define PADDLE_WITH_CUDA
#include "paddle/phi/backends/gpu/gpu_launch_config.h"
#undef PADDLE_WITH_CUDA
