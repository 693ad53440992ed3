#include "analysis/draw/select.h"

#include <set>

#include "analysis/graph.h"
#include "desc/ports.h"
#include "ops/numbers.h"
#include "support/status.h"

namespace pdesc {
namespace {

std::string Slashed(std::string scope) {
  if (!scope.starts_with('/')) scope.insert(0, "/");
  return scope.ends_with('/') ? scope : scope + "/";
}

std::string ScopeOf(const OpDesc& op) {
  return Slashed(ops::StringAttr(op, "op_namescope", ops::StringAttr(op, "struct_name")));
}

// The role is a set of bits: 1 is backward, 2 optimize and 16 the learning rate. 256 marks the
// loss.
bool HasRole(const OpDesc& op, Selection::Role role) {
  const int64_t bits = ops::IntAttr(op, "op_role", op.Type().ends_with("_grad") ? 1 : 0);
  if (role == Selection::Role::kAny) return true;
  return role == Selection::Role::kBackward ? (bits & 1) != 0 : (bits & ~int64_t{256 | 4096}) == 0;
}

absl::StatusOr<OpSet> Between(const ProgramDesc& program, const Uses& uses,
                              const Selection& selection) {
  absl::flat_hash_set<const VarDesc*> stops;
  for (const std::string& name : selection.inputs) {
    ASSIGN_OR_RETURN(const VarDesc* var, FindTensor(program, name));
    stops.insert(var);
  }
  std::vector<const OpDesc*> queue;
  for (const std::string& name : selection.outputs) {
    ASSIGN_OR_RETURN(const VarDesc* var, FindTensor(program, name));
    if (!uses.Writers(*var).empty()) queue.push_back(uses.Writers(*var).back());
  }
  for (const Port& port :
       selection.outputs.empty() ? Ports(program, Side::kOutput) : std::vector<Port>())
    queue.push_back(program.Block(0).Op(port.op));
  OpSet between;
  while (!queue.empty()) {
    const OpDesc* op = queue.back();
    queue.pop_back();
    if (!between.insert(op).second) continue;
    for (const int id : op->SubBlockIds()) {
      for (const OpDesc& inner : program.Block(id).Ops()) queue.push_back(&inner);
    }
    for (const VarDesc* var : OwnAccessesOf(*op).reads) {
      if (stops.contains(var) || var->Persistable()) continue;
      for (const OpDesc* source : uses.Sources(*op, *var)) queue.push_back(source);
    }
  }
  return between;
}

absl::StatusOr<OpSet> AtPositions(const ProgramDesc& program, const Selection& selection) {
  OpSet ops;
  for (const auto& [block, index] : selection.ops) {
    if (static_cast<size_t>(block) >= program.Size() ||
        static_cast<size_t>(index) >= program.Block(block).OpSize())
      return Invalid("there is no op ", index, " in block ", block);
    ops.insert(program.Block(block).Op(index));
  }
  return ops;
}

// A gradient op starts from the gradient of a result of its forward op.
OpSet GradientsOf(const ProgramDesc& program, const OpSet& forward) {
  absl::flat_hash_set<std::string> starts;
  for (const OpDesc* op : forward) {
    for (const std::string& name : op->OutputArgumentNames()) starts.insert(name + "@GRAD");
  }
  OpSet gradients;
  for (const OpDesc* op : OpsInRunOrder(program.Block(0))) {
    for (const std::string& name : op->InputArgumentNames()) {
      if (starts.contains(name) && HasRole(*op, Selection::Role::kBackward)) gradients.insert(op);
    }
  }
  return gradients;
}

}  // namespace

absl::StatusOr<OpSet> SelectOps(const ProgramDesc& program, const Uses& uses,
                                const Selection& selection) {
  const bool is_cut = !selection.inputs.empty() || !selection.outputs.empty();
  ASSIGN_OR_RETURN(const OpSet between, is_cut ? Between(program, uses, selection) : OpSet());
  ASSIGN_OR_RETURN(const OpSet listed, AtPositions(program, selection));
  OpSet selected;
  std::set<std::string> scopes;
  bool scope_exists = selection.scope.empty();
  for (const OpDesc* op : OpsInRunOrder(program.Block(0))) {
    const bool in_scope =
        selection.scope.empty() ||
        scopes.insert(ScopeOf(*op)).first->find(Slashed(selection.scope)) != std::string::npos;
    scope_exists |= in_scope;
    if (in_scope && HasRole(*op, selection.role) && (!is_cut || between.contains(op)) &&
        (listed.empty() || listed.contains(op)))
      selected.insert(op);
  }
  if (!scope_exists)
    return absl::NotFoundError(
        Cat("no op is in the scope ", Quote(selection.scope),
            DidYouMean(Slashed(selection.scope), {scopes.begin(), scopes.end()})));
  if (selection.gradients) selected = GradientsOf(program, selected);
  if (selected.empty()) return absl::NotFoundError("the selection holds no op");
  return selected;
}

}  // namespace pdesc
