#pragma once

#include "graph/graph.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"

namespace pdesc {

// What the rules have done away with.
struct Savings {
  void Tell(Report* report) const;

  size_t folded = 0;
  size_t inlined = 0;
  size_t fused = 0;
  size_t idle = 0;
  size_t paired = 0;
  size_t repeated = 0;
  size_t constants = 0;
  size_t equal_weights = 0;
  size_t dead = 0;
  size_t copies = 0;  // That fusing has left for the next round, and that are counted already.
};

// One round of every rule. `graph` is of the model's program, which must be sound and change no
// weight. Gives nothing if there is nothing to do, and otherwise the graph is of no further use.
// It may throw Unreadable.
absl::StatusOr<std::optional<Model>> SimplifiedOnce(const Model& model, Graph& graph,
                                                    Savings& savings);

}  // namespace pdesc
