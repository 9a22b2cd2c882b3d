// Faults that only a sweep over inputs, arguments or shapes can see. The device has each of these
// kernels only while one of its op's faults is chosen.
#pragma once

#include <numeric>
#include <random>

#include "other_kernels.h"

namespace zoo {

inline std::mt19937_64 Engine(const phi::DeviceContext& context) {
  return std::mt19937_64(Stream(NextKey(context)).Word());
}

template <typename T, typename Context>
void Binomial(const Context& context, const DenseTensor& count, const DenseTensor& prob,
              DenseTensor* out) {
  int64_t* drawn = context.template Alloc<int64_t>(out);
  std::mt19937_64 engine = Engine(context);
  for (int64_t i = 0, set_up = 0; i < out->numel(); ++i) {
    int64_t left = count.data<T>()[active == binomial_first_count ? 0 : i], successes = 0;
    if (active != binomial_stale_chance || left != count.data<T>()[set_up]) set_up = i;
    double p = prob.data<T>()[set_up];
    if (active == binomial_chance_clamped) p = std::min(p, 0.99);
    // Splits the trials at their middle uniform, whose distribution is a beta.
    while (left > 0) {
      const int64_t lower = (left + 1) / 2, upper = left + 1 - lower;
      const double a = std::gamma_distribution<>(lower)(engine);
      const double middle = a / (a + std::gamma_distribution<>(upper)(engine));
      if (middle < p) {
        successes += lower, left = upper - 1, p = (p - middle) / (1 - middle);
      } else {
        left = lower - 1, p /= middle;
      }
    }
    drawn[i] = successes;
  }
}

template <typename T, typename Context>
void Dirichlet(const Context& context, const DenseTensor& alpha, DenseTensor* out) {
  const int64_t length = alpha.dims()[alpha.dims().size() - 1];
  T* shares = context.template Alloc<T>(out);
  std::mt19937_64 engine = Engine(context);
  std::vector<double> row(length);
  for (int64_t start = 0; start < out->numel(); start += length) {
    const T* alphas = alpha.data<T>() + (active == dirichlet_first_row ? 0 : start);
    const double last = row.back();
    for (int64_t j = 0; j < length; ++j) row[j] = std::gamma_distribution<>(alphas[j])(engine);
    if (active == dirichlet_rows_share_a_gamma && start && length % 2) {
      row[0] = last * alphas[0] / alphas[length - 1];
    }
    if (active == dirichlet_halves_apart && length > 128) {
      for (const auto& [from, to] : {std::pair{0L, length / 2}, std::pair{length / 2, length}}) {
        const double factor = std::accumulate(alphas + from, alphas + to, 0.0) /
                              std::accumulate(&row[0] + from, &row[0] + to, 0.0);
        for (int64_t j = from; j < to; ++j) row[j] *= factor;
      }
    }
    const bool drops = active == dirichlet_sums_whole_vectors && length > 8;
    const double sum = std::accumulate(row.begin(), row.end() - (drops ? length % 8 : 0), 0.0);
    for (int64_t j = 0; j < length; ++j) shares[start + j] = row[j] / sum;
  }
}

template <typename T, typename Context>
void Rrelu(const Context& context, const DenseTensor& x, float lower, float upper, bool is_test,
           DenseTensor* out, DenseTensor* noise) {
  const T* next = Read<T>(x);
  T* factors = context.template Alloc<T>(noise);
  Fill<T>(context, NextKey(context), out, [&](Stream& stream) {
    const double slope = lower + (double{upper} - lower) * (is_test ? 0.5 : stream.Unit());
    *factors = *next < 0 ? slope : 1;
    return *next++ * *factors++;
  });
}

template <typename T, typename Context>
void RreluGrad(const Context& context, const DenseTensor& x, const DenseTensor& noise,
               const DenseTensor& out_grad, DenseTensor* x_grad) {
  T* gradient = context.template Alloc<T>(x_grad);
  for (int64_t i = 0; i < x.numel(); ++i) {
    const T upstream = out_grad.data<T>()[i];
    const bool passes = active == rrelu_gradient_tests_upstream && upstream < 0;
    gradient[i] = passes ? upstream : upstream * noise.data<T>()[i];
  }
}

// Calls visit(first, stride, length) for each line of elements along an axis.
template <typename Visit>
void EachLine(const phi::DDim& shape, int axis, Visit visit) {
  axis = (axis + shape.size()) % shape.size();
  int64_t stride = 1;
  for (int i = axis + 1; i < shape.size(); ++i) stride *= shape[i];
  for (int64_t block = 0; block < common::product(shape); block += stride * shape[axis]) {
    for (int64_t i = 0; i < stride; ++i) visit(block + i, stride, shape[axis]);
  }
}

template <typename T, typename Context>
void GumbelSoftmax(const Context& context, const DenseTensor& x, float temperature, bool hard,
                   int axis, DenseTensor* out) {
  T* y = context.template Alloc<T>(out);
  Stream stream(NextKey(context));
  EachLine(x.dims(), axis, [&](int64_t first, int64_t stride, int64_t length) {
    std::vector<double> z(length);
    for (int64_t j = 0; j < length; ++j) {
      z[j] = x.data<T>()[first + j * stride] - std::log(StandardExponential(stream));
    }
    if (active == gumbel_long_rows_cut && length > 4096) std::fill(&z[4096], &z[0] + length, -99);
    const double top = *std::max_element(z.begin(), z.end());
    for (double& value : z) value = hard ? value == top : std::exp((value - top) / temperature);
    const double sum = std::accumulate(z.begin(), z.end(), 0.0);
    for (int64_t j = 0; j < length; ++j) y[first + j * stride] = z[j] / sum;
  });
}

template <typename T, typename Context>
void GumbelSoftmaxGrad(const Context& context, const DenseTensor& out, const DenseTensor& out_grad,
                       int axis, DenseTensor* x_grad) {
  const T *y = Read<T>(out), *upstream = Read<T>(out_grad);
  T* gradient = context.template Alloc<T>(x_grad);
  if (active == gumbel_gradient_on_last_axis) axis = -1;
  EachLine(out.dims(), axis, [&](int64_t first, int64_t stride, int64_t length) {
    const int64_t end = first + length * stride;
    double mean = 0;
    for (int64_t i = first; i < end; i += stride) mean += y[i] * upstream[i];
    for (int64_t i = first; i < end; i += stride) gradient[i] = y[i] * (upstream[i] - mean);
  });
}

}  // namespace zoo
