#include "builder/arguments.h"

#include <algorithm>

namespace pdesc {
namespace {

using ops::Operand;

// Paddle takes another word for the default, or computes nothing.
std::vector<std::string> WordsFor(std::string_view attribute) {
  if (attribute == "pooling_type") return {"max", "avg"};
  if (attribute == "padding_algorithm") return {"EXPLICIT", "SAME", "VALID"};
  if (attribute == "dropout_implementation") return {"downgrade_in_infer", "upscale_in_train"};
  if (attribute == "data_format" || attribute == "data_layout")
    return {"NCHW", "NHWC", "NCDHW", "NDHWC"};
  return {};
}

// The items of `argument`, if each is a T.
template <typename T>
std::optional<std::vector<T>> ItemsOf(const Argument& argument) {
  std::vector<T> items;
  for (const Argument::Item& item : argument.items) {
    if (!std::holds_alternative<T>(item.value)) return std::nullopt;
    items.push_back(std::get<T>(item.value));
  }
  return items;
}

class Binder {
 public:
  Binder(const Draft& draft, const ops::OpSpec& spec, const OpForm& form, ops::Lowering& op)
      : draft_(draft), spec_(spec), form_(form), op_(op) {}

  void BindOperands(const Variables& operands) {
    std::vector<std::string_view> slots;
    for (const Operand& operand : spec_.operands) {
      if (operand.form != Operand::Form::kFolded && form_.FindInput(operand.name))
        slots.push_back(operand.name);
    }
    if (slots.size() == 1 && form_.FindInput(slots[0])->is_list) return SetSlot(slots[0], operands);
    if (operands.size() > slots.size())
      Mistake("it takes ", Counted(slots.size(), "operand"), ", not ", operands.size());
    for (size_t i = 0; i < operands.size(); ++i) SetSlot(slots[i], {operands[i]});
  }

  void Bind(const std::string& name, const Argument& argument) {
    if (form_.FindInput(name)) {
      const std::optional<Variables> variables = ItemsOf<Variable>(argument);
      if (!variables) Mistake("its input ", name, " takes variables");
      return SetSlot(name, *variables);
    }
    if (!form_.attributes.contains(name)) {
      std::vector<std::string> known;
      known.reserve(form_.attributes.size() + form_.inputs.size());
      for (const auto& attribute : form_.attributes) known.push_back(attribute.first);
      for (const OpForm::Slot& slot : form_.inputs) known.push_back(slot.name);
      Mistake("it has no attribute or input ", Quote(name), DidYouMean(name, known));
    }
    if (const auto numbers = ItemsOf<double>(argument)) return SetNumbers(name, *numbers);
    if (const auto words = ItemsOf<std::string>(argument)) return SetWords(name, *words);
    SetAtRunTime(name, argument);
  }

  void BindDefaults() {
    for (const OpForm::Slot& slot : form_.inputs) {
      // `assign` alone may lack its first input, and then does nothing.
      if ((!slot.is_optional || slot.name == "X") && op_.draft.InputOrEmpty(slot.name).empty())
        Mistake("it needs the input ", slot.name);
    }
    for (const auto& [name, type] : form_.attributes) {
      if (op_.draft.HasAttr(name)) continue;
      const auto fallback = form_.defaults.find(name);
      if (fallback == form_.defaults.end() && name == "in_dtype") continue;  // The rule sets it.
      if (const Operand* folded = FoldedAs(name);
          folded && op_.draft.HasInput(folded->tensor_slot)) {
        op_.Route(*folded, op_.draft.Input(folded->tensor_slot), false);
        continue;
      }
      if (fallback == form_.defaults.end()) Mistake("it needs the attribute ", name);
      op_.draft.SetAttr(name, fallback->second);
      if (FoldedAs(name)) op_.folded[name] = ops::NumbersAttr(op_.draft, name);
    }
    // Paddle 2.6 has dropped these, and other runtimes still read them.
    for (const ops::Attr& attr : spec_.attrs) {
      if (attr.legacy.empty() || form_.attributes.contains(attr.legacy)) continue;
      op_.draft.SetAttr(
          attr.legacy,
          ops::AttributeOf({attr.number.value_or(0)}, attr.type).value_or(Attribute()));
    }
  }

