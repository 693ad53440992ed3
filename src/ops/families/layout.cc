// Ops that rearrange or repeat the elements of one tensor.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void Rearranged(Call& c, Dims dims, bool keeps_order = true) {
  c.Out(std::move(dims), keeps_order ? c.Tensor()->fact.elements : std::nullopt);
  if (c.def().results.size() > 1) c.Set("XShape", Joined({0}, c.In()));
}

// 0 copies the input's dimension, and -1 takes what is left.
void InferReshape(Call& c) {
  const Numbers asked = c.Values("shape");
  Dims rest = c.In();
  Dims dims = AsSizes(asked);
  Dims others;
  size_t open = dims.size();
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 0 && Product(c.In()) != 0)
      dims[i] = c.In()[Axis(static_cast<int64_t>(i), c.In().size())];
    if (dims[i] == -1) {
      Require(std::exchange(open, i) == dims.size(), "its shape has -1 twice");
    } else if (const auto twin = std::ranges::find(rest, dims[i]);
               twin != rest.end() && *twin != 0) {
      rest.erase(twin);
    } else {
      others.push_back(dims[i]);
    }
  }
  const Dim have = Product(rest);
  const Dim need = Product(others);
  if (have == 0 && need == 0) {  // Paddle's versions differ in what 0 means for an empty tensor.
    dims = UnknownSizes(dims.size());
  } else if (open < dims.size()) {
    dims[open] = AsSize(FloorDiv(have, need));
  }
  if (have.fixed() && need.fixed() && have != 0 &&
      (open < dims.size() ? dims[open] * need : need) != have)
    Require(false, "its input does not fit the shape ", ToString(AsSizes(asked)));
  Rearranged(c, dims);
}

void InferTranspose(Call& c) {
  const Ints order = c.Integers("axis");
  const Dims& x = c.In("X", order.size());
  Dims dims;
  std::vector<bool> used(x.size());
  for (const int64_t axis : order) {
    Require(!used[Axis(axis, x.size())], "its order must have each axis once");
    used[Axis(axis, x.size())] = true;
    dims.push_back(x[Axis(axis, x.size())]);
  }
  Rearranged(c, dims, false);
}

void InferFlatten(Call& c) {
  const Dims& x = c.In();
  if (x.empty()) return Rearranged(c, {1});
  const size_t first = Axis(c.Int("start_axis"), x.size());
  const size_t last = Axis(c.Int("stop_axis"), x.size());
  Require(first <= last, "its start_axis is after its stop_axis");
  Rearranged(c,
             Joined(Joined(Part(x, 0, first), {Product(x, first, last + 1)}), Part(x, last + 1)));
}

void InferFlatten2(Call& c) {
  const size_t axis = Axis(c.Int("axis"), c.In().size() + 1);
  Rearranged(c, {Product(c.In(), 0, axis), Product(c.In(), axis)});
}

// An axis that is not 1 stays, so the rank of the result can depend on the size of the input.
void InferSqueeze(Call& c) {
  const Dims& x = c.In();
  const Ints axes = c.Integers("axes");
  std::vector<bool> named(x.size(), axes.empty());
  for (const int64_t axis : x.empty() ? Ints() : axes) named[Axis(axis, x.size())] = true;
  Dims dims;
  bool sure = true;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!named[i] || (x[i].fixed() && x[i] != 1)) dims.push_back(x[i]);
    sure &= !named[i] || x[i].fixed();
  }
  if (!sure && c.DeclaredRank("Out") != dims.size()) throw CannotTell();
  Rearranged(c, dims);
}

void InferUnsqueeze(Call& c) {
  Dims dims = c.In();
  const Ints axes = c.Integers("axes");
  Require(std::ssize(axes) <= kMostElements, "its result has too many dimensions");
  for (const int64_t axis : axes)
    dims.insert(dims.begin() + static_cast<ptrdiff_t>(Axis(axis, dims.size() + 1)), 1);
  Rearranged(c, dims);
}

void InferTile(Call& c) {
  Dims x = c.In();
  Dims times = AsSizes(c.Values(c.def().params[1].name));
  if (x.size() < times.size()) std::swap(x, times);
  times.insert(times.begin(), x.size() - times.size(), 1);
  for (size_t i = 0; i < x.size(); ++i) x[i] = x[i] * times[i];
  c.Out(x);
}

