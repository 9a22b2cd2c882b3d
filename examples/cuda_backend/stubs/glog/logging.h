// Stands in for glog, which the wheel does not ship. Paddle's headers log only for debugging.
#pragma once

#include <iostream>

#define VLOG(level) \
  if (false) std::clog
