#pragma once

#include "ops/emit.h"

// Where Paddle's versions give one op different meanings, that of the source decides. The entries
// are in the terms of Paddle 2.6. Each function that takes an Emit leaves in the Call an op that
// means the same to every version.

namespace pdesc::ops {

inline constexpr int64_t kPaddle26 = 2'006'000;
inline constexpr int64_t kPaddle30 = 3'000'000;
inline constexpr int64_t kPaddle31 = 3'001'000;
inline constexpr int64_t kPaddle33 = 3'003'000;

// No image has a longer side.
inline constexpr int64_t kLongestSide = 1 << 14;

// The version that wrote the op. An op that pdesc is adding counts as from 2.6.
int64_t PaddleOf(const Call& c);

// Before 3.1, floats that are less than 1e-8 apart are equal.
void CompareByOrder(Call& equality, Emit& emit);
const Operand* EqualAsIn(int64_t version, const Operand* x, const Operand* y, Emit& emit);

// Before 3.1 a half rounds away from zero, and from then on to the even number.
void RoundByFlooring(Call& round, Emit& emit);
// As the operands of the elementwise_mul that gives the rounded number.
Args RoundedMagnitudeAndSign(const Operand* x, bool to_even, Emit& emit);

// From 3.0 on, a negative index counts from the end.
bool MayIndexFromTheEnd(const Call& gather);
void IndexFromTheFront(Call& gather, Emit& emit);

// From 3.3 on, a size is multiplied by its scale in float64.
Dim ScaledSize(const Dim& size, const Number& scale, bool in_float64);
bool NeedsFloat64(const Call& resize);
void GiveSizesOutright(Call& resize, Emit& emit);

// From 3.2 on there is one op for a linear layer.
void LinearAsProduct(Call& linear, Emit& emit);

// Paddle 2.6 has no `value` for thresholded_relu.
void ThresholdAsWhere(Call& c, Emit& emit);

// Before 3.1, heaviside swaps its operands if this holds.
inline bool MaySwap(const Call& heaviside) {
  return heaviside.In().size() < heaviside.In("Y").size();
}

// Paddle 2 gives such a `matmul` the lower of its operands' ranks.
inline bool MayDropAnAxis(const Call& matmul) {
  return matmul.In().size() > 2 && matmul.In().size() < matmul.In("Y").size();
}

// Of a grid_sampler. Paddle 3.3 takes other voxels than 3.0 and earlier.
bool TakesNearestInAVolume(const Call& c);

}  // namespace pdesc::ops
