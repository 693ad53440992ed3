#include "builder/arguments.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_join.h>

namespace pdesc {
namespace {

using ops::Param;
using ops::Refuse;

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

[[noreturn]] void WrongValue(const Param& param) {
  Refuse("the value of ", param.name, " does not fit its type, ", proto::AttrType_Name(param.type));
}

Number NumberIn(const Argument::Item& item, const Param& param) {
  const double* real = std::get_if<double>(&item.value);
  if (!real) WrongValue(param);
  // Only a value that fills a tensor is stored more exactly than its attribute's type says.
  const bool stays_whole = param.type != proto::FLOAT || param.name == "value";
  const bool is_whole = item.integer && static_cast<double>(*item.integer) == *real;
  return param.Saturated(is_whole && stays_whole ? Number(*item.integer) : *real);
}

bool IsOffered(const Param& param) { return !param.Is(Param::kPirOnly | Param::kInternal); }

bool IsIndexType(DataType type) {
  return type == proto::VarType::INT32 || type == proto::VarType::INT64;
}

class Binder {
 public:
  Binder(Draft& draft, const ops::OpDef& def) : draft_(draft), def_(def), call_(def) {}

  void BindOperands(const Variables& operands) {
    std::vector<const Param*> inputs;
    for (const Param& param : def_.params) {
      if (param.is_tensor() && IsOffered(param)) inputs.push_back(&param);
    }
    if (inputs.size() == 1 && inputs[0]->Is(Param::kList))
      return SetSlot(*inputs[0], inputs[0]->name, operands);
    if (operands.size() > inputs.size())
      Refuse("it takes ", Counted(inputs.size(), "operand"), ", not ", operands.size());
    for (size_t i = 0; i < operands.size(); ++i)
      SetSlot(*inputs[i], inputs[i]->name, {operands[i]});
  }

  void Bind(const std::string& name, const Argument& argument) {
    for (const Param& param : def_.params) {
      for (const std::string_view own : {param.name, param.tensor_slot, param.list_slot}) {
        if (own.empty() || !IsOffered(param) || own != name) continue;
        if (own == param.name && !param.is_tensor()) return SetAttribute(param, argument);
        const std::optional<Variables> variables = ItemsOf<Variable>(argument);
        if (!variables) Refuse("its input ", name, " takes variables");
        return SetSlot(param, name, *variables);
      }
    }
    Refuse("it has no attribute or input ", Quote(name),
           DidYouMean(name, Builder::ArgumentNames(def_.name)));
  }

  ops::Call Finish() && {
    if (call_.Takes("is_test") && !call_.Has("is_test")) call_["is_test"] = true;
    for (size_t i = 0; i < call_.args.size(); ++i) {
      const Param& param = def_.params[i];
      // `assign` alone may lack its first input, and then does nothing.
      if (!call_.At(i).is_given() && (!param.Is(Param::kOptional) || i == 0))
        Refuse("it needs the ", param.is_tensor() ? "input " : "attribute ", param.name);
    }
    CheckTypes();
    return std::move(call_);
  }

 private:
  void SetSlot(const Param& param, std::string_view slot, const Variables& variables) {
    ops::Arg& arg = call_[param.name];
    const bool is_list = param.Is(Param::kList) || slot == param.list_slot;
    if (variables.empty()) return;
    if (!arg.tensors.empty()) Refuse("its input ", slot, " is given twice");
    if (variables.size() > 1 && !is_list)
      Refuse("its input ", slot, " takes one variable, not ", variables.size());
    arg.tensors = draft_.UseAll(variables);
    arg.in_pieces = arg.is_spelled = is_list;
    arg.is_constant = false;
  }

  void SetAttribute(const Param& param, const Argument& argument) {
    ops::Arg& arg = call_[param.name];
    if (ItemsOf<double>(argument)) {
      for (const Argument::Item& item : argument.items)
        arg.numbers.push_back(NumberIn(item, param));
      if (!AttributeOf(arg.numbers, param.type)) WrongValue(param);
      arg.is_constant = arg.tensors.empty();
    } else if (const auto words = ItemsOf<std::string>(argument)) {
      arg = FromWords(param, *words);
    } else {
      arg = AtRunTime(param, argument);
    }
  }

