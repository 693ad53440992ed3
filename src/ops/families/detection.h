#pragma once

#include "ops/call.h"

namespace pdesc::ops {

// The aspect ratios of a prior_box's priors, in their order. The first is 1.
std::vector<double> PriorRatios(const Call& c);

}  // namespace pdesc::ops
