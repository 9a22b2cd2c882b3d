// The kernels that pick: randint, randperm, multinomial and top_p_sampling.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "kernels.h"

namespace host_npu {

template <typename T, typename Context>
void Randint(const Context& context, int low, int high, const phi::IntArray& shape, phi::DataType,
             DenseTensor* out) {
  const Integers sampler(low, high);
  out->Resize(common::make_ddim(shape.GetData()));
  Fill<T>(context, NextKey(context), out, sampler);
}

template <typename T, typename Context>
void Randperm(const Context& context, int n, phi::DataType, DenseTensor* out) {
  Require(n >= 0, "n must not be negative");
  T* order = context.template Alloc<T>(out);
  std::iota(order, order + n, 0);
  Stream stream(NextKey(context));
  for (int i = n - 1; i > 0; --i) std::swap(order[i], order[stream.Below(i + 1)]);
}

// One row of weights, in double, whose sums neither overflow nor lose a small weight.
template <typename T>
std::vector<double> Weights(const DenseTensor& x, int64_t row) {
  std::vector<double> weights(x.dims()[x.dims().size() - 1]);
  const T* next = Read<T>(x) + row * weights.size();
  for (double& weight : weights) {
    weight = static_cast<double>(*next++);
    Require(std::isfinite(weight) && weight >= 0, "a weight must be finite and not negative");
  }
  return weights;
}

// The first category whose running sum passes a uniform share of `total`.
inline int64_t Pick(Stream& stream, const std::vector<double>& sums, double total) {
  Require(total > 0, "too few categories have a weight");
  return std::upper_bound(sums.begin(), sums.end() - 1, stream.Unit() * total) - sums.begin();
}

template <typename T, typename Context>
void Multinomial(const Context& context, const DenseTensor& x, const phi::Scalar& samples,
                 bool replacement, DenseTensor* out) {
  const int64_t count = samples.to<int64_t>();
  int64_t* picks = context.template Alloc<int64_t>(out);
  Stream stream(NextKey(context));
  for (int64_t done = 0; done < out->numel(); done += count) {
    std::vector<double> weights = Weights<T>(x, done / count), sums(weights.size());
    Require(!weights.empty(), "there is no category");
    for (int64_t i = done; i < done + count; ++i) {
      if (i == done || !replacement) std::partial_sum(weights.begin(), weights.end(), sums.begin());
      picks[i] = Pick(stream, sums, sums.back());
      if (!replacement) weights[picks[i]] = 0;
    }
  }
}

// Draws among the likeliest tokens, whose chances add up to the row's `ps`. Its op seed is any but -1.
template <typename T, typename Context>
void TopPSampling(const Context& context, const DenseTensor& x, const DenseTensor& ps,
                  const paddle::optional<DenseTensor>& threshold,
                  const paddle::optional<DenseTensor>& row_seeds, int64_t seed, int k,
                  const std::string& mode, DenseTensor* scores, DenseTensor* ids, DenseTensor*,
                  DenseTensor*) {
  Require(!threshold && !row_seeds && k == 0 && mode == "truncated",
          "top_p_sampling takes only x, ps and seed here");
  T* score = context.template Alloc<T>(scores);
  int64_t* id = context.template Alloc<int64_t>(ids);
  Stream stream(seed == -1 ? NextKey(context) : OpKey(seed));
  for (int64_t row = 0; row < ids->numel(); ++row) {
    const std::vector<double> chances = Weights<T>(x, row);
    std::vector<int64_t> tokens(chances.size());
    std::iota(tokens.begin(), tokens.end(), 0);
    const auto likelier = [&](int64_t a, int64_t b) { return chances[a] > chances[b]; };
    std::stable_sort(tokens.begin(), tokens.end(), likelier);
    std::vector<double> sums;
    double sum = 0;
    for (const int64_t token : tokens) sums.push_back(sum += chances[token]);
    id[row] = tokens[Pick(stream, sums, std::min(sum, static_cast<double>(ps.data<T>()[row])))];
    score[row] = static_cast<T>(chances[id[row]]);
  }
}

}  // namespace host_npu
