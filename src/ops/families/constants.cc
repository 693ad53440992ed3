// Ops that make a tensor from numbers or from a shape.

#include "ops/families/constants.h"

#include <absl/strings/numbers.h>

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void Filled(Call& c, const Dims& dims, const Number& value) {
  const int64_t count = Product(dims).declared();
  if (count < 0 || count > kMostElements) return c.Out(dims);
  c.Out(dims, Numbers(static_cast<size_t>(count), value));
}

void InferFillBatch(Call& c) {
  Numbers shape = c.Values("shape");
  shape[Axis(c.Int("output_dim_idx"), shape.size())] =
      c.In("Input")[Axis(c.Int("input_dim_idx"), c.In("Input").size())];
  Filled(c, AsSizes(shape), FillValue(c));
}

Numbers StoredElements(const Call& c) {
  const std::string_view typed = ElementsAttrFor(c.Type());
  return c[!typed.empty() && !c[typed].numbers.empty() ? typed : "values"].numbers;
}

void InferAssignValue(Call& c) {
  const Numbers elements = StoredElements(c);
  c.Out(c.Has("shape") ? AsSizes(c.Values("shape")) : Dims{std::ssize(elements)}, elements);
}

void InferRange(Call& c) {
  const DataType type = c.Type();
  const Number start = c.Values("Start", 1)[0].As(type);
  const Number end = c.Values("End", 1)[0].As(type);
  const Number step = c.Values("Step", 1)[0].As(type);
  Require(step != Number(0), "its step is 0");
  Dim count = Dim::Size();
  if (start.is_known() && end.is_known() && step.is_known()) {
    // Paddle works the count out in float32 if that is the type.
    const auto rounded = [&](double x) {
      return type == VarType::FP32 ? Number(x).As(type).real() : x;
    };
    const double steps = std::ceil(rounded(rounded(end.real() - start.real()) / step.real()));
    count = AsSize(std::max(steps, 0.0));
  } else if (start.exact() && step.exact() > 0 && end.whole().IsFromSizes() && !end.is_real()) {
    count = Max(FloorDiv(end.whole() - start.whole() + step.whole() - 1, step.whole()), 0);
  }
  if (!IsIntegral(type) || count.declared() > kMostElements) return c.Out({count});
  Numbers elements;
  for (int64_t i = 0; i < count.declared(); ++i)
    elements.emplace_back(start.whole() + step.whole() * i);
  c.Out({count}, elements);
}

void FinishFill(Call& c, Emit& emit) {
  const DataType type = c.Type();
  if (c["value"].is_run_time()) {
    c["value"] = emit.Reshape(emit.Cast(c.Tensor("value"), type), {1});
    return;
  }
  Number value = FillValue(c);
  if (IsIntegral(type) && value.is_real() && !(std::abs(value.real()) < 0x1p53))
    Refuse("its integer is too large to carry over exactly");
  if (value.As(type).is_known()) value = value.As(type);
  c["value"] = value.real();
  c["str_value"] = IsIntegral(type) ? Cat(value.whole().declared()) : ToString(value.real());
}

// fill_any_like has only a float for the value.
void FinishFillLike(Call& c, Emit& emit) {
  const DataType type = c.Type();
  c["dtype"] = type;
  if (c["value"].is_run_time()) return;
  const Number value = c.Value("value");
  if ((!IsIntegral(type) && type != VarType::FP64) || value.As(VarType::FP32) == value) return;
  c.Become("fill_constant", {{"shape", emit.Op("shape", {{"Input", c.Tensor()}})},
                             {"value", Numbers{value}},
                             {"dtype", type}});
}

void FinishAssignValue(Call& c, Emit&) {
  const Numbers elements = StoredElements(c);
  const std::string_view typed = ElementsAttrFor(c.Type());
  if (typed.empty() || !AttributeOf(elements, c.def().Find(typed)->type) ||
      (elements.empty() && Product(Call::DimsOf(c.outputs[0][0])) != 0))
    Refuse("its values cannot be stored as ", DataTypeName(c.Type()));
  if (!c.Has("shape")) c["shape"] = std::ssize(elements);
  c["values"] = {};
  c[typed] = elements;
}

// PIR gives a constant bound as float64, which not every runtime has.
void FinishRange(Call& c, Emit& emit) {
  const DataType type = c.Type();
  for (const char* name : {"Start", "End", "Step"}) {
    const Number bound = c.Values(name, 1)[0].As(type);
    if (bound.is_known() && c.Tensor(name)->fact.type != type) c[name] = emit.Filled(bound, type);
  }
  CastData(c, emit);
}

