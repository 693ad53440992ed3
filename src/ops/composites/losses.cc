// Losses, which a model for inference may give as a score.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

Term SumOfAll(const Term& x) { return x.Reduce("reduce_sum", AxesFrom(0, x.dims().size())); }

Term Divergence(Defining& d) {
  const Term target = d("Target");
  const Term each = d.Flag("log_target")
                        ? target.Apply("exp") * (target - d())
                        : Choose(target > 0, target * (target.Apply("log") - d()), d().Like(0));
  const std::string& how = d.Text("reduction");
  if (how == "none") return each;
  if (how == "mean") return each.Reduce("reduce_mean", AxesFrom(0, each.dims().size()));
  return how == "sum" ? SumOfAll(each) : SumOfAll(each) / each.Size(0).Cast(d.Type()).Squeeze({0});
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

Term BinaryCrossEntropy(Defining& d) {
  const auto bounded_log = [](const Term& x) {
    return Choose(x > 0, Max(x.Apply("log"), -100), x.Like(-100));
  };
  return (d("Label") - 1) * bounded_log(1 - d()) - d("Label") * bounded_log(d());
}

Term CrossEntropyOfLogits(Defining& d) {
  if (d.Has("pos_weight")) Refuse("Paddle's versions differ in what its pos_weight does");
  const Term label = d("Label");
  const auto counts = [&](const Term& x) {
    return (!Same(x, x.Beside(d.Int("ignore_index")))).Cast(d.Type());
  };
  const Term each = LossOfLogits(d(), label) * counts(label.Apply("trunc"));
  // Paddle cuts a label's fraction off for the loss, and not for the count.
  return d.Flag("normalize") ? each / Max(SumOfAll(counts(label)), 1e-5) : each;
}

Term Huber(Defining& d) {
  const Term residual = d.Give("Residual", {d("Y") - d()});
  const Term capped = Min(residual.Abs(), d.Value("delta"));
  return capped * (residual.Abs() - capped * 0.5);
}

Term LogLoss(Defining& d) {
  const Term label = d("Labels");
  const Number margin = d.Value("epsilon");
  return (label - 1) * (1 - d("Predicted") + margin).Apply("log") -
         label * (d("Predicted") + margin).Apply("log");
}

Term NegativeLogLikelihood(Defining& d) {
  const Term labels = d("Label").Cast(VarType::INT32).Unsqueeze({1});
  const Term is_picked =
      Same(labels, d().Places(1)) & !Same(labels, labels.Beside(d.Int("ignore_index")));
  Term weights = is_picked.Cast(d.Type());
  if (d.Has("Weight")) weights = weights * d("Weight").Along(1, d().rank());
  const Term each = -Choose(is_picked, d() * weights, d().Like(0)).Reduce("reduce_sum", {1});
  const Term total = SumOfAll(weights);
  const std::string& how = d.Text("reduction");
  d.Give("Total_weight", {how == "none" ? total.Like(0) : total});
  if (how == "none") return each;
  return how == "sum" ? SumOfAll(each)
                      : SumOfAll(each) / Choose(total.Abs() > 0, total, total.Like(1));
}

// The nodes on the way to each sample's class, with -1 past its end, and the turn taken at each.
// Without a table, the tree is a heap whose leaves are the classes.
std::pair<Term, Term> PathsOf(const Defining& d) {
  if (d.Has("PathTable")) {
    d.In("PathTable", 2);
    const Term nodes = d("PathTable").Cast(VarType::INT32);
    const Term has_ended = (nodes < 0).Cast(VarType::FP32).Apply("cumsum", {{"axis", 1}}) > 0;
    return {Choose(has_ended, nodes.Like(-1), nodes), d("PathCode").Cast(VarType::FP32).Abs() > 0};
  }
  const int64_t classes = d.Int("num_classes");
  Require(classes > 1 && classes < 1 << 30, "it cannot have ", classes, " classes");
  Numbers spans;
  for (int64_t span = 1; span < classes; span *= 2) spans.emplace_back(span);
  const Term leaves = d("Label").Cast(VarType::INT32).Reshape({-1, 1}) + classes;
  const Term children = leaves / d.Constant(VarType::INT32, {1, std::ssize(spans)}, spans);
  const Term parents = children / 2;
  return {parents - 1, children > parents * 2};
}

// As in Paddle, a place past the end of a path costs log 2.
Term HierarchicalSigmoid(Defining& d) {
  d.In("X", 2);
  d.In("W", 2);
  d.Give("W_Out", {d("W")});
  const auto [nodes, turns] = PathsOf(d);
  const Term rows = Max(nodes, 0);
  Term logits = (d("W").Gather(0, rows) * d().Unsqueeze({1})).Reduce("reduce_sum", {2});
  if (d.Has("Bias")) logits = logits + d("Bias").Flat().Gather(0, rows);
  logits = Min(Max(logits, -40), 40) * (nodes >= 0).Cast(d.Type());
  return Choose(turns, -logits, logits).Apply("softplus").Reduce("reduce_sum", {1}, true);
}

// ArcFace and its like. The logits are cosines, and that of the right class is made worse.
Term MarginCrossEntropy(Defining& d) {
  RefuseSharedClasses(d);
  d.In("Logits", 2);
  const Term cosines = d("Logits");
  Term right = OneOfEachRow(cosines, d("Label"));
  if (d.Real("margin1") != 1 || d.Real("margin2") != 0)
    right = (right.Apply("acos") * d.Value("margin1") + d.Value("margin2")).Apply("cos");
  const Term is_right = OneHot(d("Label").Flat(), cosines.Size(1));
  const Term logs =
      LogShares(Choose(is_right, right - d.Value("margin3"), cosines) * d.Value("scale"));
  d.Give("Loss", {-OneOfEachRow(logs, d("Label"))});
  return logs.Apply("exp");
}

}  // namespace

