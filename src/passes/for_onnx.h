#pragma once

#include "analysis/findings.h"
#include "onnx/translate.h"
#include "pdesc/analysis/target.h"
#include "pdesc/model/model.h"

namespace pdesc {

// Adds a warning for each form that ONNX Runtime was not seen to run rightly.
void DoubtForOnnx(Graph& graph, const Target& target, Findings& findings);
// Nothing if it has none, or if an op cannot do without them, which becomes a finding.
absl::StatusOr<std::optional<Model>> WithoutComplexNumbers(const Model& model, Graph& graph,
                                                           Findings& findings);
// Adds the remarks as findings: each at its op, if the ops `keep_places` from the user's model.
void RecordRemarks(const onnx::Translation& translation, Findings& findings, bool keep_places);

}  // namespace pdesc
