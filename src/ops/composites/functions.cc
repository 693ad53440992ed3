// Functions of each element that follow from a few others.

#include <numbers>

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

Term Log(const Term& x) { return x.Apply("log"); }
Term Exp(const Term& x) { return x.Apply("exp"); }
Term Sqrt(const Term& x) { return x.Apply("sqrt"); }
Term Cosh(const Term& x) { return (Exp(x) + Exp(-x)) * 0.5; }

// Near 0, what the sum has lost in rounding is put back.
Term Log1p(const Term& x) {
  const Term sum = x + 1;
  const Term plain = Log(sum);
  return Choose(x.Abs() < 0.5, plain - (sum.Abs() - 1 - x) / sum, plain);
}

// Also of -0.
Term HasSign(const Term& x) { return (x < 0) | (1 / x < 0); }

// Three halvings of the angle leave a tangent below 0.2, where the series is short.
Term Atan(const Term& tangent) {
  Term x = tangent.Apply("clip", {{"min", -1e18}, {"max", 1e18}});
  for (int i = 0; i < 3; ++i) x = x / (Sqrt(x * x + 1) + 1);
  const Term square = x * x;
  Term series = square * (1.0 / 9);
  for (const double term : {-1.0 / 7, 1.0 / 5, -1.0 / 3}) series = (series + term) * square;
  return (series + 1) * x * 8;
}

// Until Paddle 3.1, the threshold itself becomes 0.
Term HardShrink(Defining& d) {
  const Number edge = d.Value("threshold");
  return Choose(PaddleOf(d) >= kPaddle31 ? d().Abs() >= edge : d().Abs() > edge, d(), d().Like(0));
}

Term Atan2(Defining& d) {
  const Terms pair = Together({d.Data("X1"), d.Data("X2")});
  const Term angle = (pair[0].Abs() / Max(pair[1].Abs(), 1e-37)).Apply("atan");
  const Term upper = Choose(HasSign(pair[1]), std::numbers::pi - angle, angle);
  return Choose(HasSign(pair[0]), -upper, upper);
}

Term AngleOf(const Term& y, const Term& x) {
  return {y.emit().Op("atan2", {{"X1", y}, {"X2", x}}), y.emit()};
}
Term OtherLeg(const Term& x) { return Sqrt((1 - x) * (x + 1)); }

Term Asinh(const Term& x) {
  const Term square = x * x;
  return Log1p(x.Abs() + square / (Sqrt(square + 1) + 1)) * x.Apply("sign");
}

Term Logit(Defining& d) {
  const double margin = d.Real("eps");
  if (margin == 0) return Log(d() / (1 - d()));
  const Term x = d().Apply("clip", {{"min", margin}, {"max", 1.0F - static_cast<float>(margin)}});
  return Log(x / (1 - x));
}

Term Celu(Defining& d) {
  return Choose(d() < 0, (Exp(d() / d.Value("alpha")) - 1) * d.Value("alpha"), d());
}

Term Rrelu(Defining& d) {
  if (!d.Flag("is_test")) Refuse("it is in training mode");
  return d().Apply("leaky_relu", {{"alpha", (d.Real("lower") + d.Real("upper")) / 2}});
}

// With one operand, its last axis holds both.
Term Swiglu(Defining& d) {
  if (d.Has("y")) return d("x").Apply("silu") * d("y");
  const Term half = d("x").Size(-1) / 2;
  return d("x").Slice(-1, 0, half).Apply("silu") * d("x").Slice(-1, half, INT32_MAX);
}

Term LabelSmooth(Defining& d) {
  const Term prior = d.Has("PriorDist") ? d("PriorDist").Flat() : 1 / d().Size(-1).Cast(d.Type());
  return d() * (1 - d.Real("epsilon")) + prior * d.Value("epsilon");
}

template <Term (*kFunction)(const Term&)>
Term OfInput(Defining& d) {
  return kFunction(d.Data());
}

OpDef Mapping(std::string_view name, Definition define, const std::vector<Param>& attrs = {},
              Spelling pir = {}) {
  if (pir.name.empty()) pir.name = name;
  return {.name = name,
          .params = std::vector{Data()} + attrs,
          .pir = {std::move(pir)},
          .infer = SameShape,
          .finish = CastData,
          .define = define};
}

// Paddle takes an int32 through float32 here.
Term FirstIfOrOtherIsNan(const Defining& d, const Term& wins) {
  const Term chosen = Choose(wins | d("Y").Apply("isnan_v2"), d(), d("Y"));
  return chosen.type() == VarType::INT32 ? chosen.Cast(VarType::FP32).Cast(VarType::INT32) : chosen;
}

OpDef Pairing(std::string_view name, std::string_view pir, Definition define,
              const Words& operands = {"X", "Y"}) {
  OpDef def = {
      .name = name, .params = {}, .pir = {{pir, operands}}, .finish = CastData, .define = define};
  for (const std::string_view operand : operands) def.params.push_back(Data(operand));
  return def;
}

OpDef OfTypes(OpDef def, unsigned types) { return def.types = types, def; }

OpDef Heaviside() {
  OpDef def = Pairing("elementwise_heaviside", "heaviside", [](Defining& d) {
    const bool swaps = PaddleOf(d) < kPaddle31 && MaySwap(d);
    const Term x = d(swaps ? "Y" : "X");
    return Choose(Same(x, x.Like(0)), d(swaps ? "X" : "Y"), (x > 0).Cast(d.Type()));
  });
  def.for_pir = Define;
  def.finish = [](Call& c, Emit& emit) { CastData(c, emit), DefineIfFromPir(c, emit); };
  return OfTypes(std::move(def), kWide);
}

