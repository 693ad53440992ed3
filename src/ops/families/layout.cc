// Ops that rearrange, join and repeat elements.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void Rearranged(Shapes& s, Dims dims, bool keeps_order = true) {
  s.Out(std::move(dims), keeps_order ? s.Input().values : std::nullopt);
  s.Set("XShape", Joined({0}, s.In()));
}

// 0 copies the input's dimension, and -1 takes what is left.
void ReshapeShape(Shapes& s) {
  const Numbers asked = s.Values("shape");
  Dims rest = s.In();
  Dims dims = DimsOf(asked);
  Dims others = dims;
  size_t open = dims.size();
  for (size_t i = 0; i < dims.size(); ++i) {
    if (asked[i] == 0) dims[i] = std::exchange(rest.at(i), 1);
    if (asked[i] == -1) Require(std::exchange(open, i) == dims.size(), "its shape has -1 twice");
    if (asked[i] == 0 || asked[i] == -1) others[i] = 1;
  }
  const int64_t have = Product(rest);
  const int64_t need = Product(others);
  if (have != kUnknown && need != kUnknown) {
    const bool fits = open < dims.size() ? need > 0 && have % need == 0 : have == need;
    if (!fits)
      throw Mismatch{"its input does not fit the shape " + Shape(DimsOf(asked)).ToString()};
    if (open < dims.size()) dims[open] = have / need;
  }
  Rearranged(s, dims);
}

void TransposeShape(Shapes& s) {
  const Dims order = s.Ints("axis");
  const Dims x = s.In("X", order.size());
  Dims dims;
  std::vector<bool> used(x.size());
  for (const int64_t axis : order) {
    Require(!used[Axis(axis, x.size())], "its order must have each axis once");
    used[Axis(axis, x.size())] = true;
    dims.push_back(x[Axis(axis, x.size())]);
  }
  Rearranged(s, dims, false);
}

void FlattenShape(Shapes& s) {
  const Dims x = s.In().empty() ? Dims{1} : s.In();
  const size_t first = Axis(s.Int("start_axis", 1), x.size());
  const size_t last = Axis(s.Int("stop_axis", 1), x.size());
  Rearranged(s,
             Joined(Joined(Part(x, 0, first), {Product(x, first, last + 1)}), Part(x, last + 1)));
}

void Flatten2Shape(Shapes& s) {
  const auto axis = static_cast<size_t>(s.Int("axis", 1));
  Rearranged(s, {Product(s.In(), 0, axis), Product(s.In(), axis)});
}

// An axis that is not 1 stays, so the rank of the result can depend on the size of the input.
void SqueezeShape(Shapes& s) {
  const Dims x = s.In();
  const Dims axes = s.Ints("axes");
  std::vector<bool> named(x.size(), axes.empty());
  for (const int64_t axis : x.empty() ? Dims() : axes) named[Axis(axis, x.size())] = true;
  Dims dims;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!named[i] || (x[i] != 1 && x[i] != kUnknown)) dims.push_back(x[i]);
  }
  bool sure = true;
  for (size_t i = 0; i < x.size(); ++i) sure &= !named[i] || x[i] != kUnknown;
  if (!sure && s.DeclaredRank("Out") != dims.size()) throw CannotTell();
  Rearranged(s, dims);
}

void UnsqueezeShape(Shapes& s) {
  Dims dims = s.In();
  for (const int64_t axis : s.Ints("axes"))
    dims.insert(dims.begin() + static_cast<ptrdiff_t>(Axis(axis, dims.size() + 1)), 1);
  Rearranged(s, dims);
}

// The elements of tensors joined along their first axis, as far as they are known.
Numbers JoinedValues(const std::vector<Known>& parts) {
  Numbers values;
  for (const Known& part : parts) {
    const int64_t count = Product(*part.dims);
    if (count == kUnknown || count > static_cast<int64_t>(kMostValues)) return {};
    const Numbers elements = part.values.value_or(Numbers(count, NAN));
    values.insert(values.end(), elements.begin(), elements.end());
  }
  return values;
}

