// Giving each attribute the type that the target reads it as.

#include <algorithm>
#include <cmath>

#include "ops/families/constants.h"
#include "passes/adapt/adaptation.h"

namespace pdesc {
namespace {

using OpAttr = proto::OpDesc::Attr;

bool IsNarrowing(proto::AttrType from, proto::AttrType to) {
  if (from == proto::SCALAR || from == proto::SCALARS) return to != from;
  return (from == proto::LONG && to == proto::INT) || (from == proto::LONGS && to == proto::INTS) ||
         (from == proto::FLOAT64 && to == proto::FLOAT) ||
         (from == proto::FLOAT64S && to == proto::FLOATS);
}

DataType DtypeOf(const OpDesc& op) {
  const OpAttr* dtype = op.FindAttr("dtype");
  const Numbers number = (dtype ? NumbersOf(*dtype) : std::nullopt).value_or(Numbers());
  // The schema has a name for every value up to 63.
  return number.empty() ? proto::VarType::FP32
                        : static_cast<DataType>(number[0].exact().value_or(0) & 63);
}

// The param of a legacy attribute that Paddle also takes as a tensor, and so at any width.
const ops::Param* AsOperand(const OpDesc& op, std::string_view attr) {
  const ops::OpDef* def = ops::FindOp(op.Type());
  const auto takes = [&](const ops::Spelling& spelling) {
    return std::ranges::count(spelling.operands, attr) > 0;
  };
  const ops::Param* param = def ? def->Find(attr) : nullptr;
  return param && (!param->tensor_slot.empty() || std::ranges::any_of(def->pir, takes)) ? param
                                                                                        : nullptr;
}

// Nothing if a value is out of range.
std::optional<Attribute> InRange(const OpDesc& op, const OpAttr& attr, proto::AttrType type) {
  std::optional<Numbers> numbers = NumbersOf(attr);
  if (!numbers) return std::nullopt;
  const ops::Param* operand = AsOperand(op, attr.name());
  const bool fills_integers = IsIntegral(DtypeOf(op)) && op.Type() != "fill_constant";
  for (Number& number : *numbers) {
    if (operand && type == proto::INTS) number = operand->Saturated(number);
    const Number narrow = number.As(proto::VarType::FP32);
    const bool is_lost = std::isinf(narrow.real()) || narrow.real() == 0 || fills_integers;
    if ((type == proto::FLOAT || type == proto::FLOATS) && narrow != number && is_lost)
      return std::nullopt;
  }
  return AttributeOf(*numbers, type);
}

// Before Paddle 2.5 there was a list for each data type in place of `values`.
void UnpackValues(OpDesc& op, const TargetFacts::ByName<proto::AttrType>& types, const Place& place,
                  Adaptation& adaptation) {
  const auto list = types.find(ops::ElementsAttrFor(DtypeOf(op)));
  const std::string problem =
      Cat("cannot read the SCALARS attribute 'values' of ", Quote(op.Type()));
  const std::optional<Numbers> numbers = NumbersOf(*op.FindAttr("values"));
  if (numbers != Numbers()) {
    const std::optional<Attribute> values =
        numbers && list != types.end() ? AttributeOf(*numbers, list->second) : std::nullopt;
    if (!values) {
      return adaptation.Stuck("target-attribute-type", place,
                              Cat(problem, ", and has no list for ", DataTypeName(DtypeOf(op))),
                              "export the constant as float32");
    }
    op.SetAttr(list->first, *values);
  }
  op.RemoveAttr("values");
  adaptation.needs_stamp = true;
  adaptation.Mended("target-attribute-type", place, problem);
}

void Narrow(OpDesc& op, const OpAttr& attr, proto::AttrType type, const Place& place,
            Adaptation& adaptation) {
  const std::string problem =
      Cat("reads attribute ", Quote(attr.name()), " of ", Quote(op.Type()), " as ",
          proto::AttrType_Name(type), ", not ", proto::AttrType_Name(attr.type()));
  const std::optional<Attribute> value = InRange(op, attr, type);
  const bool tolerated =
      adaptation.target.takes_wide_operands && AsOperand(op, attr.name()) &&
      adaptation.target.attribute_types.contains(proto::AttrType_Name(attr.type()));
  if (!value && !tolerated)
    return adaptation.Stuck("target-attribute-type", place,
                            problem + ", and its value does not fit",
                            "export the model with a smaller value");
  const OpAttr* exact = op.FindAttr("str_value");
  if (value && op.Type() == "fill_constant" && attr.name() == "value" &&
      (!exact || exact->s().empty())) {
    const Number number = NumbersOf(attr).value_or(Numbers(1))[0];
    op.SetAttr("str_value", ToString(AttributeOf({number}, proto::LONG).value_or(number.real())));
  }
  if (value) op.SetAttr(std::string(attr.name()), *value);
  tolerated ? adaptation.Unsure("target-attribute-type", place, problem, value.has_value())
            : adaptation.Mended("target-attribute-type", place, problem);
}

}  // namespace

void AdaptTypes(OpDesc& op, const Place& place,
                const TargetFacts::ByName<TargetFacts::ByName<proto::AttrType>>& all_types,
                Adaptation& adaptation) {
  const auto types = all_types.find(TypeOutOfPlace(op));
  if (types == all_types.end()) return;
  for (const std::string& name : op.AttrNames()) {
    const OpAttr& attr = *op.FindAttr(name);
    if (const auto type = types->second.find(name); type != types->second.end()) {
      if (IsNarrowing(attr.type(), type->second)) Narrow(op, attr, type->second, place, adaptation);
    } else if ((op.Type() == "assign_value" || op.Type() == "set_value") && name == "values" &&
               attr.type() == proto::SCALARS) {
      UnpackValues(op, types->second, place, adaptation);
    }
  }
}

}  // namespace pdesc
