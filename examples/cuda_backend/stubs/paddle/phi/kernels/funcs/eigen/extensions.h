// Stands in for the wheel's header of this name, which needs Eigen. Paddle's primitives name
// these two functions, and no kernel here calls them.
#pragma once

namespace Eigen::numext {
template <typename T>
__device__ T exp(const T&);
template <typename T>
__device__ T log(const T&);
}  // namespace Eigen::numext
