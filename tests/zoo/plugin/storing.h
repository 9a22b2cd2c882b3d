// Faults in how values and gradients reach memory: precision, extent and aliasing.
#pragma once

#include <cstring>

#include "sampling.h"

namespace zoo {

template <typename Part>
Part Narrow(double value) {
  switch (active) {
    case double_via_float:
    case truncated_double_via_float: value = static_cast<float>(value); break;
    case float_via_half: value = static_cast<float>(float16(value)); break;
    case float_via_bfloat: value = static_cast<float>(bfloat16(value)); break;
    case bfloat_toward_zero:
    case half_toward_zero:
      if (sizeof(Part) == 2) value = std::copysign(Floor<Part>(std::abs(value)), value);
      break;
    default: break;
  }
  return static_cast<Part>(value);
}

inline size_t CountWritten(size_t n, const phi::DDim& shape) {
  switch (active) {
    case odd_tail_unwritten: return n / 2 * 2;
    case last_unwritten: return n - 1;
    case large_unwritten: return std::min<size_t>(n, 65536);
    case partial_tile_unwritten: return n > 1024 ? n / 256 * 256 : n;
    case two_axes_written: return shape.size() > 2 ? shape[0] * shape[1] : n;
    case writes_one_past_end: return n + 1;
    case writes_whole_vectors: return (n + 15) / 16 * 16;
    default: return n;
  }
}

template <typename T>
void Store(const phi::DeviceContext& context, const Values& values, DenseTensor* out) {
  using Part = typename Parts<T>::Type;
  if (active == allocates_new_memory) {
    DenseTensor fresh;
    fresh.Resize(out->dims());
    context.Alloc<T>(&fresh);
    *out = fresh;
  }
  if (active == output_buffer_reused) {
    static auto& last = *new DenseTensor;
    if (last.initialized() && last.meta() == out->meta()) *out = last;
    context.Alloc<T>(out);
    last = *out;
  }
  Part* numbers = reinterpret_cast<Part*>(context.Alloc<T>(out));
  if (values.empty()) return;
  if (active == view_offset_ignored) numbers -= out->meta().offset / sizeof(Part);
  // These overruns stay within the allocation: they must spoil a neighbour, not the heap.
  const size_t room = (out->capacity() - out->meta().offset) / sizeof(Part);
  const size_t count = std::min(CountWritten(values.size(), out->dims()), room);
  for (size_t i = 0; i < count; ++i) {
    double value = values[std::min(i, values.size() - 1)];
    if (active == reads_old_contents) value += 0 * static_cast<double>(numbers[i]);
    numbers[i] = Narrow<Part>(value);
  }
  if (active == overruns_allocation && count > 1024) {
    std::fill(numbers + count, numbers + (count + 255) / 256 * 256, numbers[0]);
  }
}

template <typename T>
void StoreGradient(const phi::DeviceContext& context, const DenseTensor& out_grad,
                   DenseTensor* x_grad) {
  using Part = typename Parts<T>::Type;
  if (x_grad == nullptr || x_grad->numel() == 0) return ZeroGradient<T>(context, x_grad);
  const Part* upstream = reinterpret_cast<const Part*>(out_grad.data<T>());
  Part* gradient = reinterpret_cast<Part*>(context.Alloc<T>(x_grad));
  const size_t count = x_grad->numel() * Parts<T>::kCount;
  if (active == gradient_zeroes_upstream) std::fill_n(const_cast<Part*>(upstream), count, Part(0));
  if (active == gradient_unwritten) {
    // Host memory is often zero by luck, so stand in for the junk that a device would hold.
    if (gradient != upstream) std::memset(static_cast<void*>(gradient), 0x3C, count * sizeof(Part));
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    const bool passes = active == gradient_passes_through ||
                        active == random_gradient_passes_through ||
                        (active == gradient_imaginary_left && i % Parts<T>::kCount == 1);
    const double value = static_cast<double>(upstream[i]);
    gradient[i] = static_cast<Part>(passes ? value : active == gradient_times_zero ? value * 0 : 0);
  }
}

}  // namespace zoo
