#pragma once

#include "cli/commands.h"
#include "pdesc/analysis/custom_ops.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"

// The MODEL and OUT arguments that the commands share.

namespace pdesc::cli {

absl::StatusOr<Model> Open(const Arguments& arguments);

// Fails if the weights are there but unusable.
absl::StatusOr<Model> OpenToEdit(const Arguments& arguments);

// Empty without --custom-ops.
absl::StatusOr<CustomOps> OpenCustomOps(const Arguments& arguments);

Outcome SaveAsOnnx(const Model& model, const Arguments& arguments, Report changes);

// Saves, lowering a PIR model unless OUT is JSON, ONNX or a folder, and says what was changed and
// written.
Outcome Save(const Model& edited, const Arguments& arguments, Report changes = {});

}  // namespace pdesc::cli