 private:
  const Operand* FoldedAs(std::string_view attribute) const {
    for (const Operand& operand : spec_.operands) {
      if (operand.form == Operand::Form::kFolded && operand.name == attribute) return &operand;
    }
    return nullptr;
  }

  void SetSlot(std::string_view slot, const Variables& variables) {
    if (op_.draft.HasInput(slot)) Mistake("its input ", slot, " is given twice");
    if (variables.size() > 1 && !form_.FindInput(slot)->is_list)
      Mistake("its input ", slot, " takes one variable, not ", variables.size());
    std::vector<std::string> names;
    for (const Variable variable : variables) names.push_back(draft_.Use(variable));
    if (!names.empty()) op_.draft.SetInput(slot, names);
  }

  [[noreturn]] void WrongValue(const std::string& name) const {
    Mistake("the value of ", name, " does not fit its type, ",
            proto::AttrType_Name(form_.attributes.at(name)));
  }

  void SetNumbers(const std::string& name, ops::Numbers numbers) {
    const Operand* folded = FoldedAs(name);
    for (double& number : numbers) {
      if (folded && folded->saturates) number = std::clamp<double>(number, -INT32_MAX, INT32_MAX);
    }
    const std::optional<Attribute> value = ops::AttributeOf(numbers, form_.attributes.at(name));
    if (!value) WrongValue(name);
    op_.draft.SetAttr(name, *value);
    if (folded) op_.folded[folded->name] = std::move(numbers);
  }

  void SetWords(const std::string& name, const std::vector<std::string>& words) {
    const proto::AttrType type = form_.attributes.at(name);
    if (type == proto::STRINGS) return op_.draft.SetAttr(name, words);
    if (words.size() == 1 && name.ends_with("dtype")) {
      const std::optional<DataType> data_type = DataTypeFromName(words[0]);
      if (!data_type) Mistake(Quote(words[0]), " is not a data type");
      return SetNumbers(name, {static_cast<double>(*data_type)});
    }
    if (words.size() != 1 || type != proto::STRING) WrongValue(name);
    const std::vector<std::string> choices = WordsFor(name);
    if (!choices.empty() && std::count(choices.begin(), choices.end(), words[0]) == 0)
      Mistake("its ", name, " is one of ", QuoteList(choices), ", not ", Quote(words[0]));
    op_.draft.SetAttr(name, words[0]);
  }

  void SetAtRunTime(const std::string& name, const Argument& argument) {
    const Operand* folded = FoldedAs(name);
    if (!folded || (folded->tensor_slot.empty() && folded->list_slot.empty()))
      Mistake("its ", name, " must be known now, and cannot hold a variable");
    if (argument.is_list && !ops::IsListType(folded->type)) WrongValue(name);
    std::vector<std::string> pieces;
    for (const Argument::Item& item : argument.items) {
      if (const Variable* variable = std::get_if<Variable>(&item.value)) {
        const bool is_whole = ops::IsListType(folded->type) && !argument.is_list;
        const bool is_index =
            variable->type() == proto::VarType::INT32 || variable->type() == proto::VarType::INT64;
        if (variable->shape().rank() > 1 || (!is_index && folded->type != proto::FLOAT) ||
            (!is_whole && ElementCount(variable->shape().dims()) != 1))
          Mistake("its ", name, " cannot hold ", Describe(*variable));
        pieces.push_back(draft_.Use(*variable));
        continue;
      }
      const double* number = std::get_if<double>(&item.value);
      if (!number) WrongValue(name);
      SetNumbers(name, {*number});
      pieces.push_back(
          op_.emit.Constant({proto::VarType::INT32, {1}}, op_.folded.at(folded->name)));
    }
    op_.folded.erase(folded->name);
    op_.Route(*folded, pieces, argument.is_list);
  }

  const Draft& draft_;
  const ops::OpSpec& spec_;
  const OpForm& form_;
  ops::Lowering& op_;
};

}  // namespace

void BindArguments(const Draft& draft, const ops::OpSpec& spec, const OpForm& form,
                   const Variables& operands, const Arguments& arguments, ops::Lowering& op) {
  Binder binder(draft, spec, form, op);
  binder.BindOperands(operands);
  for (const auto& [name, argument] : arguments) binder.Bind(name, argument);
  binder.BindDefaults();
}

}  // namespace pdesc
