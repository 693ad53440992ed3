#pragma once

#include <optional>
#include <string>

#include "pdesc/analysis/check.h"
#include "pdesc/support/hint.h"

namespace pdesc {

// The step that the finding's advice speaks of, if pdesc can take it.
inline std::optional<Hint> HintOf(const Finding& finding) {
  const std::string& code = finding.code;
  if (finding.mendable.value_or(false)) return Hint::kConvertForTarget;
  if (code == "unusable-weights") return Hint::kChooseWeights;
  if (code == "unused-block" || code == "unused-weight" || code == "call-stack-paths")
    return Hint::kStrip;
  if (code == "no-outputs") return Hint::kNameOutputs;
  if (code == "shape-mismatch" ||
      (code == "impossible-shape" && finding.severity == Severity::kWarning))
    return Hint::kReshape;
  if (code == "unknown-op") return Hint::kCustomOps;
  if (code == "superseded-op") return Hint::kCheckForTarget;
  if (code == "target-weight-name") return Hint::kRename;
  if (code == "target-op" || code == "target-format") return Hint::kExtract;
  return std::nullopt;
}

}  // namespace pdesc