// -1 keeps the input's dimension.
void InferExpand(Call& c) {
  const Numbers asked = c.Values("shape");
  Dims sizes = AsSizes(asked);
  std::replace(sizes.begin(), sizes.end(), Dim(-1), Dim(1));
  Dims dims = Broadcast(c.In(), sizes);
  for (size_t i = 0; i < sizes.size(); ++i) {
    Dim& dim = dims[dims.size() - sizes.size() + i];
    if (!dim.fixed() && !sizes[i].fixed() && asked[i].whole().IsFromSizes()) dim = sizes[i];
  }
  c.Out(dims);
}

void InferAlongAxes(Call& c) {
  for (const int64_t axis : c.Integers("axis")) Axis(axis, std::max<size_t>(c.In().size(), 1));
  SameShape(c);
}

// The second version of each of these ops also gives the shape of its input, for the gradient.
OpDef Second(OpDef first, std::string_view name, std::vector<Spelling> pir,
             unsigned types = kAllTypes) {
  first.name = name;
  first.results.push_back({"XShape", Result::kScratch | Result::kLegacyOnly});
  first.pir = std::move(pir);
  first.types = types;
  first.is_hidden = false;
  return first;
}

}  // namespace

std::vector<OpDef> LayoutOps() {
  const OpDef reshape = {
      .name = "reshape",
      .params = {Data(),
                 IntList("shape", Ints()).OrFrom("Shape", "ShapeTensor").With(Param::kListFirst)},
      .types = kWide | kInt16,
      .infer = InferReshape};
  const OpDef transpose = {.name = "transpose",
                           .params = {Data(), IntList("axis")},
                           .types = kFloat32,
                           .infer = InferTranspose};
  const OpDef flatten = {.name = "flatten",
                         .params = {Data(), Int("axis", 1)},
                         .infer = InferFlatten2,
                         .is_hidden = true};
  const OpDef squeeze = {.name = "squeeze",
                         .params = {Data(), IntList("axes", Ints())},
                         .infer = InferSqueeze,
                         .is_hidden = true};
  const OpDef unsqueeze = {.name = "unsqueeze",
                           .params = {Data(), IntList("axes", Ints())
                                                  .OrFrom("AxesTensor", "AxesTensorList")
                                                  .With(Param::kListFirst)},
                           .infer = InferUnsqueeze,
                           .is_hidden = true};
  return {
      reshape,
      transpose,
      flatten,
      squeeze,
      unsqueeze,
      Second(reshape, "reshape2", {{"reshape", {"X", "shape"}}}),
      Second(transpose, "transpose2", {{.name = "transpose", .renamed = {{"axis", "perm"}}}}),
      Second(flatten, "flatten2", {}, kWide | kBytes),
      Second(squeeze, "squeeze2", {{"squeeze", {"X", "axes"}}}),
      Second(unsqueeze, "unsqueeze2", {{"unsqueeze", {"X", "axes"}}}),
      Second({.params = {Data(), Int("start_axis", 1), Int("stop_axis", 1)}, .infer = InferFlatten},
             "flatten_contiguous_range", {{"flatten"}}),
      {.name = "tile",
       .params = {Data(),
                  IntList("repeat_times", Ints()).OrFrom("RepeatTimes", "repeat_times_tensor")},
       .pir = {{"tile", {"X", "repeat_times"}}},
       .types = kBool | kWide | kComplex,
       .infer = InferTile},
      {.name = "expand",
       .params = {Data(),
                  IntList("expand_times", Ints()).OrFrom("ExpandTimes", "expand_times_tensor")},
       .types = kBool | kWide,
       .infer = InferTile},
      {.name = "expand_v2",
       .params = {Data(), IntList("shape", Ints()).OrFrom("Shape", "expand_shapes_tensor")},
       .pir = {{"expand", {"X", "shape"}}},
       .types = kAllTypes,
       .infer = InferExpand},
      {.name = "flip",
       .params = {Data(), IntList("axis")},
       .pir = {{"flip"}},
       .types = kBool | kWide | kComplex,
       .infer = InferAlongAxes},
      {.name = "roll",
       .params = {Data(), Maybe("ShiftsTensor"), LongList("shifts", Ints()),
                  LongList("axis", Ints())},
       .pir = {{"roll", {"X", "shifts"}}},
       .types = kWide | kComplex,
       .infer = InferAlongAxes},
      {.name = "tril_triu",
       .params = {Data(), Int("diagonal", 0), Flag("lower", false)},
       .pir = {{.name = "tril", .implied = {{"lower", true}}},
               {.name = "triu", .implied = {{"lower", false}}}},
       .types = kBool | kWide | kComplex,
       .infer = SameShape},
  };
}

}  // namespace pdesc::ops