// The legacy op gives int32, whatever its result is declared to be.
void FinishShape(Call& c, Emit& emit) {
  if (c.Type() == VarType::INT32) return;
  c.Become("cast",
           {{"X", emit.Op("shape", {{"Input", c.Tensor("Input")}})}, {"out_dtype", c.Type()}});
}

Array FoldFill(const Call& c) {
  const Number value = FillValue(c);
  return Generated(c, [&](int64_t) { return Number(value); });
}

// Paddle adds the step again and again, and so do its rounding errors.
Array FoldRange(const Call& c) {
  Number next = c.Values("Start", 1)[0].As(c.Type());
  const Number step = c.Values("Step", 1)[0].As(c.Type());
  return Generated(c, [&](int64_t) {
    const Number sum =
        IsIntegral(c.Type()) ? Number(next.whole() + step.whole()) : next.real() + step.real();
    return std::exchange(next, sum.As(c.Type()));
  });
}

// `shape` is asked for only if the result's is not fixed.
const Operand* FilledTo(const Call& c, absl::FunctionRef<const Operand*()> shape, Onnx& o) {
  const Operand* value = c["value"].is_run_time() ? o.ScalarOf(c, "value", c.Type())
                                                  : o.Scalar(FillValue(c), c.Type());
  const std::optional<Dims>& dims = c.outputs[0][0]->fact.dims;
  if (dims && Product(*dims) == 1) return o.WithRank(value, dims->size());
  const bool is_fixed = dims && ElementCount(Declared(*dims));
  return o.Node("Expand", {value, is_fixed ? o.List(Declared(*dims)) : shape()});
}

Term DefineFillBatch(Defining& d) {
  Terms sizes;
  for (const int64_t size : d.Integers("shape")) sizes.push_back(d.Whole(size));
  sizes[Axis(d.Int("output_dim_idx"), sizes.size())] = d("Input").Size(d.Int("input_dim_idx"));
  return d.Filled(sizes, FillValue(d), d.Type());
}

void FillForPir(Call& c, Emit&) {
  c["dtype"] = c.Type();
  if (!c.Takes("str_value")) return;
  if (!c["value"].is_run_time()) c["value"] = Numbers{FillValue(c)};
  c["str_value"] = {};
}

void AssignValueForPir(Call& c, Emit&) {
  c["values"] = StoredElements(c);
  for (size_t i = 0; i < c.args.size(); ++i) {
    if (c.def().params[i].Is(Param::kLegacyOnly)) c.args[i] = {};
  }
}

const Operand* RangeToOnnx(Call& c, Onnx& o) {
  const auto bound = [&](const char* name) { return o.ScalarOf(c, name, c.Type()); };
  if (IsIntegral(c.Type()) || c.Values("Step", 1)[0].exact())
    return o.Node("Range", {bound("Start"), bound("End"), bound("Step")});
  // Paddle works the count out in the op's own type, and a runtime may do so more exactly.
  const Operand* count =
      o.Unary("ceil", o.Over(o.Minus(bound("End"), bound("Start")), bound("Step")));
  const Operand* end = o.Plus(o.Times(o.Scale(count, 1, -0.5), bound("Step")), bound("Start"));
  return o.Node("Range", {bound("Start"), end, bound("Step")});
}

}  // namespace

Number FillValue(const Call& c) {
  if (c["value"].is_run_time() || !c.Takes("str_value") || !c.Has("str_value"))
    return c.Value("value");
  int64_t integer = 0;
  double real = 0;
  if (absl::SimpleAtoi(c.Text("str_value"), &integer)) return integer;
  return absl::SimpleAtod(c.Text("str_value"), &real) ? real : c.Value("value");
}

bool MarksUndefined(const Call& c) {
  return c.def().name == "assign_value" && c["fp32_values"].numbers == Numbers{1.77113e27F};
}

std::string_view ElementsAttrFor(DataType type) {
  return type == VarType::BOOL    ? "bool_values"
         : type == VarType::INT32 ? "int32_values"
         : type == VarType::INT64 ? "int64_values"
         : type == VarType::FP32  ? "fp32_values"
         : type == VarType::FP64  ? "fp64_values"
                                  : "";
}

