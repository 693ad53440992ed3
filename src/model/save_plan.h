#pragma once

#include <string>
#include <vector>

#include "io/replace_model_files.h"
#include "pdesc/model/model_io.h"

namespace pdesc {

// What a save does to the folder, beyond writing the program.
struct SavePlan {
  std::vector<NewFile> companions;
  std::vector<std::string> obsolete;
  SaveReport report;
};

// Looks at the folder, changes nothing, and refuses whatever would lose a file or pair a program
// with weights that are not its own.
absl::StatusOr<SavePlan> PlanSave(const Model& model, const Destination& destination,
                                  const SaveOptions& options);

// The pieces of a combined file.
absl::StatusOr<std::vector<Blob>> CombinedPieces(const Weights& weights);

}  // namespace pdesc
