#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/graph.h"
#include "pdesc/analysis/draw.h"

namespace pdesc {

using NodeSet = absl::flat_hash_set<const Node*>;

// The outermost 32 levels of its name scope or its struct_name.
std::vector<std::string> ScopeParts(const OpDesc& op);

absl::StatusOr<NodeSet> SelectNodes(const Graph& graph, const Selection& selection);

}  // namespace pdesc
