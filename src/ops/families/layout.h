#pragma once

#include "ops/call.h"

namespace pdesc::ops {

// An unsqueeze inserts its axes one at a time. These are the places where they end up, in order.
Ints InsertedAxes(const Call& c);

// A constant shape that reshapes the one to the other, with 0 for the sizes that stay and -1 for
// the one that is left. Nothing if there is none.
std::optional<Ints> PlainShape(const std::optional<Dims>& from, const std::optional<Dims>& to);

}  // namespace pdesc::ops
