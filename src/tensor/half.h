#pragma once

#include <string>

#include "tensor/array.h"

// From float32 to float16.

namespace pdesc {

inline constexpr float kLargestHalf = 65504;
// A small tensor's rounding weighs as much in the outputs as a large one's, and saves next to
// nothing. So up to this share of a model's weights may stay float32.
inline constexpr double kShareLeftWhole = 0.05;

// The largest magnitude that is finite. The array is read in parts.
float LargestIn(const Array& floats);
// "has values up to 1e+09, which overflow float16". Empty if they fit.
std::string WhyNotHalf(float largest);
// Nothing is held: each part is rounded as it is read, to a neighbour that need not be the nearest.
Array Halved(const Array& floats);

}  // namespace pdesc