std::vector<OpDef> LossOps() {
  return {
      {.name = "bce_loss",
       .params = {Data(), Data("Label")},
       .pir = {{"bce_loss", {"X", "Label"}}},
       .infer = SameShape,
       .define = BinaryCrossEntropy},
      {.name = "sigmoid_cross_entropy_with_logits",
       .params = {Data(), Data("Label"), Maybe("pos_weight"), Flag("normalize", false),
                  Int("ignore_index", -100)},
       .pir = {{"sigmoid_cross_entropy_with_logits", {"X", "Label", "pos_weight"}}},
       .infer = SameShape,
       .finish = [](Call& c, Emit&) { c.needs_definition = c.spelling && c.Has("pos_weight"); },
       .define = CrossEntropyOfLogits,
       .for_pir = [](Call& c, Emit&) { c.needs_definition = c.Has("pos_weight"); }},
      {.name = "huber_loss",
       .params = {Data(), Data("Y"), Float("delta")},
       .results = {{"Out"}, {"Residual"}},
       .pir = {{"huber_loss", {"X", "Y"}}},
       .define = Huber},
      {.name = "log_loss",
       .params = {Data("Predicted"), Data("Labels"), Float("epsilon")},
       .results = {{"Loss"}},
       .pir = {{"log_loss", {"Predicted", "Labels"}}},
       .types = kFloat32,
       .infer = LikeInput,
       .define = LogLoss},
      {.name = "nll_loss",
       .params = {Data(), Indices("Label"), Maybe("Weight"), Long("ignore_index", -100),
                  Text("reduction", "mean").OneOf({"none", "mean", "sum"})},
       .results = {{"Out"}, {"Total_weight"}},
       .pir = {{"nll_loss", {"X", "Label", "Weight"}}},
       .define = NegativeLogLikelihood},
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
      {.name = "hierarchical_sigmoid",
       .params = {Data(), Input("Label"), Data("W"), Data("Bias").Optional(), Maybe("PathTable"),
                  Maybe("PathCode"), Int("num_classes", 2), Flag("is_sparse", false)},
       .results = {{"Out"}, {"PreOut", Result::kScratch}, {.name = "W_Out", .same_as = "W"}},
       .pir = {{"hsigmoid_loss", {"X", "Label", "W", "Bias", "PathTable", "PathCode"}}},
       .infer =
           [](Call& c) {
             c.Out({c.In("X", 2)[0], 1});
           },
       .define = HierarchicalSigmoid,
       .leaves_weights = true},
      // Its kernel for a CPU only throws.
      {.name = "margin_cross_entropy",
       .params = {Data("Logits"), Input("Label"), Flag("return_softmax", false), Int("ring_id", 0),
                  Int("rank", 0), Int("nranks", 1), Float("margin1", 1), Float("margin2", 0.5),
                  Float("margin3", 0), Float("scale", 64)},
       .results = {{"Softmax"}, {"Loss"}},
       .pir = {{"margin_cross_entropy", {"Logits", "Label"}}},
       .finish = Define,
       .define = MarginCrossEntropy,
       .for_pir = Define},
  };
}

}  // namespace pdesc::ops
