#pragma once

#include "graph/lower.h"

namespace pdesc {

// Adds each node that the outputs need again, to a program of PIR version 1, which every Paddle 3
// reads. The graph must be of a sound legacy program, whose ops mean the same to each version.
Rewritten Raise(Graph& graph);

}  // namespace pdesc
