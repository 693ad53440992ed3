// Ops that give one tensor of the shape of their input.

#include <numbers>

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

void SameElements(Call& c) { c.Out(c.In(), c.Tensor()->fact.elements); }

void InferFloor(Call& c) {
  std::optional<Numbers> elements = c.Tensor()->fact.elements;
  for (size_t i = 0; elements && i < elements->size(); ++i) {
    Number& number = (*elements)[i];
    number = number.is_known() ? std::floor(number.real()) : Number::Unknown();
  }
  c.Out(c.In(), elements);
}

void InferSoftmax(Call& c) {
  Axis(c.Int("axis"), std::max<size_t>(c.In().size(), 1));
  SameShape(c);
}

void InferDropout(Call& c) {
  c.Out(c.In());
  c.Set("Mask", c.In());
}

void FinishClip(Call& c, Emit& emit) {
  for (const char* bound : {"min", "max"}) {
    emit.CastAll(c[bound], c.Type());
    for (const Number& number : c[bound].numbers) {
      if (IsIntegral(c.Type()) && !number.is_real() && number.As(VarType::FP32) != number &&
          std::abs(number.real()) < INT32_MAX)
        Refuse("its ", bound, " does not fit the legacy type FLOAT");
    }
  }
}

const Operand* ConstantLike(const Call& c, const Number& value, Onnx& o) {
  return o.Scalar(value, c.Tensor()->fact.type);
}

const Operand* Clipped(const Call& c, const Operand* x, double low, double high, Onnx& o) {
  return o.Node("Clip", {x, ConstantLike(c, low, o), ConstantLike(c, high, o)});
}

const Operand* ClipToOnnx(Call& c, Onnx& o) {
  Operands inputs = {c.Tensor()};
  for (const char* name : {"min", "max"}) {
    // Paddle writes the type's limit for "none".
    const double limit = c.Type() == VarType::INT32 ? 0x1p31
                         : IsIntegral(c.Type())     ? 0x1p63
                                                    : INFINITY;
    const bool is_none = c[name].is_constant && std::abs(c.Real(name)) >= limit;
    inputs.push_back(is_none ? nullptr : o.ScalarOf(c, name, c.Type()));
  }
  const Operand* x = inputs[0];
  if (!IsConstant(x) && (!IsIntegral(c.Type()) || o.opset() >= 12)) return o.Node("Clip", inputs);
  x = inputs[1] ? o.Larger(x, inputs[1]) : x;
  return inputs[2] ? o.Smaller(x, inputs[2]) : x;
}

const Operand* GeluToOnnx(Call& c, Onnx& o) {
  const Operand* x = c.Tensor();
  const bool is_rough = c.Flag("approximate");
  if (o.opset() >= 20) return o.Node("Gelu", {x}, {{"approximate", is_rough ? "tanh" : "none"}});
  const Operand* curve =
      is_rough ? o.Unary("tanh", o.Times(x, o.Scale(o.Times(x, x),
                                                    0.044715 * std::sqrt(2 * std::numbers::inv_pi),
                                                    std::sqrt(2 * std::numbers::inv_pi))))
               : o.Unary("erf", o.Over(x, ConstantLike(c, std::numbers::sqrt2, o)));
  return o.Scale(o.Times(x, o.Scale(curve, 1, 1)), 0.5);
}

// An option that Paddle 2.6 no longer reads.
double OldOption(const Call& c, std::string_view name) {
  return PaddleOf(c) < kPaddle26 ? c.Real(name) : c.def().Find(name)->fallback.numbers[0].real();
}

const Operand* HardSwishToOnnx(Call& c, Onnx& o) {
  const Operand* x = c.Tensor();
  const double top = OldOption(c, "threshold");
  const double offset = OldOption(c, "offset");
  const double scale = OldOption(c, "scale");
  if (top == 6 && scale == 6 && offset == 3 && o.opset() >= 14) return o.Node("HardSwish", {x});
  const Operand* gate = o.Node("HardSigmoid", {x}, {{"alpha", 1 / top}, {"beta", offset / top}});
  return o.Times(x, o.Scale(gate, top / scale));
}

// Past the threshold it is the input itself. That shows only if the threshold is low.
const Operand* Softened(const Call& c, double beta, double threshold, Onnx& o) {
  const Operand* scaled = o.Scale(c.Tensor(), beta);
  const Operand* soft = o.Scale(o.Node("Softplus", {scaled}), 1 / beta);
  if (threshold >= 15) return soft;
  return o.Node("Where",
                {o.Node("Greater", {scaled, ConstantLike(c, threshold, o)}), c.Tensor(), soft});
}

