#include "ops/onnx.h"

namespace pdesc::ops {

using proto::VarType;

namespace {

const Operand* Single(const Operand* x, Onnx& o) {
  const Dims dims = x->fact.dims.value_or(UnknownSizes(1));
  Require(dims.size() == 1 && dims[0].fixed().value_or(1) == 1, "a list of it does not fit");
  return dims == Dims{1} ? x : o.Shaped(x, {1});
}

}  // namespace

void Onnx::Need(int least) const {
  if (opset() < least) throw NeedsOpset{{Cat("it needs opset ", least)}, least};
}

void Onnx::GiveAll(const Operands& results, const Operands& values) {
  Require(results.size() <= values.size(), "it has too many results");
  for (size_t i = 0; i < results.size(); ++i) Give(results[i], values[i]);
}

const Operand* Onnx::Literal(DataType type, Ints shape, const Numbers& elements) {
  Require(ElementCount(shape) == std::ssize(elements), "its values do not fit their shape");
  std::optional<Array> array =
      Array::Of(type, std::move(shape), [&](int64_t i) { return elements[i]; });
  if (!array) Refuse("a constant of it does not fit ", DataTypeName(type));
  return Stored(*std::move(array));
}

const Operand* Onnx::List(const Ints& integers) {
  return Literal(VarType::INT64, {std::ssize(integers)}, {integers.begin(), integers.end()});
}

const Operand* Onnx::Along(std::string_view type, const Operand* x, const Arg& axes, bool keep) {
  const bool reduces = type.starts_with("Reduce");
  const int as_input_since = reduces && type != "ReduceSum" ? 18 : 13;
  if (axes.is_constant && axes.numbers.empty()) return x;
  Attributes attributes;
  if (reduces) attributes.emplace_back("keepdims", keep);
  if (!axes.is_constant) Need(as_input_since);
  if (opset() >= as_input_since) return Node(type, {x, ListOf(axes)}, attributes);
  attributes.emplace_back("axes", Declared(AsSizes(axes.numbers)));
  return Node(type, {x}, attributes);
}

const Operand* Onnx::WithRank(const Operand* x, size_t rank) {
  if (x->fact.dims && x->fact.dims->size() == rank) return x;
  if (IsConstant(x) && ArrayOf(x).size() == 1) return Stored(ArrayOf(x).Reshaped(Ints(rank, 1)));
  return Shaped(ToShape(x, Ints(rank, 1)), Dims(rank, 1));
}

const Operand* Onnx::Iota(const Operand* count) { return Count(Cast(count, VarType::INT64)); }

const Operand* Onnx::ScalarOf(const Call& c, std::string_view name, DataType type) {
  return c[name].is_run_time() ? WithRank(Cast(c.Tensor(name), type), 0)
                               : Scalar(c.Value(name), type);
}

const Operand* Onnx::ListOf(const Arg& arg) {
  if (!arg.is_run_time()) return Literal(VarType::INT64, {std::ssize(arg.numbers)}, arg.numbers);
  Operands pieces;
  for (const Operand* piece : arg.tensors) {
    piece = Cast(piece, VarType::INT64);
    const bool is_one = arg.in_pieces || (piece->fact.dims && Product(*piece->fact.dims) == 1);
    pieces.push_back(is_one ? WithRank(piece, 1) : piece);
  }
  return Concat(pieces, 0);
}

const Operand* Onnx::ItemOf(const Arg& arg, size_t index) {
  const auto at = static_cast<int64_t>(index);
  if (arg.is_run_time() && !arg.in_pieces) return Single(Slice(ListOf(arg), 0, at, at + 1), *this);
  Require(index < (arg.is_run_time() ? arg.tensors.size() : arg.numbers.size()),
          "a list of it is too short");
  return Single(
      ListOf(arg.is_run_time() ? Arg(arg.tensors[index]) : Arg(Numbers{arg.numbers[index]})),
      *this);
}

}  // namespace pdesc::ops
