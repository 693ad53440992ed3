#pragma once

#include "ops/families/family.h"

namespace pdesc::ops {

// An op that is always written as its definition. Unless it is named, its PIR op has its name, and
// takes its inputs in their order.
OpDef Fused(OpDef def, std::string_view pir = {});
// The kernels add up 16-bit floats in float32.
Term Widened(const Defining& d, std::string_view input);
void RefuseAnyOf(const Call& c, const Words& inputs);

}  // namespace pdesc::ops
