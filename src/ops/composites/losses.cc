// The few losses that are found in models for inference.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

Term Divergence(Defining& d) {
  const Term target = d("Target");
  const Term each = d.Flag("log_target")
                        ? target.Apply("exp") * (target - d())
                        : Choose(target > 0, target * (target.Apply("log") - d()), d().Like(0));
  const std::string& how = d.Text("reduction");
  if (how == "none") return each;
  const Ints all = AxesFrom(0, each.dims().size());
  const Term total = each.Reduce(how == "mean" ? "reduce_mean" : "reduce_sum", all);
  return how == "batchmean" ? total / each.Size(0).Cast(d.Type()).Squeeze({0}) : total;
}

// Paddle bounds each logit to 64 below the largest.
Term CrossEntropy(Defining& d) {
  if (!d.Flag("use_softmax")) Refuse("it takes probabilities");
  const Term x = d("Logits");
  const int64_t axis = x.Axis(d.Int("axis"));
  const Term shifted = Max(x - x.Reduce("reduce_max", {axis}, true), -64);
  const Term logs = shifted.Apply("log_softmax", {{"axis", axis}});
  Term weights = d("Label");
  if (!d.Flag("soft_label")) {
    const Term labels = weights.Cast(VarType::INT32);
    weights = Same(labels, x.Places(axis)) & !Same(labels, labels.Beside(d.Int("ignore_index")));
  }
  d.Give("Loss", {-(logs * weights.Cast(x.type())).Reduce("reduce_sum", {axis}, true)});
  return logs.Apply("exp");
}

}  // namespace

std::vector<OpDef> LossOps() {
  return {
      {.name = "kldiv_loss",
       .params = {Data(), Data("Target"),
                  Text("reduction", "mean").OneOf({"none", "mean", "batchmean", "sum"}),
                  Flag("log_target", false).With(Param::kPirOnly)},
       .results = {{"Loss"}},
       .pir = {{"kldiv_loss", {"X", "Target"}}},
       .finish = [](Call& c, Emit&) { c.needs_definition = c.spelling || c.Flag("log_target"); },
       .define = Divergence},
      {.name = "softmax_with_cross_entropy",
       .params = {Data("Logits"), Input("Label"), Flag("soft_label", false),
                  Flag("use_softmax", true), Flag("numeric_stable_mode", true),
                  Int("ignore_index", -100), Int("axis", -1)},
       .results = {{"Softmax"}, {"Loss"}},
       .pir = {{"cross_entropy_with_softmax", {"Logits", "Label"}}},
       .define = CrossEntropy},
  };
}

}  // namespace pdesc::ops