const Operand* PreluToOnnx(Call& c, Onnx& o) {
  const Operand* alpha = c.Tensor("Alpha");
  const bool first = c.Text("mode") == "channel" && !c.Text("data_format").ends_with('C');
  Ints shape(first ? std::max<size_t>(c.In().size(), 2) - 1 : std::min<size_t>(c.In().size(), 1),
             1);
  if (!shape.empty()) shape[0] = Product(c.In("Alpha")).declared();
  if (c.Text("mode") == "element") shape = Declared(Part(c.In(), 1));
  return o.Node("PRelu", {c.Tensor(), o.Reshape(alpha, shape)});
}

const Operand* PowToOnnx(Call& c, Onnx& o) {
  if (IsIntegral(c.Type()) && !c.Has("FactorTensor") && !c.Value("factor").exact())
    Refuse("Paddle's versions differ on integers with such a power");
  if (IsIntegral(c.Type())) {
    constexpr char kWhy[] = "a large power of an integer comes out otherwise than in Paddle";
    if (c.Has("FactorTensor")) o.Warn(kWhy);
    if (!c.Has("FactorTensor") && c.Real("factor") >= 0) Refuse(kWhy);
  }
  return o.Node("Pow", {c.Tensor(), o.ScalarOf(c, c.Has("FactorTensor") ? "FactorTensor" : "factor",
                                               c.Type())});
}

// Before opset 13 these work on all axes from the given one on.
const Operand* SoftmaxToOnnx(Call& c, Onnx& o) {
  const bool is_log = c.def().name == "log_softmax";
  if (c.In().empty()) return ConstantLike(c, !is_log, o);
  const size_t axis = Axis(c.Int("axis"), c.In().size());
  Ints order = AxesFrom(0, c.In().size());
  if (o.opset() < 13) std::swap(order[axis], order.back());
  const int64_t along = o.opset() < 13 ? std::ssize(order) - 1 : static_cast<int64_t>(axis);
  const Operand* x = o.Transpose(c.Tensor(), order);
  x = o.Shaped(o.Node(is_log ? "LogSoftmax" : "Softmax", {x}, {{"axis", along}}), Call::DimsOf(x));
  // On a CPU, Paddle takes nothing to be more than 64 below the largest.
  if (is_log) x = o.Larger(x, o.Scale(o.Along("ReduceMax", x, along, true), 1, -64));
  return o.Transpose(x, order);
}

Term DefineDropout(Defining& d) {
  if (!d.Flag("is_test") && d.Value("dropout_prob") != Number(0)) Refuse("it is in training mode");
  if (d.Text("dropout_implementation") == "upscale_in_train") return d();
  return d() * (1 - d.Scalar("dropout_prob", d.Type()));
}

// Near 0, where that quotient has no digits left, it is its series.
Term ErfFromGelu(Defining& d) {
  const Term x = d().Apply("clip", {{"min", -6}, {"max", 6}});
  const Term far = Max(x.Abs(), 0.1) * std::numbers::sqrt2;
  const Term square = x * x;
  return Choose(x.Abs() < 0.1,
                x * ((square * (square * 0.1 - 1.0 / 3) + 1) * (2 * std::numbers::inv_sqrtpi)),
                (far.Apply("gelu") / far * 2 - 1) * x.Apply("sign"));
}

Term DefineLeakyRelu(Defining& d) {
  const Term positive = d().Apply("relu");
  return positive + (d() - positive) * d.Scalar("alpha", d.Type());
}

void PowForPir(Call& c, Emit& emit) {
  if (!c.Has("FactorTensor")) return;
  const Operand* power = emit.Cast(c.Tensor("FactorTensor"), c.Type());
  c.Become("elementwise_pow", {{"X", c["X"]}, {"Y", emit.Reshape(power, {})}});
}

const Operand* CastToOnnx(Call& c, Onnx& o) {
  if (c.Tensor()->fact.type == c.Type()) return c.Tensor();
  return o.Node("Cast", {c.Tensor()}, {{"to", static_cast<int>(c.Type())}});
}

Array FoldCast(const Call& c) {
  return Mapped(c, {ArrayOf(c.Tensor())}, [](const Numbers& x) { return x[0]; });
}

double Denied(double x) { return x == 0; }
double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
double Rectified(double x) { return x < 0 ? 0 : x; }

