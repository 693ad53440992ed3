// Ops that count how often each value occurs.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// For each of `count` bins, the sum of the weights that go to it.
Term Tally(const Defining& d, const Term& count, const Term& bins, const Term& weights) {
  return d.Filled({count}, 0, weights.type())
      .Apply("index_add", {{"Index", bins.Cast(VarType::INT32)}, {"AddValue", weights}});
}

DataType BincountType(const Call& c) {
  if (!c.Has("Weights")) return VarType::INT64;
  return c.Tensor("Weights")->fact.type == VarType::FP32 ? VarType::FP32 : VarType::FP64;
}

Term Bincount(Defining& d) {
  d.In("X", 1);
  const Term bins = d().Cast(VarType::INT32);
  const Term count =
      Join({bins + 1, d.Scalar("minlength", VarType::INT32)}, 0).Reduce("reduce_max", {0}, true);
  const Term weights = d.Has("Weights") ? d("Weights").Cast(d.KernelType()) : bins.Like(1);
  return Tally(d, count, bins, weights).Cast(d.KernelType());
}

bool CountsWhole(const Call& c) { return !c.Has("Weight") && !c.Flag("density"); }

// The steps are in Paddle's order, so that a value on an edge goes to the same bin.
Term Histogram(Defining& d) {
  const Term x = d().Flat();
  const int64_t count = d.Several("bins", 1)[0];
  Term low = d.Scalar("min", x.type());
  Term high = d.Scalar("max", x.type());
  const bool spans_all = d.Value("min").As(x.type()) == d.Value("max").As(x.type());
  if (spans_all) {
    low = x.Reduce("reduce_min", {0}, true);
    high = x.Reduce("reduce_max", {0}, true);
    const Term margin = (low >= high).Cast(x.type());
    low = low - margin;
    high = high + margin;
  }
  const Term is_inside = spans_all ? x.Like(1).Cast(VarType::BOOL) : (low <= x) & (x <= high);
  const DataType wide = IsIntegral(x.type()) ? VarType::INT64 : x.type();
  const Term exact = (Choose(is_inside, x, low) - low).Cast(wide) * count / (high - low).Cast(wide);
  const Term bins = Min(Max(exact.Cast(VarType::INT32), 0), count - 1);
  Term weights = is_inside.Cast(CountsWhole(d) ? VarType::INT32 : VarType::FP32);
  if (d.Has("Weight")) weights = Choose(is_inside, d("Weight").Flat().Cast(VarType::FP32), weights);
  const Term sums = Tally(d, d.Whole(count), bins, weights);
  if (!d.Flag("density")) return sums.Cast(d.Type());
  return sums * (count / (high - low).Cast(VarType::FP32) / sums.Reduce("reduce_sum", {0}, true));
}

// The least of the commonest, and where it is last. Its work is the square of the length.
Term Mode(Defining& d) {
  const int64_t axis = d().Axis(d.Int("axis"));
  const Term x = d().Move(axis, -1);
  const Term counts =
      Same(x.Unsqueeze({-1}), x.Unsqueeze({-2})).Cast(VarType::INT32).Reduce("reduce_sum", {-1});
  const auto top = [](const Term& all) { return all.Reduce("reduce_max", {-1}, true); };
  const Term value = Choose(counts < top(counts), top(x), x).Reduce("reduce_min", {-1}, true);
  const auto shaped = [&](const Term& found) {
    return d.Flag("keepdim") ? found.Move(-1, axis) : found.Squeeze({-1});
  };
  const Term place = top(Same(x, value).Cast(VarType::INT32) * x.Size(-1).Count());
  return d.Give("Indices", {shaped(place)}), shaped(value);
}

Term UniqueConsecutive(Defining& d) {
  const Ints axes = d.Integers("axis");
  const Term x = axes.empty() ? d().Flat() : d();
  const int64_t axis = axes.empty() ? 0 : x.Axis(axes[0]);
  const Term places = x.Size(axis).Count();
  Ints others = AxesFrom(0, x.dims().size());
  std::erase(others, axis);
  const Term changes = (!Same(x, x.Gather(axis, Max(places - 1, 0)))).Cast(VarType::INT32);
  const Term is_first = (changes.Reduce("reduce_max", others) > 0) | (places < 1);
  const Term starts = d.Op("where_index", {{"Condition", is_first}}).Squeeze({1});
  if (d.Flag("return_inverse"))
    d.Give("Index", {is_first.Cast(VarType::INT32).Apply("cumsum", {{"axis", 0}}) - 1});
  if (d.Flag("return_counts")) {
    const Term edges = Join({starts.Cast(VarType::INT32), x.Size(axis)}, 0);
    d.Give("Counts", {edges.Slice(0, 1, INT32_MAX) - edges.Slice(0, 0, -1)});
  }
  return x.Gather(axis, starts);
}

}  // namespace

std::vector<OpDef> CountingOps() {
  return {
      {.name = "bincount",
       .params = {Indices("X"), Maybe("Weights"), Int("minlength", 0)},
       .pir = {{"bincount", {"X", "Weights", "minlength"}}},
       .types = kInts,
       .infer = [](Call& c) { c.In("X", 1), c.Out({Dim::Size()}); },
       .type = BincountType,
       .define = Bincount,
       .is_misdeclared = true},
      // Paddle 2.6 has it only with whole bounds and no weights.
      Newer({.name = "histogram",
             .params = {Data(), Maybe("Weight"), Long("bins", 100), Float("min", 0),
                        Float("max", 0), Flag("density", false)},
             .pir = {{"histogram", {"X", "Weight"}}},
             .types = kWide,
             .infer = [](Call& c) { c.Out({c.Int("bins")}); },
             .type = [](const Call& c) { return CountsWhole(c) ? VarType::INT64 : VarType::FP32; },
             .define = Histogram}),
      {.name = "mode",
       .params = {Data(), Int("axis", -1), Flag("keepdim", false)},
       .results = {{"Out"}, {"Indices", 0, VarType::INT64}},
       .pir = {{"mode"}},
       .types = kWide,
       .define = Mode},
      {.name = "unique_consecutive",
       .params = {Data(), Flag("return_inverse", false), Flag("return_counts", false),
                  IntList("axis", Ints()), Dtype("dtype", VarType::FP32)},
       .results = {{"Out"}, {"Index", 0, VarType::INT64}, {"Counts", 0, VarType::INT64}},
       .pir = {{"unique_consecutive"}},
       .types = kWide,
       .define = UniqueConsecutive,
       .is_misdeclared = true},
  };
}

}  // namespace pdesc::ops
