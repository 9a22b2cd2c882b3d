// Views. Paddle calls `contiguous` and `strided_copy` around any kernel that is given a strided
// tensor, and without them it hands the card's pointers to its CPU kernels.
#include "layout.h"

namespace plugin {

template <typename T>
void CopyElements(const GPUContext& context, const DenseTensor& from, DenseTensor* to) {
  if (to->numel() == 0) return;
  const T* source = from.data<T>();
  T* target = to->data<T>();
  const Layout read(from), write(*to);
  ForEach(context, to->numel(), [=] __device__(int64_t i) { target[write(i)] = source[read(i)]; });
}

template <typename T, typename Context>
void Contiguous(const Context& context, const DenseTensor& view, DenseTensor* out) {
  const phi::DenseTensorMeta packed(view.dtype(), view.dims(), view.layout());
  out->set_meta(packed);  // The overload for temporaries refuses a tensor that has a shape.
  Gather<T>(context, view, Layout(view), out);
}

template <typename T, typename Context>
void StridedCopy(const Context& context, const DenseTensor& values,
                 const std::vector<int64_t>& sizes, const std::vector<int64_t>& strides,
                 int64_t offset, DenseTensor* view) {
  phi::DenseTensorMeta meta = values.meta();
  meta.dims = common::make_ddim(sizes);
  meta.strides = common::make_ddim(strides);
  meta.offset = offset;
  view->set_meta(meta);
  REQUIRE(values.numel() == view->numel(), "Cannot copy %d values into a view of %d.",
          values.numel(), view->numel());
  CopyElements<T>(context, values, view);
}

// With stride kernels on, a transpose only changes strides, and Paddle does that itself.
template <typename T, typename Context>
void Transpose(const Context& context, const DenseTensor& x, const std::vector<int>& axes,
               DenseTensor* out) {
  Gather<T>(context, x, Layout(x.dims(), x.dims()).Permuted(axes), out);
}

template <typename T, typename Context>
void TransposeGrad(const Context& context, const DenseTensor& upstream,
                   const std::vector<int>& axes, DenseTensor* out) {
  const int rank = axes.size();
  std::vector<int> inverse(rank);
  for (int axis = 0; axis < rank; ++axis) inverse[(axes[axis] + rank) % rank] = axis;
  Transpose<T>(context, upstream, inverse, out);
}

}  // namespace plugin

#define ALL_TYPES FLOATS, COMPLEXES, bool, uint8_t, int8_t, int16_t, int, int64_t

REGISTER(contiguous, Contiguous, ALL_TYPES)
REGISTER(strided_copy, StridedCopy, ALL_TYPES)
REGISTER(transpose, Transpose, FLOATS, COMPLEXES)
REGISTER(transpose_grad, TransposeGrad, FLOATS, COMPLEXES)
