#pragma once

#include <map>
#include <string>
#include <vector>

#include "pdesc/io/checkpoint.h"
#include "pdesc/model/model.h"

namespace pdesc {

struct WeightMatch {
  std::map<std::string, std::string> keys;  // For a weight of the model, its checkpoint's key.
  std::string method;                       // Follows "matched".
  std::vector<std::string> unmatched;       // Weights.
  std::vector<std::string> unused;          // Keys.
  // Weights that rest on a counter alone, and that another tensor would fit as well.
  std::vector<std::string> doubtful = {};
  std::vector<std::string> cautions = {};  // Other signs that it may be wrong, as sentences.
};

// For each weight, its key in a checkpoint. Empty if the model has no .pdiparams.info.
absl::StatusOr<std::map<std::string, std::string>> StructuredNamesOf(const Model& model);

// Which of the checkpoint's tensors each weight was exported from. Only keys that start with
// `prefix` count. Refuses if none matches, or if there is a sign that the match is wrong.
absl::StatusOr<WeightMatch> MatchWeights(const Model& model, const TrainingCheckpoint& checkpoint,
                                         std::string_view prefix);

}  // namespace pdesc
