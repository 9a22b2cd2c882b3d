// Which fault is switched on. faults.inc is generated from the table in faults.py.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

#include "kernels.h"

namespace zoo {

using namespace host_npu;

enum Fault {
  none,
#define FAULT(name, op) name,
#include "faults.inc"
#undef FAULT
};

struct Choice {
  Fault fault;
  std::string op;
};

inline Choice Choose(const char* variable) {
  const std::string wanted = variable ? variable : "";
  if (wanted.empty()) return {none, ""};
#define FAULT(name, op) \
  if (wanted == #name) return {name, op};
#include "faults.inc"
#undef FAULT
  std::fprintf(stderr, "ZOO_FAULT=%s is not in tests/zoo/faults.py\n", variable);
  std::abort();
}

inline const Choice kChosen = Choose(std::getenv("ZOO_FAULT"));
inline Fault active = kChosen.fault;

inline void Segfault() {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 0;
}

}  // namespace zoo

// Switches to another fault of the same op, which spares the tests a start of Paddle.
extern "C" void ZooReadFault() { zoo::active = zoo::Choose(std::getenv("ZOO_FAULT")).fault; }
