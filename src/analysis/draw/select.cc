#include "analysis/draw/select.h"

#include <set>

#include <absl/strings/str_split.h>

#include "graph/dead_code.h"
#include "support/status.h"

namespace pdesc {
namespace {

std::string Slashed(std::string scope) {
  if (!scope.starts_with('/')) scope.insert(0, "/");
  return scope.ends_with('/') ? scope : scope + "/";
}

std::string ScopeOf(const OpDesc& op) {
  const proto::OpDesc::Attr* scope =
      op.FindAttr(op.HasAttr("op_namescope") ? "op_namescope" : "struct_name");
  return Slashed(scope ? scope->s() : "");
}

// The role is a set of bits: 1 is backward, 2 optimize and 16 the learning rate. 256 marks the
// loss.
bool HasRole(const OpDesc& op, Selection::Role role) {
  const proto::OpDesc::Attr* stored = op.FindAttr("op_role");
  const int64_t bits = stored ? stored->i() : op.Type().ends_with("_grad") ? 1 : 0;
  if (role == Selection::Role::kAny) return true;
  return role == Selection::Role::kBackward ? (bits & 1) != 0 : (bits & ~int64_t{256 | 4096}) == 0;
}

absl::StatusOr<NodeSet> Between(const Graph& graph, const Selection& selection) {
  const TensorFinder finder(graph.program());
  absl::flat_hash_set<const VarDesc*> stops;
  for (const std::string& name : selection.inputs) {
    ASSIGN_OR_RETURN(const VarDesc* var, finder.Find(name));
    stops.insert(var);
  }
  std::vector<const Value*> wanted;
  for (const std::string& name : selection.outputs) {
    ASSIGN_OR_RETURN(const VarDesc* var, finder.Find(name));
    wanted.push_back(graph.Last(*var));
  }
  for (const Node* node : graph.root().nodes) {
    if (node->role == Role::kOutput && selection.outputs.empty() && !node->results.empty())
      wanted.push_back(node->results[0].value);
  }
  return NeededFor(
             graph, wanted,
             [&](const Value& value) { return stops.contains(value.var) || value.is_weight(); })
      .nodes;
}

absl::StatusOr<absl::flat_hash_set<const OpDesc*>> AtPositions(const ProgramDesc& program,
                                                               const Selection& selection) {
  absl::flat_hash_set<const OpDesc*> ops;
  for (const auto& [block, index] : selection.ops) {
    if (static_cast<size_t>(block) >= program.Size() ||
        static_cast<size_t>(index) >= program.Block(block).OpSize())
      return Invalid("there is no op ", index, " in block ", block);
    ops.insert(program.Block(block).Op(index));
  }
  return ops;
}

// A gradient op starts from the gradient of a result of its forward op.
NodeSet GradientsOf(const Graph& graph, const NodeSet& forward) {
  absl::flat_hash_set<std::string> starts;
  for (const Node* node : forward) {
    for (const Use& use : node->results) starts.insert(Cat(use.name, "@GRAD"));
  }
  NodeSet gradients;
  for (const Node* node : graph.nodes()) {
    for (const Use& use : node->operands) {
      if (starts.contains(std::string(use.name)) && HasRole(*node->op, Selection::Role::kBackward))
        gradients.insert(node);
    }
  }
  return gradients;
}

}  // namespace

std::vector<std::string> ScopeParts(const OpDesc& op) {
  constexpr size_t kDeepestScope = 32;
  std::vector<std::string> parts = absl::StrSplit(ScopeOf(op), '/', absl::SkipEmpty());
  parts.resize(std::min(parts.size(), kDeepestScope));
  return parts;
}

absl::StatusOr<NodeSet> SelectNodes(const Graph& graph, const Selection& selection) {
  const bool is_cut = !selection.inputs.empty() || !selection.outputs.empty();
  ASSIGN_OR_RETURN(const NodeSet between, is_cut ? Between(graph, selection) : NodeSet());
  ASSIGN_OR_RETURN(const auto listed, AtPositions(graph.program(), selection));
  NodeSet selected;
  std::set<std::string> scopes;
  bool scope_exists = selection.scope.empty();
  for (const Node* node : graph.nodes()) {
    const bool in_scope = selection.scope.empty() ||
                          scopes.insert(ScopeOf(*node->op)).first->find(Slashed(selection.scope)) !=
                              std::string::npos;
    scope_exists |= in_scope;
    if (in_scope && HasRole(*node->op, selection.role) && (!is_cut || between.contains(node)) &&
        (listed.empty() || listed.contains(node->op)))
      selected.insert(node);
  }
  if (!scope_exists)
    return absl::NotFoundError(
        Cat("no op is in the scope ", Quote(selection.scope),
            DidYouMean(Slashed(selection.scope), {scopes.begin(), scopes.end()})));
  if (selection.gradients) selected = GradientsOf(graph, selected);
  if (selected.empty()) return absl::NotFoundError("the selection holds no op");
  return selected;
}

}  // namespace pdesc
