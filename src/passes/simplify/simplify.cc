#include "passes/simplify/simplify.h"

#include "graph/constants.h"
#include "graph/dead_code.h"
#include "graph/infer.h"
#include "model/model_access.h"
#include "passes/reporting.h"
#include "pdesc/io/program_io.h"
#include "support/status.h"

namespace pdesc {

Simplification::Simplification(const Graph& source) : graph(source) {
  writes_.reserve(graph.values().size());
  for (const Value& value : graph.values()) writes_[value.var].push_back(&value);
}

const ops::Operand* Simplification::AddWeight(const Value& named_after, Array array) {
  const ops::Operand* weight =
      editor().AddWeight(named_after.var->Name(), Fact::Of(array.type, array.dims));
  absl::StatusOr<Weight> record =
      Weight::Dense(array.type, Shape(array.dims), std::move(array.data));
  if (!record.ok()) throw Unreadable{record.status()};
  added.emplace(weight->var->Name(), *std::move(record));
  return weight;
}

void Simplification::Reread(const Node& node, const Value& old, const ops::Operand* other) {
  editor().OpFor(node).RenameInput(old.var->Name(), other->var->Name());
  no_longer_read.emplace(&node, &old);
}

bool Simplification::Lasts(const Value& value, const Node& reader,
                           absl::Span<const Node* const> skipped) const {
  if (!value.var) return false;
  const std::vector<const Value*>& writes = writes_.at(value.var);
  for (auto next = std::ranges::upper_bound(writes, value.order, {}, &Value::order);
       next != writes.end() && (*next)->order < reader.order; ++next) {
    if (!std::ranges::binary_search(skipped, (*next)->producer->order, {}, &Node::order))
      return false;
  }
  return true;
}

absl::StatusOr<std::optional<Model>> Simplified(const Model& model, Graph& graph, Report* report) {
  if (!model.weights().ok() || !WritersOfWeights(graph).empty()) return std::nullopt;
  Infer(graph);
  AttachWeights(graph, &*model.weights());
  Simplification work(graph);
  const std::vector<const Node*> constants = FindConstants(graph);
  const size_t fused = FuseAffineOps(work);
  const size_t folded = StoreConstants(constants, work);
  if (!work.has_changes()) return std::nullopt;
  work.editor().Commit();
  ProgramDesc& program = work.editor().program();
  RemoveDead(program, Dead::kAll);
  Weights weights;
  for (const std::string& name : DeclaredWeightNames(program)) {
    const auto added = work.added.find(name);
    weights.emplace(name, added != work.added.end() ? added->second : model.weights()->at(name));
  }
  if (folded > 0) Changed(report, Cat("folded ", Counted(folded, "op"), " into constants"));
  if (fused > 0) Changed(report, Cat("fused away ", Counted(fused, "scaling or shifting op")));
  return ModelAccess::Derive(model, std::move(program), weights);
}

}  // namespace pdesc
