// Giving each attribute the type that the target reads it as, and adding those that it requires.

#include <algorithm>
#include <cmath>

#include "ops/emitter.h"
#include "ops/op_spec.h"
#include "passes/adapt/adaptation.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using OpAttr = proto::OpDesc::Attr;

bool IsNarrowing(proto::AttrType from, proto::AttrType to) {
  if (from == proto::SCALAR || from == proto::SCALARS) return to != from;
  return (from == proto::LONG && to == proto::INT) || (from == proto::LONGS && to == proto::INTS) ||
         (from == proto::FLOAT64 && to == proto::FLOAT) ||
         (from == proto::FLOAT64S && to == proto::FLOATS);
}

const ops::Operand* FoldedOperand(const OpDesc& op, std::string_view attr) {
  const ops::OpSpec* spec = ops::FindOp(op.Type());
  if (!spec || op.Type().starts_with("pd_op.")) return nullptr;
  const auto found =
      std::find_if(spec->operands.begin(), spec->operands.end(),
                   [&](const ops::Operand& operand) { return operand.name == attr; });
  return found == spec->operands.end() ? nullptr : &*found;
}

// Nothing if a value is out of range.
std::optional<Attribute> InRange(const OpDesc& op, const OpAttr& attr, proto::AttrType type) {
  ops::Numbers numbers = ops::NumbersOf(attr).value_or(ops::Numbers());
  if (const ops::Operand* operand = FoldedOperand(op, attr.name());
      operand && operand->saturates && type == proto::INTS) {
    for (double& number : numbers) number = std::clamp<double>(number, -INT32_MAX, INT32_MAX);
    return ops::AttributeOf(numbers, type);
  }
  if (type == proto::FLOAT || type == proto::FLOATS) {
    const bool fills_integers = ops::IsIntegral(ops::DataTypeAttr(op, proto::VarType::FP32)) &&
                                op.Type() != "fill_constant";
    for (const double number : numbers) {
      const auto narrow = static_cast<float>(number);
      if (std::isfinite(number) && (std::isinf(narrow) || (narrow == 0 && number != 0) ||
                                    (fills_integers && narrow != number)))
        return std::nullopt;
    }
  }
  return ops::Retyped(attr, type);
}

// Before Paddle 2.5 there was a list for each data type in place of `values`.
void UnpackValues(OpDesc& op, const Place& place, Adaptation& adaptation) {
  const auto type = ops::DataTypeAttr(op);
  const auto list = ops::ValuesAttrFor(type);
  const std::string problem =
      Cat("cannot read the SCALARS attribute 'values' of ", Quote(op.Type()));
  const bool empty = op.FindAttr("values")->scalars().empty();
  const std::optional<Attribute> values =
      list ? ops::Retyped(*op.FindAttr("values"), list->second) : std::nullopt;
  if (!empty && (!values || !adaptation.target.ops.at(op.Type()).contains(list->first))) {
    return adaptation.Stuck("target-attribute-type", place,
                            Cat(problem, ", and has no list for ", DataTypeName(type)),
                            "export the constant as float32");
  }
  if (!empty) op.SetAttr(list->first, *values);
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
      adaptation.target.takes_wide_operands && FoldedOperand(op, attr.name()) &&
      adaptation.target.attribute_types.contains(proto::AttrType_Name(attr.type()));
  if (!value && !tolerated)
    return adaptation.Stuck("target-attribute-type", place,
                            problem + ", and its value does not fit",
                            "export the model with a smaller value");
  if (value && op.Type() == "fill_constant" && attr.name() == "value" &&
      ops::StringAttr(op, "str_value").empty()) {
    const std::optional<Attribute> whole = ops::Retyped(attr, proto::LONG);
    op.SetAttr("str_value", ToString(whole.value_or(ops::NumberAttr(op, "value"))));
  }
  if (value) op.SetAttr(std::string(attr.name()), *value);
  tolerated ? adaptation.Unsure("target-attribute-type", place, problem, value.has_value())
            : adaptation.Mended("target-attribute-type", place, problem);
}

void AdaptTypes(OpDesc& op, const TargetFacts::ByName<proto::AttrType>* types, const Place& place,
                Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  for (const std::string& name : op.AttrNames()) {
    const OpAttr& attr = *op.FindAttr(name);
    const bool declared = types && types->contains(name);
    const bool holds_values = types && (op.Type() == "assign_value" || op.Type() == "set_value") &&
                              name == "values" && attr.type() == proto::SCALARS;
    if (holds_values && !declared) {
      UnpackValues(op, place, adaptation);
    } else if (declared && IsNarrowing(attr.type(), types->at(name))) {
      Narrow(op, attr, types->at(name), place, adaptation);
    } else if (!adaptation.program.IsPir() && !target.attribute_types.empty() &&
               !target.attribute_types.contains(proto::AttrType_Name(attr.type()))) {
      adaptation.Stuck("target-attribute-type", place,
                       Cat("cannot read the ", proto::AttrType_Name(attr.type()), " attribute ",
                           Quote(name), " of ", Quote(op.Type())),
                       "export the model with an older Paddle");
    }
  }
}

void AddMissing(OpDesc& op, const Place& place, Adaptation& adaptation) {
  const auto problem = [&](std::string_view name) {
    return Cat("requires attribute ", Quote(name), " of ", Quote(op.Type()),
               ", which the export omits");
  };
  if (const auto defaults = adaptation.target.defaults.find(op.Type());
      defaults != adaptation.target.defaults.end()) {
    for (const auto& [name, value] : defaults->second) {
      if (op.HasAttr(name)) continue;
      op.SetAttr(name, value);
      adaptation.Mended("target-missing-attribute", place, problem(name));
    }
  }
  if (const auto required = adaptation.target.required.find(op.Type());
      required != adaptation.target.required.end()) {
    for (const std::string& name : required->second) {
      if (!op.HasAttr(name))
        adaptation.Stuck("target-missing-attribute", place, problem(name),
                         "it has no default, so export the model again");
    }
  }
}

}  // namespace

void AdaptAttributes(Adaptation& adaptation) {
  const bool pir = adaptation.program.IsPir();
  const auto& known = pir ? adaptation.target.pir_attributes : adaptation.target.ops;
  for (BlockDesc& block : adaptation.program.Blocks()) {
    int index = 0;
    for (OpDesc& op : block.Ops()) {
      const Place place{block.ID(), index++};
      const auto types = known.find(
          pir && op.Type().ends_with('_') ? op.Type().substr(0, op.Type().size() - 1) : op.Type());
      AdaptTypes(op, types == known.end() ? nullptr : &types->second, place, adaptation);
      if (!pir) AddMissing(op, place, adaptation);
    }
  }
}

}  // namespace pdesc
