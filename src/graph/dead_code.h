#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "graph/graph.h"

namespace pdesc {

struct Needed {
  absl::flat_hash_set<const Node*> nodes;  // A loop or a branch is needed whole.
  absl::flat_hash_set<const Value*> values;
};

// What it takes to compute `wanted`, if the values that `is_given` picks come from elsewhere.
Needed NeededFor(const Graph& graph, std::vector<const Value*> wanted,
                 absl::FunctionRef<bool(const Value&)> is_given);
// From its inputs.
Needed NeededForOutputs(const Graph& graph);

enum class Dead {
  kConstants,  // Constants and vectors that no op reads, and the variables that no op names.
  kAll,        // Also such weights, and the blocks that no op runs.
};

// The one remover of what an edit has left dead. With kAll, the program's parts may move.
void RemoveDead(ProgramDesc& program, Dead what);

}  // namespace pdesc
