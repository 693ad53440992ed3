// Ops that sort, search, or run along an axis.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// The first `count` in order, and where they were.
Terms Ranked(const Defining& d, int64_t axis, const Arg& count, bool falling) {
  const std::vector<Terms> top =
      d.Results("top_k_v2", {{"X", d()}, {"k", count}, {"axis", axis}, {"largest", falling}});
  return {top[0][0], top[1][0]};
}

Term Argsort(Defining& d) {
  if (d.In().empty()) return d.Give("Indices", {d().Like(0).Cast(VarType::INT64)}), d();
  const int64_t axis = d().Axis(d.Int("axis"));
  const Terms sorted = Ranked(d, axis, d().Size(axis).AsArg(), d.Flag("descending"));
  return d.Give("Indices", {sorted[1]}), sorted[0];
}

Term KthValue(Defining& d) {
  const int64_t axis = d().Axis(d.Int("axis"));
  Terms sorted = Ranked(d, axis, d.Several("k", 1)[0], false);
  for (Term& part : sorted)
    part = part.At(axis, d.Int("k") - 1).Squeeze(d.Flag("keepdim") ? Ints() : Ints{axis});
  return d.Give("Indices", {sorted[1]}), sorted[0];
}

// It counts the smaller ones, so its work is the product of the two lengths.
Term SearchSorted(Defining& d) {
  const Term sorted = d("SortedSequence");
  const Term rows = sorted.rank() == 1 ? sorted : sorted.Unsqueeze({-2});
  const Term values = d("Values").Cast(sorted.type()).Unsqueeze({-1});
  return (d.Flag("right") ? rows <= values : rows < values)
      .Cast(VarType::INT32)
      .Reduce("reduce_sum", {-1})
      .Cast(d.Type());
}

// With the options that running totals have. `start` is the total of nothing.
Term Running(const Defining& d, const Term& input, int64_t axis, const Number& start,
             absl::FunctionRef<Term(const Term&, const Term&)> combine) {
  if (input.rank() == 0) return input;
  axis = input.Axis(axis);
  const auto turned = [&](const Term& x) {
    return d.Flag("reverse") ? x.Apply("flip", {{"axis", axis}}) : x;
  };
  Term x = Scan(turned(input), axis, combine);
  if (d.Flag("exclusive")) x = Join({x.At(axis, 0).Like(start), x}, axis).Slice(axis, 0, -1);
  return turned(x);
}

Term Cumprod(Defining& d) {
  return Running(d, d(), d.Int("dim"), 1, [](const Term& a, const Term& b) { return a * b; });
}

Term LogCumSumExp(Defining& d) {
  if (d.Flag("exclusive")) Refuse("it is exclusive");
  return Running(d, d.Flag("flatten") ? d().Flat() : d(), d.Flag("flatten") ? 0 : d.Int("axis"), 0,
                 LogAddExp);
}

// Of equal elements, the index is that of the last.
Term RunningExtreme(Defining& d) {
  const bool is_max = d.def().name == "cummax";
  const auto larger = [](const Term& a, const Term& b) { return Max(a, b); };
  const Term x = d("x");
  const Term best = Scan(x, d.Int("axis"), [&](const Term& a, const Term& b) {
    return is_max ? Max(a, b) : Min(a, b);
  });
  if (d.Wants("indices"))
    d.Give("indices", {Scan(Same(x, best).Cast(VarType::INT32) * x.Places(d.Int("axis")),
                            d.Int("axis"), larger)});
  return best;
}

OpDef Extremes(std::string_view name) {
  return {
      .name = name,
      .params = {Data("x"), Int("axis", -1), Dtype("dtype", VarType::INT64).With(Param::kFixed)},
      .results = {{"out"}, {"indices", 0, VarType::INT64}},
      .pir = {{name, {"x"}}},
      .types = kWide,
      .infer = [](Call& c) { c.Out(c.In("x")), c.Set("indices", c.In("x")); },
      .define = RunningExtreme};
}

void InferUnique(Call& c) {
  const Ints axes = c.Integers("axis");
  Dims dims = axes.empty() ? Dims{Product(c.In())} : c.In();
  Dim& along = dims[Axis(axes.empty() ? 0 : axes[0], dims.size())];
  c.Set("Index", {std::exchange(along, Dim::Size())});
  for (const char* result : {"Indices", "Counts"}) c.Set(result, {along});
  c.Out(dims);
}

