#pragma once

#include <absl/status/status.h>

#include "graph/graph.h"
#include "pdesc/analysis/check.h"
#include "support/status.h"

namespace pdesc {

// Check, for a caller that has the model's graph and will use it again.
std::vector<Finding> CheckWith(Graph& graph, const Model& model, const CustomOps& custom_ops);

inline absl::Status Faulty(std::string_view what, const Finding& first) {
  return Hinted(Refused(what, ": ", first.message, "; a check lists every fault"), Hint::kCheck);
}

// What a pass needs of a program, and must give: no error in its structure. What the op entries
// find does not count, since a pass may be the way to mend that. `what` starts the message.
absl::Status RequireSound(const Graph& graph, std::string_view what);

inline absl::Status RequireSound(const ProgramDesc& program, std::string_view what) {
  return RequireSound(Graph(program), what);
}

}  // namespace pdesc
