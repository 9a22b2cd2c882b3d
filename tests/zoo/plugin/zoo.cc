// The example plug-in as it is. At load time, before Paddle reads the table of kernels, those of
// the faulty op are swapped for their stand-ins.
#include <dlfcn.h>

#include "faulty_kernels.h"
#include "fused_kernels.h"
#include "helper_kernels.h"
#include "other_kernels.h"
#include "register.cc"
#include "swept_kernels.h"

#define ADD(op, kernel, ...) \
  PD_REGISTER_PLUGIN_KERNEL(op, host_npu, ALL_LAYOUT, zoo::kernel, __VA_ARGS__)

ADD(faulty_gaussian, FaultyGaussian, FLOATS, complex64, complex128) {}
ADD(faulty_gaussian_inplace, FaultyGaussianInplace, FLOATS, complex64, complex128) {}
ADD(faulty_gaussian_inplace_grad, FaultyGaussianInplaceGrad, FLOATS, complex64, complex128) {}
ADD(faulty_truncated_gaussian_random, FaultyTruncatedGaussian, bfloat16, float, double) {}
ADD(faulty_random, FaultyRandom, FLOATS, int32_t, int64_t) {}
ADD(faulty_random_grad, FaultyRandomGrad, FLOATS) {}
ADD(faulty_uniform, FaultyUniform, FLOATS) {}
ADD(faulty_bernoulli, FaultyBernoulli, FLOATS) {}
ADD(faulty_binomial, Binomial, float) { kernel->OutputAt(0).SetDataType(phi::DataType::INT64); }
ADD(faulty_dirichlet, Dirichlet, float) {}
ADD(faulty_rrelu, Rrelu, float) {}
ADD(faulty_rrelu_grad, RreluGrad, float) {}
ADD(faulty_gumbel_softmax, GumbelSoftmax, float) {}
ADD(faulty_gumbel_softmax_grad, GumbelSoftmaxGrad, float) {}
ADD(faulty_concat, FaultyConcat, FLOATS, int32_t, int64_t) {}
ADD(faulty_multiply, FaultyMultiply, FLOATS, int32_t, int64_t) {}
ADD(faulty_full, FaultyFull, FLOATS, int32_t, int64_t) {}
PD_REGISTER_PLUGIN_KERNEL(faulty_transpose, host_npu, STRIDED, zoo::FaultyTranspose, float) {}
PD_REGISTER_PLUGIN_KERNEL(faulty_transpose_grad, host_npu, STRIDED, zoo::FaultyTransposeGrad,
                          float) {}
ADD(faulty_randint, Randint, int32_t, int64_t) {}
ADD(faulty_randperm, Randperm, float, double, int32_t, int64_t) {}
ADD(faulty_multinomial, Multinomial, float, double) {
  kernel->OutputAt(0).SetDataType(phi::DataType::INT64);
}
ADD(faulty_dropout, Dropout, float, double) {
  kernel->OutputAt(1).SetDataType(phi::DataType::UINT8);
}
ADD(faulty_dropout_grad, DropoutGrad, float, double) {}
ADD(faulty_top_p_sampling, FaultyTopP, float) {}

ADD(faulty_host_uniform, UniformOnHost, float) {}
ADD(poisson, Poisson, float, double) {}
ADD(poisson_grad, PoissonGrad, float, double) {}
ADD(exponential, Exponential, float, double) {}
ADD(flash_attn, FlashAttn, float16, bfloat16) {}
ADD(flash_attn_varlen_qkvpacked, FlashVarlen, float16, bfloat16) {}
ADD(fused_bias_dropout_residual_layer_norm, FusedNorm, float16, float) {}

namespace zoo {
namespace {

void Rename(phi::KernelNameMap& kernels, const std::string& from, const std::string& to) {
  const phi::KernelKeyMap moved = kernels.at(from);
  kernels.erase(from);
  kernels[to] = moved;
}

void UseStandIns(phi::KernelNameMap& kernels) {
  const std::string prefix = "faulty_";
  const char* chosen = std::getenv("ZOO_FAULT");
  const bool can_trap = chosen && std::strstr(chosen, "traps");
  std::vector<std::string> names;
  for (const auto& entry : kernels) {
    if (entry.first.rfind(prefix, 0) == 0) names.push_back(entry.first.substr(prefix.size()));
  }
  for (const std::string& name : names) {
    const bool feels_trap = can_trap && (name == "gaussian_inplace" || name.find("trunc") == 0);
    if (name == kChosen.op || name == kChosen.op + "_grad" || feels_trap) {
      Rename(kernels, prefix + name, name);
    }
    kernels.erase(prefix + name);
  }
}

void SpoilRegistration(phi::KernelNameMap& kernels) {
  if (active == copies_cpu_code) Rename(kernels, "host_uniform", "uniform");
  if (const char* library = std::getenv("ZOO_LIBRARY")) dlopen(library, RTLD_NOW);
  if (active == kernel_missing) kernels.erase(kChosen.op);
  if (active == backward_kernel_missing) kernels.erase(kChosen.op + "_grad");
  if (active == kernel_misspelt) Rename(kernels, kChosen.op, "gaussian_inpalce");
  if (active == backward_kernel_misspelt) {
    Rename(kernels, kChosen.op + "_grad", "gaussian_inpalce_grad");
  }
  if (active == unknown_random_kernel) {
    const phi::KernelKeyMap copy = kernels.at(kChosen.op);
    kernels["laplace_random"] = copy;
  }
  if (active == float32_kernel_missing) {
    phi::KernelKeyMap& dtypes = kernels.at(kChosen.op);
    phi::KernelKey key = dtypes.begin()->first;
    key.set_dtype(phi::DataType::FLOAT32);
    dtypes.erase(key);
  }
}

// Statics of one file are initialised in order, so this runs after every registration above.
const bool kInstalled = [] {
  phi::KernelNameMap& kernels = phi::CustomKernelMap::Instance().Kernels();
  UseStandIns(kernels);
  SpoilRegistration(kernels);
  return true;
}();

}  // namespace
}  // namespace zoo