template <double (*kFunction)(double)>
Array FoldReals(const Call& c) {
  return Mapped(c, {ArrayOf(c.Tensor())}, [](const Numbers& x) {
    return x[0].is_real() || std::abs(x[0].real()) < 0x1p53 ? Number(kFunction(x[0].real()))
                                                            : Number::Unknown();
  });
}

// An op that has no PIR spelling yet.
OpDef LegacyUnary(std::string_view name, unsigned types, OnnxRule onnx,
                  const std::vector<Param>& attrs = {}) {
  return {.name = name,
          .params = std::vector{Data()} + attrs,
          .types = types,
          .infer = SameShape,
          .onnx = onnx};
}

OpDef Unary(std::string_view name, unsigned types, OnnxRule onnx,
            const std::vector<Param>& attrs = {}, Spelling pir = {}) {
  OpDef def = LegacyUnary(name, types, onnx, attrs);
  if (pir.name.empty()) pir.name = name;
  def.pir = {std::move(pir)};
  return def;
}

template <double (*kFunction)(double)>
OpDef Function(std::string_view name, unsigned types, OnnxRule onnx) {
  OpDef def = Unary(name, types, onnx);
  return def.fold = FoldReals<kFunction>, def;
}

// Whatever is written again leaves it out.
OpDef Printing() {
  OpDef def = {.name = "print",
               .params = {Data("In"), Int("first_n"), Text("message"), Int("summarize"),
                          Text("print_phase", "BOTH"), Flag("is_forward", true)},
               .pir = {{"print", {"In"}}},
               .types = 0,
               .infer = [](Call& c) { c.Out(c.In("In")); },
               .finish = Define,
               .define = [](Defining& d) { return d("In"); },
               .for_pir = Define};
  for (const char* part : {"print_tensor_name", "print_tensor_type", "print_tensor_shape",
                           "print_tensor_layout", "print_tensor_lod"})
    def.params.push_back(Flag(part, true));
  return def;
}

OpDef Softmax(std::string_view name) {
  return {.name = name,
          .params = {Data(), Int("axis", -1)},
          .pir = {{name}},
          .infer = InferSoftmax,
          .onnx = SoftmaxToOnnx};
}

OpDef Finished(OpDef def, void (*finish)(Call&, Emit&)) { return def.finish = finish, def; }

// Paddle-Lite's ops that move a tensor between devices and layouts.
OpDef Move(std::string_view name) {
  return {.name = name,
          .params = {Data("Input")},
          .infer = [](Call& c) { c.Out(c.In("Input")); },
          .is_hidden = true,
          .define = [](Defining& d) { return d("Input"); }};
}

// Those that keep the shape, and are no activations.
std::vector<OpDef> PlainOps() {
  return {
      Move("io_copy"),
      Move("layout"),
      {.name = "logical_not",
       .params = {Data()},
       .results = {{"Out", 0, VarType::BOOL}},
       .pir = {{"logical_not"}},
       .types = kAllTypes & ~kUint8,
       .infer = SameShape,
       .fold = FoldReals<Denied>,
       .onnx = [](Call& c, Onnx& o) { return o.Node("Not", {o.Cast(c.Tensor(), VarType::BOOL)}); }},
      {.name = "assign",
       .params = {Data().Optional()},  // Without it, the op does nothing.
       .pir = {{"assign"}},
       .types = kAllTypes,
       .infer = SameElements,
       .fold = SameOrder,
       .onnx = [](Call& c, Onnx&) { return c.Tensor(); }},
      {.name = "cast",
       .params = {Data(), Dtype("out_dtype"), Dtype("in_dtype").LegacyOnly().Optional()},
       .pir = {{.name = "cast", .renamed = {{"out_dtype", "dtype"}}}},
       .types = 0,
       .infer = SameElements,
       .type = [](const Call& c) { return TypeIn(c, "out_dtype"); },
       .finish = [](Call& c, Emit&) { c["in_dtype"] = c.Tensor()->fact.type; },
       .fold = FoldCast,
       .onnx = CastToOnnx,
       .for_pir = [](Call& c, Emit&) { c["in_dtype"] = {}; }},
      {.name = "clip",
       .params = {Data(), Float("min").OrFrom("Min"), Float("max").OrFrom("Max")},
       .pir = {{"clip", {"X", "min", "max"}}},
       .types = kWide,
       .infer = SameShape,
       .finish = FinishClip,
       .onnx = ClipToOnnx},
      {.name = "dropout",
       .params = {Data(), Maybe("Seed"), Float("dropout_prob", 0.5), Flag("is_test", false),
                  Text("dropout_implementation", "downgrade_in_infer")
                      .OneOf({"downgrade_in_infer", "upscale_in_train"}),
                  Int("seed", 0).With(Param::kInternal),
                  Flag("fix_seed", false).With(Param::kInternal)},
       .results = {{"Out"}, {"Mask", 0, VarType::UINT8}},
       .pir = {{"dropout", {"X", "Seed", "dropout_prob"}, {{"dropout_implementation", "mode"}}}},
       .infer = InferDropout,
       .define = DefineDropout,
       .for_pir = Define},
  };
}

}  // namespace

