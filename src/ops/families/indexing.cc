// Ops that pick or overwrite some elements.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

struct Run {
  int64_t first = 0;
  int64_t count = kUnknown;
};

// As Python slices.
Run RunOf(int64_t size, double start, double end, double step) {
  if (size == kUnknown || std::isnan(start) || std::isnan(end) || std::isnan(step)) return {};
  const int64_t stride = DimOf(step);
  Require(stride != 0, "its stride is 0");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const auto place = [&](double bound) {
    return std::clamp(DimOf(bound) + (bound < 0 ? size : 0), lowest, size + lowest);
  };
  const int64_t span = stride > 0 ? place(end) - place(start) : place(start) - place(end);
  return {place(start), span <= 0 ? 0 : (span - 1) / std::abs(stride) + 1};
}

void SliceShape(Shapes& s) {
  const Known x = s.Input("Input");
  Dims dims = *x.dims;
  const Dims axes = s.Ints("axes");
  const Numbers starts = s.Values("starts");
  const Numbers ends = s.Values("ends");
  Numbers strides = s.Values("strides");
  strides.resize(axes.size(), 1);
  Numbers values;
  for (size_t i = 0; i < axes.size(); ++i) {
    int64_t& dim = dims[Axis(axes[i], dims.size())];
    const Run run = RunOf(dim, starts.at(i), ends.at(i), strides[i]);
    dim = run.count;
    for (int64_t k = 0; x.values && dims.size() == 1 && k < run.count; ++k)
      values.push_back(x.values->at(run.first + k * DimOf(strides[i])));
  }
  std::vector<bool> dropped(dims.size());
  for (const int64_t axis : s.Ints("decrease_axis")) dropped[Axis(axis, dims.size())] = true;
  Dims kept;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dropped[i]) Agree(dims[i], 1, "an index is out of range");
    if (!dropped[i]) kept.push_back(dims[i]);
  }
  s.Out(kept, values);
}

void GatherShape(Shapes& s) {
  const Known x = s.Input();
  const Known index = s.Input("Index");
  const size_t axis =
      Axis(s.Int(s.op().Type().ends_with("index_select") ? "dim" : "axis"), x.dims->size());
  Numbers values;
  if (x.values && index.values && x.dims->size() == 1) {
    for (const double at : *index.values)
      values.push_back(std::isnan(at) ? NAN : (*x.values)[Axis(DimOf(at), x.values->size())]);
  }
  s.Out(Joined(Joined(Part(*x.dims, 0, axis), Part(*index.dims, 0, 1)), Part(*x.dims, axis + 1)),
        values);
}

void GatherNdShape(Shapes& s) {
  const Dims index = s.In("Index");
  const int64_t depth = index[Axis(-1, index.size())];
  if (depth == kUnknown) throw CannotTell();
  Require(static_cast<size_t>(depth) <= s.In().size(), "its indices are longer than the rank");
  s.Out(Joined(Part(index, 0, index.size() - 1), Part(s.In(), depth)));
}

void OneHotShape(Shapes& s) { s.Out(Joined(s.In(), {DimOf(s.Values("depth").at(0))})); }

void SetValueShape(Shapes& s) { s.Out(s.In("Input")); }

void LowerGather(Lowering& l) { l.CountFromFront("X", {"axis", "dim"}); }

// Paddle 2.6 trusts a flag of 1 to mean that the bounds are in the attributes.
void LowerSlice(Lowering& l) {
  l.CountFromFront("Input", {"axes", "decrease_axis"});
  const bool constant = l.folded.contains("starts") && l.folded.contains("ends") &&
                        (l.draft.Type() == "slice" || l.folded.contains("strides"));
  l.draft.SetAttr("infer_flags",
                  std::vector<int32_t>(IntsAttr(l.draft, "axes").size(), constant ? 1 : -1));
}

void LowerSetValue(Lowering& l) {
  l.CountFromFront("Input", {"axes", "decrease_axes"});
  const DataType type = l.Result().type;
  if (!l.draft.HasInput("ValueTensor")) {
    const Dims shape = IntsAttr(l.source, "shape");
    const std::string values = l.emit.Declare("assign_value", {type, shape});
    OpDesc constant("assign_value", {}, {{"Out", {values}}},
                    {{"dtype", static_cast<int>(type)}, {"shape", Narrowed(shape)}});
    SetElements(constant, type, l.source.FindAttr("values"));
    l.emit.Append(constant);
    l.draft.SetInput("ValueTensor", {values});
  }
  l.CastInput("ValueTensor", type);
  l.draft.SetAttr("dtype", static_cast<int>(type));
}

}  // namespace

std::vector<OpSpec> IndexingOps() {
  const Operand starts = Bound("starts", INTS, "StartsTensor", "StartsTensorList");
  const Operand ends = Bound("ends", INTS, "EndsTensor", "EndsTensorList");
  const Operand first = Bound("starts", LONGS, {}, "StartsTensorList");
  const Operand last = Bound("ends", LONGS, {}, "EndsTensorList");
  const Operand steps = Folded("steps", LONGS, {}, "StepsTensorList");
  const std::vector<Attr> placement = {Same("axes", LONGS), Same("decrease_axes", LONGS),
                                       Same("none_axes", LONGS), Ignored("shape"),
                                       Ignored("values")};
  return {
      {.pir = "slice",
       .legacy = "slice",
       .operands = {In("Input"), starts, ends},
       .attrs = {Same("axes", INTS), Ignored("infer_flags"), Same("decrease_axis", INTS)},
       .shape = SliceShape,
       .lower = LowerSlice},
      {.pir = "strided_slice",
       .legacy = "strided_slice",
       .operands = {In("Input"), starts, ends,
                    Folded("strides", INTS, "StridesTensor", "StridesTensorList")},
       .attrs = {Same("axes", INTS), Added("decrease_axis", INTS)},
       .shape = SliceShape,
       .lower = LowerSlice},
      {.pir = "gather",
       .legacy = "gather",
       .operands = {In("X"), In("Index"), Folded("axis", INT, "Axis")},
       .shape = GatherShape,
       .lower = LowerGather},
      {.pir = "index_select",
       .legacy = "index_select",
       .operands = {In("X"), In("Index")},
       .attrs = {Renamed("axis", "dim", INT)},
       .shape = GatherShape,
       .lower = LowerGather},
      {.pir = "gather_nd",
       .legacy = "gather_nd",
       .operands = {In("X"), In("Index")},
       .shape = GatherNdShape},
      {.pir = "one_hot",
       .legacy = "one_hot_v2",
       .operands = {In("X"), Folded("depth", INT, "depth_tensor")},
       .attrs = {Added("dtype", INT, VarType::FP32), Added("allow_out_of_range", BOOLEAN)},
       .shape = OneHotShape},
      {.pir = "set_value_with_tensor",
       .legacy = "set_value",
       .operands = {In("Input"), In("ValueTensor"), first, last, steps},
       .attrs = placement,
       .shape = SetValueShape,
       .lower = LowerSetValue},
      {.pir = "set_value",
       .legacy = "set_value",
       .operands = {In("Input"), first, last, steps},
       .attrs = placement,
       .shape = SetValueShape,
       .lower = LowerSetValue},
  };
}

}  // namespace pdesc::ops
