#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/graph.h"

namespace pdesc {

// The values whose last digits may decide a result: what is rounded, compared, or taken for a place
// or an angle, and what goes into a function with a pole. All that they are worked out from is too,
// back to a network's own layers, which have rounding of their own.
absl::flat_hash_set<const Value*> SensitiveValues(const Graph& graph);

}  // namespace pdesc
