#pragma once

#include "ops/call.h"

namespace pdesc {

// How an op treats the axes of its operands. One that is not listed may mix them in any way.
enum class AxisUse {
  kUnknown,
  kEachElement,  // Of its first operand, by itself.
  kBroadcasts,
  kOfOneShape,  // Its operands all have the result's shape.
  kEachImage,   // It takes each place along the first axis by itself.
  kAlongAxes,   // It works along those that AxesUsedBy gives.
};

AxisUse AxisUseOf(const ops::Call& c);
// Counted from the front.
Ints AxesUsedBy(const ops::Call& c);
// Of an op on each image, or along axes: whether that operand has a part for each place of the
// first.
bool GoesWithTheFirst(const ops::Param& operand);

}  // namespace pdesc
