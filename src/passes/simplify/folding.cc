// An op whose result is known becomes a constant.

#include <ranges>

#include "graph/spelling.h"
#include "ops/families/image.h"
#include "ops/fold.h"
#include "passes/simplify/work.h"
#include "rewrites/rewrites.h"

namespace pdesc {
namespace {

// Paddle takes nothing to be more than 64 below the largest.
const ops::Operand* SoftmaxInSteps(ops::Call& c, ops::Emit& emit) {
  const ops::Term x = ops::Term(c.Tensor(), emit).Move(c.Int("axis"), -1);
  const ops::Term logs = LogShares(Max(x - x.Reduce("reduce_max", {-1}, true), -64));
  return (c.def().name == "softmax" ? logs.Apply("exp") : logs).Move(-1, c.Int("axis")).get();
}

// For each group, the product of its filters and its windows.
const ops::Operand* ConvolutionInSteps(ops::Call& c, ops::Emit& emit) {
  if (c.Text("data_format") == "NHWC") throw ops::CannotTell();
  const ops::Term filters(c.Tensor("Filter"), emit);
  const Ints sides = AllPaddings(c);
  const Ints shape = ResultShape(c);
  const int64_t groups = c.Int("groups");
  if (shape.size() != 4 || groups < 1) throw ops::CannotTell();
  const ops::Term windows =
      ops::Term(c.Tensor("Input"), emit)
          .Apply("unfold", {{"kernel_sizes", Ints{filters.Fixed(2), filters.Fixed(3)}},
                            {"strides", c.Integers("strides")},
                            {"paddings", Ints{sides[0], sides[2], sides[1], sides[3]}},
                            {"dilations", c.Integers("dilations")}});
  return filters.Reshape({groups, shape[1] / groups, -1})
      .With("matmul_v2", windows.Reshape({shape[0], groups, -1, windows.Fixed(2)}))
      .Reshape(shape)
      .get();
}

// For a layer that has no definition, since every runtime has it.
Mend StepsFor(const ops::OpDef& def) {
  static const auto* const by_name = new absl::flat_hash_map<std::string_view, Mend>{
      {"softmax", SoftmaxInSteps},
      {"log_softmax", SoftmaxInSteps},
      {"conv2d", ConvolutionInSteps},
      {"depthwise_conv2d", ConvolutionInSteps},
      {"batch_norm", rewrites::NormAsArithmetic},
      {"layer_norm", rewrites::NormAsArithmetic},
      {"group_norm", rewrites::NormAsArithmetic},
      {"instance_norm", rewrites::NormAsArithmetic}};
  const auto found = by_name->find(def.name);
  return found == by_name->end() ? nullptr : found->second;
}

// An op, and not a weight, so that inference still follows it.
const ops::Operand* AsSmallConstant(const Fact& fact, ops::Emit& emit) {
  const Numbers& elements = *fact.elements;
  const Ints shape = Declared(*fact.dims);
  if (elements.empty()) ops::Refuse("it is empty");
  if (std::ranges::count(elements, elements[0]) == std::ssize(elements)) {
    return emit.Op("fill_constant",
                   {{"dtype", fact.type}, {"shape", shape}, {"value", Numbers{elements[0]}}});
  }
  if (!ops::CanBeAssigned(fact.type)) throw ops::CannotTell();
  return emit.Constant(fact.type, shape, elements);
}

// Its first result, if that is a constant and no other is read.
const Value* ConstantOf(const Node& node, const Simplification& work) {
  if (!node.def || node.operands.empty() || work.IsRemoved(node)) return nullptr;
  const Value* result = nullptr;
  for (const Use& use : node.results) {
    const bool is_read = use.value && (!use.value->users.empty() || work.IsPassedOn(*use.value));
    if (is_read && std::exchange(result, use.value)) return nullptr;
  }
  return result && ops::IsConstant(result) && work.IsPlain(*result) && !result->fact.is_guess &&
                 !result->var->Persistable() && CallOf(node).outputs[0] == ops::Operands{result}
             ? result
             : nullptr;
}

bool StoreResult(const Value& result, Simplification& work) {
  Fact fact = result.fact;
  if (result.array)
    fact.elements = IsIntegral(fact.type) ? ops::FewElements(*result.array) : std::nullopt;
  const auto as_op = [&](ops::Call&, ops::Emit& emit) { return AsSmallConstant(fact, emit); };
  if (fact.elements && work.Replace(*result.producer, {}, as_op)) return true;
  if (!work.weights || !result.array) return false;
  const auto is_output = [](const Node* user) { return user->role == Role::kOutput; };
  if (std::ranges::none_of(result.users, is_output)) return work.Store(result), true;
  // An output is a copy of the weight.
  if (result.producer->def->name == "assign") return false;
  const ops::Operand* weight = work.AddWeight(result, *result.array);
  return work.Replace(*result.producer, {}, [&](ops::Call&, ops::Emit&) { return weight; });
}

}  // namespace

void FindConstants(const Graph& graph) {
  const auto is_constant = [](const Use& use) {
    return use.value && std::ranges::all_of(TensorsOf(use), ops::IsConstant);
  };
  ops::Folder folder;
  for (const Node* node : graph.nodes()) {
    for (const Use& use : node->role == Role::kUnpack ? node->results : absl::Span<const Use>()) {
      if (use.value && use.value->sources.size() == 1)
        use.value->array = use.value->sources[0]->array;
    }
    if (!node->def || node->results.empty() || is_constant(node->results[0]) ||
        !std::ranges::all_of(node->operands, is_constant))
      continue;
    Departures departures;
    const ops::Call call = CallOf(*node, &departures);
    // A weight that was halved stays so.
    const bool widens = departures.empty() && node->def->name == "cast" &&
                        call.Tensor()->fact.type == proto::VarType::FP16;
    if (departures.empty() && !widens) folder.Fold(call, StepsFor(*node->def));
  }
}

void StoreConstants(Simplification& work) {
  absl::flat_hash_set<const Node*> feeds_constant;
  for (const Node* node : work.graph.nodes() | std::views::reverse) {
    const bool is_counted = node->role == Role::kCompute;
    if (work.RemoveIfUnread(*node)) {
      if (is_counted) ++(feeds_constant.contains(node) ? work.savings.folded : work.savings.dead);
    } else if (const Value* result = ConstantOf(*node, work)) {
      // An op that fills is smaller than its result.
      if ((result->array && node->def->name.starts_with("fill_")) || !StoreResult(*result, work))
        continue;
      ++work.savings.folded;
      feeds_constant.insert(node);
    }
    for (const Use& use :
         feeds_constant.contains(node) ? node->operands : absl::Span<const Use>()) {
      if (use.value) feeds_constant.insert(use.value->producer);
    }
  }
}

}  // namespace pdesc
