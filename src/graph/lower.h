#pragma once

#include <map>
#include <string>

#include "graph/graph.h"

namespace pdesc {

struct Lowered {
  // Fails with a list of the refusals, if there are any.
  absl::Status status() const;

  ProgramDesc program;  // Of no use if anything was refused. It has no version.
  // How many ops of each type were refused for each reason.
  std::map<std::pair<std::string, std::string>, int64_t> refusals = {};
};

// Adds each node again, to a legacy program. The graph must be of a sound program; one that is
// legacy already is copied.
Lowered Lower(Graph& graph);

}  // namespace pdesc
