// Ops that pick or overwrite some elements.

#include <map>
#include <set>

#include "ops/families/constants.h"
#include "ops/families/family.h"
#include "ops/families/reversing.h"
#include "ops/families/versions.h"
#include "pdesc/desc/op_desc.h"

namespace pdesc::ops {
namespace {

struct Run {
  Dim first, count;
};

// As Python slices.
Run RunOf(const Dim& size, const Dim& start, const Dim& end, const Number& step) {
  Require(step != Number(0), "its stride is 0");
  const int64_t stride = std::clamp<int64_t>(step.exact().value_or(0), -INT32_MAX, INT32_MAX);
  const auto has_sign = [](const Dim& bound) { return bound.fixed() || bound.IsAtLeast(0); };
  if (stride == 0 || !has_sign(start) || !has_sign(end)) return {Dim::Integer(), Dim::Size()};
  const int64_t lowest = stride > 0 ? 0 : -1;
  const auto place = [&](const Dim& bound) -> Dim {
    if (!size.fixed() && bound.declared() >= INT32_MAX - 1) return size + lowest;
    if (!size.fixed() && bound.declared() <= -INT32_MAX) return lowest;
    if (bound == size || (bound == 0 && stride > 0)) return bound + lowest;
    return bound.IsAtLeast(0) ? Min(bound, size + lowest) : Max(bound + size, lowest);
  };
  const Dim span = stride > 0 ? place(end) - place(start) : place(start) - place(end);
  const Dim count = FloorDiv(span + std::abs(stride) - 1, std::abs(stride));
  return {place(start), span == size ? count : Max(count, 0)};
}

void InferSlice(Call& c) {
  const std::optional<Numbers>& all = c.Tensor("Input")->fact.elements;
  Dims dims = c.In("Input");
  const Ints axes = c.Integers("axes");
  const Numbers starts = c.Values("starts", axes.size());
  const Numbers ends = c.Values("ends", axes.size());
  const Numbers strides =
      c.Takes("strides") ? c.Values("strides", axes.size()) : Numbers(axes.size(), 1);
  std::vector<bool> dropped(dims.size());
  for (const int64_t axis : c.Integers("decrease_axis")) dropped[Axis(axis, dims.size())] = true;
  std::optional<Numbers> picked;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = Axis(axes[i], dims.size());
    Dim end = ends[i].whole();
    // x[i] is written x[i : i + 1], also when i is -1.
    if (dropped[axis] && starts[i] == Number(-1) && end == 0) end = INT32_MAX;
    if (PaddleOf(c) < kPaddle30 && MayEndInDispute(c, i))
      end = end == -1 ? -INT32_MAX : Dim::Integer();
    const Run run = RunOf(dims[axis], starts[i].whole(), end, strides[i]);
    dims[axis] = run.count;
    if (!all || dims.size() != 1 || axes.size() != 1 || !run.first.fixed()) continue;
    picked.emplace();
    for (int64_t k = 0; k < run.count.declared(); ++k)
      picked->push_back((*all)[Axis((run.first + strides[i].whole() * k).declared(), all->size())]);
  }
  Dims kept;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dropped[i]) Agree(dims[i], 1, "an index is out of range");
    if (!dropped[i]) kept.push_back(dims[i]);
  }
  c.Out(kept, picked);
}

void InferGather(Call& c) {
  const Dims& x = c.In();
  const size_t axis = Axis(c.Int(c.Takes("dim") ? "dim" : "axis"), x.size());
  const std::optional<Numbers>& all = c.Tensor()->fact.elements;
  std::optional<Numbers> picked =
      all && x.size() == 1 ? c.Tensor("Index")->fact.elements : std::nullopt;
  for (size_t i = 0; all && picked && i < picked->size(); ++i) {
    const int64_t at = (*picked)[i].exact().value_or(-1);
    (*picked)[i] =
        at >= 0 && at < std::ssize(*all) ? (*all)[static_cast<size_t>(at)] : Number::Unknown();
  }
  c.Out(Joined(Joined(Part(x, 0, axis), Part(c.In("Index"), 0, 1)), Part(x, axis + 1)), picked);
}

