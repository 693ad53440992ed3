#include "onnx/tensor_arrays.h"

#include "graph/spelling.h"
#include "ops/term.h"

namespace pdesc::onnx {
namespace {

using ops::Operand;
using ops::Term;
using proto::VarType;

constexpr char kOtherType[] = "its array is declared with another type";

const Operand* LengthOf(const Operand* array, Builder& o) {
  return o.Shaped(o.OnSequence("SequenceLength", {array}, VarType::INT64, false), {});
}

// It replaces the element that is there, or else appends.
const Operand* Written(const Operand* array, const Operand* x, const Operand* index, Builder& o) {
  const DataType type = array->fact.type;
  if (x->fact.type != type && !(IsIntegral(type) && IsIntegral(x->fact.type)))
    ops::Refuse(kOtherType);
  x = o.Cast(x, type);
  if (o.TensorOf(index) == o.TensorOf(LengthOf(array, o)))
    return o.OnSequence("SequenceInsert", {array, x}, type, true);
  const Operand* others = o.If(o.Node("Less", {index, LengthOf(array, o)}), [&](bool is_there) {
    return ops::Operands{is_there ? o.OnSequence("SequenceErase", {array, index}, type, true)
                                  : array};
  })[0];
  return o.OnSequence("SequenceInsert", {others, x, index}, type, true);
}

// As Python's, but that -1 to 0 is the last element.
Term SlicedPlaces(const Term& length, const ArrayUse& use, Builder& o) {
  const auto from_front = [&](const Term& at) { return Max(Choose(at < 0, at + length, at), 0); };
  const Term start(o.ItemOf(use.index, 0), o);
  const Term end = from_front({o.ItemOf(use.end, 0), o});
  return length.Count().Slice(0, from_front(start),
                              Choose(Same(start, start.Beside(-1)) & (end < 1), length, end));
}

// The op reads its bounds as it does for a tensor.
Term StridedPlaces(const Term& length, ops::Call slicing, Builder& o) {
  slicing["Input"] = length.Count();
  return {o.Afresh(std::move(slicing)), o};
}

const Operand* Picked(const Operand* array, const Term& places, Builder& o) {
  const DataType type = array->fact.type;
  const Term count = places.Size(0);
  const auto turn = [&](const ops::Operands& now) {
    const Term done(now[0], o);
    const Operand* place = o.WithRank(places.Gather(0, done).get(), 0);
    const Operand* element = o.OnSequence("SequenceAt", {array, place}, type, false);
    return ops::Operands{(done + 1 < count).get(), (done + 1).get(),
                         o.OnSequence("SequenceInsert", {now[1], element}, type, true)};
  };
  return o.While((count > 0).get(), {count.Beside(0).get(), EmptySequence(type, o)},
                 {{count.type(), Dims{1}}, {type}}, turn)[1];
}

}  // namespace

const Operand* EmptySequence(DataType type, Builder& o) {
  return o.OnSequence("SequenceEmpty", {}, type, true, {{"dtype", ElementType(type)}});
}

void TranslateArrayUse(const Node& node, const ArrayUse& use,
                       absl::FunctionRef<const Operand*(const Value*)> ready, Builder& o) {
  if (use.job == ArrayUse::kCreate)
    return o.Give(use.result, EmptySequence(use.result->fact.type, o));
  for (const Use& operand : node.operands) {
    for (const Value* value : TensorsOf(operand)) ready(value);
  }
  const Operand* array = ready(use.array);
  const DataType type = array->fact.type;
  const auto index = [&] {
    if (use.may_count_from_the_end) return o.WithRank(o.ItemOf(use.index, 0), 0);
    const Operand* given = o.WithRank(o.Cast(use.index.tensors[0], VarType::INT64), 0);
    if (ops::IsConstant(given) && Elements(ops::ArrayOf(given))[0].real() < 0)
      ops::Refuse("its index is negative, which Paddle does not take here");
    return given;
  };
  const auto length = [&](size_t rank) { return Term(o.WithRank(LengthOf(array, o), rank), o); };
  const auto elements = [&](std::string_view op, const ops::Operands& inputs,
                            Builder::Attributes attributes) {
    if (!AreAlike(use.result->fact.type, type)) ops::Refuse(kOtherType);
    return o.OnSequence(op, inputs, type, false, std::move(attributes));
  };
  const auto result = [&] {
    switch (use.job) {
      case ArrayUse::kWrite:
        return Written(array, ready(use.element), index(), o);
      case ArrayUse::kLength:
        return length(use.result->fact.dims.value_or(Dims{1}).size()).get();
      case ArrayUse::kJoin:
        return elements("ConcatFromSequence", {array},
                        {{"axis", use.axis}, {"new_axis", use.stacks}});
      case ArrayUse::kSlice:
        return Picked(array, SlicedPlaces(length(1), use, o), o);
      case ArrayUse::kStride:
        return Picked(array, StridedPlaces(length(1), CallOf(node), o), o);
      case ArrayUse::kCopy:
        return array;
      default:
        return elements("SequenceAt", {array, index()}, {});
    }
  };
  o.Give(use.result, result());
  if (use.rest) o.Give(use.rest, o.OnSequence("SequenceErase", {array, index()}, type, true));
}

}  // namespace pdesc::onnx
