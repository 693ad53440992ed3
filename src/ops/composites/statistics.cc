// Norms, and other reductions that follow from the plain ones.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// No axes is all of them.
Ints AxesOf(const Defining& d, std::string_view name, bool is_all) {
  const Ints axes = d.Integers(name);
  return is_all || axes.empty() || d.In().empty() ? AxesFrom(0, d.In().size()) : axes;
}

Term NormOf(const Term& x, double order, const Ints& axes, bool keep) {
  const Term size = x.Abs();
  const auto sum = [&](const Term& terms) { return terms.Reduce("reduce_sum", axes, keep); };
  if (std::isinf(order)) return size.Reduce(order > 0 ? "reduce_max" : "reduce_min", axes, keep);
  if (order == 0) return sum((size > 0).Cast(x.type()));
  if (order == 1) return sum(size);
  if (order == 2) return sum(x * x).Apply("sqrt");
  return sum(size.Apply("pow", {{"factor", order}})).Apply("pow", {{"factor", 1 / order}});
}

Term LogSumExp(Defining& d) {
  const Ints axes = AxesOf(d, "axis", d.Flag("reduce_all"));
  // Bounded, so that an infinity is not taken from itself.
  const Term top =
      d().Reduce("reduce_max", axes, true).Apply("clip", {{"min", -3e38}, {"max", 3e38}});
  const Term total = (d() - top).Apply("exp").Reduce("reduce_sum", axes, true).Apply("log") + top;
  return total.Squeeze(d.Flag("keepdim") ? Ints() : axes);
}

Term Normalised(Defining& d) {
  const Term norm =
      ((d() * d()).Reduce("reduce_sum", {d.Int("axis")}, true) + d.Value("epsilon")).Apply("sqrt");
  return d.Give("Norm", {norm}), d() / norm;
}

Term RmsNorm(Defining& d) {
  const Term x = d("x").Cast(d.Type() == VarType::FP64 ? VarType::FP64 : VarType::FP32);
  const size_t count = d.Takes("normalized_shape") ? d.Values("normalized_shape").size() : 1;
  Require(count >= 1 && count <= x.dims().size(), "its normalized_shape does not fit its input");
  const Term mean =
      (x * x).Reduce("reduce_mean", AxesFrom(x.dims().size() - count, x.dims().size()), true);
  const Term scaled = (x / (mean + d.Value("epsilon")).Apply("sqrt")).Cast(d.Type());
  return d.Has("scale") ? scaled * d.Data("scale") : scaled;
}

Term LocalResponseNorm(Defining& d) {
  d.In("X", 4);
  const int64_t axis = d.Text("data_format") == "NHWC" ? 3 : 1;
  const int64_t reach = d.Several("n", 1)[0];
  if (reach > kMostElements) Refuse("its window is too wide");
  Ints paddings(8);
  paddings[2 * axis] = (reach - 1) / 2;
  paddings[2 * axis + 1] = reach / 2;
  const Term squares = (d() * d()).Apply("pad", {{"paddings", paddings}});
  Terms shifted;
  for (int64_t i = 0; i < reach; ++i) shifted.push_back(squares.Slice(axis, i, d().Size(axis) + i));
  const Term level = d.Op("sum", {{"X", shifted}}) * d.Value("alpha") + d.Value("k");
  return d.Give("MidOut", {level}), d() * level.Apply("pow", {{"factor", -d.Real("beta")}});
}

Term Maxout(Defining& d) {
  const Term x = d();
  const int64_t axis = x.Axis(d.Int("axis"));
  const Term groups = d.Whole(d.Several("groups", 1)[0]);
  return x.ToSizes(x.Sizes(0, axis) + Terms{x.Size(axis) / groups, groups} + x.Sizes(axis + 1))
      .Reduce("reduce_max", {axis + 1});
}

