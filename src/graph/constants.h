#pragma once

#include "graph/graph.h"
#include "pdesc/io/weight.h"

namespace pdesc {

// Gives the value of each weight its array, if that is stored as it is declared. The graph must
// have been inferred. `weights` may be null.
void AttachWeights(Graph& graph, const Weights* weights);

// The ops that change a weight which the next run would read. Until there are none, a weight is no
// constant.
std::vector<const Node*> WritersOfWeights(const Graph& graph);

}  // namespace pdesc
