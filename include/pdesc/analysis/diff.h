#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/model/any_model.h"

namespace pdesc {

struct Difference {
  enum class Kind { kInterface, kOp, kAttribute, kShape, kWeight };

  Kind kind = Kind::kInterface;
  std::string message;
  int64_t count = 1;  // Of ops that differ in just this way.
  // For the values of a weight. NaN if one side has a NaN where the other does not.
  std::optional<double> largest = {};
  // Where it is in the first model: ops, each as its block and its position there, or a weight.
  std::vector<std::pair<int, int>> ops = {};
  std::string weight = {};
};

// "interface", "op", "attribute", "shape" or "weight".
std::string_view NameOf(Difference::Kind kind);

// In the order of Kind; empty if the two compute the same in the same way. Ops are paired by
// structure, so temporary names, call stacks and the order of independent ops do not count.
// Weights are compared only if both models have them. A PIR model that is compared with a legacy
// one is lowered for that.
absl::StatusOr<std::vector<Difference>> Diff(const Model& a, const Model& b);

// Checkpoints are compared key by key. A checkpoint and a model are matched as for ImportWeights,
// with `prefix`, and the tensors that the model has no use for do not count.
absl::StatusOr<std::vector<Difference>> Diff(const AnyModel& a, const AnyModel& b,
                                             std::string_view prefix = "");

}  // namespace pdesc
