#pragma once

#include "ops/call.h"

namespace pdesc::ops {

// How many axes of size 1 this operand of an elementwise op needs at its end, to line up as in
// NumPy. It is negative if it has too many.
int64_t AxesLackedBy(const Call& c, std::string_view operand);
// Such an operand, which is a constant, with those axes.
Array LinedUpArray(const Call& c, std::string_view operand);

}  // namespace pdesc::ops
