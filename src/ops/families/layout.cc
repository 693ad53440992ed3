// Ops that rearrange or repeat the elements of one tensor.

#include "ops/families/layout.h"

#include <set>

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

const Operand* ReshapedTo(const Call& c, absl::FunctionRef<const Operand*()> shape, Onnx& o) {
  const std::optional<Dims>& dims = c.Tensor()->fact.dims;
  if (dims && dims == c.outputs[0][0]->fact.dims) return c.Tensor();
  const std::optional<Ints> plain = PlainShape(dims, c.outputs[0][0]->fact.dims);
  return o.Node("Reshape", {c.Tensor(), plain ? o.List(*plain) : shape()});
}

const Operand* ReshapeToOnnx(Call& c, Onnx& o) {
  return ReshapedTo(
      c, [&] { return o.ListOf(c["shape"]); }, o);
}

const Operand* FlattenToOnnx(Call& c, Onnx& o) {
  const auto shape = [&] {
    Ints front(Axis(c.Int("start_axis"), c.In().size()));
    front.push_back(-1);
    const auto after = static_cast<int64_t>(Axis(c.Int("stop_axis"), c.In().size())) + 1;
    const Operand* sizes = o.ShapeOf(c.Tensor());
    return o.Concat({o.List(front), o.Slice(sizes, 0, after, INT32_MAX)}, 0);
  };
  return ReshapedTo(c, shape, o);
}

const Operand* SqueezeToOnnx(Call& c, Onnx& o) {
  const Dims& x = c.In();
  const Ints given = c.Integers("axes");
  std::set<int64_t> ones;
  std::set<int64_t> open;
  for (const int64_t axis : given.empty() || x.empty() ? AxesFrom(0, x.size()) : given) {
    const size_t at = Axis(axis, x.size());
    if (x[at] == 1 || !x[at].fixed()) (x[at] == 1 ? ones : open).insert(static_cast<int64_t>(at));
  }
  // Paddle drops an open axis only if it turns out to be 1. ONNX needs one rank, the declared one.
  const size_t rank = open.empty() ? x.size() - ones.size() : Call::DimsOf(c.outputs[0][0]).size();
  if (rank + ones.size() + open.size() != x.size())
    Refuse("the rank of its result depends on the size of its input");
  if (!open.empty()) o.Warn("it fails where an axis that it names is not 1, which Paddle keeps");
  ones.merge(open);
  return o.Along("Squeeze", c.Tensor(), Ints(ones.begin(), ones.end()));
}

const Operand* UnsqueezeToOnnx(Call& c, Onnx& o) {
  const Ints axes = c.Integers("axes");
  return o.Along("Unsqueeze", c.Tensor(), axes.size() == 1 ? axes : InsertedAxes(c));
}

Ints OrderOf(const Call& c) {
  Ints order = c.Integers("axis");
  for (int64_t& axis : order) axis = static_cast<int64_t>(Axis(axis, order.size()));
  return order;
}

const Operand* TransposeToOnnx(Call& c, Onnx& o) {
  const Ints order = OrderOf(c);
  return std::ranges::is_sorted(order) ? c.Tensor()
                                       : o.Node("Transpose", {c.Tensor()}, {{"perm", order}});
}

Array FoldTranspose(const Call& c) {
  const Array x = ArrayOf(c.Tensor());
  Ints steps = OrderOf(c);
  for (int64_t& step : steps) step = StepsOf(x.dims)[step];
  return steps.empty() ? x : x.Strided(0, ResultShape(c), steps);
}

const Operand* TileToOnnx(Call& c, Onnx& o) {
  const std::string_view name = c.def().params[1].name;
  const size_t count = c.Values(name).size();
  const size_t rank = std::max(count, c.In().size());
  if (rank == 0) return c.Tensor();
  const Operand* times = o.ListOf(c[name]);
  if (count < rank) times = o.Concat({o.List(Ints(rank - count, 1)), times}, 0);
  return o.Node("Tile", {o.Unsqueeze(c.Tensor(), AxesFrom(0, rank - c.In().size())), times});
}

