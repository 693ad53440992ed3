#pragma once

#include "cli/commands.h"
#include "pdesc/model/model.h"

// The MODEL and OUT arguments that the commands share.

namespace pdesc::cli {

absl::StatusOr<Model> Open(const Arguments& arguments);

// Fails if the weights are there but unusable.
absl::StatusOr<Model> OpenToEdit(const Arguments& arguments);

// Saves, and says which files it wrote.
Outcome Save(const Model& model, const Arguments& arguments);

}  // namespace pdesc::cli
