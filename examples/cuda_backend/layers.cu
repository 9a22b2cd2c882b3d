// rrelu and gumbel_softmax with their gradients, with a stream of the plug-in's own.
#include "layout.h"
#include "source.h"

namespace plugin {

template <typename T>
void Multiply(const GPUContext& context, const DenseTensor& x, const DenseTensor& y,
              DenseTensor* out) {
  const T *first = Data<T>(x), *second = Data<T>(y);
  Tabulate<T>(context, out, [=] __device__(int64_t i) { return first[i] * second[i]; });
}

template <typename T, typename Context>
void RRelu(const Context& context, const DenseTensor& x, float lower, float upper, bool is_test,
           DenseTensor* out, DenseTensor* slopes) {
  const T* values = Data<T>(x);
  if (is_test) {
    Tabulate<T>(context, slopes, [=] __device__(int64_t i) {
      return values[i] < T(0) ? (double{lower} + upper) / 2 : 1;
    });
  } else {
    const Source source(context);
    Tabulate<T>(context, slopes, [=] __device__(int64_t i) {
      return values[i] < T(0) ? lower + (double{upper} - lower) * source[i].Unit() : 1;
    });
  }
  Multiply<T>(context, x, *slopes, out);
}

template <typename T, typename Context>
void RReluGrad(const Context& context, const DenseTensor&, const DenseTensor& slopes,
               const DenseTensor& upstream, DenseTensor* out) {
  Multiply<T>(context, slopes, upstream, out);
}

template <typename T, typename Context>
void GumbelSoftmax(const Context& context, const DenseTensor& x, float temperature, bool hard,
                   int axis, DenseTensor* out) {
  REQUIRE(temperature > 0, "The temperature must be above 0, but is %f.", temperature);
  T* shares = context.template Alloc<T>(out);
  if (x.numel() == 0) return;
  const T* logits = x.data<T>();
  DenseTensor holder;
  double* keys = Scratch<double>(context, x.numel(), &holder);
  const Source source(context);
  ForEach(context, x.numel(), [=] __device__(int64_t i) {
    keys[i] = (static_cast<double>(logits[i]) + source[i].Gumbel()) / temperature;
  });
  const Rows rows(x.dims(), axis);
  ForEach(context, rows.count, [=] __device__(int64_t row) {
    int64_t top = rows(row, 0);
    for (int64_t k = 1; k < rows.length; ++k) {
      if (keys[rows(row, k)] > keys[top]) top = rows(row, k);
    }
    double sum = 0;
    for (int64_t k = 0; k < rows.length; ++k) sum += exp(keys[rows(row, k)] - keys[top]);
    for (int64_t k = 0; k < rows.length; ++k) {
      const int64_t i = rows(row, k);
      shares[i] = static_cast<T>(hard ? i == top : exp(keys[i] - keys[top]) / sum);
    }
  });
}

// The gradient of a plain softmax. The op hands over neither the temperature nor the soft sample.
template <typename T, typename Context>
void GumbelSoftmaxGrad(const Context& context, const DenseTensor& y, const DenseTensor& upstream,
                       int axis, DenseTensor* out) {
  const T *shares = Data<T>(y), *flows = Data<T>(upstream);
  T* gradient = context.template Alloc<T>(out);
  const Rows rows(y.dims(), axis);
  ForEach(context, rows.count, [=] __device__(int64_t row) {
    const auto at = [&](const T* x, int64_t k) { return static_cast<double>(x[rows(row, k)]); };
    double mean = 0;
    for (int64_t k = 0; k < rows.length; ++k) mean += at(shares, k) * at(flows, k);
    for (int64_t k = 0; k < rows.length; ++k) {
      gradient[rows(row, k)] = static_cast<T>(at(shares, k) * (at(flows, k) - mean));
    }
  });
}

}  // namespace plugin

REGISTER(rrelu, RRelu, FLOATS)
REGISTER(rrelu_grad, RReluGrad, FLOATS)
REGISTER(gumbel_softmax, GumbelSoftmax, phi::float16, float, double)
REGISTER(gumbel_softmax_grad, GumbelSoftmaxGrad, phi::float16, float, double)
