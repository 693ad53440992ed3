// An op whose operands are constants becomes a weight.

#include "graph/spelling.h"
#include "ops/fold.h"
#include "passes/simplify/simplify.h"

namespace pdesc {

std::vector<const Node*> FindConstants(const Graph& graph) {
  const auto is_constant = [](const Use& use) {
    return use.value && std::ranges::all_of(TensorsOf(use), ops::IsConstant);
  };
  ops::Folder folder;
  std::vector<const Node*> folded;
  for (const Node* node : graph.nodes()) {
    if (!node->def || !node->def->fold || node->results.empty() || is_constant(node->results[0]) ||
        !std::ranges::all_of(node->operands, is_constant))
      continue;
    Departures departures;
    const ops::Call call = CallOf(*node, &departures);
    // An op that fills is smaller than its result.
    if (departures.empty() && folder.Fold(call) && !node->def->name.starts_with("fill_"))
      folded.push_back(node);
  }
  return folded;
}

size_t StoreConstants(const std::vector<const Node*>& folded, Simplification& work) {
  size_t count = 0;
  for (const Node* next : std::vector(folded.rbegin(), folded.rend())) {
    const Node& node = *next;
    const Value* result = nullptr;
    bool can_go = true;
    for (const Use& use : node.results) {
      if (use.value && use.value->array) result = use.value;
      can_go &= use.value && (use.value->array || !use.value->is_read) && use.kind == Use::kNamed;
    }
    if (!can_go || !result || !work.IsOnlyWrite(*result) || result->var->Persistable()) continue;
    std::vector<const Node*> readers;
    for (const Node* user : result->users) {
      can_go &= user->role != Role::kOutput;
      if (!work.gone.contains(user) && !work.no_longer_read.contains({user, result}))
        readers.push_back(user);
    }
    if (!can_go) continue;
    const ops::Operand* weight =
        readers.empty() ? nullptr : work.AddWeight(*result, *result->array);
    for (const Node* reader : readers) work.Reread(*reader, *result, weight);
    work.Remove(node);
    ++count;
  }
  return count;
}

}  // namespace pdesc
