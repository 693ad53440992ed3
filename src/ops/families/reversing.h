#pragma once

#include "ops/emit.h"

// Runtimes disagree on where a strided_slice that goes backwards ends. Paddle 3 and OpenVINO read
// the end as Python does. Paddle 2 takes -1 for "through the first element", and never reaches that
// element from a lower end.

namespace pdesc::ops {

// For the slice's `index`th axis. False if the stride is known only at run time.
bool MayEndInDispute(const Call& slice, size_t index);

// Whether it can be told, before the run, where Paddle 2 ends along that axis.
bool HasAKnownEnd(const Call& slice, size_t index);

// Flips the input along each such axis, or each that it goes backwards on, and makes the slice go
// forwards there.
void ReverseByFlipping(Call& slice, Emit& emit, bool only_in_dispute = true);

}  // namespace pdesc::ops
