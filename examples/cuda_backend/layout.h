// Reading and writing tensors by their strides.
#pragma once

#include "plugin.h"

namespace plugin {

// Where the i-th element of a view lies, in elements from its first.
struct Layout {
  explicit Layout(const DenseTensor& view) : rank(view.dims().size()) {
    std::copy_n(view.dims().Get(), rank, sizes);
    std::copy_n(view.strides().Get(), rank, strides);
  }

  // A packed tensor of shape `from`, broadcast to the shape `to`.
  Layout(const common::DDim& from, const common::DDim& to) : rank(to.size()) {
    int64_t stride = 1;
    for (int axis = rank - 1, own = from.size() - 1; axis >= 0; --axis, --own) {
      const int64_t size = own < 0 ? 1 : from[own];
      sizes[axis] = to[axis];
      strides[axis] = size == 1 ? 0 : stride;
      stride *= size;
    }
  }

  Layout Permuted(const std::vector<int>& axes) const {
    Layout permuted = *this;
    for (int axis = 0; axis < rank; ++axis) {
      permuted.sizes[axis] = sizes[(axes[axis] + rank) % rank];
      permuted.strides[axis] = strides[(axes[axis] + rank) % rank];
    }
    return permuted;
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

// Allocates `out`, and packs into it the elements of `x` in the order of `read`.
template <typename T>
void Gather(const GPUContext& context, const DenseTensor& x, Layout read, DenseTensor* out) {
  const T* source = Data<T>(x);
  Tabulate<T>(context, out, [=] __device__(int64_t i) { return source[read(i)]; });
}

// The rows of a packed tensor along one axis.
struct Rows {
  Rows(const common::DDim& shape, int axis) {
    const int rank = shape.size(), own = axis < 0 ? axis + rank : axis;
    for (int other = 0; other < rank; ++other) {
      (other == own ? length : count) *= shape[other];
      if (other > own) step *= shape[other];
    }
  }

  __device__ int64_t operator()(int64_t row, int64_t k) const {
    return (row / step * length + k) * step + row % step;
  }

  int64_t count = 1, length = 1, step = 1;
};

}  // namespace plugin
