#pragma once

#include <string>
#include <vector>

#include "ops/call.h"

namespace pdesc::ops {

// The equation of an einsum, with one character for each axis.
struct Subscripts {
  std::vector<std::string> operands;
  std::string result;
};

Subscripts SubscriptsOf(const Call& einsum);

}  // namespace pdesc::ops
