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

Arg ShapeLike(const Term& x) { return x.rank() == 0 ? Arg(Ints()) : Arg(x.Sizes()); }

Term ChancesLike(const Defining& d, const Term& x) { return Chances(d, ShapeLike(x)); }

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

// And of 0, since there may be no element.
Term LargestOf(const Term& x) {
  return Join({x.Flat(), x.Flat().Beside(0)}, 0).Reduce("reduce_max", {0}, true);
}

// It counts the events before a time is up, and so takes as many turns as the largest rate.
Term Poisson(Defining& d) {
  const auto wait = [&] { return -(1 - ChancesLike(d, d()).Cast(VarType::FP64)).Apply("log"); };
  const Term rates = d().Cast(VarType::FP64);
  // Paddle gives no meaning to an endless rate, and it must not keep the loop going.
  const Term left = Choose(rates < 0x1p53, rates, rates.Like(0)) - wait();
  return Repeat(
             {LargestOf(left) > 0, left, left.Like(0)}, false,
             [&](const Terms& now) {
               const Term next = now[1] - wait();
               return Terms{LargestOf(next) > 0, next, now[2] + (now[1] > 0).Cast(VarType::FP64)};
             })[2]
      .Cast(d.Type());
}

Term Binomial(Defining& d) {
  const Term trials = d("count").Floor().Cast(VarType::FP64);
  const Term odds = d("prob").Cast(VarType::FP32);
  const Term most = LargestOf(trials);
  return Repeat(
             {most > 0, most, trials, trials.Like(0)}, false,
             [&](const Terms& now) {
               const Term wins = (now[2] > 0) & (ChancesLike(d, trials) < odds);
               return Terms{now[1] > 1, now[1] - 1, now[2] - 1, now[3] + wins.Cast(VarType::FP64)};
             })[3]
      .Cast(VarType::INT64);
}

// Marsaglia and Tsang's method, for one more than the shape. A try fails less than once in twenty.
Term StandardGamma(Defining& d) {
  constexpr int kTries = 8;
  const Term shape = d("x").Cast(VarType::FP64);
  const auto log_of_chances = [&] {
    return (1 - ChancesLike(d, shape).Cast(VarType::FP64)).Apply("log");
  };
  const Term mode = shape + 2.0 / 3;
  Term factor = mode.Like(1);
  for (int i = 0; i < kTries; ++i) {
    const Term normal = d.Op("gaussian_random", {{"shape", ShapeLike(shape)}}).Cast(VarType::FP64);
    const Term root = Max(normal / (mode * 9).Apply("sqrt") + 1, 1e-30);
    const Term cube = root * root * root;
    const Term bound = normal * normal * 0.5 + mode * (1 - cube + cube.Apply("log"));
    factor = Choose(log_of_chances() < bound, cube, factor);
  }
  return (mode * factor * (log_of_chances() / shape).Apply("exp")).Cast(d.Type());
}

// The classes that the labels name come first, in their order, and then others by lot.
Term SampleClasses(Defining& d) {
  RefuseSharedClasses(d);
  const int64_t count = d.Int("num_classes");
  if (count < 1 || count > 1 << 24) Refuse("it has ", count, " classes");
  const Term labels = d("Label").Cast(VarType::INT32).Flat();
  const Term classes = d.Whole(count).Count().Cast(VarType::FP32);
  const Term is_named = classes.Like(0).Apply(
      "scatter", {{"Ids", labels}, {"Updates", labels.Cast(VarType::FP32).Like(1)}});
  const Term named_so_far = is_named.Apply("cumsum", {{"axis", 0}}).Cast(VarType::INT32);
  const Term order = d.Results(
      "argsort", {{"X", Choose(is_named > 0, classes - count, ChancesLike(d, classes))}})[1][0];
  const Term size = Max(named_so_far.At(0, -1), d.Int("num_samples"));
  d.Give("SampledLocalClassCenter", {order.Slice(0, 0, size).Cast(d.Type())});
  return (named_so_far.Gather(0, labels) - 1).Cast(d.Type());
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
      {.name = "poisson",
       .params = {Data()},
       .pir = {{"poisson"}},
       .infer = SameShape,
       .define = Poisson},
      Newer({.name = "binomial",
             .params = {Data("count"), Data("prob")},
             .results = {{"out", 0, VarType::INT64}},
             .pir = {{"binomial", {"count", "prob"}}},
             .infer = LikeInput,
             .define = Binomial}),
      Newer({.name = "standard_gamma",
             .params = {Data("x")},
             .results = {{"out"}},
             .pir = {{"standard_gamma", {"x"}}},
             .infer = LikeInput,
             .define = StandardGamma}),
      {.name = "class_center_sample",
       .params = {Data("Label"), Int("num_classes"), Int("num_samples"), Int("ring_id", 0),
                  Int("rank", 0), Int("nranks", 1), Flag("fix_seed", false), Int("seed", 0)},
       .results = {{"RemappedLabel"}, {"SampledLocalClassCenter"}},
       .pir = {{"class_center_sample", {"Label"}}},
       .types = kInts,
       .infer =
           [](Call& c) { c.Out(c.In("Label")), c.Set("SampledLocalClassCenter", {Dim::Size()}); },
       .define = SampleClasses},
  };
  for (OpDef& def : all) def.is_random = true;
  return all;
}

}  // namespace pdesc::ops
