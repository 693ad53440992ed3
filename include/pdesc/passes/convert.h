#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/analysis/check.h"
#include "pdesc/analysis/target.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"

namespace pdesc {

// Turns a PIR model into a legacy one, as Paddle 2.6 would have written it. Inputs, outputs and
// weights keep their names and their order. Fails with a list of every op that has no rule. A
// legacy model comes back as it is.
absl::StatusOr<Model> LowerPir(const Model& model, Report* report = nullptr);

// Turns a legacy model into a PIR one that every Paddle 3 reads. Inputs, outputs and weights keep
// their names and their order. Fails with a list of every op that has no rule. A PIR model comes
// back as it is.
absl::StatusOr<Model> RaiseToPir(const Model& model, Report* report = nullptr);

struct LoweringRule {
  std::string pir;
  std::string legacy;
};

// Sorted by PIR name. An in-place op, such as "relu_", uses the rule of the plain one.
std::vector<LoweringRule> LoweringRules();

enum class Verdict {
  kIncompatible,
  kNoKnownObstacle,
  kUnknown,  // Neither the file nor the target's facts can show it.
};

struct TargetReport {
  Verdict verdict = Verdict::kUnknown;
  std::vector<Finding> findings;  // Those of Check too. Errors first.
};

// Every obstacle between the model and the target. It is a dry run of ConvertForTarget. The format
// is the model's own if the target reads that, unless one is given.
TargetReport CheckForTarget(const Model& model, const Target& target,
                            const CustomOps& custom_ops = {}, std::optional<Format> format = {});

// Mends whatever stands between the model and the target, without changing what it computes.
// Fails with a list of all that cannot be mended. `format` is the one it will be saved in.
absl::StatusOr<Model> ConvertForTarget(const Model& model, const Target& target,
                                       Format format = Format::kBinary, Report* report = nullptr);

}  // namespace pdesc
