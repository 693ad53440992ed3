// Elementwise ops, spelled with simpler ones.

#include "graph/spelling.h"
#include "ops/families/constants.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

using ops::Call;
using ops::Emit;
using ops::Operand;

const Operand* FilledLike(Emit& emit, const Operand* x, const Number& value) {
  return emit.Op("fill_any_like", {{"X", x}, {"value", Numbers{value}}, {"dtype", x->fact.type}});
}

const Operand* WhereAbove(Emit& emit, const Operand* x, const Number& threshold,
                          const Operand* above, const Operand* otherwise) {
  const Operand* is_above = emit.Binary("greater_than", x, FilledLike(emit, x, threshold));
  return emit.Op("where", {{"Condition", is_above}, {"X", above}, {"Y", otherwise}});
}

// relu(x) + alpha * (x - relu(x))
const Operand* PreluAsRelu(Call& c, Emit& emit) {
  const Operand* alpha = c.Tensor("Alpha");
  if (c.Text("mode") != "element") {
    const bool first = c.Text("mode") == "channel" && !c.Text("data_format").ends_with('C');
    Ints shape(first ? std::max<size_t>(c.In().size(), 2) - 1 : std::min<size_t>(c.In().size(), 1),
               1);
    if (!shape.empty()) shape[0] = Product(c.In("Alpha")).declared();
    alpha = emit.Reshape(alpha, shape);
  }
  const Operand* positive = emit.Unary("relu", c.Tensor());
  const Operand* negative = emit.Binary("elementwise_sub", c.Tensor(), positive);
  return emit.Binary("elementwise_add", positive, emit.Binary("elementwise_mul", negative, alpha));
}

// Paddle's threshold only guards against overflow, so any that is large gives the same.
const Operand* MishAsSoftplus(Call& c, Emit& emit) {
  if (c.Real("threshold") < 10) ops::Refuse("its threshold is small enough to matter");
  return emit.Binary("elementwise_mul", c.Tensor(),
                     emit.Unary("tanh", emit.Unary("softplus", c.Tensor())));
}

// A scalar goes through shape [1], since not every runtime can select between scalars.
const Operand* ThresholdAsWhere(Call& c, Emit& emit) {
  const Operand* x = c.In().empty() ? emit.Reshape(c.Tensor(), {1}) : c.Tensor();
  const Operand* result = WhereAbove(emit, x, c.Value("threshold"), x, FilledLike(emit, x, 0));
  return c.In().empty() ? emit.Op("squeeze2", {{"X", result}, {"axes", 0}}) : result;
}

const Operand* PlainSoftplus(Call& c, Emit& emit) {
  const Operand* scaled = emit.Scale(c.Tensor(), c.Real("beta"));
  const Operand* soft = emit.Scale(emit.Unary("softplus", scaled), 1 / c.Real("beta"));
  return WhereAbove(emit, scaled, c.Value("threshold"), c.Tensor(), soft);
}

const Operand* ClipAsMaxMin(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  for (const auto& [bound, op] :
       {std::pair("min", "elementwise_max"), {"max", "elementwise_min"}}) {
    x = emit.Binary(op, x,
                    c[bound].is_run_time() ? emit.Cast(c.Tensor(bound), x->fact.type)
                                           : FilledLike(emit, x, c.Value(bound)));
  }
  const bool has_grown = c.Tensor()->fact.dims == Dims() && x->fact.dims == Dims{1};
  return has_grown ? emit.Op("squeeze2", {{"X", x}, {"axes", 0}}) : x;
}

const Operand* DropoutAsAssign(Call& c, Emit& emit) {
  if (!c.Flag("is_test") || c.Text("dropout_implementation") != "upscale_in_train")
    ops::Refuse("it changes its input");
  return emit.Unary("assign", c.Tensor());
}

// (x - x mod y) / y, which needs no rounding.
const Operand* DivideExactly(Call& c, Emit& emit) {
  if (!IsIntegral(c.Type())) ops::Refuse("it divides numbers that are not integers");
  const Operand* rest =
      emit.Op("elementwise_mod", {{"X", c["X"]}, {"Y", c["Y"]}, {"axis", c["axis"]}});
  c["X"] = emit.Binary("elementwise_sub", c.Tensor(), rest);
  return nullptr;
}

