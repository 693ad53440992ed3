#pragma once

#include <map>
#include <string>

#include "graph/graph.h"

namespace pdesc {

// A program in the other dialect.
struct Rewritten {
  using Refusals = std::map<std::pair<std::string, std::string>, int64_t>;

  // Fails with a list of the refusals, if there are any.
  absl::Status status() const;

  ProgramDesc program;  // Of no use if anything was refused.
  // How many ops of each type were refused for each reason.
  Refusals refusals = {};
};

// Adds each node again, to a legacy program. The graph must be of a sound program; one that is
// legacy already is copied.
Rewritten Lower(Graph& graph);

}  // namespace pdesc
