#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/editor.h"
#include "passes/simplify/simplify.h"
#include "tensor/array.h"

namespace pdesc {

// What the rules share. It keeps the graph's readers in step with the edits, so that each rule sees
// what those before it have done.
class Simplification {
 public:
  using Rewrite = absl::FunctionRef<const ops::Operand*(ops::Call&, ops::Emit&)>;

  // `weights` is null if the model has none, and then none may be added.
  Simplification(Graph& source, const Weights* weights, Savings& counts);

  bool has_changes() const { return editor_.has_value(); }
  bool IsRemoved(const Node& node) const { return removed_.contains(&node); }
  bool IsReplaced(const Node& node) const { return replaced_.contains(&node); }
  // A loop, a branch, a vector or an op in place may share its memory.
  bool IsPassedOn(const Value& value) const { return passed_on_.contains(&value); }
  bool IsStillRead(const Value& value) const;
  // Its name stands for it alone, and nothing else can change it.
  bool IsPlain(const Value& value) const;
  // Whether its variable still holds it when `reader` runs, if `skipped` have not run.
  bool Lasts(const Value& value, const Node& reader,
             absl::Span<const Node* const> skipped = {}) const;

  // Has all that read `old` read `other`, which is equal and comes earlier. An output keeps its
  // name.
  bool CanForward(const Value& old, const Value& other) const;
  void Forward(const Value& old, const Value& other);
  // Has all that read it read a new weight.
  void Store(const Value& constant);
  const ops::Operand* AddWeight(const Value& named_after, Array array);
  // Makes the node read `other` in the place of `old`.
  void Reread(const Node& node, const Value& old, const ops::Operand* other);
  // `reads` are the values of the graph that the new ops read. Says whether it was done.
  bool Replace(const Node& node, const ops::Operands& reads, Rewrite rewrite);
  void Remove(const Node& node) { editor().Remove(node), removed_.insert(&node); }
  // Brings the lists of its results' readers up to date, and removes it if there are none.
  bool RemoveIfUnread(const Node& node);

  absl::StatusOr<Model> Finish(const Model& source) &&;

  Graph& graph;
  const Weights* const weights;
  Savings& savings;

 private:
  Editor& editor() { return editor_ ? *editor_ : editor_.emplace(graph); }
  void AddReader(const Node& node, const ops::Operand* tensor);
  bool StillReads(const Node& user, const Value& value) const {
    return !IsRemoved(user) && !no_longer_read_.contains({&user, &value});
  }

  std::optional<Editor> editor_;
  absl::flat_hash_map<const VarDesc*, std::vector<const Value*>> writes_;
  absl::flat_hash_set<const Value*> passed_on_;
  absl::flat_hash_set<const Value*> outputs_;
  absl::flat_hash_set<std::string_view> shadowed_;
  absl::flat_hash_set<const Node*> removed_;
  absl::flat_hash_set<const Node*> replaced_;
  absl::flat_hash_set<std::pair<const Node*, const Value*>> no_longer_read_;
  absl::flat_hash_map<std::string, std::string> renames_;
  Weights added_;
};

// Whether a quantiser has left ranges on the op, which hold only while it stays as it is.
bool IsCalibrated(const Node& node);

// The rules, in their order.
void FindConstants(const Graph& graph);
void DropAndMergeOps(Simplification& work);
void FuseAffineOps(Simplification& work);
void MergeEqualWeights(Simplification& work);
// It also removes what the others have left unread.
void StoreConstants(Simplification& work);

}  // namespace pdesc