void InferGatherNd(Call& c) {
  const Dims& index = c.In("Index");
  const int64_t depth = index[Axis(-1, index.size())].declared();
  if (depth < 0) throw CannotTell();
  Require(depth <= std::ssize(c.In()), "its indices are longer than the rank");
  c.Out(Joined(Part(index, 0, index.size() - 1), Part(c.In(), static_cast<size_t>(depth))));
}

void InferSetValue(Call& c) {
  for (const int64_t axis : c.Integers("axes")) Axis(axis, c.In("Input").size());
  c.Out(c.In("Input"));
}

void FinishGather(Call& c, Emit& emit) {
  CountFromFront(c, "X", {"axis", "dim"});
  // A selection may be empty, and Paddle 2 does no arithmetic on that.
  if (MayIndexFromTheEnd(c) && !emit.IsSelection(c.Tensor("Index"))) IndexFromTheFront(c, emit);
}

// Paddle trusts a flag of 1 to mean that the bounds are constants.
void SetInferFlags(Call& c) {
  const bool at_run_time = c["starts"].is_run_time() || c["ends"].is_run_time() ||
                           (c.Takes("strides") && c["strides"].is_run_time());
  c["infer_flags"] = Ints(c.Integers("axes").size(), at_run_time ? -1 : 1);
}

void FinishSlice(Call& c, Emit& emit) {
  CountFromFront(c, "Input", {"axes", "decrease_axis"});
  if (PaddleOf(c) >= kPaddle30) ReverseByFlipping(c, emit);
  SetInferFlags(c);
}

void SliceForPir(Call& c, Emit& emit) {
  if (!c.Takes("strides")) {
    if (c.Integers("infer_flags").size() != c.Integers("axes").size()) SetInferFlags(c);
    return;
  }
  const Ints dropped = c.Integers("decrease_axis");
  c["infer_flags"] = c["decrease_axis"] = {};
  if (!dropped.empty()) c.Become("squeeze2", {{"X", emit.Afresh(c)}, {"axes", dropped}});
}

void FinishSetValue(Call& c, Emit& emit) {
  CountFromFront(c, "Input", {"axes", "decrease_axes"});
  const size_t count = c.Integers("axes").size();
  for (size_t i = 0; i < count && PaddleOf(c) >= kPaddle30; ++i) {
    if (c.Values("steps", count)[i].real() < 0 && c.Values("ends", count)[i] == Number(-1))
      Refuse("it goes backwards to -1, which Paddle 2 takes for the front");
  }
  if (!c.Has("ValueTensor") && !c["values"].numbers.empty()) {
    c["ValueTensor"] = emit.Constant(c.Type(), c.Integers("shape"), c.Values("values"));
    c["values"] = c["shape"] = {};
  }
  // An older op keeps its values in an attribute that goes along as it is.
  if (!c.Has("ValueTensor") && (!c.source || c.spelling)) Refuse("it has no values");
  emit.CastAll(c["ValueTensor"], c.Type());
  c["dtype"] = c.Type();
}

