#pragma once

#include "analysis/shape_inference.h"

namespace pdesc {

// A copy of a sound `program` that declares what was inferred of it. With `earlier`, only where
// that says something else.
ProgramDesc WithShapes(const ProgramDesc& program, const Inference& inference,
                       const Inference* earlier = nullptr);

}  // namespace pdesc
