// multinomial and randperm, with a stream of the plug-in's own.
#include <cub/device/device_radix_sort.cuh>

#include "layout.h"
#include "source.h"

namespace plugin {

// Each pick is the first category whose running sum passes a uniform share of the total.
template <typename T>
void PickFreely(const GPUContext& context, const T* weights, Rows rows, int64_t picks,
                DenseTensor* out) {
  DenseTensor holder;
  double* sums = Scratch<double>(context, rows.count * rows.length, &holder);
  ForEach(context, rows.count, [=] __device__(int64_t row) {
    double sum = 0;
    for (int64_t k = 0; k < rows.length; ++k) {
      sums[rows(row, k)] = sum += static_cast<double>(weights[rows(row, k)]);
    }
  });
  const Source source(context);
  Tabulate<int64_t>(context, out, [=] __device__(int64_t i) {
    const double* own = sums + rows(i / picks, 0);
    const double share = source[i].Unit() * own[rows.length - 1];
    int64_t first = 0, last = rows.length - 1;
    while (first < last) {
      const int64_t middle = (first + last) / 2;
      if (own[middle] > share) {
        last = middle;
      } else {
        first = middle + 1;
      }
    }
    return first;
  });
}

// Categories come in the order of log(weight) + Gumbel noise. Each counts those ahead of it.
template <typename T>
void PickDistinct(const GPUContext& context, const T* weights, Rows rows, int64_t picks,
                  DenseTensor* out) {
  const int64_t size = rows.count * rows.length;
  DenseTensor holder;
  double* keys = Scratch<double>(context, size, &holder);
  const Source source(context);
  ForEach(context, size, [=] __device__(int64_t i) {
    keys[i] = log(static_cast<double>(weights[i])) + source[i].Gumbel();
  });
  int64_t* picked = context.Alloc<int64_t>(out);
  ForEach(context, size, [=] __device__(int64_t i) {
    const int64_t row = i / rows.length;
    int64_t ahead = 0;
    for (int64_t other = rows(row, 0); other < rows(row + 1, 0) && ahead < picks; ++other) {
      ahead += keys[other] > keys[i] || (keys[other] == keys[i] && other < i);
    }
    if (ahead < picks) picked[row * picks + ahead] = i % rows.length;
  });
}

template <typename T, typename Context>
void Multinomial(const Context& context, const DenseTensor& x, const phi::Scalar& num_samples,
                 bool replacement, DenseTensor* out) {
  const T* weights = Data<T>(x);
  const Rows rows(x.dims(), -1);
  const int64_t picks = num_samples.to<int64_t>(), needed = replacement ? 1 : picks;
  const auto valid = [=] __device__(int64_t row) {
    int64_t positive = 0;
    for (int64_t k = 0; k < rows.length; ++k) {
      const double weight = static_cast<double>(weights[rows(row, k)]);
      if (!(weight >= 0 && isfinite(weight))) return false;
      positive += weight > 0;
    }
    return positive >= needed;
  };
  REQUIRE(All(context, rows.count, valid),
          "Weights must be finite and not negative, and each row needs %d above 0.", needed);
  (replacement ? PickFreely<T> : PickDistinct<T>)(context, weights, rows, picks, out);
}

// Sorts the numbers by random keys of 64 bits, among which a tie is too rare to matter.
template <typename T, typename Context>
void Randperm(const Context& context, int n, DataType, DenseTensor* out) {
  REQUIRE(n >= 0 && (!std::is_same_v<T, float> || n <= 1 << 24),
          "randperm cannot count to %d in this dtype.", n);
  T* shuffled = Scratch<T>(context, n, out);
  if (n == 0) return;
  DenseTensor holders[3];
  uint64_t* keys = Scratch<uint64_t>(context, 2 * int64_t{n}, &holders[0]);
  T* numbers = Scratch<T>(context, n, &holders[1]);
  const Source source(context);
  ForEach(context, n, [=] __device__(int64_t i) {
    keys[i] = source[i].Next();
    numbers[i] = i;
  });
  size_t bytes = 0;
  const auto sort = [&](void* room) {
    phi::CheckCuda(cub::DeviceRadixSort::SortPairs(room, bytes, keys, keys + n, numbers, shuffled, n));
  };
  sort(nullptr);  // only sets `bytes`
  sort(Scratch<uint8_t>(context, bytes, &holders[2]));
}

}  // namespace plugin

REGISTER_AND(multinomial, Multinomial, FLOATS) {
  kernel->OutputAt(0).SetDataType(phi::DataType::INT64);
}
REGISTER(randperm, Randperm, float, double, int, int64_t)
