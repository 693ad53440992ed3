#pragma once

#include "io/checkpoint/pickle.h"
#include "pdesc/io/weight.h"

// What NumPy pickles.

namespace pdesc {

// From a call of `_reconstruct` or of `scalar`. The data is not read.
absl::StatusOr<Weight> ArrayIn(const PickleValue& call);

// From a tuple of sizes.
absl::StatusOr<Shape> ShapeIn(const PickleValue* sizes);

}  // namespace pdesc
