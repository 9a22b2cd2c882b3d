// Kernels that are not random, but make the inputs of random ones. In a graph, an op follows its
// input: if these fell back to the CPU, binomial and dirichlet would run there too.
#include "layout.h"
#include "paddle/phi/core/visit_type.h"

namespace plugin {

template <typename T>
void Fill(const GPUContext& context, T value, DenseTensor* out) {
  Tabulate<T>(context, out, [=] __device__(int64_t) { return value; });
}

template <typename T, typename Context>
void Full(const Context& context, const phi::IntArray& shape, const phi::Scalar& value, DataType,
          DenseTensor* out) {
  out->Resize(common::make_ddim(shape.GetData()));
  Fill<T>(context, value.to<T>(), out);
}

// `x` is taken by value, since an in-place cast gives `out` new memory.
template <typename From, typename To>
void Convert(const GPUContext& context, const DenseTensor x, DenseTensor* out) {
  const From* values = Data<From>(x);
  if (out->IsSharedBufferWith(x)) out->clear();
  out->Resize(x.dims());
  Tabulate<To>(context, out, [=] __device__(int64_t i) { return static_cast<Wide<From>>(values[i]); });
}

template <typename T, typename Context>
void Cast(const Context& context, const DenseTensor& x, DataType dtype, DenseTensor* out) {
  PD_VISIT_ALL_TYPES(dtype, "cast", ([&] { Convert<T, data_t>(context, x, out); }));
}

template <typename T, typename Context>
void Expand(const Context& context, const DenseTensor& x, const phi::IntArray& shape,
            DenseTensor* out) {
  std::vector<int64_t> sizes = shape.GetData();
  for (int axis = sizes.size() - 1, own = x.dims().size() - 1; own >= 0; --axis, --own) {
    if (sizes[axis] == -1) sizes[axis] = x.dims()[own];
    REQUIRE(x.dims()[own] == 1 || x.dims()[own] == sizes[axis], "Cannot expand axis %d.", own);
  }
  out->Resize(common::make_ddim(sizes));
  Gather<T>(context, x, Layout(x.dims(), out->dims()), out);
}

template <typename T, typename Context>
void BroadcastTensors(const Context& context, const std::vector<const DenseTensor*>& x,
                      std::vector<DenseTensor*> out) {
  for (size_t k = 0; k < x.size(); ++k) {
    Gather<T>(context, *x[k], Layout(x[k]->dims(), out[k]->dims()), out[k]);
  }
}

}  // namespace plugin

REGISTER(full, Full, FLOATS, int, int64_t)
REGISTER_AND(cast, Cast, FLOATS, int, int64_t) {
  kernel->OutputAt(0).SetDataType(phi::DataType::UNDEFINED);
}
REGISTER(expand, Expand, FLOATS)
REGISTER(broadcast_tensors, BroadcastTensors, FLOATS)