std::vector<OpDef> ActivationOps() {
  constexpr unsigned kAnalytic = kFloats | kComplex;
  OpDef abs = WithDefinition(Function<fabs>("abs", kWide | kComplex, "Abs"),
                             [](Defining& d) { return Max(d(), -d()); });
  abs.type = RealType;
  std::vector<OpDef> all = {
      abs,
      WithDefinition(Function<ceil>("ceil", kFloats, "Ceil"),
                     [](Defining& d) { return -(-d()).Floor(); }),
      Function<cos>("cos", kAnalytic, "Cos"),
      Unary("elu", kFloats,
            [](Call& c, Onnx& o) {
              return o.Node("Elu", {c.Tensor()}, {{"alpha", c.Real("alpha")}});
            },
            {Float("alpha", 1)}),
      Function<exp>("exp", kAnalytic, "Exp"),
      {.name = "floor",
       .params = {Data()},
       .pir = {{"floor"}},
       .infer = InferFloor,
       .fold = FoldReals<floor>,
       .onnx = "Floor"},
      Unary("gelu", kFloats, GeluToOnnx, {Flag("approximate", false)}),
      WithDefinition(Unary("hard_sigmoid", kFloats,
                           [](Call& c, Onnx& o) {
                             return o.Node(
                                 "HardSigmoid", {c.Tensor()},
                                 {{"alpha", c.Real("slope")}, {"beta", c.Real("offset")}});
                           },
                           {Float("slope", 0.2), Float("offset", 0.5)}, {"hardsigmoid"}),
                     [](Defining& d) {
                       return d()
                           .Apply("scale", {{"scale", d.Real("slope")}, {"bias", d.Real("offset")}})
                           .Apply("clip", {{"min", 0}, {"max", 1}});
                     }),
      Unary("hard_swish", kAnalytic, HardSwishToOnnx,
            {Float("threshold", 6).With(kDropped), Float("scale", 6).With(kDropped),
             Float("offset", 3).With(kDropped)},
            {"hardswish"}),
      WithDefinition(
          Unary("leaky_relu", kFloats,
                [](Call& c, Onnx& o) {
                  return o.Node("LeakyRelu", {c.Tensor()}, {{"alpha", c.Real("alpha")}});
                },
                {Float("alpha", 0.02).WideInPir(4)}, {.renamed = {{"alpha", "negative_slope"}}}),
          DefineLeakyRelu),
      Function<log>("log", kFloats, "Log"),
      Unary("mish", kFloats,
            [](Call& c, Onnx& o) {
              return o.Times(c.Tensor(), o.Unary("tanh", Softened(c, 1, c.Real("threshold"), o)));
            },
            {Float("threshold", 20)}, {.renamed = {{"threshold", "lambda"}}}),
      ForPir(Unary("pow", kWide, PowToOnnx, {Maybe("FactorTensor"), Float("factor", 1)},
                   {.renamed = {{"factor", "y"}}}),
             PowForPir),
      Unary("prelu", kFloats, PreluToOnnx,
            {Data("Alpha"), AnyLayout("data_format"),
             Text("mode", "all").OneOf({"all", "channel", "element"})},
            {.operands = {"X", "Alpha"}}),
      Function<Rectified>("relu", kFloats, "Relu"),
      Unary(
          "relu6", kFloats,
          [](Call& c, Onnx& o) { return Clipped(c, c.Tensor(), 0, OldOption(c, "threshold"), o); },
          {Float("threshold", 6).With(kDropped)}),
      Unary("rsqrt", kFloats,
            [](Call& c, Onnx& o) { return o.Unary("reciprocal", o.Unary("sqrt", c.Tensor())); }),
      Function<Logistic>("sigmoid", kAnalytic, "Sigmoid"),
      Unary("silu", kAnalytic,
            [](Call& c, Onnx& o) { return o.Times(c.Tensor(), o.Unary("sigmoid", c.Tensor())); }),
      Function<sin>("sin", kAnalytic, "Sin"),
      Unary("softplus", kAnalytic,
            [](Call& c, Onnx& o) { return Softened(c, c.Real("beta"), c.Real("threshold"), o); },
            {Float("beta", 1).WideInPir(4), Float("threshold", 20).WideInPir(4)}),
      Function<sqrt>("sqrt", kFloats, "Sqrt"),
      WithDefinition(Unary("square", kWide, {}), [](Defining& d) { return d() * d(); }),
      Unary("swish", kFloats,
            [](Call& c, Onnx& o) {
              return o.Times(c.Tensor(),
                             o.Unary("sigmoid", o.Scale(c.Tensor(), OldOption(c, "beta"))));
            },
            {Float("beta", 1).With(kDropped | Param::kFixed)}),
      Function<tanh>("tanh", kAnalytic, "Tanh"),
      Finished(Unary("thresholded_relu", kFloats,
                     [](Call& c, Onnx& o) {
                       const Operand* is_above =
                           o.Node("Greater", {c.Tensor(), o.ScalarOf(c, "threshold", c.Type())});
                       return o.Where(is_above, c.Tensor(), o.ScalarOf(c, "value", c.Type()));
                     },
                     {Float("threshold", 1), Float("value", 0).With(Param::kPirOnly)}),
               [](Call& c, Emit& emit) {
                 if (c.Real("value") != 0) ThresholdAsWhere(c, emit);
               }),
      LegacyUnary("affine_channel", kFloats, {},
                  {Input("Scale"), Input("Bias"), Layout("data_layout", "AnyLayout")}),
      WithDefinition(Unary("bitwise_not", kBool | kBytes | kInt16 | kInts, {}),
                     [](Defining& d) {
                       return d.Type() == VarType::BOOL
                                  ? !d()
                                  : (d.Type() == VarType::UINT8 ? 255 : -1) - d();
                     }),
      WithDefinition(
          Unary("brelu", kFloats, {}, {Float("t_min", 0), Float("t_max", 24)}, {"hardtanh"}),
          [](Defining& d) {
            return d().Apply("clip", {{"min", d.Real("t_min")}, {"max", d.Real("t_max")}});
          }),
      WithDefinition(Function<erf>("erf", kFloats, "Erf"), ErfFromGelu),
      ForPir(WithDefinition(Unary("increment", kWide, {}, {Float("step", 1)},
                                  {.renamed = {{"step", "value"}}}),
                            [](Defining& d) { return d() + d.Value("step").As(d.Type()); }),
             Define),
      WithDefinition(Unary("reciprocal", kFloats, "Reciprocal"),
                     [](Defining& d) { return d().Like(1) / d(); }),
      Finished(Unary("round", kFloats,
                     [](Call& c, Onnx& o) {
                       if (PaddleOf(c) >= kPaddle31) return o.Node("Round", {c.Tensor()});
                       return RoundByFlooring(c, o), o.Afresh(c);
                     },
                     {Int("decimals", 0).With(Param::kPirOnly | Param::kFixed)}),
               [](Call& c, Emit& emit) {
                 if (PaddleOf(c) >= kPaddle31) RoundByFlooring(c, emit);
               }),
      Finished(Unary("shuffle_channel", kFloats, {},
                     {Int("group", 1), Layout("data_format").With(Param::kPirOnly | Param::kFixed)},
                     {.name = "channel_shuffle", .renamed = {{"group", "groups"}}}),
               [](Call& c, Emit&) {
                 if (c.Type() != VarType::FP32) Refuse("Paddle 2 has it only for float32");
               }),
      {.name = "share_data",
       .params = {Data()},
       .pir = {{"share_data"}},
       .types = kBool | kWide | kBytes,
       .infer = SameShape,
       .finish = DefineIfFromPir,
       .define = [](Defining& d) { return d(); },
       .for_pir = Define},
      Printing(),
      WithDefinition(Unary("sign", kReals, "Sign"),
                     [](Defining& d) {
                       const Term zero = d().Like(0);
                       return (d() > zero).Cast(d.Type()) - (d() < zero).Cast(d.Type());
                     }),
      Softmax("softmax"),
      Softmax("log_softmax"),
  };
  std::ranges::move(PlainOps(), std::back_inserter(all));
  return all;
}

}  // namespace pdesc::ops