// The shape that all parts have, but on the axis `free`, where they add up.
Dims Common(const std::vector<Known>& parts, size_t free) {
  Dims dims = *parts[0].dims;
  for (size_t p = 1; p < parts.size(); ++p) {
    if (!parts[p].dims) throw CannotTell();
    const Dims& other = *parts[p].dims;
    Require(other.size() == dims.size(), "the inputs differ in rank");
    for (size_t i = 0; i < dims.size(); ++i)
      dims[i] = i == free ? Plus(dims[i], other[i])
                          : Agree(dims[i], other[i], "the inputs differ in shape");
  }
  return dims;
}

void ConcatShape(Shapes& s) {
  if (const Numbers asked = s.Values("axis"); !asked.empty() && std::isnan(asked[0]))
    return s.Out(Dims(s.In().size(), kUnknown));
  const size_t axis = Axis(s.Int("axis"), s.In().size());
  const Dims dims = Common(s.Inputs("X"), axis);
  s.Out(dims, axis == 0 ? JoinedValues(s.Inputs("X")) : Numbers());
}

void StackShape(Shapes& s) {
  const size_t axis = Axis(s.Int("axis"), s.In().size() + 1);
  const std::vector<Known> parts = s.Inputs("X");
  Dims dims = Common(parts, SIZE_MAX);
  dims.insert(dims.begin() + static_cast<ptrdiff_t>(axis), static_cast<int64_t>(parts.size()));
  s.Set("Y", dims, axis == 0 ? JoinedValues(parts) : Numbers());
}

void SplitShape(Shapes& s) {
  const Known x = s.Input();
  Dims dims = *x.dims;
  const size_t axis = Axis(s.Int("axis"), dims.size());
  const int64_t whole = dims[axis];
  const auto count = static_cast<int64_t>(s.ResultCount("Out"));
  const Numbers asked = s.Values("sections");
  Dims sections = DimsOf(asked);
  if (s.Int("num") > 0 || asked.empty()) {
    Require(count > 0 && (whole == kUnknown || whole % count == 0),
            "the axis does not divide into its parts");
    sections.assign(count, whole == kUnknown ? kUnknown : whole / count);
  } else if (whole != kUnknown) {
    int64_t left = whole;
    for (const int64_t section : sections)
      left = std::max<int64_t>(left - std::max<int64_t>(section, 0), -1);
    const auto open = std::count(sections.begin(), sections.end(), kUnknown);
    Require(open > 0 ? left >= 0 : left == 0, "its sections do not add up to the axis");
    if (open == 1) *std::find(sections.begin(), sections.end(), kUnknown) = left;
  }
  size_t start = 0;
  for (const int64_t section : sections) {
    dims[axis] = section;
    Numbers values;
    for (int64_t i = 0; x.values && dims.size() == 1 && i < section; ++i)
      values.push_back(x.values->at(start++));
    s.Set("Out", dims, values);
  }
}

void UnstackShape(Shapes& s) {
  const Known x = s.Input();
  const size_t axis = Axis(s.Int("axis"), x.dims->size());
  const size_t count = s.ResultCount("Y");
  Agree((*x.dims)[axis], static_cast<int64_t>(count),
        "the axis does not match the number of results");
  for (size_t i = 0; i < count; ++i) {
    s.Set("Y", Joined(Part(*x.dims, 0, axis), Part(*x.dims, axis + 1)),
          x.values && x.dims->size() == 1 ? Numbers{x.values->at(i)} : Numbers());
  }
}

void TileShape(Shapes& s) {
  Dims x = s.In();
  Dims times = DimsOf(s.Values(s.op().Type() == "expand" ? "expand_times" : "repeat_times"));
  if (x.size() < times.size()) std::swap(x, times);
  times.insert(times.begin(), x.size() - times.size(), 1);
  for (size_t i = 0; i < x.size(); ++i) x[i] = Times(x[i], times[i]);
  s.Out(x);
}

// -1 keeps the input's dimension.
void ExpandShape(Shapes& s) {
  Numbers asked = s.Values("shape");
  for (double& dim : asked) dim = dim == -1 ? 1 : dim;
  s.Out(Broadcast(s.In(), DimsOf(asked)));
}

void LowerSplit(Lowering& l) {
  l.CountFromFront("X", {"axis"});
  if (l.draft.HasInput("SectionsTensorList"))
    l.draft.SetAttr("sections", std::vector<int32_t>(l.draft.Output("Out").size(), -1));
}

}  // namespace

