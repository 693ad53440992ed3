#pragma once

#include "io/weight_files.h"
#include "model/belongings.h"
#include "pdesc/model/model.h"

namespace pdesc {

// What loading and saving need of a Model, and users do not.
class ModelAccess {
 public:
  static void SetOrigin(Model& model, Origin origin) { model.origin_ = std::move(origin); }

  static const Belongings& BelongingsOf(const Model& model) { return *model.belongings_; }
  static void SetBelongings(Model& model, Belongings belongings) {
    model.belongings_ = std::make_shared<Belongings>(std::move(belongings));
  }

  // This program and these weights, with the origin and the side files of `source`. Without
  // weights, the result has none.
  static absl::StatusOr<Model> Derive(const Model& source, ProgramDesc program,
                                      const absl::StatusOr<Weights>& weights);

  // `weights` were read for the model's own program.
  static void SetWeights(Model& model, absl::StatusOr<Weights> weights) {
    model.unusable_ = !weights.ok();
    model.weights_ = std::make_shared<absl::StatusOr<Weights>>(std::move(weights));
  }

  // As DeclaredWeights gives them for its program.
  static const std::vector<DeclaredWeight>& Declared(const Model& model) {
    return *model.declared_;
  }

  // A copy of its program for a pass that leaves most ops as they are. It has ops of its own
  // where `is_edited`. The others may be the model's very messages, which may be moved and removed,
  // but never changed. It keeps them alive, and a copy of it is an ordinary one.
  static ProgramDesc ProgramSharingOps(const Model& model,
                                       absl::FunctionRef<bool(const OpDesc&)> is_edited);

  static bool IsEdited(const Model& model) { return model.is_edited_; }
  static bool WeightNamesChanged(const Model& model) { return model.weight_names_changed_; }

 private:
  friend class Model;

  static Model WithoutWeights(const Model& source, ProgramDesc program);
};

}  // namespace pdesc