// They differ from reduce_max and reduce_min only in their gradient.
OpDef Outermost(std::string_view name, std::string_view pir) {
  return {.name = name,
          .params = {Data(), LongList("dim", 0), Flag("keep_dim", false)},
          .pir = {{.name = pir, .renamed = {{"dim", "axis"}, {"keep_dim", "keepdim"}}}},
          .types = kWide,
          .finish = DefineIfFromPir,
          .define = [](Defining& d) {
            return d.As(d.def().name == "reduce_amax" ? "reduce_max" : "reduce_min");
          }};
}

OpDef RootMeanSquare(std::string_view name, std::string_view pir, const std::vector<Param>& attrs) {
  return Newer({.name = name,
                .params = std::vector{Data("x"), Maybe("scale")} + attrs,
                .results = {{"y"}, {"invvar", Result::kScratch, VarType::FP32}},
                .pir = {{pir, {"x", "scale"}}},
                .infer = [](Call& c) { c.Out(c.In("x")); },
                .define = RmsNorm});
}

Term Renorm(Defining& d) {
  Ints others = AxesFrom(0, d.In().size());
  std::erase(others, d().Axis(d.Int("axis")));
  if (!(d.Real("p") > 0) || std::isinf(d.Real("p"))) Refuse("its p is not positive and finite");
  const Term norm = NormOf(d(), d.Real("p"), others, true);
  return d() * Choose(norm > d.Value("max_norm"), d.Value("max_norm") / norm, norm.Like(1));
}

// Divides by the largest singular value, as far as some rounds of power iteration find it.
Term SpectralNorm(Defining& d) {
  const Term weight = d("Weight");
  if (d.Int("power_iters") > kMostElements) Refuse("it takes too many rounds");
  const Term matrix = weight.Move(d.Int("dim"), 0).Flatten(weight.Axis(1), weight.rank() - 1);
  const auto unit = [&](const Term& x) {
    return x / (NormOf(x, 2, {0, 1}, true) + d.Value("eps"));
  };
  Term u = d("U").Flat().Unsqueeze({1});
  Term v = d("V").Flat().Unsqueeze({0});
  for (int64_t i = 0; i < d.Int("power_iters"); ++i) {
    v = unit((matrix * u).Reduce("reduce_sum", {0}, true));
    u = unit((matrix * v).Reduce("reduce_sum", {1}, true));
  }
  return weight / (matrix * u * v).Flat().Reduce("reduce_sum", {0}, true);
}

Term DataNorm(Defining& d) {
  if (d.Int("slot_dim") > 0) Refuse("it has slots");
  d.In("X", 2);
  const Term mean = d.Give("Means", {d("BatchSum") / d("BatchSize")});
  const Term scale = d.Give("Scales", {(d("BatchSize") / d("BatchSquareSum")).Apply("sqrt")});
  const Term y = (d() - mean) * scale;
  return d.Flag("enable_scale_and_shift") ? y * d("scale_w") + d("bias") : y;
}

// Sums along the axes that the target would be broadcast along.
Term ReduceAs(Defining& d) {
  const Term x = d("x").Cast(d.KernelType());
  const Dims& target = d.In("target");
  Require(std::ssize(target) <= x.rank(), "its target has more axes than its input");
  const size_t extra = x.dims().size() - target.size();
  Ints axes;
  for (size_t i = 0; i < target.size(); ++i) {
    if (target[i] == x.dims()[extra + i]) continue;
    if (!target[i].fixed()) Refuse("the size of its target is not fixed");
    if (target[i] == 1) axes.push_back(static_cast<int64_t>(i));
  }
  return x.Reduce("reduce_sum", AxesFrom(0, extra)).Reduce("reduce_sum", axes, true);
}

}  // namespace