Array FoldTile(const Call& c) {
  const Ints shape = ResultShape(c);
  Ints own = ArrayOf(c.Tensor()).dims;
  own.insert(own.begin(), shape.size() - own.size(), 1);
  Ints from;
  Ints to;
  for (size_t i = 0; i < shape.size(); ++i) {
    from.insert(from.end(), {1, own[i]});
    to.insert(to.end(), {shape[i] / std::max<int64_t>(own[i], 1), own[i]});
  }
  return ArrayOf(c.Tensor()).Reshaped(from).BroadcastTo(to);
}

// ONNX keeps a size by 1, where Paddle has -1.
const Operand* ExpandToOnnx(Call& c, Onnx& o) {
  const std::optional<Dims>& dims = c.outputs[0][0]->fact.dims;
  if (dims && dims == c.Tensor()->fact.dims && Product(*dims).fixed()) return c.Tensor();
  const Operand* shape = o.ListOf(c["shape"]);
  const auto is_size = [](const Number& size) { return size.whole().IsAtLeast(0); };
  const bool keeps_none =
      shape->fact.elements && std::ranges::all_of(*shape->fact.elements, is_size);
  return o.Node("Expand", {c.Tensor(), keeps_none ? shape : o.Unary("abs", shape)});
}

std::set<int64_t> FlippedAxes(const Call& c) {
  std::set<int64_t> axes;
  for (const int64_t axis : c.In().empty() ? Ints() : c.Integers("axis"))
    axes.insert(static_cast<int64_t>(Axis(axis, c.In().size())));
  return axes;
}

Array FoldFlip(const Call& c) {
  const Array x = ArrayOf(c.Tensor());
  Ints steps = StepsOf(x.dims);
  int64_t first = 0;
  for (const int64_t axis : FlippedAxes(c))
    first += (x.dims[axis] - 1) * std::exchange(steps[axis], -steps[axis]);
  return x.Strided(first, x.dims, steps);
}

Array FoldTriangle(const Call& c) {
  const Array x = ArrayOf(c.Tensor());
  Require(x.dims.size() >= 2, "it needs a matrix");
  const Elements elements(x);
  const int64_t diagonal = c.Int("diagonal");
  const int64_t side = c.Flag("lower") ? -1 : 1;
  return Generated(c, [&](int64_t i) {
    const int64_t offset = i % x.dims.back() - i / x.dims.back() % x.dims[x.dims.size() - 2];
    return (offset - diagonal) * side >= 0 ? elements[i] : 0;
  });
}

const Operand* FlipToOnnx(Call& c, Onnx& o) {
  const std::set<int64_t> axes = FlippedAxes(c);
  if (axes.empty()) return c.Tensor();
  const Operand* back = o.List(Ints(axes.size(), -1));
  return o.Node("Slice", {c.Tensor(), back, o.List(Ints(axes.size(), -INT64_MAX)),
                          o.List({axes.begin(), axes.end()}), back});
}

// The legacy op has another input for shifts that are not constants.
void FinishRoll(Call& c, Emit& emit) {
  if (!c["shifts"].is_run_time()) return;
  const size_t count = std::max<size_t>(c.Values("axis").size(), 1);
  const Numbers shifts = c.Values("shifts", count);
  if (std::ranges::all_of(shifts, &Number::is_known)) return void(c["shifts"] = shifts);
  Terms pieces;
  for (size_t i = 0; i < count; ++i) pieces.push_back(Defining(c, emit).Item("shifts", i, count));
  c["ShiftsTensor"] = Join(pieces, 0).Cast(VarType::INT64);
  c["shifts"] = Ints();
}