const Operand* UniqueToOnnx(Call& c, Onnx& o) {
  Onnx::Attributes attributes = {{"sorted", c.spelling || c.Flag("is_sorted")}};
  if (!c.Integers("axis").empty()) attributes.emplace_back("axis", c.Integers("axis")[0]);
  // ONNX Runtime has no kernel for int32.
  const Operand* x = IsIntegral(c.Type()) ? o.Cast(c.Tensor(), VarType::INT64) : c.Tensor();
  const Operands results =
      o.Nodes("Unique", {c.In().empty() ? o.WithRank(x, 1) : x}, attributes, 4);
  for (size_t i = 1; i < 4; ++i) GiveIfWanted(c, c.def().results[i].name, results[i], o);
  return o.Cast(results[0], c.Type());
}

// Of the elements that are numbers, which sort before those that are not. Unless it ignores NaN,
// one makes the result NaN.
Term Median(Defining& d) {
  const bool is_mean = d.Text("mode") == "avg";
  if (is_mean && IsIntegral(d.Type())) Refuse("it takes the mean of integers");
  Ints axes = d.Integers("axis");
  if (axes.empty() || d.In().empty()) axes = AxesFrom(0, d.In().size());
  Ints order = AxesFrom(0, d.In().size());
  Terms sizes = d().Sizes();
  for (int64_t& axis : axes) {
    axis = d().Axis(axis);
    Require(std::erase(order, axis) == 1, "it has an axis twice");
    sizes[axis] = d.Whole(1);
  }
  const int64_t last = std::ssize(order);
  order.insert(order.end(), axes.begin(), axes.end());
  const Term x = axes.empty() ? d().Flat() : d().Transpose(order).Flatten(last, d().rank() - 1);
  const Term is_nan = x.Apply("isnan_v2");
  const Term nans = is_nan.Cast(VarType::INT32);
  const Term count = (!is_nan).Cast(VarType::INT32).Reduce("reduce_sum", {last}, true);
  const bool ignores = d.def().name == "nanmedian";
  const Term is_void = ignores ? count < 1 : count < x.Size(last);
  const std::vector<Terms> sorted =
      d.Results("argsort", {{"X", IsIntegral(x.type()) ? x : Choose(is_nan, x.Like(INFINITY), x)}});
  const Term lower = Max(count - 1, 0) / 2;
  const Term middle = is_mean ? Join({lower, count / 2}, last) : lower;
  const auto picked = [&](const Term& all, const Term& places) {
    return d.Op("take_along_axis", {{"Input", all}, {"Index", places}, {"Axis", last}});
  };
  const Term first_nan =
      ignores ? count.Like(0)
              : nans.Apply("arg_max", {{"axis", last}, {"keepdims", true}}).Cast(VarType::INT32);
  const auto shaped = [&](const Term& found, const Terms& pair) {
    return d.Flag("keepdim") ? found.ToSizes(sizes + pair)
           : pair.empty()    ? found.Squeeze({last})
                             : found;
  };
  if (d.Wants("MedianIndex")) {
    const Term places =
        Choose(is_void, first_nan - ignores, picked(sorted[1][0].Cast(VarType::INT32), middle));
    d.Give("MedianIndex", {shaped(places, Terms(is_mean, d.Whole(2)))});
  }
  Term value = picked(sorted[0][0], middle);
  if (is_mean) value = (value * 0.5).Reduce("reduce_sum", {last}, true);
  return shaped(Choose(is_void, picked(x, first_nan), value), {});
}

OpDef Middle(std::string_view name) {
  return ForPir(Newer({.name = name,
                       .params = {Data(), LongList("axis", Ints()).With(Param::kIntArray),
                                  Flag("keepdim", true), Text("mode", "avg").OneOf({"avg", "min"})},
                       .results = {{"Out"}, {"MedianIndex", 0, VarType::INT64}},
                       .pir = {{name}},
                       .types = kWide,
                       .define = Median}),
                Define);
}

