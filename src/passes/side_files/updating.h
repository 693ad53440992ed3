#pragma once

#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"
#include "tensor/dim.h"

namespace pdesc {

// What an edit has done that its inputs and outputs do not show.
struct InterfaceChange {
  Renames renames = {};
  std::map<std::string, Ints> reordered = {};  // For each axis of the input, which it was.
  bool repeats_steps = false;                  // The model now does some of the preprocessing.
  const Model* ending = nullptr;               // Whose outputs it now has.
};

// `after`, with side files that follow the edit where they can. It warns of what is left outdated.
absl::StatusOr<Model> WithSideFilesUpdated(const Model& before, const Model& after,
                                           const InterfaceChange& change, Report* report);

// `model` with one side file replaced or added.
Model WithSideFile(const Model& model, const std::string& name, Blob content);

}  // namespace pdesc
