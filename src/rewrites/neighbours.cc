// Ops that a runtime wrongly fuses with those beside them, or drops.

#include <algorithm>
#include <array>

#include "graph/spelling.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

bool IsOfAnInput(const Node&, const Call& c) {
  const Node* producer = static_cast<const Value*>(c.Tensor())->producer;
  return producer && producer->role == Role::kInput;
}

// A name matters at the edges of a block.
bool IsAtAnEdge(const Node& node, const Call& c) {
  const auto& x = static_cast<const Value&>(*c.Tensor());
  const auto is_output = [](const Node* user) { return user->role == Role::kOutput; };
  return node.region->owner || IsOfAnInput(node, c) || std::ranges::any_of(x.users, is_output);
}

std::optional<Call> ReadBy(const Call& c, std::string_view type) {
  if (c.outputs[0].empty()) return std::nullopt;
  for (const Node* user : static_cast<const Value*>(c.outputs[0][0])->users) {
    if (user->def && user->def->name == type) return CallOf(*user);
  }
  return std::nullopt;
}

// A runtime folds a bias and a batch norm into a convolution before it looks further.
std::optional<Call> ReadPastNormBy(const Call& c, std::string_view type) {
  const Call biased = ReadBy(c, "elementwise_add").value_or(c);
  return ReadBy(ReadBy(biased, "batch_norm").value_or(biased), type);
}

bool IsBeforeABoundedActivation(const Node&, const Call& c) {
  return ReadPastNormBy(c, "hard_swish") || ReadPastNormBy(c, "relu6");
}

bool HasComputedStatistics(const Node&, const Call& c) {
  return std::ranges::any_of(
      std::array{"Mean", "Variance", "Scale", "Bias"}, [&](const char* name) {
        return c.Has(name) && !static_cast<const Value*>(c.Tensor(name))->is_weight();
      });
}

bool IsBetweenTransposes(const Node&, const Call& c) {
  return (MadeBy(c.Tensor(), "transpose2") && ReadBy(c, "transpose2")) ||
         (MadeBy(c.Tensor(), "transpose") && ReadBy(c, "transpose"));
}

bool OnlyLooksLikeAShuffle(const Node&, const Call& c) {
  const std::optional<Call> before = MadeBy(c.Tensor(), "reshape2");
  const std::optional<Call> after = ReadBy(c, "reshape2");
  if (!before || !after || c.Integers("axis") != Ints{0, 2, 1, 3, 4} || after->outputs[0].empty())
    return false;
  const Dims& image = before->In();
  return image.size() != 4 || image[0].declared() != c.In("X", 5)[0].declared() ||
         Declared(image) != Declared(Call::DimsOf(after->outputs[0][0])) ||
         Declared(Part(image, 2)) != Declared(Part(c.In(), 3)) || !c.In()[1].fixed();
}

// As when the heads of attention are merged, and a residual is added straight away.
bool IsMergedAndAdded(const Node&, const Call& c) {
  const std::optional<Call> transpose = ReadBy(c, "transpose2");
  const std::optional<Call> reshape = transpose ? ReadBy(*transpose, "reshape2") : std::nullopt;
  return reshape && ReadBy(*reshape, "elementwise_add");
}

bool IsLikeALayerWithoutAWeight(const Node&, const Call& c) {
  return c.In("Y").size() == 2 && !static_cast<const Value*>(c.Tensor("Y"))->is_weight() &&
         ReadBy(c, "elementwise_add");
}

// As in the head of a detector. A 0 in the shape keeps the reshape apart.
bool IsReshapedAndJoined(const Node&, const Call& c) {
  const std::optional<Call> reshape = ReadBy(c, "reshape2");
  if (!reshape || reshape->outputs[0].empty() || !(*reshape)["shape"].is_constant) return false;
  return std::ranges::count((*reshape)["shape"].numbers, 0) == 0 &&
         std::ranges::count(static_cast<const Value*>(reshape->outputs[0][0])->users, Role::kPack,
                            &Node::role) > 0;
}

bool SpreadsItsFirstAndIsScaled(const Node&, const Call& c) {
  return ReadBy(c, "scale") && c.In() != Call::DimsOf(c.outputs[0][0]);
}

// Then one convolution with the product of the two filters does no more work than both.
bool IsBeforeAWideningPointwise(const Node&, const Call& c) {
  const std::optional<Call> next = ReadPastNormBy(c, "conv2d");
  if (!next || Product(Part(next->In("Filter", 4), 2)) != 1 || c.Int("groups") != 1) return false;
  const auto size = [](const Call& conv, size_t axis) {
    return Number(conv.In("Filter", 4)[axis]).real();
  };
  const double extra = size(c, 1) * (size(*next, 0) - size(c, 0));
  return next->Integers("strides") != Ints{1, 1} ||
         (extra > 0 && extra <= size(c, 0) * size(*next, 0));
}

// A bias is a list with one number for each channel, which is lined up at their axis.
bool AddsWhatIsNoBiasToAConvolution(const Node&, const Call& c) {
  if (!static_cast<const Value*>(c.Tensor("Y"))->is_weight() || c.In("Y").empty() ||
      c.In().size() != 4)
    return false;
  if (c.In("Y") == Dims{c.In()[1]} && (c.Int("axis") == 1 || c.In()[1] == 1)) return false;
  const Operand* x = c.Tensor();
  for (const char* folded : {"batch_norm", "elementwise_add", "batch_norm"}) {
    if (const std::optional<Call> before = MadeBy(x, folded)) x = before->Tensor();
  }
  const Node* maker = static_cast<const Value*>(x)->producer;
  return maker && maker->def && maker->def->name.find("conv2d") != std::string::npos;
}

