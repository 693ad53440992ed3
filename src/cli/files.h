#pragma once

#include "cli/commands.h"
#include "pdesc/analysis/custom_ops.h"
#include "pdesc/model/any_model.h"
#include "pdesc/passes/report.h"

// The MODEL and OUT arguments that the commands share.

namespace pdesc::cli {

absl::StatusOr<Model> Open(const Arguments& arguments);

// For the commands that also read checkpoints and Paddle-Lite models.
absl::StatusOr<const AnyModel*> OpenAny(const Arguments& arguments);

// Each fails if the weights are there but unusable.
absl::Status RequireUsableWeights(const Model& model);
absl::StatusOr<Model> OpenToEdit(const Arguments& arguments);

// With OTHER and its weights in the place of MODEL.
Arguments OfOtherModel(Arguments arguments);
// Whether Save will write a legacy program.
bool WillBeLowered(const Model& model, const Arguments& arguments);

// Empty without --custom-ops.
absl::StatusOr<CustomOps> OpenCustomOps(const Arguments& arguments);

Outcome SaveAsOnnx(const Model& model, const Arguments& arguments, Report changes);

// Saves in the format of OUT, for the target if there is one, and says what was changed and
// written.
Outcome Save(const Model& edited, const Arguments& arguments, Report changes = {});

// Opens, edits and saves.
using Pass = absl::FunctionRef<absl::StatusOr<Model>(const Model&, Report*)>;
Outcome Edit(const Arguments& arguments, Pass pass);

}  // namespace pdesc::cli
