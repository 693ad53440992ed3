#pragma once

#include "graph/graph.h"
#include "pdesc/analysis/cost.h"

namespace pdesc {

// It leaves each node's own in its `cost`, and the graph inferred for a batch of 1.
Costs CountCosts(Graph& graph, const CustomOps& custom_ops);

}  // namespace pdesc
