#pragma once

#include <functional>

#include "graph/graph.h"

namespace pdesc {

struct InferOptions {
  // In place of the declared shapes of these inputs.
  absl::flat_hash_map<const VarDesc*, Ints> inputs = {};
  // May give the results of a node their dimensions, and then says so. It is asked first.
  std::function<bool(const Node&)> custom_rule = {};
  // Leaves a rank unknown, and those that follow from it, where it is seen to vary as the model
  // runs. What is declared there is only one of them.
  bool doubts_ranks = false;
};

// Fills in the facts of the values that run, and the costs and mismatches of their nodes. It
// believes the declared data types, the declared shapes of inputs and weights, and the declared
// rank of what no rule can tell. All else is inferred.
void Infer(Graph& graph, const InferOptions& options = {});

// "cannot take 'x' [1, 3] and 'w' [4, 5]: the inner dimensions differ".
std::string DescribeMismatch(const Node& node);

// Which of the declared sizes still hold, where inference does not give one.
enum class Keep { kNone, kAfterUnknownOps, kAll };

// What can be declared of each tensor after Infer, by its declaration in the graph's program.
using Shapes = absl::flat_hash_map<const proto::VarType*, Ints>;
Shapes ShapesOf(const Graph& graph, Keep keep);
// `shapes` must be those of this very program.
void Redeclare(ProgramDesc& program, const Shapes& shapes);

}  // namespace pdesc