const Operand* RollToOnnx(Call& c, Onnx& o) {
  const Ints axes = c.Integers("axis");
  if (axes.empty()) Refuse("it has no axes");
  const Operand* x = c.Tensor();
  for (size_t i = 0; i < axes.size(); ++i) {
    const Operand* shift = o.ItemOf(c[c.Has("ShiftsTensor") ? "ShiftsTensor" : "shifts"], i);
    const Operand* size = o.Size(c.Tensor(), Axis(axes[i], c.In().size()));
    const int64_t length = c.In()[Axis(axes[i], c.In().size())].declared();
    if (const auto known = ElementsOf(shift)[0].exact(); known && length > 0)
      shift = o.List({*known % length + length});
    const Operand* cut = o.Minus(size, o.Binary("elementwise_mod", shift, size));
    const auto part = [&](const Arg& start, const Arg& end) {
      return o.Op("slice", {{"Input", x}, {"axes", axes[i]}, {"starts", start}, {"ends", end}});
    };
    x = o.Concat({part(cut, INT32_MAX), part(0, cut)}, axes[i]);
  }
  return x;
}

const Operand* TriangleToOnnx(Call& c, Onnx& o) {
  return o.Node("Trilu", {c.Tensor(), o.ScalarOf(c, "diagonal", VarType::INT64)},
                {{"upper", !c.Flag("lower")}});
}

Term DefineFlatten2(Defining& d) {
  if (d.In().empty()) Refuse("its input has rank 0");
  const auto axis = static_cast<int64_t>(Axis(d.Int("axis"), d.In().size() + 1));
  if (axis == 0 || axis == d().rank()) return d().Reshape(axis == 0 ? Ints{1, -1} : Ints{-1, 1});
  return d().Flatten(axis, d().rank() - 1).Flatten(0, axis - 1);
}

Term AsSecondVersion(Defining& d) { return d.As(Cat(d.def().name, "2")); }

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

std::optional<Ints> PlainShape(const std::optional<Dims>& from, const std::optional<Dims>& to) {
  if (!to || std::ranges::count(*to, Dim(0)) > 0) return std::nullopt;
  Ints shape = Declared(*to);
  const bool has_many_open = std::ranges::count(shape, -1) > 1;
  for (size_t i = 0; has_many_open && from && i < std::min(from->size(), to->size()); ++i) {
    if (shape[i] < 0 && (*from)[i] == (*to)[i]) shape[i] = 0;
  }
  return std::ranges::count(shape, -1) > 1 ? std::nullopt : std::optional(shape);
}

Ints InsertedAxes(const Call& c) {
  const Ints axes = c.Integers("axes");
  Require(std::ssize(axes) <= kMostElements, "it has too many axes");
  Ints placed;
  for (const int64_t asked : axes) {
    const auto axis = static_cast<int64_t>(Axis(asked, c.In().size() + placed.size() + 1));
    for (int64_t& earlier : placed) earlier += earlier >= axis ? 1 : 0;
    placed.push_back(axis);
  }
  std::ranges::sort(placed);
  return placed;
}