const Operand* ComputeTheAddend(Call& c, Emit& emit) {
  return c["Y"] = emit.Op("reshape2", {{"X", c.Tensor("Y")}, {"shape", Declared(c.In("Y"))}}),
         nullptr;
}

bool IsBeforeAFusedFunction(const Node&, const Call& c) {
  const ops::Words functions = {"abs",        "clip", "gelu",  "hard_sigmoid", "hard_swish",
                                "leaky_relu", "mish", "relu",  "relu6",        "scale",
                                "sigmoid",    "sqrt", "swish", "tanh"};
  return std::ranges::any_of(functions, [&](auto name) { return ReadBy(c, name).has_value(); });
}

bool IsUnreadInLegacy(const Node&, const Call& c) {
  return !c.spelling && !c.outputs[0].empty() &&
         static_cast<const Value*>(c.outputs[0][0])->users.empty();
}

bool IsComputedWith(const Node&, const Call& c) {
  const auto computes = [](const Node* user) { return user->role != Role::kOutput; };
  return !c.outputs[0].empty() &&
         std::ranges::any_of(static_cast<const Value*>(c.outputs[0][0])->users, computes);
}

// A runtime that drops a copy may drop its name with it.
const Operand* CopyByArithmetic(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  if (x->fact.type == VarType::BOOL) return emit.Binary("logical_or", x, x);
  return emit.Binary("elementwise_max", x, x);
}

}  // namespace

Group Neighbours() {
  const ops::Words unary = {"ceil",       "cos",   "erf",  "floor", "log",   "pow",
                            "reciprocal", "rsqrt", "silu", "sin",   "square"};
  return {
      .mends = {{"keep-apart",
                 {},
                 [](Call& c, Emit& emit) { return emit.Unary("assign", emit.Afresh(c)); }},
                // Each mend is followed by the removal of such constants.
                {"drop-unread",
                 {"fill_constant"},
                 [](Call&, Emit&) -> const Operand* { return nullptr; }},
                {"on-a-copy", unary,
                 [](Call& c, Emit& emit) -> const Operand* {
                   return c["X"] = CopyByArithmetic(c, emit), nullptr;
                 }},
                {"as-assign",
                 {"scale", "cast"},
                 [](Call& c, Emit& emit) { return emit.Unary("assign", c.Tensor()); }},
                {"choose-in-rank-1",
                 {"where"},
                 [](Call& c, Emit& emit) {
                   const Ints shape = Declared(c.In());
                   for (const char* name : {"Condition", "X", "Y"})
                     c[name] = emit.Reshape(c.Tensor(name), {1});
                   return emit.Reshape(emit.Afresh(c), shape);
                 }},
                {"compute-the-addend", {"elementwise_add"}, ComputeTheAddend},
                {"copy-by-arithmetic", {"assign", "share_data"}, CopyByArithmetic}},
      .tests =
          {{"is-at-an-edge", {"dropout", "scale", "assign", "share_data"}, IsAtAnEdge},
           {"is-of-an-input", {"assign", "share_data"}, IsOfAnInput},
           {"is-unread-in-legacy", {"fill_constant"}, IsUnreadInLegacy},
           {"is-before-a-fused-function", {}, IsBeforeAFusedFunction},
           {"is-before-abs",
            {},
            [](const Node&, const Call& c) { return ReadBy(c, "abs").has_value(); }},
           {"is-before-a-bounded-activation", {"conv2d_transpose"}, IsBeforeABoundedActivation},
           {"adds-what-is-no-bias-to-a-convolution",
            {"elementwise_add"},
            AddsWhatIsNoBiasToAConvolution},
           {"is-computed-with", {"where_index", "masked_select"}, IsComputedWith},
           {"has-computed-statistics", {"batch_norm"}, HasComputedStatistics},
           {"is-before-a-widening-pointwise", {"conv2d"}, IsBeforeAWideningPointwise},
           {"is-like-a-layer-without-a-weight", {"matmul_v2"}, IsLikeALayerWithoutAWeight},
           {"is-merged-and-added", {"matmul_v2"}, IsMergedAndAdded},
           {"is-reshaped-and-joined", {"transpose2"}, IsReshapedAndJoined},
           {"spreads-its-first-and-is-scaled",
            {"elementwise_div", "elementwise_sub"},
            SpreadsItsFirstAndIsScaled},
           {"shares-its-operand", unary,
            [](const Node& node, const Call& c) {
              return static_cast<const Value*>(c.Tensor())->users.size() > 1 &&
                     !IsOfAnInput(node, c);
            }},
           {"has-a-twin",
            {},
            [](const Node& node, const Call& c) {
              const auto is_twin = [&](const Node* user) {
                return user != &node && user->def == node.def;
              };
              return c.Takes("X") &&
                     std::ranges::any_of(static_cast<const Value*>(c.Tensor())->users, is_twin);
            }},
           {"chooses-one-element",
            {"where"},
            [](const Node&, const Call& c) {
              const std::optional<Dims>& dims = c.Tensor()->fact.dims;
              return dims && dims->size() > 1 && *dims == Dims(dims->size(), 1) &&
                     c.Tensor("Y")->fact.dims == dims && c.Tensor("Condition")->fact.dims == dims;
            }},
           {"is-between-transposes", {"softmax"}, IsBetweenTransposes},
           {"is-between-squeezes",
            {"pad3d"},
            [](const Node&, const Call& c) {
              return MadeBy(c.Tensor(), "unsqueeze2") && ReadBy(c, "squeeze2");
            }},
           {"only-looks-like-a-shuffle", {"transpose2"}, OnlyLooksLikeAShuffle}},
  };
}

}  // namespace pdesc::rewrites