std::vector<OpDef> ConstantOps() {
  constexpr unsigned kOtherForm = kDropped | Param::kOptional;
  return {
      {.name = "fill_constant",
       .params = {Dtype("dtype", VarType::FP32),
                  LongList("shape", Ints())
                      .OrFrom("ShapeTensor", "ShapeTensorList")
                      .With(Param::kIntArray),
                  Float("value", 0).OrFrom("ValueTensor").WideInPir(),
                  Text("str_value").With(kOtherForm)},
       .pir = {{.name = "full", .operands = {}, .has_place = true},
               {"full_with_tensor", {"value", "shape"}}},
       .types = kAllTypes,
       .infer = [](Call& c) { Filled(c, AsSizes(c.Values("shape")), FillValue(c)); },
       .type = FromDtype,
       .finish = FinishFill,
       .fold = FoldFill,
       .onnx =
           [](Call& c, Onnx& o) {
             return FilledTo(
                 c, [&] { return o.ListOf(c["shape"]); }, o);
           },
       .for_pir = FillForPir},
      {.name = "fill_any_like",
       .params = {Data(), Float("value", 0), Dtype("dtype", -1)},
       .pir = {{.name = "full_like", .operands = {"X", "value"}, .has_place = true}},
       .types = kAllTypes & ~kInt8,
       .infer = [](Call& c) { Filled(c, c.In(), FillValue(c)); },
       .type = [](const Call& c) { return TypeIn(c, "dtype", c.Tensor()->fact.type); },
       .finish = FinishFillLike,
       .fold = FoldFill,
       .onnx =
           [](Call& c, Onnx& o) {
             return FilledTo(
                 c, [&] { return o.Node("Shape", {c.Tensor()}); }, o);
           },
       .for_pir = FillForPir},
      {.name = "fill_constant_batch_size_like",
       .params = {Data("Input"), IntList("shape"), Int("input_dim_idx", 0),
                  Int("output_dim_idx", 0), Dtype("dtype", VarType::FP32),
                  Float("value", 0).WideInPir(1), Text("str_value").With(kOtherForm)},
       .pir = {{.name = "full_batch_size_like", .operands = {"Input"}, .has_place = true}},
       .types = kBool | kWide,
       .infer = InferFillBatch,
       .type = FromDtype,
       .finish = FinishFill,
       .define = DefineFillBatch,
       .for_pir = Define},
      {.name = "assign_value",
       .params = {IntList("shape"),
                  Dtype("dtype"),
                  {"values", Param::kAttribute, proto::SCALARS, {}, Param::kOptional},
                  IntList("bool_values").With(kOtherForm),
                  IntList("int32_values").With(kOtherForm),
                  LongList("int64_values").With(kOtherForm),
                  FloatList("fp32_values").With(kOtherForm),
                  {"fp64_values", Param::kAttribute, proto::FLOAT64S, {}, kOtherForm}},
       .pir = {{.name = "full_int_array",
                .operands = {},
                .renamed = {{"values", "value"}},
                .implied = {{"shape", {}}},
                .has_place = true},
               {.name = "assign_value", .operands = {}, .has_place = true}},
       .infer = InferAssignValue,
       .type = FromDtype,
       .finish = FinishAssignValue,
       .is_hidden = true,
       .onnx = [](Call& c,
                  Onnx& o) { return o.Literal(c.Type(), ResultShape(c), StoredElements(c)); },
       .for_pir = AssignValueForPir},
      {.name = "range",
       .params = {Data("Start"), Data("End"), Data("Step"),
                  Dtype("dtype", -1).With(Param::kPirOnly)},
       .pir = {{.name = "arange", .operands = {"Start", "End", "Step"}, .has_place = true}},
       .types = kWide,
       .infer = InferRange,
       .type = [](const Call& c) { return TypeIn(c, "dtype", c.Tensor("Start")->fact.type); },
       .finish = FinishRange,
       .fold = FoldRange,
       .onnx = RangeToOnnx,
       .for_pir = [](Call& c, Emit&) { c["dtype"] = c.Type(); }},
      {.name = "shape",
       .params = {Data("Input")},
       .pir = {{"shape", {"Input"}}, {"shape64", {"Input"}}},
       .types = kAllTypes & ~kInt16,
       .infer =
           [](Call& c) {
             const Dims& dims = c.In("Input");
             c.Out({std::ssize(dims)}, Numbers(dims.begin(), dims.end()));
           },
       .type = [](const Call&) { return VarType::INT32; },
       .finish = FinishShape,
       .onnx = "Shape"},
  };
}

}  // namespace pdesc::ops
