// Ops that fold or rank along an axis.

#include <algorithm>

#include "graph/spelling.h"
#include "ops/term.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

std::vector<bool> ReducedAxes(const Call& c) {
  const size_t rank = c.In().size();
  const Ints axes = c.Takes("dim") && !c.Flag("reduce_all") ? c.Integers("dim") : Ints();
  std::vector<bool> reduced(rank, axes.empty());
  for (const int64_t axis : rank > 0 ? axes : Ints()) reduced[ops::Axis(axis, rank)] = true;
  return reduced;
}

// Each run of neighbouring axes is reduced as the middle one of three.
const Operand* ReduceInThreeAxes(Call& c, Emit& emit) {
  const std::vector<bool> reduced = ReducedAxes(c);
  const std::string_view name = c.Takes("dim") ? c.def().name : "reduce_mean";
  const auto rank = std::ssize(reduced);
  const Operand* x = emit.Cast(c.Tensor(), c.Type());
  Ints axes = ops::AxesFrom(0, reduced.size());
  for (int64_t first = 0, last = 0; first < rank; first = ++last) {
    if (!reduced[first]) continue;
    if (x->fact.dims->size() != reduced.size()) x = emit.ReshapeLike(x, c.Tensor(), axes);
    while (last + 1 < rank && reduced[last + 1]) ++last;
    x = emit.Flatten(emit.Flatten(emit.Flatten(x, last + 1, rank - 1), first, last), 0, first - 1);
    x = emit.Cast(emit.Op(name, {{"X", x}, {"dim", first > 0 ? 1 : 0}, {"keep_dim", true}}),
                  c.Type());
    std::fill(axes.begin() + first, axes.begin() + last + 1, -1);
  }
  if (!c.Takes("keep_dim") || !c.Flag("keep_dim")) std::erase(axes, -1);
  return emit.ReshapeLike(x, c.Tensor(), axes.empty() ? Ints{-1} : axes);
}

const Operand* AxesByName(Call& c, Emit&) {
  const std::vector<bool> reduced = ReducedAxes(c);
  Ints axes = ops::AxesFrom(0, reduced.size());
  std::erase_if(axes, [&](int64_t axis) { return !reduced[axis]; });
  c["dim"] = axes;
  c["reduce_all"] = axes.size() == reduced.size();
  return nullptr;
}

const Operand* KeepDimsAsUnsqueeze(Call& c, Emit& emit) {
  if (!c.Flag("keepdims")) return nullptr;
  c["keepdims"] = false;
  const Operand* index = emit.Afresh(c);
  if (c.Flag("flatten") || c.In().size() <= 1) return emit.Reshape(index, Ints(c.In().size(), 1));
  return emit.Unsqueeze(index, {static_cast<int64_t>(ops::Axis(c.Int("axis"), c.In().size()))});
}

const Operand* FlattenFirst(Call& c, Emit& emit) {
  const size_t rank = c.In().size();
  c["X"] = emit.Reshape(c.Tensor(), {-1});
  c["flatten"] = false;
  c["axis"] = 0;
  if (!c.Takes("keepdims")) return nullptr;
  return emit.Reshape(emit.Afresh(c), Ints(c.Flag("keepdims") ? std::max<size_t>(rank, 1) : 1, 1));
}

// Reverses the order, with no overflow.
const Operand* Opposite(const Operand* x, Emit& emit) {
  return IsIntegral(x->fact.type) ? emit.Minus(emit.Filled(-1, x->fact.type), x)
                                  : emit.Scale(x, -1);
}

const Operand* SmallestAsLargest(Call& c, Emit& emit) {
  c["X"] = Opposite(c.Tensor(), emit);
  if (c.Takes("largest")) return c["largest"] = true, Opposite(emit.Afresh(c), emit);
  Call largest("arg_max", {});
  largest.args = c.args;
  return emit.Add(largest);
}

// How many scores a layer gives at each place. Nothing for another op.
std::optional<int64_t> ScoresOf(const Node& layer) {
  const std::string_view name = layer.def->name;
  const bool is_product = name.starts_with("matmul") || name == "mul" || name == "fc";
  if (!is_product && name.find("conv") == std::string_view::npos) return std::nullopt;
  const Call c = CallOf(layer);
  const Dims dims = c.outputs[0].empty() ? Dims() : Call::DimsOf(c.outputs[0][0]);
  if (dims.size() < 2) return std::nullopt;
  const bool are_last =
      is_product || (c.Takes("data_format") && c.Text("data_format").ends_with('C'));
  return (are_last ? dims.back() : dims[1]).fixed();
}

