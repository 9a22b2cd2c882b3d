// What Paddle's GPU headers expect of a CUDA build and a CPU wheel leaves undefined.
// Include it before any of them.
#pragma once

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "paddle/phi/backends/custom/custom_context.h"
#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/enforce.h"

namespace phi {

inline void CheckCuda(cudaError_t error) {
  if (error != cudaSuccess) {
    PADDLE_THROW(common::errors::External("cuda_plugin: %s", cudaGetErrorString(error)));
  }
}

// A plug-in's context, seen as a GPU's. Making one selects its card for this thread.
class GPUContext {
 public:
  GPUContext(const CustomContext& context) : context_(context) {
    CheckCuda(cudaSetDevice(GetPlace().GetDeviceId()));
  }
  template <typename T>
  T* Alloc(DenseTensor* tensor) const {
    return context_.Alloc<T>(tensor);
  }
  const Place& GetPlace() const { return context_.GetPlace(); }
  Generator* GetGenerator() const { return context_.GetGenerator(); }
  cudaStream_t stream() const { return nullptr; }

 private:
  const CustomContext& context_;
};

namespace backends::gpu {

// The two properties that set the launch geometry, and with it the stream.
struct Geometry {
  int multiProcessorCount;
  int maxThreadsPerMultiProcessor;
};

inline Geometry GetDeviceProperties(int card) {
  Geometry g;
  CheckCuda(cudaDeviceGetAttribute(&g.multiProcessorCount, cudaDevAttrMultiProcessorCount, card));
  CheckCuda(cudaDeviceGetAttribute(&g.maxThreadsPerMultiProcessor,
                                   cudaDevAttrMaxThreadsPerMultiProcessor, card));
  return g;
}

// Named by templates that this plug-in never instantiates, so declarations are enough.
struct GpuLaunchConfig {
  dim3 block_per_grid, thread_per_block;
};
GpuLaunchConfig GetGpuLaunchConfig1D(const GPUContext&, int64_t, int);
template <typename T>
__device__ T CudaShuffleDownSync(unsigned, T, int);
#define CREATE_SHFL_MASK(mask, predicate) mask = __ballot_sync(~0u, predicate)

}  // namespace backends::gpu
}  // namespace phi
