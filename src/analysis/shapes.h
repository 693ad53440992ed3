#pragma once

#include <map>
#include <string>

#include "graph/infer.h"
#include "pdesc/analysis/custom_ops.h"

namespace pdesc {

struct Inference {
  std::map<std::string, int64_t> ops_without_rule;
  // The first op that cannot take its inputs, but for those in a branch: that may be there just so
  // that it is not taken at this size.
  absl::Status mismatch;
};

// Infer, with the rules that the user has declared.
Inference InferShapes(Graph& graph, const CustomOps& custom_ops = {},
                      absl::flat_hash_map<const VarDesc*, Ints> inputs = {});

}  // namespace pdesc