OpDef Angle() {
  OpDef def = Mapping("angle", [](Defining& d) {
    const Term x = d.Data();
    return Choose(x < 0, x.Like(std::numbers::pi), Choose(x.Apply("isnan_v2"), x, x.Like(0)));
  });
  def.types = kFloats | kComplex;
  def.type = RealType;
  def.finish = [](Call& c, Emit& emit) {
    if (!IsComplex(c.Tensor()->fact.type)) CastData(c, emit);
  };
  return def;
}

OpDef InLowerCase(OpDef def) { return def.results = {{"out"}}, Newer(std::move(def)); }

}  // namespace

std::vector<OpDef> FunctionOps() {
  OpDef rrelu = Mapping("rrelu", Rrelu,
                        {Float("lower", 0.125), Float("upper", 1.0 / 3), Flag("is_test", false)});
  rrelu.results.push_back({"Noise", Result::kScratch});
  OpDef shrink = Mapping("hard_shrink", HardShrink, {Float("threshold", 0.5)}, {"hardshrink"});
  shrink.finish = [](Call& c, Emit&) { c.needs_definition = PaddleOf(c) >= kPaddle31; };
  shrink.for_pir = Define;
  OpDef swiglu = InLowerCase(Pairing("swiglu", "swiglu", Swiglu, {"x", "y"}));
  swiglu.params[1].flags |= Param::kOptional;
  return {
      WithOnnx(
          Mapping("tan", [](Defining& d) { return d.Data().Apply("sin") / d.Data().Apply("cos"); }),
          "Tan"),
      WithOnnx(Mapping("atan", OfInput<Atan>), "Atan"),
      WithOnnx(Mapping("asin", [](Defining& d) { return AngleOf(d(), OtherLeg(d())); }), "Asin"),
      WithOnnx(Mapping("acos", [](Defining& d) { return AngleOf(OtherLeg(d()), d()); }), "Acos"),
      WithOnnx(Mapping("sinh", [](Defining& d) { return d().Apply("tanh") * Cosh(d()); }), "Sinh"),
      WithOnnx(Mapping("cosh", OfInput<Cosh>), "Cosh"),
      WithOnnx(Mapping("asinh", OfInput<Asinh>), "Asinh"),
      WithOnnx(Mapping("acosh", [](Defining& d) { return Log(d() + Sqrt((d() - 1) * (d() + 1))); }),
               "Acosh"),
      WithOnnx(Mapping("atanh", [](Defining& d) { return (Log1p(d()) - Log1p(-d())) * 0.5; }),
               "Atanh"),
      Mapping("expm1",
              [](Defining& d) { return (d.Data() * 0.5).Apply("tanh") * (Exp(d.Data()) + 1); }),
      Mapping("log1p", OfInput<Log1p>),
      Mapping("log2", [](Defining& d) { return Log(d.Data()) / std::numbers::ln2; }),
      Mapping("log10", [](Defining& d) { return Log(d.Data()) / std::numbers::ln10; }),
      Mapping("logit", Logit, {Float("eps", 1e-6).WideInPir(4)}),
      Mapping("logsigmoid", [](Defining& d) { return -(-d()).Apply("softplus"); }),
      Mapping("softsign", [](Defining& d) { return d() / (d().Abs() + 1); }),
      Mapping("tanh_shrink", [](Defining& d) { return d() - d().Apply("tanh"); }),
      Mapping(
          "softshrink",
          [](Defining& d) {
            return d() - d().Apply("clip", {{"min", -d.Real("lambda")}, {"max", d.Real("lambda")}});
          },
          {Float("lambda", 0.5)}, {.renamed = {{"lambda", "threshold"}}}),
      shrink,
      Mapping("celu", Celu, {Float("alpha", 1)}),
      Mapping("selu",
              [](Defining& d) {
                return d().Apply("elu", {{"alpha", d.Real("alpha")}}) * d.Value("scale");
              },
              {Float("scale", 1.0507009873554805), Float("alpha", 1.6732632423543772)}),
      Mapping(
          "stanh",
          [](Defining& d) { return (d() * d.Value("scale_a")).Apply("tanh") * d.Value("scale_b"); },
          {Float("scale_a", 0.67), Float("scale_b", 1.7159)}),
      OfTypes(Mapping("trunc",
                      [](Defining& d) {
                        return IsIntegral(d.Type()) ? d() : d().Abs().Floor() * d().Apply("sign");
                      }),
              kWide),
      OfTypes(Mapping("conj", [](Defining& d) { return d(); }), kWide | kComplex),
      Mapping("label_smooth", LabelSmooth, {Maybe("PriorDist"), Float("epsilon", 0)},
              {.operands = {"X", "PriorDist"}}),
      rrelu,
      swiglu,
      Pairing("atan2", "atan2", Atan2, {"X1", "X2"}),
      Pairing("lerp", "lerp", [](Defining& d) { return d() + d("Weight") * (d("Y") - d()); },
              {"X", "Y", "Weight"}),
      OfTypes(Pairing("elementwise_fmax", "fmax",
                      [](Defining& d) { return FirstIfOrOtherIsNan(d, d() >= d("Y")); }),
              kWide),
      OfTypes(Pairing("elementwise_fmin", "fmin",
                      [](Defining& d) { return FirstIfOrOtherIsNan(d, d() <= d("Y")); }),
              kWide),
      Heaviside(),
      InLowerCase(Pairing("copysign", "copysign",
                          [](Defining& d) {
                            return Choose(HasSign(d("y").Cast(VarType::FP32)), -d("x").Abs(),
                                          d("x").Abs());
                          },
                          {"x", "y"})),
      Angle(),
  };
}

}  // namespace pdesc::ops
