#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "ops/shapes.h"
#include "pdesc/analysis/custom_ops.h"
#include "pdesc/desc/program_desc.h"

namespace pdesc {

struct Inference {
  // What holds of every value that a variable takes. Weights are left out.
  absl::flat_hash_map<const VarDesc*, ops::Known> tensors;
  // Multiply-accumulates for one run of each op that has any; ops::kUnknown if a size is.
  absl::flat_hash_map<const OpDesc*, int64_t> costs;
  std::map<std::string, int64_t> ops_without_rule;
  // The first op that cannot take its inputs. What follows it is unknown.
  absl::Status mismatch;
};

// Works from the declared shapes of the inputs and the weights, and from no others. `inputs` takes
// the place of some of those.
Inference InferShapes(const ProgramDesc& program,
                      const absl::flat_hash_map<const VarDesc*, ops::Dims>& inputs = {},
                      const CustomOps& custom_ops = {});

}  // namespace pdesc
