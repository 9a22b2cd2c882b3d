// What the kernel files share: launching, refusing and registering.
#pragma once

#include <algorithm>

#include "gpu_shim.h"
#include "paddle/phi/common/amp_type_traits.h"
#include "paddle/phi/core/generator.h"
#include "paddle/phi/core/kernel_registry.h"

// Paddle turns the exception into a ValueError.
#define REQUIRE(condition, ...) \
  if (!(condition)) PADDLE_THROW(common::errors::InvalidArgument(__VA_ARGS__))

// A body follows, in which `kernel` is the entry in Paddle's registry.
#define REGISTER_AND(name, function, ...) \
  PD_REGISTER_PLUGIN_KERNEL(name, cuda_plugin, ALL_LAYOUT, plugin::function, __VA_ARGS__)
#define REGISTER(name, function, ...) \
  REGISTER_AND(name, function, __VA_ARGS__) {}

#define FLOATS phi::float16, phi::bfloat16, float, double
#define COMPLEXES phi::complex64, phi::complex128

namespace plugin {

using phi::DataType;
using phi::DenseTensor;
using phi::GPUContext;

// The type that arithmetic is done in: float for the 16-bit floats, otherwise T.
template <typename T>
using Wide = typename phi::dtype::MPTypeTrait<T>::Type;

// Paddle refuses to give the pointer of a tensor with no elements.
template <typename T>
const T* Data(const DenseTensor& x) {
  return x.numel() == 0 ? nullptr : x.data<T>();
}

// Memory on the card, for as long as `holder` lives.
template <typename T>
T* Scratch(const GPUContext& context, int64_t count, DenseTensor* holder) {
  holder->Resize({count});
  return context.Alloc<T>(holder);
}

template <typename Body>
__global__ void ForEachKernel(int64_t count, Body body) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) body(i);
}

// Runs body(0), ..., body(count - 1) on the card.
template <typename Body>
void ForEach(const GPUContext& context, int64_t count, Body body) {
  if (count == 0) return;
  const int blocks = std::min<int64_t>((count + 255) / 256, 1 << 16);
  ForEachKernel<<<blocks, 256, 0, context.stream()>>>(count, body);
  phi::CheckCuda(cudaGetLastError());
}

// Allocates `out` and sets element i to value(i).
template <typename T, typename Value>
void Tabulate(const GPUContext& context, DenseTensor* out, Value value) {
  T* data = context.Alloc<T>(out);
  ForEach(context, out->numel(), [=] __device__(int64_t i) { data[i] = static_cast<T>(value(i)); });
}

// Whether holds(i) for each i below `count`. It waits for the card; a trap would not, but would
// leave the process unable to use it.
template <typename Holds>
bool All(const GPUContext& context, int64_t count, Holds holds) {
  DenseTensor holder;
  int* flag = Scratch<int>(context, 1, &holder);
  phi::CheckCuda(cudaMemset(flag, 0, sizeof(int)));
  ForEach(context, count, [=] __device__(int64_t i) {
    if (!holds(i)) *flag = 1;
  });
  int broken = 0;
  phi::CheckCuda(cudaMemcpy(&broken, flag, sizeof(int), cudaMemcpyDeviceToHost));
  return !broken;
}

}  // namespace plugin