// Going back in time, the beam that each last one came from is a running composition.
Term GatherTree(Defining& d) {
  d.In("Ids", 3);
  const auto follow = [&](const Term& x, const Term& beams) {
    return d.Op("take_along_axis", {{"Input", x}, {"Index", beams}, {"Axis", 2}});
  };
  const Term parents = d("Parents").Cast(VarType::INT32);
  const Term own = parents.At(0, 0).Like(0) + parents.Places(2);
  const Term steps = Join({parents, own}, 0).Slice(0, 1, INT32_MAX).Apply("flip", {{"axis", 0}});
  return follow(d("Ids"), Scan(steps, 0, follow).Apply("flip", {{"axis", 0}}));
}

}  // namespace

std::vector<OpDef> OrderingOps() {
  const std::vector<Result> ranked = {{"Out"}, {"Indices", 0, VarType::INT64}};
  return {
      {.name = "argsort",
       .params = {Data(), Int("axis", -1), Flag("descending", false),
                  Flag("stable", false).With(Param::kPirOnly)},
       .results = ranked,
       .pir = {{"argsort"}},
       .types = kWide,
       .infer = [](Call& c) { c.Out(c.In()), c.Set("Indices", c.In()); },
       .finish =
           [](Call& c, Emit&) {
             if (c.Flag("stable")) Refuse("Paddle 2 has no stable sort");
           },
       .define = Argsort},
      {.name = "kthvalue",
       .params = {Data(), Int("k", 1).WideInPir(4), Int("axis", -1), Flag("keepdim", false)},
       .results = ranked,
       .pir = {{"kthvalue"}},
       .types = kWide,
       .define = KthValue},
      {.name = "searchsorted",
       .params = {Data("SortedSequence"), Data("Values"), Flag("out_int32", false),
                  Flag("right", false)},
       .pir = {{"searchsorted", {"SortedSequence", "Values"}}},
       .types = kWide,
       .infer = [](Call& c) { c.Out(c.In("Values")); },
       .type = [](const Call& c) { return c.Flag("out_int32") ? VarType::INT32 : VarType::INT64; },
       .define = SearchSorted},
      {.name = "cumprod",
       .params = {Data(), Int("dim"), Flag("exclusive", false).With(Param::kPirOnly),
                  Flag("reverse", false).With(Param::kPirOnly)},
       .pir = {{"cumprod"}},
       .types = kWide,
       .infer = SameShape,
       .finish = [](Call& c,
                    Emit&) { c.needs_definition = c.Flag("exclusive") || c.Flag("reverse"); },
       .define = Cumprod},
      {.name = "logcumsumexp",
       .params = {Data(), Int("axis", -1), Flag("flatten", false), Flag("exclusive", false),
                  Flag("reverse", false)},
       .pir = {{"logcumsumexp"}},
       .infer = [](Call& c) { c.Out(c.Flag("flatten") ? Dims{Product(c.In())} : c.In()); },
       .define = LogCumSumExp},
      Extremes("cummax"),
      Extremes("cummin"),
      {.name = "unique",
       .params = {Data(), Flag("return_index", false), Flag("return_inverse", false),
                  Flag("return_counts", false), IntList("axis", Ints()),
                  Dtype("dtype", VarType::INT64), Flag("is_sorted", false)},
       .results = {{"Out"},
                   {"Indices", 0, VarType::INT64},
                   {"Index", 0, VarType::INT64},
                   {"Counts", 0, VarType::INT64}},
       .pir = {{"unique"}},
       .types = kWide,
       .infer = InferUnique,
       .finish =
           [](Call& c, Emit&) {
             if (c.spelling) c["is_sorted"] = true;
           },
       .onnx = UniqueToOnnx,
       .for_pir =
           [](Call& c, Emit&) {
             if (!c.Flag("is_sorted")) Refuse("PIR's gives its elements sorted");
           },
       .is_misdeclared = true},
      Middle("median"),
      Middle("nanmedian"),
      {.name = "gather_tree",
       .params = {Data("Ids"), Data("Parents")},
       .pir = {{"gather_tree", {"Ids", "Parents"}}},
       .types = kInts,
       .infer = LikeInput,
       .define = GatherTree},
  };
}

}  // namespace pdesc::ops
