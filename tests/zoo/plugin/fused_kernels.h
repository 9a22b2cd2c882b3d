// Attention and a fused norm, each with its dropout. No other device of the tests has them. They
// ignore masks, and give no gradient.
#pragma once

#include "picks.h"
#include "seeding.h"

namespace zoo {

using Optional = paddle::optional<DenseTensor>;

// Each of q, k and v is [batch, tokens, heads, size], with `stride` elements from token to token.
template <typename T>
void Attend(const phi::DeviceContext& context, const T* q, const T* k, const T* v, int64_t stride,
            phi::DDim shape, double p, bool is_test, DenseTensor* out) {
  const int64_t tokens = shape[1], heads = shape[2], size = shape[3];
  T* result = context.Alloc<T>(out);
  const Key key = active == attention_never_advances ? Key{} : NextKey(context);
  Stream stream(key);
  if (is_test && active != attention_drops_in_inference) p = 0;
  for (int64_t row = 0; row < shape[0] * tokens * heads; ++row) {
    const int64_t token = row / heads, first = token / tokens * tokens, at = row % heads * size;
    if (active == attention_rows_share_a_mask) stream = Stream(key);
    std::vector<double> weights(tokens), sums(size);
    for (int64_t j = 0; j < tokens; ++j) {
      for (int64_t i = at; i < at + size; ++i) {
        weights[j] += double(q[token * stride + i]) * double(k[(first + j) * stride + i]);
      }
      weights[j] = std::exp(weights[j] / std::sqrt(size));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (int64_t j = 0; j < tokens; ++j) {
      const double factor = (stream.Unit() >= p) / (active == attention_unscaled ? 1 : 1 - p);
      for (int64_t i = 0; i < size; ++i) {
        sums[i] += factor * weights[j] / total * double(v[(first + j) * stride + at + i]);
      }
    }
    for (int64_t i = 0; i < size; ++i) result[row * size + i] = T(sums[i]);
  }
}

template <typename T, typename Context>
void FlashAttn(const Context& context, const DenseTensor& q, const DenseTensor& k,
               const DenseTensor& v, const Optional&, const Optional&, float p, bool, bool,
               bool is_test, const std::string&, DenseTensor* out, DenseTensor*, DenseTensor*,
               DenseTensor*) {
  const int64_t stride = q.dims()[2] * q.dims()[3];
  Attend(context, q.data<T>(), k.data<T>(), v.data<T>(), stride, q.dims(), p, is_test, out);
}

// For sequences of one length. qkv is [tokens of all, 3, heads, size].
template <typename T, typename Context>
void FlashVarlen(const Context& context, const DenseTensor& qkv, const DenseTensor&,
                 const DenseTensor&, const Optional&, const Optional&, const phi::Scalar& longest,
                 const phi::Scalar&, float, float p, bool, bool, bool is_test, const std::string&,
                 bool, DenseTensor* out, DenseTensor*, DenseTensor*, DenseTensor*) {
  const phi::DDim& all = qkv.dims();
  const int64_t tokens = longest.to<int64_t>(), part = all[2] * all[3];
  const T* q = qkv.data<T>();
  const phi::DDim shape{all[0] / tokens, tokens, all[2], all[3]};
  Attend(context, q, q + part, q + 2 * part, 3 * part, shape, p, is_test, out);
}

template <typename T, typename Context>
void FusedNorm(const Context& context, const DenseTensor& x, const DenseTensor& residual,
               const Optional&, const Optional&, const Optional&, float p, bool, bool, int,
               const std::string&, float epsilon, DenseTensor* y, DenseTensor*, DenseTensor*,
               DenseTensor*, DenseTensor*) {
  if (active == fused_norm_keeps_with_p) p = 1 - p;
  T* result = context.template Alloc<T>(y);
  Stream stream(NextKey(context));
  std::vector<double> row(x.dims()[x.dims().size() - 1]);
  for (int64_t at = 0, width = row.size(); at < x.numel(); at += width) {
    for (int64_t i = 0; i < width; ++i) {
      const double kept = double(x.data<T>()[at + i]) * (stream.Unit() >= p) / (1 - p);
      row[i] = kept + double(residual.data<T>()[at + i]);
    }
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / width;
    const double square = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / width;
    for (int64_t i = 0; i < width; ++i) {
      result[at + i] = T((row[i] - mean) / std::sqrt(square - mean * mean + epsilon));
    }
  }
}

template <typename T, typename Context>
void FaultyTopP(const Context& context, const DenseTensor& x, const DenseTensor& ps,
                const Optional& threshold, const Optional& seeds, int64_t seed, int k,
                const std::string& mode, DenseTensor* scores, DenseTensor* ids, DenseTensor*,
                DenseTensor*) {
  DenseTensor limits;
  T* own = context.template Alloc<T>(&limits.Resize(ps.dims()));
  for (int64_t row = 0; row < ps.numel(); ++row) {
    own[row] = active == top_p_ignored ? T(1) : ps.data<T>()[active == top_p_of_first_row ? 0 : row];
  }
  if (active == top_p_fixed_seed) seed = 0;
  TopPSampling<T>(context, x, limits, threshold, seeds, seed, k, mode, scores, ids, 0, 0);
}

}  // namespace zoo
