// dropout and its gradient, by the wheel's own CUDA code.
#include <functional>

#include "draw.h"
#include "paddle/phi/core/tensor_utils.h"

// What that code calls in a GPU build.
namespace phi {

inline void Copy(const GPUContext& context, const DenseTensor& from, Place to, bool blocking,
                 DenseTensor* out) {
  Copy(context.custom(), from, to, blocking, out);
}

template <typename T, typename Context>
void ScaleKernel(const Context& context, const DenseTensor& x, plugin::Wide<T> factor, float, bool,
                 DenseTensor* out) {
  const T* values = x.data<T>();
  plugin::Tabulate<T>(context, out, [=] __device__(int64_t i) {
    return static_cast<plugin::Wide<T>>(values[i]) * factor;
  });
}

namespace funcs {

// Applies `masked` to a tensor and its mask.
template <typename T, typename Masked>
void ElementwiseKernel(const GPUContext& context, const std::vector<const DenseTensor*>& ins,
                       std::vector<DenseTensor*>* outs, Masked masked) {
  const T* values = ins[0]->data<T>();
  const uint8_t* mask = ins[1]->data<uint8_t>();
  plugin::Tabulate<T>(context, outs->at(0),
                      [=] __device__(int64_t i) { return masked(values[i], mask[i]); });
}

template <typename T, typename... Arguments>
void BroadcastKernel(const Arguments&...) {
  PADDLE_THROW(common::errors::Unimplemented("cuda_plugin has no dropout_nd."));
}

}  // namespace funcs

namespace backends::gpu {

struct gpuKernelParams {
  template <typename T>
  T& As(int) {
    PADDLE_THROW(common::errors::Unimplemented("cuda_plugin captures no CUDA graph."));
  }
};

// With no graph to capture, a launch is a plain call.
struct CUDAGraphNodeLauncher {
  using parameterSetter_t = std::function<void(gpuKernelParams&)>;
  using gpuKernelCallback_t = std::function<cudaFunction_t(unsigned)>;

  static CUDAGraphNodeLauncher Instance() { return {}; }
  void KernelNodeLaunch(const parameterSetter_t&, const gpuKernelCallback_t& launch) { launch(0); }
};

}  // namespace backends::gpu
}  // namespace phi

#include "paddle/phi/kernels/funcs/dropout_impl.cu.h"

namespace plugin {

template <typename T, typename Context>
void Dropout(const Context& context, const DenseTensor& x,
             const paddle::optional<DenseTensor>& seed_tensor, const phi::Scalar& p, bool is_test,
             const std::string& mode, int seed, bool fix_seed, DenseTensor* out,
             DenseTensor* mask) {
  context.template Alloc<T>(out);
  if (mask) context.template Alloc<uint8_t>(mask);
  if (x.numel() == 0) return;
  funcs::DropoutFwGPUKernelDriver<T>(context, is_test, p.to<float>(), mode == "upscale_in_train",
                                     fix_seed, seed, x, seed_tensor.get_ptr(), mask, out);
  phi::CheckCuda(cudaGetLastError());
}

template <typename T, typename Context>
void DropoutGrad(const Context& context, const DenseTensor& mask, const DenseTensor& upstream,
                 const phi::Scalar& p, bool is_test, const std::string& mode, DenseTensor* out) {
  context.template Alloc<T>(out);
  if (out->numel() == 0) return;
  funcs::DropoutGradGPUKernelDriver<T>(context, is_test, p.to<float>(), mode == "upscale_in_train",
                                       upstream, mask, out);
}

}  // namespace plugin

REGISTER_AND(dropout, Dropout, FLOATS) {
  kernel->InputAt(1).SetBackend(phi::Backend::ALL_BACKEND);
  kernel->OutputAt(1).SetDataType(phi::DataType::UINT8);
}
REGISTER(dropout_grad, DropoutGrad, FLOATS)
