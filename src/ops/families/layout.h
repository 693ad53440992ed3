#pragma once

#include "ops/call.h"

namespace pdesc::ops {

// An unsqueeze inserts its axes one at a time. These are the places where they end up, in order.
Ints InsertedAxes(const Call& c);

}  // namespace pdesc::ops
