// Ops that give one tensor of the shape of their input.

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

// An op that has no PIR spelling yet.
OpDef LegacyUnary(std::string_view name, unsigned types, const std::vector<Param>& attrs = {}) {
  return {.name = name, .params = std::vector{Data()} + attrs, .types = types, .infer = SameShape};
}

OpDef Unary(std::string_view name, unsigned types, const std::vector<Param>& attrs = {},
            Spelling pir = {}) {
  OpDef def = LegacyUnary(name, types, attrs);
  if (pir.name.empty()) pir.name = name;
  def.pir = {std::move(pir)};
  return def;
}

OpDef Finished(OpDef def, void (*finish)(Call&, Emit&)) { return def.finish = finish, def; }

OpDef Softmax(std::string_view name) {
  return {
      .name = name, .params = {Data(), Int("axis", -1)}, .pir = {{name}}, .infer = InferSoftmax};
}

// Paddle-Lite's ops that move a tensor between devices and layouts.
OpDef Move(std::string_view name) {
  return {.name = name,
          .params = {Data("Input")},
          .infer = [](Call& c) { c.Out(c.In("Input")); },
          .is_hidden = true};
}

}  // namespace

std::vector<OpDef> ActivationOps() {
  constexpr unsigned kAnalytic = kFloats | kComplex;
  return {
      Unary("abs", kWide | kComplex),
      Unary("ceil", kFloats),
      Unary("cos", kAnalytic),
      Unary("elu", kFloats, {Float("alpha", 1)}),
      Unary("exp", kAnalytic),
      {.name = "floor", .params = {Data()}, .pir = {{"floor"}}, .infer = InferFloor},
      Unary("gelu", kFloats, {Flag("approximate", false)}),
      Unary("hard_sigmoid", kFloats, {Float("slope", 0.2), Float("offset", 0.5)}, {"hardsigmoid"}),
      Unary("hard_swish", kAnalytic,
            {Float("threshold", 6).With(kDropped), Float("scale", 6).With(kDropped),
             Float("offset", 3).With(kDropped)},
            {"hardswish"}),
      Unary("leaky_relu", kFloats, {Float("alpha", 0.02).WideInPir(4)},
            {.renamed = {{"alpha", "negative_slope"}}}),
      Unary("log", kFloats),
      Unary("mish", kFloats, {Float("threshold", 20)}, {.renamed = {{"threshold", "lambda"}}}),
      Unary("pow", kWide, {Maybe("FactorTensor"), Float("factor", 1)},
            {.renamed = {{"factor", "y"}}}),
      Unary("prelu", kFloats,
            {Data("Alpha"), AnyLayout("data_format"),
             Text("mode", "all").OneOf({"all", "channel", "element"})},
            {.operands = {"X", "Alpha"}}),
      Unary("relu", kFloats),
      Unary("relu6", kFloats, {Float("threshold", 6).With(kDropped)}),
      Unary("rsqrt", kFloats),
      Unary("sigmoid", kAnalytic),
      Unary("silu", kAnalytic),
      Unary("sin", kAnalytic),
      Unary("softplus", kAnalytic,
            {Float("beta", 1).WideInPir(4), Float("threshold", 20).WideInPir(4)}),
      Unary("sqrt", kFloats),
      Unary("square", kWide),
      Unary("swish", kFloats, {Float("beta", 1).With(kDropped | Param::kFixed)}),
      Unary("tanh", kAnalytic),
      Finished(Unary("thresholded_relu", kFloats,
                     {Float("threshold", 1), Float("value", 0).With(Param::kPirOnly)}),
               [](Call& c, Emit& emit) {
                 if (c.Real("value") != 0) ThresholdAsWhere(c, emit);
               }),
      LegacyUnary("affine_channel", kFloats,
                  {Input("Scale"), Input("Bias"), Layout("data_layout", "AnyLayout")}),
      Unary("bitwise_not", kBool | kBytes | kInt16 | kInts),
      Unary("brelu", kFloats, {Float("t_min", 0), Float("t_max", 24)}, {"hardtanh"}),
      Unary("erf", kFloats),
      LegacyUnary("increment", kWide, {Float("step", 1)}),
      Unary("reciprocal", kFloats),
      Finished(Unary("round", kFloats, {Int("decimals", 0).With(Param::kPirOnly | Param::kFixed)}),
               [](Call& c, Emit& emit) {
                 if (PaddleOf(c) >= kPaddle31) RoundByFlooring(c, emit);
               }),
      Finished(Unary("shuffle_channel", kFloats,
                     {Int("group", 1), Layout("data_format").With(Param::kPirOnly | Param::kFixed)},
                     {.name = "channel_shuffle", .renamed = {{"group", "groups"}}}),
               [](Call& c, Emit&) {
                 if (c.Type() != VarType::FP32) Refuse("Paddle 2 has it only for float32");
               }),
      Finished(Unary("share_data", kBool | kWide | kBytes),
               [](Call& c, Emit&) {
                 if (c.spelling) c.Become("assign", {{"X", c["X"]}});
               }),
      Unary("sign", kReals),
      Softmax("softmax"),
      Softmax("log_softmax"),
      Move("io_copy"),
      Move("layout"),
      {.name = "logical_not",
       .params = {Data()},
       .results = {{"Out", 0, VarType::BOOL}},
       .pir = {{"logical_not"}},
       .types = kAllTypes & ~kUint8,
       .infer = SameShape},
      {.name = "assign",
       .params = {Data().Optional()},  // Without it, the op does nothing.
       .pir = {{"assign"}},
       .types = kAllTypes,
       .infer = SameElements},
      {.name = "cast",
       .params = {Data(), Dtype("out_dtype"), Dtype("in_dtype").LegacyOnly().Optional()},
       .pir = {{.name = "cast", .renamed = {{"out_dtype", "dtype"}}}},
       .types = 0,
       .infer = SameElements,
       .type = [](const Call& c) { return TypeIn(c, "out_dtype"); },
       .finish = [](Call& c, Emit&) { c["in_dtype"] = c.Tensor()->fact.type; }},
      {.name = "clip",
       .params = {Data(), Float("min").OrFrom("Min"), Float("max").OrFrom("Max")},
       .pir = {{"clip", {"X", "min", "max"}}},
       .types = kWide,
       .infer = SameShape,
       .finish = FinishClip},
      {.name = "dropout",
       .params = {Data(), Maybe("Seed"), Float("dropout_prob", 0.5), Flag("is_test", false),
                  Text("dropout_implementation", "downgrade_in_infer")
                      .OneOf({"downgrade_in_infer", "upscale_in_train"}),
                  Int("seed", 0).With(Param::kInternal),
                  Flag("fix_seed", false).With(Param::kInternal)},
       .results = {{"Out"}, {"Mask", 0, VarType::UINT8}},
       .pir = {{"dropout", {"X", "Seed", "dropout_prob"}, {{"dropout_implementation", "mode"}}}},
       .infer = InferDropout},
  };
}

}  // namespace pdesc::ops
