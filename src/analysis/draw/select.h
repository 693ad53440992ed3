#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/graph.h"
#include "pdesc/analysis/draw.h"

namespace pdesc {

using NodeSet = absl::flat_hash_set<const Node*>;

absl::StatusOr<NodeSet> SelectNodes(const Graph& graph, const Selection& selection);

}  // namespace pdesc
