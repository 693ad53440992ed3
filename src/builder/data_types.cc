#include "builder/data_types.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_join.h>

namespace pdesc {
namespace {

using proto::VarType;

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// The inputs that the op computes with, as against indices, sizes and statistics.
Variables DataInputs(const Draft& draft, const OpDesc& op) {
  Variables data;
  for (const char* slot : {"X", "Input", "W", "Y", "Filter", "Weight", "Alpha", "Grid", "BBoxes",
                           "Scores", "PriorBox", "TargetBox", "Emission", "Start", "End", "Step"}) {
    for (const std::string& name : op.InputOrEmpty(slot)) data.push_back(draft.Named(name));
  }
  return data;
}

void CheckSuits(const OpForm& form, const OpDesc& op, Variable data) {
  // Other devices have 16-bit kernels where a CPU has float32.
  const bool is_half = data.type() == VarType::FP16 || data.type() == VarType::BF16;
  const std::vector<std::string>& types = form.data_types;
  if (!types.empty() && std::count(types.begin(), types.end(),
                                   DataTypeName(is_half ? VarType::FP32 : data.type())) == 0)
    Mistake("it takes ", absl::StrJoin(types, ", "), ", not ", Describe(data));
  if (!ops::IsIntegral(data.type()) || op.HasAttr("dtype")) return;
  for (const auto& attr : op.Proto()->attrs()) {
    if (attr.type() == proto::FLOAT && std::trunc(attr.f()) != attr.f())
      Mistake("its ", attr.name(), " would lose its fraction on ", Describe(data), "; cast that");
  }
}

}  // namespace

void CheckInputTypes(const Draft& draft, const OpForm& form, const OpDesc& op) {
  const Variables data = DataInputs(draft, op);
  for (const Variable other : data) {
    if (other.type() != data[0].type())
      Mistake(Describe(data[0]), " and ", Describe(other), " differ in data type; cast one");
  }
  if (!data.empty()) CheckSuits(form, op, data[0]);
  for (const char* slot : {"Index", "Ids", "Condition"}) {
    const bool selects = std::string_view(slot) == "Condition";
    for (const std::string& name : op.InputOrEmpty(slot)) {
      const DataType type = draft.Named(name).type();
      if (selects ? type == VarType::BOOL : type == VarType::INT32 || type == VarType::INT64)
        continue;
      Mistake("its ", slot, " must be ", selects ? "bool" : "int32 or int64", ", not ",
              Describe(draft.Named(name)));
    }
  }
}

DataType ResultTypeOf(const Draft& draft, const OpDesc& op, std::string_view slot) {
  const std::string& type = op.Type();
  if (IsOneOf(slot, {"Indices", "Path", "ViterbiPath"})) return VarType::INT64;
  if (IsOneOf(slot, {"Index", "MaxIndex", "RoisNum", "NmsRoisNum"}) || type == "shape")
    return VarType::INT32;
  if (IsOneOf(slot, {"Mask", "DropoutState", "Reserve"})) return VarType::UINT8;
  if (type.starts_with("logical_") || type.ends_with("equal") || type.ends_with("_than"))
    return VarType::BOOL;
  const int64_t asked = ops::IntAttr(op, "out_dtype", ops::IntAttr(op, "dtype", -1));
  if (asked >= 0 && type != "set_value") {
    if (!VarType::Type_IsValid(static_cast<int>(asked))) Mistake(asked, " is not a data type");
    return static_cast<DataType>(asked);
  }
  const Variables data = DataInputs(draft, op);
  const DataType same = data.empty() ? VarType::FP32 : data[0].type();
  const bool widens = type == "reduce_sum" && (same == VarType::BOOL || same == VarType::INT32);
  return widens ? VarType::INT64 : same;
}

}  // namespace pdesc
