#include <algorithm>

#include "desc/pir_names.h"
#include "ops/lowering.h"
#include "passes/lower/value.h"

namespace pdesc {
namespace {

using ops::NoRule;
using ops::Operand;
using ValueForm = LoweredValue::Form;

// An operand that PIR passes as a value, and the legacy op takes as an attribute.
void Fold(const Operand& operand, const LoweredValue& value, ops::Lowering& l) {
  ops::Numbers numbers = *value.constant;
  if (operand.saturates) {
    for (double& number : numbers) number = std::clamp<double>(number, -INT32_MAX, INT32_MAX);
  }
  const std::optional<Attribute> attribute = ops::AttributeOf(numbers, operand.type);
  const bool rounds = attribute && operand.type == proto::FLOAT && operand.name != "value" &&
                      value.form == ValueForm::kTensor &&
                      ops::IsIntegral(l.emit.TypeOf(value.name).type) &&
                      static_cast<float>(numbers[0]) != numbers[0];
  if (!attribute || rounds)
    throw NoRule{Cat("its ", operand.name, " does not fit the legacy type ",
                     proto::AttrType_Name(operand.type))};
  l.draft.SetAttr(operand.name, *attribute);
  l.folded[operand.name] = std::move(numbers);
}

void MapOperand(const Operand& operand, const LoweredValue& value, ops::Lowering& l) {
  using Form = Operand::Form;
  if (operand.form == Form::kDropped) return;
  if (value.form == ValueForm::kOmitted) {
    if (operand.form == Form::kOptional || operand.form == Form::kOptionalList) return;
    throw NoRule{Cat("it has no operand for ", operand.name)};
  }
  if (operand.form == Form::kFolded && value.constant) return Fold(operand, value, l);
  if (operand.form == Form::kFolded) {
    const bool in_pieces = value.form == ValueForm::kList;
    return l.Route(operand, in_pieces ? value.Tensors() : std::vector{value.Tensor()}, in_pieces);
  }
  const bool is_list = operand.form == Form::kList || operand.form == Form::kOptionalList;
  l.draft.SetInput(operand.name, is_list ? value.Tensors() : std::vector{value.Tensor()});
}

void MapAttribute(const ops::Attr& rule, ops::Lowering& l) {
  const proto::OpDesc::Attr* given = rule.pir.empty() ? nullptr : l.source.FindAttr(rule.pir);
  if (rule.legacy.empty()) {
    if (given && rule.number && ops::NumbersOf(*given) != ops::Numbers{*rule.number})
      throw NoRule{Cat("its ", rule.pir, " is not ", *rule.number)};
    return;
  }
  if (!given && !rule.number) throw NoRule{Cat("it lacks the attribute ", rule.pir)};
  const std::optional<Attribute> value =
      given ? ops::Retyped(*given, rule.type)
            : ops::AttributeOf(ops::Numbers(ops::IsListType(rule.type) ? 0 : 1, *rule.number),
                               rule.type);
  if (!value)
    throw NoRule{
        Cat("its ", rule.pir, " does not fit the legacy type ", proto::AttrType_Name(rule.type))};
  l.draft.SetAttr(rule.legacy, *value);
}

// For a result that PIR leaves out, and Paddle 2 needs a place for.
std::string Scratch(std::string_view slot, const ops::Lowering& l) {
  ops::TensorType type = {.dims = {-1}};
  if (slot == "XShape") {
    type = l.emit.TypeOf(l.Input("X"));
    type.dims.insert(type.dims.begin(), 0);
  }
  return l.emit.Declare(slot, type);
}

}  // namespace

const std::string& LoweredValue::Tensor() const {
  if (form != Form::kTensor) throw NoRule{"it uses a value that is not a plain tensor"};
  return name;
}

std::vector<std::string> LoweredValue::Tensors() const {
  if (form != Form::kList || elements.empty())
    throw NoRule{"it uses a value that is not a list of tensors"};
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const LoweredValue& element : elements) names.push_back(element.Tensor());
  return names;
}

void LowerByTable(const OpDesc& op, const ops::OpSpec& spec,
                  const std::vector<LoweredValue>& operands,
                  const std::vector<LoweredValue>& results, ops::Emitter& emit) {
  if (operands.size() > spec.operands.size())
    throw NoRule{
        Cat("it has ", Counted(operands.size(), "operand"), ", not ", spec.operands.size())};
  if (results.empty() || results.size() > spec.results.size())
    throw NoRule{Cat("it has ", Counted(results.size(), "result"), ", not ", spec.results.size())};
  for (const auto& attr : op.Proto()->attrs()) {
    const auto covers = [&](const ops::Attr& rule) { return rule.pir == attr.name(); };
    if (!IsBookkeeping(attr) && std::none_of(spec.attrs.begin(), spec.attrs.end(), covers))
      throw NoRule{Cat("its attribute ", Quote(attr.name()), " is unknown")};
  }

  ops::Lowering l{op, emit, OpDesc(spec.legacy)};
  for (size_t i = 0; i < spec.operands.size(); ++i)
    MapOperand(spec.operands[i], i < operands.size() ? operands[i] : LoweredValue(), l);
  for (const ops::Attr& rule : spec.attrs) MapAttribute(rule, l);
  for (size_t i = 0; i < spec.results.size(); ++i) {
    const std::string_view slot = spec.results[i];
    if (i > 0 && (i >= results.size() || results[i].form == ValueForm::kOther)) {
      l.draft.SetOutput(slot, {Scratch(slot, l)});
    } else {
      l.draft.SetOutput(slot, results[i].form == ValueForm::kList
                                  ? results[i].Tensors()
                                  : std::vector{results[i].Tensor()});
    }
  }
  if (spec.lower) spec.lower(l);
  if (const std::string scope = ops::StringAttr(op, "struct_name"); !scope.empty())
    l.draft.SetAttr("op_namescope", scope);
  emit.Append(l.draft);
}

}  // namespace pdesc
