// Ops that fold or rank along an axis.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// No axes is all of them.
Dims Reduced(const Dims& x, const Dims& axes, bool keep) {
  std::vector<bool> reduced(x.size(), axes.empty());
  for (const int64_t axis : x.empty() ? Dims() : axes) reduced[Axis(axis, x.size())] = true;
  Dims dims;
  for (size_t i = 0; i < x.size(); ++i) {
    if (keep || !reduced[i]) dims.push_back(reduced[i] ? 1 : x[i]);
  }
  return dims;
}

void ReduceShape(Shapes& s) {
  s.Out(Reduced(s.In(), s.Flag("reduce_all") ? Dims() : s.Ints("dim"), s.Flag("keep_dim")));
}

void ArgShape(Shapes& s) {
  s.Out(Reduced(s.In(), s.Flag("flatten") ? Dims() : Dims{s.Int("axis", -1)}, s.Flag("keepdims")));
}

void TopKShape(Shapes& s) {
  Dims dims = s.In();
  int64_t& size = dims[Axis(s.Int("axis", -1), dims.size())];
  const int64_t k = DimOf(s.Values("k").at(0));
  if (size != kUnknown && k > size)
    throw Mismatch{Cat("there are fewer than ", k, " elements to pick from")};
  size = k;
  s.Out(dims);
  s.Set("Indices", dims);
}

void CumsumShape(Shapes& s) { s.Out(s.Flag("flatten") ? Dims{Product(s.In())} : s.In()); }

void LowerReduce(Lowering& l) {
  l.CastInput("X", l.Result().type);
  l.draft.SetAttr("reduce_all",
                  IntsAttr(l.draft, "dim").empty() || IntAttr(l.source, "reduce_all") != 0);
}

}  // namespace

std::vector<OpSpec> ReductionOps() {
  const Attr keep = Renamed("keepdim", "keep_dim", BOOLEAN);
  std::vector<OpSpec> specs = {
      {.pir = "topk",
       .legacy = "top_k_v2",
       .operands = {In("X"), Folded("k", INT, "K")},
       .results = {"Out", "Indices"},
       .attrs = {Same("axis", INT), Same("largest", BOOLEAN), Same("sorted", BOOLEAN)},
       .shape = TopKShape},
      {.legacy = "top_k",
       .operands = {In("X"), Folded("k", INT, "K")},
       .results = {"Out", "Indices"},
       .shape = TopKShape},
      {.pir = "cumsum",
       .legacy = "cumsum",
       .operands = {In("X"), Folded("axis", INT)},
       .attrs = {Same("flatten", BOOLEAN), Same("exclusive", BOOLEAN), Same("reverse", BOOLEAN)},
       .shape = CumsumShape,
       .lower = [](Lowering& l) { l.CastInput("X", l.Result().type); }},
      {.legacy = "mean", .shape = [](Shapes& s) { s.Out({}); }},
  };
  using Spellings = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [pir, legacy] : Spellings{{"sum", "reduce_sum"},
                                             {"mean", "reduce_mean"},
                                             {"max", "reduce_max"},
                                             {"min", "reduce_min"},
                                             {"prod", "reduce_prod"}}) {
    specs.push_back({.pir = pir,
                     .legacy = legacy,
                     .operands = {In("X"), Folded("dim", INTS)},
                     .attrs = {keep, Ignored("dtype"), Ignored("reduce_all")},
                     .shape = ReduceShape,
                     .lower = LowerReduce});
  }
  for (const auto& [pir, legacy] : Spellings{{"all", "reduce_all"}, {"any", "reduce_any"}}) {
    specs.push_back({.pir = pir,
                     .legacy = legacy,
                     .attrs = {Renamed("axis", "dim", INTS), keep},
                     .shape = ReduceShape,
                     .lower = LowerReduce});
  }
  for (const auto& [pir, legacy] : Spellings{{"argmax", "arg_max"}, {"argmin", "arg_min"}}) {
    specs.push_back(
        {.pir = pir,
         .legacy = legacy,
         .operands = {In("X"), Folded("axis", LONG)},
         .attrs = {Same("keepdims", BOOLEAN), Same("flatten", BOOLEAN), Same("dtype", INT)},
         .shape = ArgShape});
  }
  return specs;
}

}  // namespace pdesc::ops