// Takes from `x` the elements that a slice of it does, or that an assignment to it overwrites.
const Operand* Sliced(const Call& c, const Operand* x, Onnx& o) {
  const bool assigns = c.Takes("steps");
  const std::string_view steps = assigns ? "steps" : c.Takes("strides") ? "strides" : "";
  const Dims& dims = c.In("Input");
  const Ints axes = c.Integers("axes");
  std::set<size_t> dropped;
  for (const int64_t axis : c.Integers(assigns ? "decrease_axes" : "decrease_axis"))
    dropped.insert(Axis(axis, dims.size()));
  std::map<size_t, const Operand*, std::greater<>> indices;
  std::array<Operands, 4> lists;  // Starts, ends, axes and steps.
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = Axis(axes[i], dims.size());
    const Operand* start = o.ItemOf(c["starts"], i);
    if (dropped.erase(axis) > 0) {
      const bool is_piece = c["starts"].is_run_time() && c["starts"].in_pieces;
      indices[axis] =
          o.WithRank(is_piece ? o.Cast(c["starts"].tensors[i], VarType::INT64) : start, 0);
      continue;
    }
    const Operand* end = o.ItemOf(c["ends"], i);
    const Operand* step = steps.empty() ? o.List({1}) : o.ItemOf(c[steps], i);
    const Number stride = ElementsOf(step)[0];
    const Number last = ElementsOf(end)[0];
    if (stride == Number(1) && ElementsOf(start)[0] == Number(0) &&
        (last.real() >= INT32_MAX - 1 || last.whole().IsAtLeast(dims[axis])))
      continue;
    // Going backwards, Paddle 2 reaches the first element from an end of -1, and from no other.
    if (PaddleOf(c) < kPaddle30 && !(stride.real() > 0) && !last.whole().IsAtLeast(0)) {
      const Operand* front = o.List({-INT64_MAX});
      const Operand* old =
          assigns ? end : o.Larger(end, o.Scale(o.Size(c.Tensor("Input"), axis), -1));
      if (!last.is_known()) old = o.Where(o.Node("Equal", {end, o.List({-1})}), front, old);
      if (last == Number(-1)) old = front;
      end = stride.is_known() ? old : o.Where(o.Node("Less", {step, o.List({0})}), old, end);
    }
    size_t k = 0;
    for (const Operand* item : {start, end, o.List({static_cast<int64_t>(axis)}), step})
      lists[k++].push_back(item);
  }
  if (!dropped.empty()) Refuse("it drops an axis that it does not slice");
  if (!lists[0].empty()) {
    x = o.Node("Slice", {x, o.Concat(lists[0], 0), o.Concat(lists[1], 0), o.Concat(lists[2], 0),
                         o.Concat(lists[3], 0)});
  }
  for (const auto& [axis, index] : indices)
    x = o.Node("Gather", {x, index}, {{"axis", static_cast<int64_t>(axis)}});
  return x;
}

// What Sliced gives of a constant, but with all its axes.
Array SlicedArray(const Call& c, const Array& x) {
  const std::string_view strides = c.Takes("steps") ? "steps" : "strides";
  const Ints axes = c.Integers("axes");
  Ints dims = x.dims;
  Ints steps = StepsOf(dims);
  int64_t first = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = Axis(axes[i], dims.size());
    const int64_t stride =
        c.Takes(strides) ? c.Values(strides, axes.size())[i].exact().value_or(0) : 1;
    if (stride < 1 || stride > INT32_MAX) throw CannotTell();
    const Run run = RunOf(dims[axis], c.Values("starts", axes.size())[i].whole(),
                          c.Values("ends", axes.size())[i].whole(), stride);
    if (!run.first.fixed() || !run.count.fixed()) throw CannotTell();
    first += run.first.declared() * steps[axis];
    dims[axis] = run.count.declared();
    steps[axis] *= stride;
  }
  return x.Strided(first, dims, steps);
}

Numbers AssignedValues(const Call& c) {
  const proto::OpDesc::Attr* old =
      c.source ? c.source->FindAttr(ElementsAttrFor(c.Type())) : nullptr;
  return c["values"].numbers.empty() && old ? NumbersOf(*old).value_or(Numbers())
                                            : c["values"].numbers;
}

// Only of one value.
Array FoldSetValue(const Call& c) {
  const Numbers values =
      c.Has("ValueTensor") ? ElementsOf(c.Tensor("ValueTensor")) : AssignedValues(c);
  const Array x = ArrayOf(c.Tensor("Input"));
  const std::optional<Array> all =
      Array::Of(VarType::INT64, x.dims, [](int64_t i) { return Number(i); });
  if (values.size() != 1 || !all) throw CannotTell();
  const Array places = SlicedArray(c, *all);
  if (places.size() == 0) throw CannotTell();
  std::vector<bool> is_assigned(x.size());
  const Elements place(places);
  for (int64_t i = 0; i < places.size(); ++i) is_assigned[place[i].whole().declared()] = true;
  const Elements old(x);
  return Generated(c, [&](int64_t i) { return is_assigned[i] ? values[0] : old[i]; });
}

