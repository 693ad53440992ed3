#pragma once

#include "analysis/findings.h"
#include "onnx/translate.h"
#include "pdesc/analysis/target.h"

namespace pdesc {

// Adds a warning for each form that ONNX Runtime was not seen to run rightly.
void DoubtForOnnx(Graph& graph, const Target& target, Findings& findings);
// Adds the remarks as findings, each at its op.
void RecordRemarks(const onnx::Translation& translation, Findings& findings);

}  // namespace pdesc