std::vector<OpDef> StatisticOps() {
  return {
      Outermost("reduce_amax", "amax"),
      Outermost("reduce_amin", "amin"),
      {.name = "logsumexp",
       .params = {Data(), IntList("axis", 0), Flag("keepdim", false), Flag("reduce_all", false)},
       .pir = {{"logsumexp"}},
       .define = LogSumExp},
      {.name = "p_norm",
       .params = {Data(), Float("porder", 2), Int("axis", -1), Float("epsilon", 1e-12),
                  Flag("keepdim", false), Flag("asvector", false)},
       .pir = {{"p_norm"}},
       .define =
           [](Defining& d) {
             return NormOf(d(), d.Real("porder"), AxesOf(d, "axis", d.Flag("asvector")),
                           d.Flag("keepdim"));
           }},
      {.name = "dist",
       .params = {Data(), Data("Y"), Float("p", 2)},
       .pir = {{"dist", {"X", "Y"}}},
       .define =
           [](Defining& d) {
             const Term gap = d() - d("Y");
             return NormOf(gap, d.Real("p"), AxesFrom(0, gap.dims().size()), false);
           }},
      {.name = "norm",
       .params = {Data(), Int("axis"), Float("epsilon", 1e-10), Flag("is_test", false)},
       .results = {{"Out"}, {"Norm", Result::kScratch}},
       .pir = {{"norm"}},
       .define = Normalised},
      {.name = "lrn",
       .params = {Data(), Int("n", 5), Float("k", 2), Float("alpha", 1e-4), Float("beta", 0.75),
                  Layout("data_format", "AnyLayout")},
       .results = {{"Out"}, {"MidOut", Result::kScratch}},
       .types = kFloat32,
       .infer = [](Call& c) { SameShape(c), c.Set("MidOut", c.In()); },
       .define = LocalResponseNorm},
      {.name = "maxout",
       .params = {Data(), Int("groups"), Int("axis", 1)},
       .pir = {{"maxout"}},
       .define = Maxout},
      // The legacy op called rms_norm is another, in fused.cc.
      RootMeanSquare("rms_norm_v2", "rms_norm",
                     {LongList("normalized_shape", Ints()), Float("epsilon", 1e-5).WideInPir(1)}),
      RootMeanSquare("fused_rms_norm_ext", "fused_rms_norm_ext", {Float("epsilon", 1e-5)}),
      {.name = "frobenius_norm",
       .params = {Data(), IntList("dim", 0), Flag("keep_dim", false), Flag("reduce_all", false)},
       .pir = {{"frobenius_norm", {"X", "dim"}}},
       .finish = DefineIfFromPir,
       .define =
           [](Defining& d) {
             return NormOf(d(), 2, AxesOf(d, "dim", d.Flag("reduce_all")), d.Flag("keep_dim"));
           },
       .for_pir = Define},
      {.name = "renorm",
       .params = {Data(), Float("p"), Int("axis"), Float("max_norm")},
       .pir = {{"renorm"}},
       .infer = SameShape,
       .finish = [](Call& c, Emit&) { CountFromFront(c, "X", {"axis"}); },
       .define = Renorm},
      {.name = "spectral_norm",
       .params = {Data("Weight"), Data("U"), Data("V"), Int("dim", 0), Int("power_iters", 1),
                  Float("eps", 1e-12)},
       .pir = {{"spectral_norm", {"Weight", "U", "V"}}},
       .infer = LikeInput,
       .define = SpectralNorm},
      {.name = "data_norm",
       .params = {Data(), Data("BatchSize"), Data("BatchSum"), Data("BatchSquareSum"),
                  Maybe("scale_w"), Maybe("bias"), Int("slot_dim", -1),
                  Flag("enable_scale_and_shift", false)},
       .results = {{"Y"}, {"Means", Result::kScratch}, {"Scales", Result::kScratch}},
       .define = DataNorm},
      Newer({.name = "reduce_as",
             .params = {Data("x"), Input("target")},
             .results = {{"out"}},
             .pir = {{"reduce_as", {"x", "target"}}},
             .types = kWide,
             .infer = [](Call& c) { c.Out(c.In("target")); },
             .type =
                 [](const Call& c) {
                   const DataType type = c.Tensor("x")->fact.type;
                   return type == VarType::INT32 ? VarType::INT64 : type;
                 },
             .define = ReduceAs,
             .is_misdeclared = true}),
  };
}

}  // namespace pdesc::ops
