// Elementwise ops, spelled with simpler ones.

#include <bit>
#include <cmath>
#include <numbers>

#include "ops/families/constants.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

constexpr int64_t kHighestPower = 16;  // Where the product is not exactly what Paddle gives.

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
  return emit.Plus(positive, emit.Times(emit.Minus(c.Tensor(), positive), alpha));
}

// A large threshold only guards against overflow, so the usual one gives the same.
const Operand* MishAsSoftplus(Call& c, Emit& emit) {
  const double threshold = c.Real("threshold") < 10 ? c.Real("threshold") : 20;
  return emit.Times(
      c.Tensor(),
      emit.Unary("tanh", emit.Op("softplus", {{"X", c["X"]}, {"threshold", threshold}})));
}

const Operand* PlainSoftplus(Call& c, Emit& emit) {
  const Operand* scaled = emit.Scale(c.Tensor(), c.Real("beta"));
  const Operand* soft = emit.Scale(emit.Unary("softplus", scaled), 1 / c.Real("beta"));
  return emit.Where(
      emit.Binary("greater_than", scaled, emit.FilledLike(scaled, c.Value("threshold"))),
      c.Tensor(), soft);
}

const Operand* ClipAsMaxMin(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  for (const auto& [bound, op] :
       {std::pair("min", "elementwise_max"), {"max", "elementwise_min"}}) {
    const DataType type = x->fact.type;
    // Paddle writes the type's limit for "none".
    if (c[bound].is_constant && IsIntegral(type) && std::abs(c.Real(bound)) >= INT32_MAX - 128)
      continue;
    x = emit.Binary(op, x,
                    c[bound].is_run_time() ? emit.Cast(c.Tensor(bound), type)
                                           : emit.Filled(c.Value(bound).As(type), type));
  }
  return x;
}

const Operand* DropoutAsAssign(Call& c, Emit& emit) {
  if (!c.Flag("is_test") || c.Text("dropout_implementation") != "upscale_in_train")
    ops::Refuse("it changes its input");
  return emit.Unary("assign", c.Tensor());
}

// (x - x mod y) / y, which needs no rounding.
const Operand* DivideExactly(Call& c, Emit& emit) {
  const Operand* rest =
      emit.Op("elementwise_mod", {{"X", c["X"]}, {"Y", c["Y"]}, {"axis", c["axis"]}});
  c["X"] = emit.Minus(c.Tensor(), rest);
  if (IsIntegral(c.Type())) return nullptr;
  const Operand* quotient =
      emit.Op("elementwise_div", {{"X", c["X"]}, {"Y", c["Y"]}, {"axis", c["axis"]}});
  return emit.Unary("floor", emit.Scale(quotient, 1, 0.5));
}

// x - floor(x / y) * y. The product is taken in two exact halves, since a rounded one would turn a
// remainder just short of y into 0. A quotient that was off by one is then put right.
const Operand* RemainderByFlooring(Call& c, Emit& emit) {
  if (c.Type() != VarType::FP32) ops::Refuse("it is not of float32");
  AxisAsUnsqueeze(c, emit);
  const Operand* y = c.Tensor("Y");
  const Operand* spread = emit.Plus(emit.Scale(y, 0x1p12), y);
  const Operand* high = emit.Minus(spread, emit.Minus(spread, y));
  const Operand* turns = emit.Unary("floor", emit.Over(c.Tensor(), y));
  const Operand* rest = emit.Minus(c.Tensor(), emit.Times(turns, high));
  rest = emit.Minus(rest, emit.Times(turns, emit.Minus(y, high)));
  const Operand* signed_rest = emit.Times(rest, emit.Over(y, emit.Unary("abs", y)));
  const Operand* zero = emit.FilledLike(rest, 0);
  const Operand* is_short = emit.Binary("less_than", signed_rest, zero);
  const Operand* is_over =
      emit.Binary("greater_equal", emit.Minus(signed_rest, emit.Unary("abs", y)), zero);
  const Operand* off = emit.Cast(is_short, VarType::FP32);
  return emit.Plus(rest, emit.Times(emit.Minus(off, emit.Cast(is_over, VarType::FP32)), y));
}

const Operand* CompareTheOtherWay(Call& c, Emit& emit) {
  AxisAsUnsqueeze(c, emit);
  return emit.Binary(c.def().name == "greater_than" ? "less_than" : "less_equal", c.Tensor("Y"),
                     c.Tensor());
}

std::optional<int64_t> WholePower(const Call& c) {
  const std::string_view name = c.Takes("Y")            ? "Y"
                                : c.Has("FactorTensor") ? "FactorTensor"
                                                        : "factor";
  if (name != "factor" &&
      (!c.Tensor(name)->fact.elements || c.In(name).size() > std::max<size_t>(c.In().size(), 1)))
    return std::nullopt;
  const Numbers powers = c.Values(name);
  const std::optional<int64_t> power = powers.size() == 1 ? powers[0].exact() : std::nullopt;
  if (name != "Y" && IsIntegral(c.Type()) && power >= 0) return power;
  return power >= -kHighestPower && power <= kHighestPower ? power : std::nullopt;
}

