// Ops that make a tensor from numbers or from a shape.

#include <absl/strings/numbers.h>

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void Filled(Shapes& s, const Dims& dims, double value) {
  const int64_t count = Product(dims);
  const bool small = count >= 0 && count <= static_cast<int64_t>(kMostValues);
  s.Out(dims,
        small ? std::optional(Numbers(count, AsStored(value, s.ResultType()))) : std::nullopt);
}

double FillValue(const Shapes& s) {
  const Numbers given = s.Values("value");
  double exact = 0;
  if (!s.Has("ValueTensor") && absl::SimpleAtod(s.Text("str_value"), &exact)) return exact;
  return given.empty() ? 0 : given[0];
}

void FillShape(Shapes& s) { Filled(s, DimsOf(s.Values("shape")), FillValue(s)); }

void FillLikeShape(Shapes& s) { Filled(s, s.In(), FillValue(s)); }

void FillBatchShape(Shapes& s) {
  Dims dims = s.Ints("shape");
  dims.at(s.Int("output_dim_idx")) = s.In("Input").at(s.Int("input_dim_idx"));
  Filled(s, dims, FillValue(s));
}

void AssignValueShape(Shapes& s) {
  Numbers values;
  for (const char* attr :
       {"values", "int32_values", "int64_values", "fp32_values", "bool_values"}) {
    if (values.empty()) values = s.Values(attr);
  }
  s.Out(s.Ints("shape"), values);
}

void IntArrayShape(Shapes& s) {
  const Numbers values = NumbersAttr(s.op(), "value");
  s.Out({static_cast<int64_t>(values.size())}, values);
}

void RangeShape(Shapes& s) {
  const auto number = [&](std::string_view slot) {
    return s.Input(slot).values.value_or(Numbers{NAN}).at(0);
  };
  const double start = number("Start");
  const double step = number("Step");
  Require(step != 0, "its step is 0");
  // Paddle works the count out in float32 if that is the type.
  const auto rounded = [&](double value) {
    return s.Input("Start").type == VarType::FP32 ? AsStored(value, VarType::FP32) : value;
  };
  const double steps = std::ceil(rounded(rounded(number("End") - start) / step));
  const int64_t count = DimOf(steps < 0 ? 0 : steps);
  Numbers values;
  for (int64_t i = 0; i < count && values.size() <= kMostValues; ++i)
    values.push_back(start + static_cast<double>(i) * step);
  s.Out({count}, values);
}

void ShapeOfShape(Shapes& s) {
  Numbers values;
  for (const int64_t dim : s.In("Input"))
    values.push_back(dim == kUnknown ? NAN : static_cast<double>(dim));
  s.Out({static_cast<int64_t>(values.size())}, values);
}

// `value` is a float, so the exact number goes in `str_value`.
void LowerFill(Lowering& l) {
  const DataType type = l.Result().type;
  l.CastInput("ValueTensor", type);
  if (l.draft.HasInput("ValueTensor")) {
    l.draft.SetInput("ValueTensor", {l.emit.Reshape(l.Input("ValueTensor"), {1})});
    return;
  }
  const double value = AsStored(
      l.folded.contains("value") ? l.folded["value"][0] : NumberAttr(l.source, "value"), type);
  if (IsIntegral(type) && !(std::abs(value) < 0x1p53))
    throw NoRule{"its integer is too large to carry over exactly"};
  l.draft.SetAttr("value", static_cast<float>(value));
  l.draft.SetAttr("str_value", IsIntegral(type) ? Cat(ToInteger(value)) : ToString(value));
}

void LowerFillLike(Lowering& l) {
  const double value = l.folded["value"][0];
  const DataType type = l.Result().type;
  if ((IsIntegral(type) || type == VarType::FP64) && static_cast<float>(value) != value &&
      !std::isnan(value)) {
    // fill_any_like has only a float for the value.
    const std::string shape = l.emit.ShapeOf(l.Input("X"));
    l.draft = OpDesc("fill_constant", {{"ShapeTensor", {shape}}}, {{"Out", {l.Output()}}},
                     {{"shape", Dims()}});
    LowerFill(l);
  }
  l.draft.SetAttr("dtype", static_cast<int>(type));
}

void LowerAssignValue(Lowering& l) {
  SetElements(l.draft, l.Result().type, l.source.FindAttr("values"));
}

void LowerIntArray(Lowering& l) {
  l.draft.SetAttr("shape", Narrowed({static_cast<int64_t>(NumbersAttr(l.source, "value").size())}));
  SetElements(l.draft, l.Result().type, l.source.FindAttr("value"));
}

void LowerRange(Lowering& l) {
  for (const char* slot : {"Start", "End", "Step"}) l.CastInput(slot, l.Result().type);
}

// The legacy op gives int32, whatever its result is declared to be.
void LowerShape(Lowering& l) {
  const TensorType result = l.Result();
  if (result.type == VarType::INT32) return;
  const std::string narrow = l.emit.ShapeOf(l.Input("Input"));
  l.draft = OpDesc("cast", {{"X", {narrow}}}, {{"Out", {l.Output()}}},
                   {{"in_dtype", static_cast<int>(VarType::INT32)},
                    {"out_dtype", static_cast<int>(result.type)}});
}

}  // namespace

void SetElements(OpDesc& assign_value, DataType type, const proto::OpDesc::Attr* values) {
  const auto place = ValuesAttrFor(type);
  const std::optional<Attribute> elements =
      place && values ? Retyped(*values, place->second) : std::nullopt;
  if (!elements) throw NoRule{Cat("its values cannot be stored as ", DataTypeName(type))};
  assign_value.SetAttr(place->first, *elements);
}

std::vector<OpSpec> ConstantOps() {
  const Attr dtype = Same("dtype", INT);
  return {
      {.pir = "full_with_tensor",
       .legacy = "fill_constant",
       .operands = {Folded("value", FLOAT, "ValueTensor"),
                    Folded("shape", LONGS, "ShapeTensor", "ShapeTensorList")},
       .attrs = {dtype},
       .shape = FillShape,
       .lower = LowerFill},
      {.pir = "full",
       .legacy = "fill_constant",
       .operands = {},
       .attrs = {Same("shape", LONGS), Same("value", FLOAT), dtype},
       .shape = FillShape,
       .lower = LowerFill},
      {.pir = "full_like",
       .legacy = "fill_any_like",
       .operands = {In("X"), Folded("value", FLOAT)},
       .attrs = {dtype},
       .shape = FillLikeShape,
       .lower = LowerFillLike},
      {.legacy = "fill_constant_batch_size_like",
       .operands = {In("Input")},
       .shape = FillBatchShape},
      {.pir = "assign_value",
       .legacy = "assign_value",
       .operands = {Dropped()},
       .attrs = {Same("shape", INTS), dtype, Ignored("values")},
       .shape = AssignValueShape,
       .lower = LowerAssignValue},
      {.pir = "full_int_array",
       .legacy = "assign_value",
       .operands = {},
       .attrs = {dtype, Ignored("value")},
       .shape = IntArrayShape,
       .lower = LowerIntArray},
      {.pir = "arange",
       .legacy = "range",
       .operands = {In("Start"), In("End"), In("Step")},
       .attrs = {Ignored("dtype")},
       .shape = RangeShape,
       .lower = LowerRange},
      {.pir = "shape",
       .legacy = "shape",
       .operands = {In("Input")},
       .shape = ShapeOfShape,
       .lower = LowerShape},
      {.pir = "shape64",
       .legacy = "shape",
       .operands = {In("Input")},
       .shape = ShapeOfShape,
       .lower = LowerShape},
  };
}

}  // namespace pdesc::ops