  static ops::Arg FromWords(const Param& param, const std::vector<std::string>& words) {
    if (words.size() == 1 && param.kind == Param::kDataType) {
      const std::optional<DataType> type = DataTypeFromName(words[0]);
      if (!type) Refuse(Quote(words[0]), " is not a data type");
      return *type;
    }
    if (param.type != proto::STRINGS && (words.size() != 1 || param.type != proto::STRING))
      WrongValue(param);
    if (const std::string why = param.WhyNot(words[0]); !why.empty()) Refuse(why);
    ops::Arg arg = words[0];
    arg.words = words;
    return arg;
  }

  ops::Arg AtRunTime(const Param& param, const Argument& argument) {
    if (param.tensor_slot.empty() && param.list_slot.empty())
      Refuse("its ", param.name, " must be known now, and cannot hold a variable");
    if (argument.is_list && !IsListType(param.type)) WrongValue(param);
    ops::Arg arg;
    arg.in_pieces = argument.is_list;
    for (const Argument::Item& item : argument.items) {
      const Variable* variable = std::get_if<Variable>(&item.value);
      if (!variable) {
        if (!AttributeOf({NumberIn(item, param)}, proto::INT)) WrongValue(param);
        arg.tensors.push_back(
            draft_.editor.Constant(proto::VarType::INT32, {1}, {NumberIn(item, param)}));
        continue;
      }
      const bool is_whole = IsListType(param.type) && !argument.is_list;
      if (variable->shape().rank() > 1 ||
          (!IsIndexType(variable->type()) && param.type != proto::FLOAT) ||
          (!is_whole && ElementCount(variable->shape().dims()) != 1))
        Refuse("its ", param.name, " cannot hold ", Describe(*variable));
      arg.tensors.push_back(draft_.Use(*variable));
    }
    return arg;
  }

  // Legacy ops promote nothing.
  void CheckTypes() const {
    Variables data;
    for (size_t i = 0; i < call_.args.size(); ++i) {
      const Param& param = def_.params[i];
      for (const Variable input : VariablesOf(call_.args[i].tensors)) {
        if (param.kind == Param::kData) data.push_back(input);
        if (param.kind == Param::kIndex && !IsIndexType(input.type()))
          Refuse("its ", param.name, " must be int32 or int64, not ", Describe(input));
        if (param.kind == Param::kCondition && input.type() != proto::VarType::BOOL)
          Refuse("its ", param.name, " must be bool, not ", Describe(input));
      }
    }
    for (const Variable other : data) {
      if (other.type() != data[0].type())
        Refuse(Describe(data[0]), " and ", Describe(other), " differ in data type; cast one");
    }
    if (!data.empty()) CheckSuits(data[0]);
  }

  void CheckSuits(Variable data) const {
    const bool is_half = data.type() == proto::VarType::FP16 || data.type() == proto::VarType::BF16;
    const std::vector<std::string> types = ops::TypeNames(def_.types);
    if (!types.empty() &&
        std::ranges::count(types, DataTypeName(is_half ? proto::VarType::FP32 : data.type())) == 0)
      Refuse("it takes ", absl::StrJoin(types, ", "), ", not ", Describe(data));
    if (!IsIntegral(data.type()) || (call_.Takes("dtype") && IsOffered(*def_.Find("dtype"))))
      return;
    for (size_t i = 0; i < call_.args.size(); ++i) {
      const Numbers& numbers = call_.At(i).numbers;
      if (def_.params[i].type == proto::FLOAT && !numbers.empty() &&
          std::trunc(numbers[0].real()) != numbers[0].real())
        Refuse("its ", def_.params[i].name, " would lose its fraction on ", Describe(data),
               "; cast that");
    }
  }

  Draft& draft_;
  const ops::OpDef& def_;
  ops::Call call_;
};

}  // namespace

std::vector<std::string> Builder::ArgumentNames(std::string_view type) {
  std::vector<std::string> names;
  const ops::OpDef* def = ops::FindOp(type);
  if (!def || def->is_hidden) return names;
  for (const Param& param : def->params) {
    for (const std::string_view name : {param.name, param.tensor_slot, param.list_slot}) {
      if (!name.empty() && IsOffered(param)) names.emplace_back(name);
    }
  }
  return names;
}

ops::Call BindArguments(Draft& draft, const ops::OpDef& def, const Variables& operands,
                        const Arguments& arguments) {
  Binder binder(draft, def);
  binder.BindOperands(operands);
  for (const auto& [name, argument] : arguments) binder.Bind(name, argument);
  return std::move(binder).Finish();
}

}  // namespace pdesc
