#include "ops/emit.h"

#include <algorithm>

namespace pdesc::ops {

Operands Emit::Loop(const Operands& state, bool last_grows,
                    absl::FunctionRef<Operands(const Operands&)> turn) {
  const Operands initial(state.begin() + 1, state.end());
  std::vector<Fact> facts;
  for (const Operand* x : initial) {
    Dims dims = Call::DimsOf(x);
    if (last_grows && facts.size() + 1 == initial.size()) dims.at(0) = Dim::Size();
    facts.push_back({x->fact.type, dims});
  }
  const auto with_condition = [&](Operands rest) {
    return rest.insert(rest.begin(), state[0]), rest;
  };
  return with_condition(While(state[0], initial, facts,
                              [&](const Operands& now) { return turn(with_condition(now)); }));
}

const Operand* Emit::Afresh(Call call) {
  call.outputs[0].clear();
  return Add(std::move(call));
}

void Emit::Into(const Operand* result, Call call) {
  if (!result->var) Refuse("its results are a vector");
  call.outputs[0] = {result};
  Add(std::move(call));
}

const Operand* Emit::Gather(const Operand* x, int64_t axis, const Operand* index) {
  if (!IsIntegral(index->fact.type)) index = Cast(index, proto::VarType::INT32);
  return Op("gather", {{"X", x}, {"Index", index}, {"axis", axis}});
}

const Operand* Emit::Filled(const Number& value, DataType type) {
  return Op("fill_constant", {{"dtype", type}, {"shape", 1}, {"value", Numbers{value}}});
}

const Operand* Emit::SizeOf(const Operand* x, size_t axis, DataType type) {
  const Dims& dims = Call::DimsOf(x);
  const auto at = static_cast<int64_t>(axis);
  const Dim& size = dims[Axis(at, dims.size())];
  return size.fixed() ? Filled(size, type) : Cast(Slice(ShapeOf(x), 0, at, at + 1), type);
}

const Operand* Emit::FilledLike(const Operand* x, const Number& value) {
  return Op("fill_any_like", {{"X", x}, {"value", Numbers{value}}, {"dtype", x->fact.type}});
}

const Operand* Emit::Count(const Operand* count) {
  const DataType type = count->fact.type;
  return Op(
      "range",
      {{"Start", Filled(0, type)}, {"End", count}, {"Step", Filled(1, type)}, {"dtype", type}});
}

const Operand* Emit::Cast(const Operand* x, DataType type) {
  return x->fact.type == type ? x : Op("cast", {{"X", x}, {"out_dtype", type}});
}

const Operand* Emit::Reshape(const Operand* x, const Ints& shape) {
  const bool already = x->fact.dims && Declared(*x->fact.dims) == shape;
  return already ? x : Op("reshape2", {{"X", x}, {"shape", shape}});
}

const Operand* Emit::Squeeze(const Operand* x, const Ints& axes) {
  return axes.empty() ? x : Op("squeeze2", {{"X", x}, {"axes", axes}});
}

const Operand* Emit::Unsqueeze(const Operand* x, const Ints& axes) {
  return axes.empty() ? x : Op("unsqueeze2", {{"X", x}, {"axes", axes}});
}

const Operand* Emit::Flatten(const Operand* x, int64_t first, int64_t last) {
  if (first >= last) return x;
  return Op("flatten_contiguous_range", {{"X", x}, {"start_axis", first}, {"stop_axis", last}});
}

const Operand* Emit::ReshapeLike(const Operand* x, const Operand* model, std::optional<Ints> axes) {
  const Dims& dims = Call::DimsOf(model);
  Ints shape;
  for (const int64_t axis : axes.value_or(AxesFrom(0, dims.size())))
    shape.push_back(axis < 0 ? 1 : dims[Axis(axis, dims.size())].declared());
  if (std::ranges::count(shape, 0) > 0) Refuse("it is empty");
  if (std::ranges::count(shape, -1) < 2) return Reshape(x, shape);
  if (!axes) return Op("reshape2", {{"X", x}, {"shape", ShapeOf(model)}});
  Operands sizes;
  for (const int64_t axis : *axes) {
    sizes.push_back(axis < 0 ? Filled(1, proto::VarType::INT32)
                             : SizeOf(model, static_cast<size_t>(axis), proto::VarType::INT32));
  }
  return Op("reshape2", {{"X", x}, {"shape", sizes}});
}

void Emit::CastAll(Arg& arg, DataType type) {
  if (arg.is_constant) return;
  for (const Operand*& tensor : arg.tensors) {
    if (IsComplex(tensor->fact.type) && !IsComplex(type)) Refuse("it is complex");
    tensor = Cast(tensor, type);
  }
}

Ints AxesFrom(size_t first, size_t end) {
  Ints axes;
  for (size_t axis = first; axis < end; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

}  // namespace pdesc::ops
