// fused_bias_dropout_residual_layer_norm. The dropout is the wheel's own CUDA code.
#include "plugin.h"

// What that code names in a GPU build.
namespace phi {
namespace funcs {

template <typename T>
struct ReluFunctor {
  __device__ T operator()(T x) const { return x; }  // passed along, and never applied
};
template <typename T>
__device__ T WarpReduceSum(T);
template <typename T>
__device__ int8_t quant_helper(T, float, int, float, float) {
  return 0;  // for int8 outputs, which this plug-in never asks for
}

}  // namespace funcs

namespace memory_utils {
inline void Copy(Place, void* to, Place, const void* from, size_t bytes, cudaStream_t) {
  CheckCuda(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice));
}
}  // namespace memory_utils
}  // namespace phi

#define PADDLE_WITH_CUDA
#include "paddle/phi/kernels/fusion/gpu/fused_residual_dropout_bias.h"
#undef PADDLE_WITH_CUDA

namespace plugin {

using Optional = paddle::optional<DenseTensor>;

template <typename T>
const T* DataOrNull(const Optional& x) {
  return x ? Data<T>(*x) : nullptr;
}

template <typename T>
void NormRows(const GPUContext& context, const T* x, int64_t rows, int64_t width, const float* scale,
              const float* shift, float epsilon, T* y, float* means, float* variances) {
  ForEach(context, rows, [=] __device__(int64_t row) {
    const T* in = x + row * width;
    float mean = 0, variance = 0;
    for (int64_t k = 0; k < width; ++k) mean += float(in[k]) / width;
    for (int64_t k = 0; k < width; ++k) variance += powf(float(in[k]) - mean, 2) / width;
    for (int64_t k = 0; k < width; ++k) {
      const float normed = (float(in[k]) - mean) * rsqrtf(variance + epsilon);
      y[row * width + k] = T(normed * (scale ? scale[k] : 1) + (shift ? shift[k] : 0));
    }
    means[row] = mean;
    variances[row] = variance;
  });
}

template <typename T, typename Context>
void FusedDropoutNorm(const Context& context, const DenseTensor& x, const DenseTensor& residual,
                      const Optional& bias, const Optional& scale, const Optional& shift, float p,
                      bool is_test, bool fix_seed, int seed, const std::string& mode, float epsilon,
                      DenseTensor* y, DenseTensor* sum, DenseTensor* mask, DenseTensor* mean,
                      DenseTensor* variance) {
  const GPUContext card(context);
  T *normed = card.Alloc<T>(y), *summed = card.Alloc<T>(sum);
  if (x.numel() == 0) return;
  const int64_t width = x.dims()[x.dims().size() - 1], rows = x.numel() / width;
  // A thread takes at most one word for each value of a row.
  const auto [key, offset] = fix_seed ? std::pair<uint64_t, uint64_t>(seed, 0)
                                      : card.GetGenerator()->IncrementOffset(width);
  phi::fusion::LaunchResidualDropoutBias<T, uint8_t>(
      rows, width, offset, key, p, is_test, mode == "upscale_in_train", x.data<T>(),
      residual.data<T>(), DataOrNull<T>(bias), is_test ? nullptr : card.Alloc<uint8_t>(mask),
      summed, card);
  NormRows(card, summed, rows, width, DataOrNull<float>(scale), DataOrNull<float>(shift), epsilon,
           normed, card.Alloc<float>(mean), card.Alloc<float>(variance));
}

}  // namespace plugin

REGISTER_AND(fused_bias_dropout_residual_layer_norm, FusedDropoutNorm, phi::float16, float) {
  kernel->OutputAt(2).SetDataType(phi::DataType::UINT8);
  for (int statistic : {3, 4}) kernel->OutputAt(statistic).SetDataType(phi::DataType::FLOAT32);
}