std::vector<OpDef> LayoutOps() {
  const OpDef reshape = {
      .name = "reshape",
      .params = {Data(),
                 IntList("shape", Ints()).OrFrom("Shape", "ShapeTensor").With(Param::kListFirst)},
      .types = kWide | kInt16,
      .infer = InferReshape,
      .fold = SameOrder,
      .onnx = ReshapeToOnnx};
  const OpDef transpose = {.name = "transpose",
                           .params = {Data(), IntList("axis")},
                           .types = kFloat32,
                           .infer = InferTranspose,
                           .fold = FoldTranspose,
                           .onnx = TransposeToOnnx};
  const OpDef flatten = {.name = "flatten",
                         .params = {Data(), Int("axis", 1)},
                         .infer = InferFlatten2,
                         .is_hidden = true,
                         .fold = SameOrder,
                         .onnx =
                             [](Call& c, Onnx& o) {
                               if (c.In().empty()) Refuse("its input has rank 0");
                               return o.Node("Flatten", {c.Tensor()}, {{"axis", c.Int("axis")}});
                             },
                         .define = DefineFlatten2};
  const OpDef squeeze = {.name = "squeeze",
                         .params = {Data(), IntList("axes", Ints())},
                         .infer = InferSqueeze,
                         .is_hidden = true,
                         .fold = SameOrder,
                         .onnx = SqueezeToOnnx};
  const OpDef unsqueeze = {.name = "unsqueeze",
                           .params = {Data(), IntList("axes", Ints())
                                                  .OrFrom("AxesTensor", "AxesTensorList")
                                                  .With(Param::kListFirst)},
                           .infer = InferUnsqueeze,
                           .is_hidden = true,
                           .fold = SameOrder,
                           .onnx = UnsqueezeToOnnx};
  return {
      WithDefinition(reshape, AsSecondVersion),
      WithDefinition(transpose, AsSecondVersion),
      flatten,
      WithDefinition(squeeze, AsSecondVersion),
      WithDefinition(unsqueeze, AsSecondVersion),
      Second(reshape, "reshape2", {{"reshape", {"X", "shape"}}}),
      Second(transpose, "transpose2", {{.name = "transpose", .renamed = {{"axis", "perm"}}}}),
      Second(flatten, "flatten2", {}, kWide | kBytes),
      Second(squeeze, "squeeze2", {{"squeeze", {"X", "axes"}}}),
      Second(unsqueeze, "unsqueeze2", {{"unsqueeze", {"X", "axes"}}}),
      Second({.params = {Data(), Int("start_axis", 1), Int("stop_axis", 1)},
              .infer = InferFlatten,
              .fold = SameOrder,
              .onnx = FlattenToOnnx},
             "flatten_contiguous_range", {{"flatten"}}),
      {.name = "tile",
       .params = {Data(),
                  IntList("repeat_times", Ints()).OrFrom("RepeatTimes", "repeat_times_tensor")},
       .pir = {{"tile", {"X", "repeat_times"}}},
       .types = kBool | kWide | kComplex,
       .infer = InferTile,
       .fold = FoldTile,
       .onnx = TileToOnnx},
      {.name = "expand",
       .params = {Data(),
                  IntList("expand_times", Ints()).OrFrom("ExpandTimes", "expand_times_tensor")},
       .types = kBool | kWide,
       .infer = InferTile,
       .fold = FoldTile,
       .define =
           [](Defining& d) {
             return d.As("tile", {{"repeat_times", std::as_const(d)["expand_times"]}});
           }},
      {.name = "expand_v2",
       .params = {Data(), IntList("shape", Ints()).OrFrom("Shape", "expand_shapes_tensor")},
       .pir = {{"expand", {"X", "shape"}}},
       .types = kAllTypes,
       .infer = InferExpand,
       .fold = FoldTile,
       .onnx = ExpandToOnnx},
      {.name = "flip",
       .params = {Data(), IntList("axis")},
       .pir = {{"flip"}},
       .types = kBool | kWide | kComplex,
       .infer = InferAlongAxes,
       .fold = FoldFlip,
       .onnx = FlipToOnnx},
      {.name = "roll",
       .params = {Data(), Maybe("ShiftsTensor"), LongList("shifts", Ints()),
                  LongList("axis", Ints())},
       .pir = {{"roll", {"X", "shifts"}}},
       .types = kWide | kComplex,
       .infer = InferAlongAxes,
       .finish = FinishRoll,
       .onnx = RollToOnnx,
       .for_pir =
           [](Call& c, Emit&) {
             if (c.Has("ShiftsTensor")) c["shifts"] = std::exchange(c["ShiftsTensor"], {});
           }},
      {.name = "tril_triu",
       .params = {Data(), Int("diagonal", 0), Flag("lower", false)},
       .pir = {{.name = "tril", .implied = {{"lower", true}}},
               {.name = "triu", .implied = {{"lower", false}}}},
       .types = kBool | kWide | kComplex,
       .infer = SameShape,
       .fold = FoldTriangle,
       .onnx = TriangleToOnnx},
  };
}

}  // namespace pdesc::ops
