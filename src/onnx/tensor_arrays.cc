#include "onnx/tensor_arrays.h"

#include "ops/term.h"

namespace pdesc::onnx {
namespace {

using ops::Operand;
using ops::Term;
using proto::VarType;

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

// As Python's, but that -1 to 0 is the last element.
const Operand* Sliced(const Operand* array, const ArrayUse& use, Builder& o) {
  const DataType type = array->fact.type;
  const Term length(o.WithRank(LengthOf(array, o), 1), o);
  const auto from_front = [&](const Term& at) { return Max(Choose(at < 0, at + length, at), 0); };
  const Term start(o.ItemOf(use.index, 0), o);
  const Term first = from_front(start);
  Term end = Min(from_front({o.ItemOf(use.end, 0), o}), length);
  end = Choose(Same(start, start.Beside(-1)) & (end < 1), length, end);
  const auto turn = [&](const ops::Operands& now) {
    const Operand* element =
        o.OnSequence("SequenceAt", {array, o.WithRank(now[0], 0)}, type, false);
    const Term next = Term(now[0], o) + 1;
    return ops::Operands{(next < end).get(), next.get(),
                         o.OnSequence("SequenceInsert", {now[1], element}, type, true)};
  };
  return o.While((first < end).get(), {first.get(), EmptySequence(type, o)},
                 {{VarType::INT64, Dims{1}}, {type}}, turn)[1];
}

}  // namespace

const Operand* EmptySequence(DataType type, Builder& o) {
  return o.OnSequence("SequenceEmpty", {}, type, true, {{"dtype", ElementType(type)}});
}

void TranslateArrayUse(const ArrayUse& use, absl::FunctionRef<const Operand*(const Value*)> ready,
                       Builder& o) {
  const DataType type = use.result->fact.type;
  if (use.job == ArrayUse::kCreate) return o.Give(use.result, EmptySequence(type, o));
  const Operand* array = ready(use.array);
  for (const ops::Arg* bound : {&use.index, &use.end}) {
    for (const Operand* tensor : bound->tensors) ready(static_cast<const Value*>(tensor));
  }
  const auto index = [&] {
    return o.WithRank(use.may_count_from_the_end ? o.ItemOf(use.index, 0)
                                                 : o.Cast(use.index.tensors[0], VarType::INT64),
                      0);
  };
  const Operand* value = nullptr;
  if (use.job == ArrayUse::kWrite) {
    value = Written(array, ready(use.element), index(), o);
  } else if (use.job == ArrayUse::kLength) {
    value = o.WithRank(LengthOf(array, o), use.result->fact.dims.value_or(Dims{1}).size());
  } else if (use.job == ArrayUse::kJoin) {
    value = o.OnSequence("ConcatFromSequence", {array}, array->fact.type, false,
                         {{"axis", use.axis}, {"new_axis", use.stacks}});
  } else if (use.job == ArrayUse::kSlice) {
    value = Sliced(array, use, o);
  } else {
    value = o.OnSequence("SequenceAt", {array, index()}, array->fact.type, false);
  }
  if (use.rest)
    o.Give(use.rest, o.OnSequence("SequenceErase", {array, index()}, array->fact.type, true));
  o.Give(use.result, value);
}

}  // namespace pdesc::onnx