const Operand* PowerAsProduct(Call& c, Emit& emit) {
  const std::optional<int64_t> power = WholePower(c);
  if (!power || (*power < 0 && IsIntegral(c.Type())))
    ops::Refuse("its power is not a small whole constant");
  const auto bits = static_cast<uint64_t>(std::abs(*power));
  const Operand* product = bits == 0 ? emit.FilledLike(c.Tensor(), 1) : c.Tensor();
  for (uint64_t bit = std::bit_floor(bits) / 2; bit > 0; bit /= 2) {
    product = emit.Times(product, product);
    if (bits & bit) product = emit.Times(product, c.Tensor());
  }
  return *power < 0 ? emit.Over(emit.FilledLike(product, 1), product) : product;
}

const Operand* GeluAsTanh(Call& c, Emit& emit) {
  if (!c.Flag("approximate")) ops::Refuse("it is the exact one");
  const Operand* x = c.Tensor();
  const Operand* inner = emit.Times(x, emit.Scale(emit.Times(x, x), 0.044715, 1));
  return emit.Times(
      x, emit.Scale(emit.Unary("tanh", emit.Scale(inner, std::sqrt(2 * std::numbers::inv_pi))), 0.5,
                    0.5));
}

// So many steps as Paddle would take.
const Operand* RangeByCounting(Call& c, Emit& emit) {
  c.Infer();
  const int64_t count = c.facts[0][0].dims->at(0).declared();
  if (count < 0) ops::Refuse("its bounds are not constants");
  const Operand* steps = emit.Cast(emit.Count(emit.Filled(count, VarType::INT32)), c.Type());
  return emit.Plus(emit.Times(steps, emit.Reshape(c.Tensor("Step"), {1})),
                   emit.Reshape(c.Tensor("Start"), {1}));
}

bool HasFractionalStep(const Node&, const Call& c) {
  return !IsIntegral(c.Type()) && !c.Values("Step", 1)[0].exact();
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

// From Paddle 2.5 on it rounds down, which shows unless the division leaves nothing.
bool MayRoundDown(const Node& node, const Call& c) {
  const ProgramDesc& program = *node.region->block->Program();
  if (program.Version() < 2'005'000 && OwnFormat(program) == Format::kBinary) return false;
  const auto is_size = [&](const char* name) {
    const std::optional<Numbers>& all = c.Tensor(name)->fact.elements;
    return all && std::ranges::all_of(*all, [](const Number& n) { return n.whole().IsAtLeast(0); });
  };
  if (IsIntegral(c.Type()) && is_size("X") && is_size("Y")) return false;
  const std::optional<Call> minus = MadeBy(c.Tensor(), "elementwise_sub");
  const std::optional<Call> rest =
      minus ? MadeBy(minus->Tensor("Y"), "elementwise_mod") : std::nullopt;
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
  const Mend without_reserve = [](Call& c, Emit&) -> const Operand* {
    return c.outputs.back().clear(), nullptr;
  };
  return {
      .mends = {{"prelu-as-relu", {"prelu"}, PreluAsRelu},
                {"mish-as-softplus", {"mish"}, MishAsSoftplus},
                {"square-as-product", {"square"}, AsDefined},
                {"by-definition", {}, AsDefined},
                {"gelu-as-tanh", {"gelu"}, GeluAsTanh},
                {"power-as-product", {"pow", "elementwise_pow"}, PowerAsProduct},
                {"remainder-by-flooring", {"elementwise_mod"}, RemainderByFlooring},
                {"compare-the-other-way", {"greater_than", "greater_equal"}, CompareTheOtherWay},
                {"range-by-counting", {"range"}, RangeByCounting},
                {"plain-softplus", {"softplus"}, PlainSoftplus},
                {"clip-as-max-min", {"clip"}, ClipAsMaxMin},
                {"dropout-as-assign", {"dropout"}, DropoutAsAssign},
                {"divide-exactly", {"elementwise_floordiv"}, DivideExactly},
                {"without-reserve-space", {"batch_norm"}, without_reserve},
                {"fill-without-input", {"fill_any_like"}, FillWithoutInput},
                {"fill-by-expanding", {"fill_constant"}, FillByExpanding}},
      .tests = {{"has-whole-power",
                 {"pow", "elementwise_pow"},
                 [](const Node&, const Call& c) { return WholePower(c).has_value(); }},
                {"has-fractional-step", {"range"}, HasFractionalStep},
                {"may-round-down", {"elementwise_floordiv"}, MayRoundDown},
                {"has-inexact-value", {"fill_constant"}, HasInexactValue},
                {"has-reserve-space",
                 {"batch_norm"},
                 [](const Node&, const Call& c) { return !c.Outputs("ReserveSpace").empty(); }}},
  };
}

}  // namespace pdesc::rewrites