// The places that it overwrites are a slice of all places.
const Operand* SetValueToOnnx(Call& c, Onnx& o) {
  const Operand* x = c.Tensor("Input");
  const Operand* value = c.Has("ValueTensor")
                             ? o.Cast(c.Tensor("ValueTensor"), c.Type())
                             : o.Literal(c.Type(), c.Integers("shape"), AssignedValues(c));
  if (!c.Integers("none_axes").empty() && Product(Call::DimsOf(value)) != 1) Refuse("it adds axes");
  if (const Ints axes = c.Integers("axes");
      axes.size() == 1 && c.Integers("decrease_axes") == axes) {
    const auto axis = static_cast<int64_t>(Axis(axes[0], c.In("Input").size()));
    const Dims row = Joined(Part(c.In("Input"), 0, axis), Part(c.In("Input"), axis + 1));
    if (Call::DimsOf(value).size() <= row.size()) {
      const auto spread = [&](const Operand* part, const Operand* like) {
        return o.Node("Expand", {part, o.ShapeOf(like)});
      };
      value = o.Unsqueeze(o.Shaped(spread(value, o.Shaped(Sliced(c, x, o), row)), row), {axis});
      return o.Node("ScatterElements", {x, spread(o.ItemOf(c["starts"], 0), value), value},
                    {{"axis", axis}});
    }
  }
  const Ints fixed = Declared(c.In("Input"));
  const Operand* shape = ElementCount(fixed) ? o.List(fixed) : o.Node("Shape", {x});
  const Operand* count = ElementCount(fixed) ? o.Scalar(Product(c.In("Input")), VarType::INT64)
                                             : o.Shaped(o.Node("Size", {x}), {});
  const Operand* all = o.Op("reshape2", {{"X", o.Iota(count)}, {"shape", shape}});
  const Operand* places = Sliced(c, all, o);
  value = o.Node("Expand", {value, o.Node("Shape", {places})});
  const Operand* flat = o.Node(
      "ScatterElements", {o.Reshape(x, {-1}), o.ToShape(places, {-1}), o.ToShape(value, {-1})});
  return o.Node("Reshape", {flat, shape});
}

const Operand* GatherToOnnx(Call& c, Onnx& o) {
  const Operand* index = o.Flatten(c.Tensor("Index"), 0, std::ssize(c.In("Index")) - 1);
  return o.Node("Gather", {c.Tensor(), index}, {{"axis", c.Int(c.Takes("dim") ? "dim" : "axis")}});
}

Array FoldGather(const Call& c) {
  const Array x = ArrayOf(c.Tensor());
  const Array index = ArrayOf(c.Tensor("Index"));
  const size_t axis = Axis(c.Int(c.Takes("dim") ? "dim" : "axis"), x.dims.size());
  const int64_t inner = StepsOf(x.dims)[axis];
  const int64_t count = index.size();
  const Elements elements(x);
  const Elements places(index);
  return Generated(c, [&](int64_t i) {
    const auto place = static_cast<int64_t>(
        Axis(places[i / inner % count].exact().value_or(INT64_MAX), x.dims[axis]));
    return elements[(i / inner / count * x.dims[axis] + place) * inner + i % inner];
  });
}

const Operand* GatherNdToOnnx(Call& c, Onnx& o) {
  if (c.In("Index")[Axis(-1, c.In("Index").size())] == 0) Refuse("its indices are empty");
  return o.Node("GatherND", {c.Tensor(), o.Cast(c.Tensor("Index"), VarType::INT64)});
}

Term DefineOneHot(Defining& d) {
  const Term classes = d.Scalar("depth", VarType::INT32).Count().Cast(d().type());
  return Same(d().Unsqueeze({-1}), classes).Cast(d.Type());
}

void SetValueForPir(Call& c, Emit& emit) {
  if (!c.Has("ValueTensor"))
    c["ValueTensor"] = emit.Constant(c.Type(), c.Integers("shape"), AssignedValues(c));
  emit.CastAll(c["ValueTensor"], c.Type());
  c["values"] = c["shape"] = c["dtype"] = {};
}

