#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/editor.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"
#include "tensor/array.h"

namespace pdesc {

// The model with its constants folded, and its scales and shifts fused. `graph` is of its program,
// which must be sound. Nothing if there is nothing to do. It may throw Unreadable.
absl::StatusOr<std::optional<Model>> Simplified(const Model& model, Graph& graph, Report* report);

// What the steps share. All of them look at the one graph.
class Simplification {
 public:
  explicit Simplification(const Graph& source);

  Editor& editor() { return editor_ ? *editor_ : editor_.emplace(graph); }
  bool has_changes() const { return editor_.has_value(); }
  const ops::Operand* AddWeight(const Value& named_after, Array array);
  void Remove(const Node& node) { editor().Remove(node), gone.insert(&node); }
  // Makes the node read `other` in the place of `old`.
  void Reread(const Node& node, const Value& old, const ops::Operand* other);
  // Whether its variable still holds it when `reader` runs, if `skipped` have not run.
  bool Lasts(const Value& value, const Node& reader,
             absl::Span<const Node* const> skipped = {}) const;
  bool IsOnlyWrite(const Value& value) const { return writes_.at(value.var).size() == 1; }

  const Graph& graph;
  absl::flat_hash_set<const Node*> gone;  // Removed or replaced.
  absl::flat_hash_set<std::pair<const Node*, const Value*>> no_longer_read;
  Weights added;

 private:
  std::optional<Editor> editor_;
  absl::flat_hash_map<const VarDesc*, std::vector<const Value*>> writes_;
};

// The steps, in their order. Each gives how many ops it has done away with, but the first gives the
// nodes that it has found the results of.
std::vector<const Node*> FindConstants(const Graph& graph);
size_t FuseAffineOps(Simplification& work);
size_t StoreConstants(const std::vector<const Node*>& folded, Simplification& work);

}  // namespace pdesc