// The scores of one place are not expected to, however they are then moved or scaled. Those of
// several places are, as after a resize.
bool MayHaveTies(const Node&, const Call& c) {
  const ops::Words keep_apart = {"softmax",
                                 "log_softmax",
                                 "scale",
                                 "elementwise_add",
                                 "batch_norm",
                                 "dropout",
                                 "transpose2",
                                 "reshape2",
                                 "squeeze2",
                                 "unsqueeze2",
                                 "slice",
                                 "assign",
                                 "bilinear_interp_v2",
                                 "nearest_interp_v2"};
  if (Product(c.In()) == 1) return false;
  if (c.Flag("flatten")) return true;
  const Dim& size = c.In()[ops::Axis(c.Int("axis"), c.In().size())];
  if (!size.fixed() || std::ranges::count(c.In(), size) > 1) return true;
  const Node* maker = static_cast<const Value*>(c.Tensor())->producer;
  for (int steps = 0; steps < 16 && maker && maker->def; ++steps) {
    if (std::ranges::count(keep_apart, maker->def->name) == 0)
      return ScoresOf(*maker) != size.fixed();
    const ops::Operands first = CallOf(*maker).args[0].tensors;
    maker = first.empty() ? nullptr : static_cast<const Value*>(first[0])->producer;
  }
  return true;
}

// Each element that equals the extreme stands for its distance from the end.
const Operand* FirstOfEquals(Call& c, Emit& emit) {
  const DataType own = c.Tensor()->fact.type;
  const bool is_wide = AreAlike(own, VarType::INT32);
  ops::Term x = ops::Term(c.Tensor(), emit).Cast(IsIntegral(own) && !is_wide ? VarType::FP32 : own);
  if (c.Flag("flatten")) x = x.Flat();
  const int64_t axis = c.Flag("flatten") ? 0 : x.Axis(c.Int("axis"));
  if (x.dims()[axis].IsAtLeast(1 << 24)) ops::Refuse("its axis is too long");
  const bool is_largest = c.def().name == "arg_max";
  const ops::Term extreme = x.Apply("top_k_v2", {{"axis", axis}, {"largest", is_largest}});
  // A runtime may compare integers as floats, and still subtract them exactly.
  const ops::Term is_extreme = is_wide      ? (x - extreme).Cast(VarType::FP32).Abs() < 0.5
                               : is_largest ? x >= extreme
                                            : x <= extreme;
  const ops::Term size = x.Size(axis).Cast(VarType::FP32);
  const ops::Term distances =
      is_extreme.Cast(VarType::FP32) * (size - x.Places(axis).Cast(VarType::FP32));
  const ops::Term first = (size - distances.Reduce("reduce_max", {axis}, true)).Cast(c.Type());
  if (c.Flag("flatten"))
    return first.Reshape(Ints(c.Flag("keepdims") ? c.In().size() : 1, 1)).get();
  return (c.Flag("keepdims") || x.rank() == 1 ? first : first.Squeeze({axis})).get();
}

const Operand* CumsumFromTheFront(Call& c, Emit& emit) {
  if (c.Flag("flatten")) FlattenFirst(c, emit);
  const auto axis = static_cast<int64_t>(ops::Axis(c.Int("axis"), c.In().size()));
  const auto turned = [&](const Operand* x) {
    return c.Flag("reverse") ? emit.Op("flip", {{"X", x}, {"axis", axis}}) : x;
  };
  const Operand* x = turned(c.Tensor());
  if (c.Flag("exclusive"))
    x = emit.Slice(emit.Concat({emit.FilledLike(emit.Slice(x, axis, 0, 1), 0), x}, axis), axis, 0,
                   -1);
  return turned(emit.Op("cumsum", {{"X", x}, {"axis", axis}}));
}

const Operand* LogSoftmaxByDefinition(Call& c, Emit& emit) {
  const auto folded = [&](std::string_view name, const Operand* x) {
    return emit.Op(name, {{"X", x}, {"dim", c.Int("axis")}, {"keep_dim", true}});
  };
  // On a CPU, Paddle takes nothing to be more than 64 below the largest.
  const Operand* shifted =
      emit.Clip(emit.Minus(c.Tensor(), folded("reduce_max", c.Tensor())), -64, 0);
  return emit.Minus(shifted, emit.Unary("log", folded("reduce_sum", emit.Unary("exp", shifted))));
}

}  // namespace

Group Reductions() {
  const ops::Words folds = {"reduce_sum", "reduce_prod", "reduce_mean", "reduce_max",
                            "reduce_min", "reduce_all",  "reduce_any"};
  ops::Words with_mean = folds;
  with_mean.emplace_back("mean");
  return {
      .mends = {{"reduce-in-three-axes", with_mean, ReduceInThreeAxes},
                {"axes-by-name", folds, AxesByName},
                {"keepdims-as-unsqueeze", {"arg_max", "arg_min"}, KeepDimsAsUnsqueeze},
                {"flatten-first", {"arg_max", "arg_min", "cumsum"}, FlattenFirst},
                {"smallest-as-largest", {"arg_min", "top_k_v2"}, SmallestAsLargest},
                {"first-of-equals", {"arg_max", "arg_min"}, FirstOfEquals},
                {"cumsum-from-the-front", {"cumsum"}, CumsumFromTheFront},
                {"log-softmax-by-definition", {"log_softmax"}, LogSoftmaxByDefinition}},
      .tests = {{"has-several-axes", folds,
                 [](const Node&, const Call& c) {
                   return std::ranges::count(ReducedAxes(c), true) > 1;
                 }},
                {"may-have-ties", {"arg_max", "arg_min"}, MayHaveTies},
                {"widens",
                 {"reduce_sum"},
                 [](const Node&, const Call& c) { return c.Type() != c.Tensor()->fact.type; }}},
  };
}

}  // namespace pdesc::rewrites
