#include "graph/replay.h"

#include "graph/infer.h"
#include "graph/spelling.h"
#include "ops/families/constants.h"

namespace pdesc {
namespace {

using ops::Operand;
using ops::Operands;
using ops::Refuse;

// What a result of a loop or a branch may be: one or the other. An array has one more before them.
absl::Span<Value* const> EitherOf(const Value& value) {
  return absl::MakeConstSpan(value.sources).last(std::min<size_t>(value.sources.size(), 2));
}

// A legacy op gives what its kernel does, and PIR declares some counts as floats.
void CorrectTypes(const Node& node) {
  const ops::Call call = CallOf(node);
  if (ops::MarksUndefined(call)) return;
  const std::vector<Operands>& outputs = call.outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<DataType> own = node.def->results[i].type;
    for (const Operand* output : node.spelling && !own ? Operands() : outputs[i]) {
      const auto only_passes = [](const Node* user) { return user->role == Role::kYield; };
      if (node.spelling &&
          std::ranges::all_of(static_cast<const Value*>(output)->users, only_passes))
        continue;
      Fact& fact = const_cast<Operand*>(output)->fact;
      try {
        const DataType type = own ? *own : call.KernelType();
        if (!AreAlike(type, fact.type)) fact = {type, fact.dims};
      } catch (const ops::Decline&) {
        continue;  // Its rule will say so.
      }
    }
  }
}

const Value* NextCondition(const Node& loop) {
  const std::vector<Node*>& nodes = loop.regions[0]->nodes;
  const bool yields =
      !nodes.empty() && nodes.back()->role == Role::kYield && !nodes.back()->operands.empty();
  const Use& use = yields ? nodes.back()->operands[0] : loop.operands.back();
  if (!use.value || (!yields && use.kind != Use::kImplied)) Refuse("it has no condition");
  return use.value;
}

}  // namespace

void InferAsItRuns(Graph& graph, TensorArrays& arrays) {
  Infer(graph, {.custom_rule = [&](const Node& node) { return arrays.InferRead(node); },
                .doubts_ranks = true});
  for (const Node* node : graph.nodes()) {
    if (node->def) CorrectTypes(*node);
  }
}

bool HasBecomeAScalar(ops::Call call) {
  if (call.outputs[0][0]->fact.dims != Dims{1}) return false;
  try {
    call.Infer();
    return call.facts[0][0].dims == Dims();
  } catch (const ops::Decline&) {
    return false;
  }
}

void RegionReplay::ReplayRegions(const Node& node, ops::Emit& emit) {
  const proto::OpDesc::Attr* is_scalar = node.op->FindAttr("is_scalar_condition");
  if (node.role == Role::kUnknownRegions || node.regions.empty() || (is_scalar && !is_scalar->b()))
    Refuse("pdesc has no rule for this op");
  const auto* const condition = std::ranges::find(node.operands, Use::kNamed, &Use::kind);
  if (condition == node.operands.end() || !condition->value) Refuse("it has no condition");
  std::vector<const Value*> results;
  absl::flat_hash_set<const Value*> seen;
  for (const Use& use : node.results) {
    if (use.value && use.value->sources.size() >= 2 && use.value->is_read && IsPassed(*use.value) &&
        seen.insert(use.value).second)
      results.push_back(use.value);
  }
  // The sources of a result are those of its regions in order, after what it held if there is one.
  const auto branch = [&](bool is_true) {
    const size_t region = is_true ? 0 : 1;
    if (region < node.regions.size()) ReplayNodes(*node.regions[region]);
    Operands values;
    for (const Value* result : results)
      values.push_back(
          Held(EitherOf(*result)[node.regions.size() == 2 ? region : 1 - region], *result));
    return values;
  };
  const Operand* truth = Held(condition->value, *condition->value);
  const Operands values = node.role == Role::kLoop ? ReplayLoop(node, truth, results, emit)
                                                   : AddBranch(node, truth, branch, emit);
  for (size_t i = 0; i < results.size(); ++i) Bind(results[i], values[i]);
}

// The sources of an argument, as of a result, are its first value and its next.
Operands RegionReplay::ReplayLoop(const Node& node, const Operand* truth,
                                  const std::vector<const Value*>& results, ops::Emit& emit) {
  const Region& region = *node.regions[0];
  std::vector<const Value*> state;
  absl::flat_hash_map<std::pair<const Value*, const Value*>, size_t> places;
  Operands initial;
  std::vector<Fact> facts;
  for (const Value* argument : region.arguments) {
    ops::Require(argument->sources.size() == 2, "its operands, arguments and results do not match");
    const bool is_blank = argument->sources[0]->is_undefined();
    const Value& like = is_blank ? *argument->sources[1] : *argument;
    if (!argument->sources[0]->is_read || !argument->sources[1]->is_read || !IsPassed(like))
      continue;
    places[{argument->sources[0], argument->sources[1]}] = state.size();
    state.push_back(argument);
    initial.push_back(Held(argument->sources[0], like));
    facts.push_back({argument->fact.type, is_blank ? std::nullopt : argument->fact.dims});
  }
  const Operands last = emit.While(truth, initial, facts, [&](const Operands& now) {
    for (size_t i = 0; i < state.size(); ++i) Bind(state[i], now[i]);
    ReplayNodes(region);
    const Value* condition = NextCondition(node);
    Operands next = {Held(condition, *condition)};
    for (const Value* argument : state) next.push_back(Held(argument->sources[1], *argument));
    return next;
  });
  Operands values;
  for (const Value* result : results) {
    const auto found = places.find({EitherOf(*result)[0], EitherOf(*result)[1]});
    ops::Require(found != places.end(), "its operands, arguments and results do not match");
    values.push_back(last[found->second]);
  }
  return values;
}

}  // namespace pdesc