std::vector<OpSpec> LayoutOps() {
  const std::vector<std::string_view> with_x_shape = {"Out", "XShape"};
  const Operand new_shape = Folded("shape", INTS, "Shape", "ShapeTensor");
  const Operand axis = Folded("axis", INT, "AxisTensor");
  return {
      {.pir = "reshape",
       .legacy = "reshape2",
       .operands = {In("X"), new_shape},
       .results = with_x_shape,
       .shape = ReshapeShape},
      {.pir = "transpose",
       .legacy = "transpose2",
       .results = with_x_shape,
       .attrs = {Renamed("perm", "axis", INTS)},
       .shape = TransposeShape},
      {.pir = "flatten",
       .legacy = "flatten_contiguous_range",
       .results = with_x_shape,
       .attrs = {Same("start_axis", INT), Same("stop_axis", INT)},
       .shape = FlattenShape},
      {.pir = "squeeze",
       .legacy = "squeeze2",
       .operands = {In("X"), Folded("axes", INTS)},
       .results = with_x_shape,
       .shape = SqueezeShape},
      {.pir = "unsqueeze",
       .legacy = "unsqueeze2",
       .operands = {In("X"), Folded("axes", INTS, "AxesTensor", "AxesTensorList")},
       .results = with_x_shape,
       .shape = UnsqueezeShape},
      {.legacy = "reshape", .operands = {In("X"), new_shape}, .shape = ReshapeShape},
      {.legacy = "transpose", .shape = TransposeShape},
      {.legacy = "flatten", .shape = Flatten2Shape},
      {.legacy = "flatten2", .shape = Flatten2Shape},
      {.legacy = "squeeze", .shape = SqueezeShape},
      {.legacy = "unsqueeze", .shape = UnsqueezeShape},
      {.pir = "concat", .legacy = "concat", .operands = {List("X"), axis}, .shape = ConcatShape},
      {.pir = "stack",
       .legacy = "stack",
       .operands = {List("X")},
       .results = {"Y"},
       .attrs = {Same("axis", INT)},
       .shape = StackShape},
      {.pir = "split",
       .legacy = "split",
       .operands = {In("X"), Folded("sections", INTS, {}, "SectionsTensorList"), axis},
       .attrs = {Added("num", INT)},
       .shape = SplitShape,
       .lower = LowerSplit},
      {.pir = "split_with_num",
       .legacy = "split",
       .operands = {In("X"), axis},
       .attrs = {Same("num", INT), Added("sections", INTS)},
       .shape = SplitShape,
       .lower = LowerSplit},
      {.pir = "unstack",
       .legacy = "unstack",
       .results = {"Y"},
       .attrs = {Same("axis", INT), Same("num", INT)},
       .shape = UnstackShape},
      {.pir = "tile",
       .legacy = "tile",
       .operands = {In("X"), Folded("repeat_times", INTS, "RepeatTimes", "repeat_times_tensor")},
       .shape = TileShape},
      {.legacy = "expand",
       .operands = {In("X"), Folded("expand_times", INTS, "ExpandTimes", "expand_times_tensor")},
       .shape = TileShape},
      {.pir = "expand",
       .legacy = "expand_v2",
       .operands = {In("X"), Folded("shape", INTS, "Shape", "expand_shapes_tensor")},
       .shape = ExpandShape},
      {.pir = "flip", .legacy = "flip", .attrs = {Same("axis", INTS)}, .shape = SameShape},
      {.pir = "roll",
       .legacy = "roll",
       .operands = {In("X"), Folded("shifts", LONGS)},
       .attrs = {Same("axis", LONGS)},
       .shape = SameShape},
      {.pir = "tril",
       .legacy = "tril_triu",
       .attrs = {Same("diagonal", INT), Added("lower", BOOLEAN, 1)},
       .shape = SameShape},
      {.pir = "triu",
       .legacy = "tril_triu",
       .attrs = {Same("diagonal", INT), Added("lower", BOOLEAN, 0)},
       .shape = SameShape},
      {.legacy = "shuffle_channel", .shape = SameShape},
  };
}

}  // namespace pdesc::ops
