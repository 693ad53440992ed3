#pragma once

#include "pdesc/model/model.h"

namespace pdesc {

// What loading and saving need of a Model, and users do not.
class ModelAccess {
 public:
  static void SetOrigin(Model& model, Origin origin) { model.origin_ = std::move(origin); }

  // `weights` were read for the model's own program.
  static void SetWeights(Model& model, absl::StatusOr<Weights> weights) {
    model.unusable_ = !weights.ok();
    model.weights_ = std::make_shared<absl::StatusOr<Weights>>(std::move(weights));
  }

  static bool WeightNamesChanged(const Model& model) { return model.weight_names_changed_; }
};

}  // namespace pdesc
