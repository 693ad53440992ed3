#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "pdesc/io/checkpoint.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"

namespace pdesc {

// The model with the checkpoint's tensors as its weights. They are matched through the model's
// .pdiparams.info, or else by their own names, and every shape and type must fit, though halves are
// widened. A match that is ambiguous is refused, and what is left on either side is reported. Only
// keys that start with `prefix` count, such as "Student." or "ema/".
//
// Safetensors whose names are the model's own are taken as Model::WithWeights takes them.
absl::StatusOr<Model> ImportWeights(const Model& model, const TrainingCheckpoint& checkpoint,
                                    std::string_view prefix = "", Report* report = nullptr);

}  // namespace pdesc
