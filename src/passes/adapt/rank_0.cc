// For a runtime that has no tensors of rank 0: each gets the shape [1], as before Paddle 2.5. Only
// inputs, weights and outputs keep their rank, and they are reshaped on the way in or out.

#include "desc/var_type.h"
#include "graph/infer.h"
#include "graph/spelling.h"
#include "passes/adapt/adaptation.h"

namespace pdesc {
namespace {

constexpr const char* kProblem = "has no tensors of rank 0, and may give this one the shape [1]";

bool IsEnd(const Value& value) {
  const auto is_output = [](const Node* user) { return user->role == Role::kOutput; };
  return value.var->Persistable() || (value.producer && value.producer->role == Role::kInput) ||
         std::ranges::any_of(value.users, is_output);
}

bool IsScalar(const Value& value) {
  return value.fact.dims == Dims() && value.var &&
         value.var->GetType() == proto::VarType::LOD_TENSOR;
}

// Whether it would not give its result the rank that is now wanted of it.
bool NeedsMend(const Node& node, const absl::flat_hash_set<const Value*>& widened) {
  const auto any = [](absl::Span<const Use> uses, auto holds) {
    return std::ranges::any_of(uses,
                               [&](const Use& use) { return use.value && holds(*use.value); });
  };
  const auto is_widened = [&](const Value& value) { return widened.contains(&value); };
  const std::string_view name = node.def->name;
  if (any(node.results, IsScalar)) {
    const Value* x = node.operands.empty() ? nullptr : node.operands[0].value;
    return name != "squeeze2" || !x || x->fact.dims != Dims{1};
  }
  if (any(node.operands, IsScalar) && name != "reshape2") return true;
  if (name != "fill_constant" && !any(node.operands, is_widened) && !any(node.results, is_widened))
    return false;
  ops::Call call = CallOf(node);
  if (name == "fill_constant") return call["shape"].numbers.empty() && !call["shape"].is_run_time();
  try {
    call.Infer();
    return !call.outputs[0].empty() &&
           call.facts[0][0].dims->size() != ops::Call::DimsOf(call.outputs[0][0]).size();
  } catch (const ops::CannotTell&) {
    return false;
  } catch (const ops::Decline&) {
    return true;
  }
}

// Those that keep their rank: inputs, outputs, and any that no op touches.
void WarnOfScalarsThatStay(Graph& graph, Adaptation& adaptation) {
  absl::flat_hash_set<const VarDesc*> inner;
  for (const Value& value : graph.values()) inner.insert(value.var);
  for (const Node* node : graph.root().nodes) {
    if (node->role != Role::kInput && node->role != Role::kOutput) continue;
    for (const Use& use :
         node->role == Role::kInput ? absl::MakeConstSpan(node->results) : node->operands) {
      if (use.value) inner.erase(use.value->var);
    }
  }
  for (const VarDesc* var : graph.root().block->AllVars()) {
    if (var->Tensor() && var->Dims().empty() && !inner.contains(var))
      adaptation.Unsure("target-rank-0", {.block = 0, .variable = var->Name()}, kProblem);
  }
}

}  // namespace

bool AvoidRank0(Adaptation& adaptation, Graph* graph) {
  if (!adaptation.target.lacks_rank_0) return true;
  std::optional<Graph> own;
  if (!graph) graph = &own.emplace(adaptation.program);
  if (!adaptation.target.has_rank_0_ends) WarnOfScalarsThatStay(*graph, adaptation);
  const int64_t version = adaptation.program.Version();
  if (version > 0 && version < 2'005'000) return true;
  Infer(*graph);
  absl::flat_hash_set<const Value*> widened;
  for (Value& value : graph->values()) {
    if (!IsScalar(value) || IsEnd(value) || value.is_undefined()) continue;
    widened.insert(&value);
    value.fact.dims = Dims{1};
  }
  std::optional<Editor> editor;
  if (!widened.empty()) editor.emplace(*graph);
  for (const Node* node : graph->nodes()) {
    if (!node->def || !NeedsMend(*node, widened)) continue;
    if (!editor) editor.emplace(*graph);
    const Place place = adaptation.PlaceOf(*node->op, node->position);
    if (const std::optional<std::string> why = editor->Replace(*node, rewrites::ThroughRank1)) {
      adaptation.Stuck(
          "target-rank-0", place,
          Cat("has no tensors of rank 0, and for this ", Quote(node->op->Type()), " ", *why),
          "export the model with shape [1] there");
    } else {
      adaptation.Unsure("target-rank-0", place, "has no tensors of rank 0", true);
    }
  }
  if (!editor) return true;
  for (const Value* value : widened) {
    const VarDesc& var = *value->var;
    BlockDesc& block = *editor->program().MutableBlock(value->region->block->ID());
    if (var.Dims().empty()) block.FindVarRecursive(var.Name())->SetShape({1});
  }
  // So that later mends take it for [1] too, if an op that was just added may give either.
  for (BlockDesc& block : editor->program().Blocks()) {
    for (VarDesc& var : block.Vars()) {
      if (var.Tensor() && var.Dims().empty() &&
          !graph->program().Block(block.ID()).HasVar(var.Name()))
        var.SetShape({1});
    }
  }
  adaptation.Adopt(*editor, *graph);
  return false;
}

}  // namespace pdesc