const Operand* FillWithoutInput(Call& c, Emit& emit) {
  const Ints shape = Declared(c.In());
  if (!ElementCount(shape)) ops::Refuse("the size of its input is not fixed");
  return emit.Op("fill_constant", {{"dtype", c.Type()}, {"shape", shape}, {"value", c["value"]}});
}

const Operand* FillByExpanding(Call& c, Emit& emit) {
  const Number exact = ops::FillValue(c).As(c.Type());
  const size_t rank = c.Values("shape").size();
  const Operand* value = emit.Constant(c.Type(), Ints(rank, 1), {exact});
  return rank == 0 ? value : emit.Op("expand_v2", {{"X", value}, {"shape", c["shape"]}});
}

// A name matters at the edges of a block.
bool IsAtAnEdge(const Node& node, const Call& c) {
  const auto& x = static_cast<const Value&>(*c.Tensor());
  const auto is_output = [](const Node* user) { return user->role == Role::kOutput; };
  return node.region->owner || (x.producer && x.producer->role == Role::kInput) ||
         std::ranges::any_of(x.users, is_output);
}

// From Paddle 2.5 on it rounds down, which shows unless the division leaves nothing.
bool MayRoundDown(const Node& node, const Call& c) {
  const auto made_by = [](const ops::Operand* operand,
                          std::string_view type) -> std::optional<Call> {
    const Node* producer = static_cast<const Value*>(operand)->producer;
    if (!producer || !producer->def || producer->def->name != type) return std::nullopt;
    return CallOf(*producer);
  };
  const ProgramDesc& program = *node.region->block->Program();
  if (program.Version() < 2'005'000 && OwnFormat(program) == Format::kBinary) return false;
  const std::optional<Call> minus = made_by(c.Tensor(), "elementwise_sub");
  const std::optional<Call> rest =
      minus ? made_by(minus->Tensor("Y"), "elementwise_mod") : std::nullopt;
  return !minus || !rest || rest->Tensor() != minus->Tensor() || rest->Tensor("Y") != c.Tensor("Y");
}

bool HasInexactValue(const Node&, const Call& c) {
  if (c["value"].is_run_time()) return false;
  const Number exact = ops::FillValue(c);
  return (IsIntegral(c.Type()) ? exact : exact.As(proto::VarType::FP32)) !=
         c.Value("value").As(proto::VarType::FP32);
}

}  // namespace

Group Arithmetic() {
  const Mend square = [](Call& c, Emit& emit) {
    return emit.Binary("elementwise_mul", c.Tensor(), c.Tensor());
  };
  const Mend without_reserve = [](Call& c, Emit&) -> const Operand* {
    return c.outputs.back().clear(), nullptr;
  };
  return {
      .mends = {{"prelu-as-relu", {"prelu"}, PreluAsRelu},
                {"mish-as-softplus", {"mish"}, MishAsSoftplus},
                {"threshold-as-where", {"thresholded_relu"}, ThresholdAsWhere},
                {"square-as-product", {"square"}, square},
                {"plain-softplus", {"softplus"}, PlainSoftplus},
                {"clip-as-max-min", {"clip"}, ClipAsMaxMin},
                {"dropout-as-assign", {"dropout"}, DropoutAsAssign},
                {"divide-exactly", {"elementwise_floordiv"}, DivideExactly},
                {"without-reserve-space", {"batch_norm"}, without_reserve},
                {"fill-without-input", {"fill_any_like"}, FillWithoutInput},
                {"fill-by-expanding", {"fill_constant"}, FillByExpanding}},
      .tests = {{"is-at-an-edge", {"dropout"}, IsAtAnEdge},
                {"may-round-down", {"elementwise_floordiv"}, MayRoundDown},
                {"has-inexact-value", {"fill_constant"}, HasInexactValue},
                {"has-reserve-space",
                 {"batch_norm"},
                 [](const Node&, const Call& c) { return !c.Outputs("ReserveSpace").empty(); }}},
  };
}

}  // namespace pdesc::rewrites
