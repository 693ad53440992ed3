#include "onnx/tensor_arrays.h"

#include "graph/dialect.h"
#include "graph/spelling.h"

namespace pdesc::onnx {
namespace {

using ops::Operand;
using proto::VarType;

// By its legacy slot, or by its position in PIR.
const Value* ValueIn(absl::Span<const Use> uses, std::string_view slot, std::string_view position) {
  for (const Use& use : uses) {
    if (use.value && (use.slot == slot || use.slot == position)) return use.value;
  }
  ops::Refuse("it lacks its ", slot);
}

int64_t IntegerIn(const Node& node, std::string_view attribute) {
  const proto::OpDesc::Attr* attr = node.op->FindAttr(attribute);
  const Numbers numbers = (attr ? NumbersOf(*attr) : std::nullopt).value_or(Numbers());
  return numbers.empty() ? 0 : numbers[0].exact().value_or(0);
}

const Operand* LengthOf(const Operand* array, Builder& o) {
  return o.Shaped(o.OnSequence("SequenceLength", {array}, VarType::INT64, false), {});
}

// It replaces the element that is there, or else appends.
const Operand* Written(const Operand* array, const Operand* x, const Operand* index, Builder& o) {
  const DataType type = array->fact.type;
  if (x->fact.type != type && !(IsIntegral(type) && IsIntegral(x->fact.type)))
    ops::Refuse("its array is declared with another type");
  x = o.Cast(x, type);
  if (o.TensorOf(index) == o.TensorOf(LengthOf(array, o)))
    return o.OnSequence("SequenceInsert", {array, x}, type, true);
  const Operand* others = o.If(o.Node("Less", {index, LengthOf(array, o)}), [&](bool is_there) {
    return ops::Operands{is_there ? o.OnSequence("SequenceErase", {array, index}, type, true)
                                  : array};
  })[0];
  return o.OnSequence("SequenceInsert", {others, x, index}, type, true);
}

}  // namespace

const Operand* EmptySequence(DataType type, Builder& o) {
  return o.OnSequence("SequenceEmpty", {}, type, true, {{"dtype", ElementType(type)}});
}

bool TranslateOnArray(const Node& node, absl::FunctionRef<const Operand*(const Value*)> ready,
                      Builder& o) {
  const std::string_view type = ShortType(*node.op);
  const auto operand = [&](std::string_view slot, std::string_view position) {
    return ready(ValueIn(node.operands, slot, position));
  };
  const auto as_index = [&](const Operand* x) { return o.WithRank(o.Cast(x, VarType::INT64), 0); };
  const auto element = [&](const Operand* array, const Operand* index) {
    return o.OnSequence("SequenceAt", {array, as_index(index)}, array->fact.type, false);
  };
  const auto result = [&] { return ValueIn(node.results, "Out", "0"); };
  const Operand* value = nullptr;
  if (type == "create_array") {
    value = EmptySequence(result()->fact.type, o);
  } else if (type == "array_write_") {
    value = Written(operand("array", "0"), operand("X", "1"), as_index(operand("I", "2")), o);
  } else if (type == "write_to_array" && result()->sources.size() == 1) {
    value = Written(ready(result()->sources[0]), operand("X", "1"), as_index(operand("I", "2")), o);
  } else if (type == "array_read" || type == "read_from_array" || type == "slice_array_dense") {
    value = element(operand("X", "0"), operand("I", "1"));
  } else if (type == "array_length" || type == "lod_array_length") {
    value =
        o.WithRank(LengthOf(operand("X", "0"), o), result()->fact.dims.value_or(Dims{1}).size());
  } else if (type == "array_to_tensor" || type == "tensor_array_to_tensor") {
    const Operand* array = operand("X", "0");
    value = o.OnSequence(
        "ConcatFromSequence", {array}, array->fact.type, false,
        {{"axis", IntegerIn(node, "axis")}, {"new_axis", IntegerIn(node, "use_stack")}});
  } else if (type == "slice" && !node.spelling &&
             ValueIn(node.operands, "Input", "0")->declared->type() == VarType::LOD_TENSOR_ARRAY &&
             result()->declared->type() == VarType::LOD_TENSOR) {
    const ops::Call call = CallOf(node);
    for (const Operand* start : call["starts"].tensors) ready(static_cast<const Value*>(start));
    value = element(operand("Input", "0"), o.ItemOf(call["starts"], 0));
  }
  if (value) o.Give(result(), value);
  return value != nullptr;
}

}  // namespace pdesc::onnx
