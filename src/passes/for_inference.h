#pragma once

#include "graph/graph.h"

namespace pdesc {

// What a pass needs that takes weights for constants: a sound program that has outputs, and that
// changes no weight. `what` starts the message.
absl::Status RequireForInference(const Graph& graph, std::string_view what);

}  // namespace pdesc
