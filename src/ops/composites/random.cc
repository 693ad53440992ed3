// Ops that draw random numbers. The definitions draw others, from the same distribution.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

const Operand* RandomToOnnx(Call& c, Onnx& o) {
  o.Warn("it draws other random numbers");
  const Operand* like = o.Op("fill_constant", {{"shape", c["shape"]}, {"dtype", c.Type()}});
  if (c.Takes("std"))
    return o.Node("RandomNormalLike", {like}, {{"mean", c.Real("mean")}, {"scale", c.Real("std")}});
  if (c.Int("diag_num") != 0) Refuse("it has a diagonal");
  return o.Node("RandomUniformLike", {like}, {{"low", c.Real("min")}, {"high", c.Real("max")}});
}

// From 0 to 1.
Term Chances(const Defining& d, Arg shape) {
  return d.Op("uniform_random", {{"shape", std::move(shape)}, {"min", 0.0}});
}

Term ChancesLike(const Defining& d, const Term& x) {
  return x.rank() == 0 ? Chances(d, Ints()) : Chances(d, x.Sizes());
}

// Gumbel's noise. The largest of some logits, with it added, is a draw from their softmax.
Term Noise(const Defining& d, const Term& like) {
  const Term chances = ChancesLike(d, like).Apply("clip", {{"min", 1e-20}, {"max", 1 - 1e-7}});
  return -(-chances.Apply("log")).Apply("log");
}

Term Randint(Defining& d) {
  const double span = d.Real("high") - d.Real("low");
  if (span > 1 << 16) Refuse("its range is too wide to be drawn evenly from float32");
  const Term steps = Min((Chances(d, d["shape"]) * span).Floor(), span - 1);
  return steps.Cast(d.Type()) + d.Value("low");
}

Term Randperm(Defining& d) {
  return d.Results("argsort", {{"X", Chances(d, d.Several("n", 1))}})[1][0].Cast(d.Type());
}

Term Multinomial(Defining& d) {
  const Term logits = d().Cast(VarType::FP32).Apply("log");
  const Term count = d.Scalar("num_samples", VarType::INT32);
  if (!d.Flag("replacement"))
    return d.Results("top_k_v2", {{"X", logits + Noise(d, logits)}, {"k", count.AsArg()}})[1][0];
  const Term each = logits.Unsqueeze({-2}).Expand(logits.Sizes(0, logits.rank() - 1) +
                                                  Terms{count, logits.Size(-1)});
  return (each + Noise(d, each)).Apply("arg_max", {{"axis", each.rank() - 1}});
}

Term GumbelSoftmax(Defining& d) {
  const int64_t axis = d().Axis(d.Int("axis"));
  const Term noisy = (d() + Noise(d, d()).Cast(d.Type())) / d.Value("temperature");
  if (!d.Flag("hard")) return noisy.Apply("softmax", {{"axis", axis}});
  const Term best = noisy.Apply("arg_max", {{"axis", axis}, {"keepdims", true}});
  return Same(best.Cast(VarType::INT32), d().Places(axis)).Cast(d.Type());
}

}  // namespace

std::vector<OpDef> RandomOps() {
  const Param shape = LongList("shape", Ints()).OrFrom("ShapeTensor", "ShapeTensorList");
  const std::vector<Param> shaped = {shape, Dtype("dtype", VarType::FP32)};
  std::vector<OpDef> all = {
      {.name = "gaussian_random",
       .params = shaped + std::vector{Float("mean", 0), Float("std", 1), Int("seed", 0)},
       .pir = {{.name = "gaussian", .operands = {"shape"}, .has_place = true}},
       .infer = OfThatShape,
       .type = FromDtype,
       .onnx = RandomToOnnx},
      {.name = "uniform_random",
       .params =
           shaped + std::vector{Float("min", -1), Float("max", 1), Int("seed", 0),
                                Int("diag_num", 0).LegacyOnly(), Int("diag_step", 0).LegacyOnly(),
                                Float("diag_val", 1).LegacyOnly()},
       .pir = {{.name = "uniform", .operands = {"shape", "min", "max"}, .has_place = true}},
       .infer = OfThatShape,
       .type = FromDtype,
       .onnx = RandomToOnnx},
      {.name = "randint",
       .params = {shape, Int("low"), Int("high"), Dtype("dtype", VarType::INT64),
                  Int("seed", 0).LegacyOnly()},
       .pir = {{.name = "randint", .operands = {"shape"}, .has_place = true}},
       .types = kInts,
       .infer = OfThatShape,
       .type = FromDtype,
       .define = Randint},
      {.name = "randperm",
       .params = {Int("n"), Dtype("dtype", VarType::INT64)},
       .pir = {{.name = "randperm", .operands = {}, .has_place = true}},
       .types = kWide,
       .infer = [](Call& c) { c.Out({c.Int("n")}); },
       .type = FromDtype,
       .define = Randperm},
      {.name = "bernoulli",
       .params = {Data()},
       .pir = {{"bernoulli"}},
       .infer = SameShape,
       .define =
           [](Defining& d) {
             return (ChancesLike(d, d()) < d().Cast(VarType::FP32)).Cast(d.Type());
           }},
      {.name = "multinomial",
       .params = {Data(), Int("num_samples", 1), Flag("replacement", false)},
       .results = {{"Out", 0, VarType::INT64}},
       .pir = {{"multinomial", {"X", "num_samples"}}},
       .define = Multinomial},
      {.name = "gumbel_softmax",
       .params = {Data(), Float("temperature", 1), Flag("hard", false), Int("axis", -1)},
       .pir = {{"gumbel_softmax"}},
       .infer = SameShape,
       .define = GumbelSoftmax},
  };
  for (OpDef& def : all) def.is_random = true;
  return all;
}

}  // namespace pdesc::ops
