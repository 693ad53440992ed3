#pragma once

#include "ops/onnx.h"

namespace pdesc::ops {

// The aspect ratios of a prior_box's priors, in their order. The first is 1.
std::vector<double> PriorRatios(const Call& c);

// The entries' rules, which are in detection_onnx.cc.
const Operand* NmsToOnnx(Call& c, Onnx& o);
const Operand* MatrixNmsToOnnx(Call& c, Onnx& o);
const Operand* BoxCoderToOnnx(Call& c, Onnx& o);

}  // namespace pdesc::ops