OpDef Slicing(std::string_view name, const std::vector<Param>& more, Spelling pir) {
  const auto bound = [](std::string_view param, std::string_view tensor, std::string_view list) {
    return IntList(param, Ints()).OrFrom(tensor, list).With(Param::kBound);
  };
  return {.name = name,
          .params = std::vector{Data("Input"), bound("starts", "StartsTensor", "StartsTensorList"),
                                bound("ends", "EndsTensor", "EndsTensorList")} +
                    more,
          .pir = {std::move(pir)},
          .types = kAllTypes,
          .infer = InferSlice,
          .finish = FinishSlice,
          .fold = [](const Call& c) { return SlicedArray(c, ArrayOf(c.Tensor("Input"))); },
          .onnx = [](Call& c, Onnx& o) { return Sliced(c, c.Tensor("Input"), o); },
          .for_pir = SliceForPir};
}

}  // namespace

std::vector<OpDef> IndexingOps() {
  return {
      Slicing("slice",
              {IntList("axes").WideInPir(), IntList("infer_flags", Ints()).WideInPir(),
               IntList("decrease_axis", Ints()).WideInPir()},
              {"slice", {"Input", "starts", "ends"}}),
      Slicing("strided_slice",
              {IntList("strides", Ints()).OrFrom("StridesTensor", "StridesTensorList"),
               IntList("axes"), IntList("infer_flags", Ints()).LegacyOnly(),
               IntList("decrease_axis", Ints()).LegacyOnly()},
              {"strided_slice", {"Input", "starts", "ends", "strides"}}),
      {.name = "gather",
       .params = {Data(), Indices("Index"), Int("axis", 0).OrFrom("Axis")},
       .pir = {{"gather", {"X", "Index", "axis"}}},
       .types = kWide | kUint8,
       .infer = InferGather,
       .finish = FinishGather,
       .fold = FoldGather,
       .onnx = GatherToOnnx},
      {.name = "index_select",
       .params = {Data(), Indices("Index"), Int("dim", 0)},
       .pir = {{"index_select", {"X", "Index"}, {{"dim", "axis"}}}},
       .types = kWide | kComplex,
       .infer = InferGather,
       .finish = FinishGather,
       .fold = FoldGather,
       .onnx = GatherToOnnx},
      {.name = "gather_nd",
       .params = {Data(), Indices("Index")},
       .pir = {{"gather_nd", {"X", "Index"}}},
       .types = kAllTypes,
       .infer = InferGatherNd,
       .finish = FinishGather,
       .onnx = GatherNdToOnnx},
      {.name = "one_hot_v2",
       .params = {Data(), Int("depth", -1).OrFrom("depth_tensor"),
                  Dtype("dtype", VarType::FP32).LegacyOnly(),
                  Flag("allow_out_of_range", false).LegacyOnly()},
       .pir = {{"one_hot", {"X", "depth"}}},
       .types = kInts,
       .infer = [](Call& c) { c.Out(Joined(c.In(), {AsSize(c.Value("depth"))})); },
       .type = FromDtype,
       .define = DefineOneHot},
      {.name = "set_value",
       .params =
           {Data("Input"),
            Maybe("ValueTensor"),
            LongList("starts", Ints()).OrFrom({}, "StartsTensorList").With(Param::kBound),
            LongList("ends", Ints()).OrFrom({}, "EndsTensorList").With(Param::kBound),
            LongList("steps", Ints()).OrFrom({}, "StepsTensorList"),
            LongList("axes"),
            LongList("decrease_axes", Ints()),
            LongList("none_axes", Ints()),
            Dtype("dtype", VarType::FP32).LegacyOnly(),
            LongList("shape", Ints()),
            {"values", Param::kAttribute, proto::SCALARS, {}, Param::kOptional | Param::kInternal}},
       .pir = {{"set_value", {"Input", "starts", "ends", "steps"}},
               {.name = "set_value_with_tensor",
                .operands = {"Input", "ValueTensor", "starts", "ends", "steps"},
                .implied = {{"shape", {}}, {"values", {}}}}},
       .types = kAllTypes,
       .infer = InferSetValue,
       .finish = FinishSetValue,
       .fold = FoldSetValue,
       .onnx = SetValueToOnnx,
       .for_pir = SetValueForPir},
  };
}

}  // namespace pdesc::ops
