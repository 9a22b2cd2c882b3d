// Reading and writing through a view. Paddle calls these two around any kernel that is given a
// strided tensor, and without them it hands the card's pointers to its CPU kernels.
#include "plugin.h"

namespace plugin {

// Where the i-th element of a view lies, in elements from its first.
struct Layout {
  explicit Layout(const DenseTensor& view) : rank(view.dims().size()) {
    std::copy_n(view.dims().Get(), rank, sizes);
    std::copy_n(view.strides().Get(), rank, strides);
  }

  __device__ int64_t operator()(int64_t i) const {
    int64_t position = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      position += i % sizes[axis] * strides[axis];
      i /= sizes[axis];
    }
    return position;
  }

  int rank;
  int64_t sizes[common::DDim::kMaxRank], strides[common::DDim::kMaxRank];
};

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
  context.template Alloc<T>(out);
  CopyElements<T>(context, view, out);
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

}  // namespace plugin

#define ALL_TYPES \
  FLOATS, phi::complex64, phi::complex128, bool, uint8_t, int8_t, int16_t, int, int64_t

REGISTER(contiguous, Contiguous, ALL_TYPES)
REGISTER(strided_copy, StridedCopy, ALL_TYPES)
