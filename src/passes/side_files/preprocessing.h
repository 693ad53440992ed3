#pragma once

#include "passes/side_files/yaml.h"
#include "pdesc/passes/surgery.h"

namespace pdesc {

// The list of steps in an inference.yml or an infer_cfg.yml. Null if there is none.
YamlNode* FindSteps(YamlNode* root);

// Moves the steps that a model can take from its side file into `steps`, and reports the others.
// Gives the model with that file as it is left.
absl::StatusOr<Model> TakePreprocessing(const Model& model, Preprocessing& steps, Report* report);

}  // namespace pdesc
