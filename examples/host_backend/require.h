// How a kernel refuses its arguments.
#pragma once

#include "paddle/common/enforce.h"

namespace host_npu {

// Raises ValueError in Python. Throw only Paddle's own exception from a kernel:
// a standard one, such as std::invalid_argument, aborts the process.
inline void Require(bool condition, const char* message) {
  if (!condition) PADDLE_THROW(common::errors::InvalidArgument("host_npu: %s.", message));
}

}  // namespace host_npu
