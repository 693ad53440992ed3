#pragma once

// The words that definitions are written in. Each operator and method adds ops.

#include "ops/emit.h"

namespace pdesc::ops {

using Terms = std::vector<Term>;

// A tensor, with the place where ops on it go. Sizes and places are int32, and one size has the
// shape [1].
class Term {
 public:
  Term(const Operand* tensor, Emit& emit) : tensor_(tensor), emit_(&emit) {}

  const Operand* get() const { return tensor_; }
  Emit& emit() const { return *emit_; }
  DataType type() const { return tensor_->fact.type; }
  const Dims& dims() const { return Call::DimsOf(tensor_); }
  int64_t rank() const { return std::ssize(dims()); }
  // Counted from the front.
  int64_t Axis(int64_t axis) const { return static_cast<int64_t>(ops::Axis(axis, dims().size())); }
  // Declines unless that size is fixed.
  int64_t Fixed(int64_t axis) const;

  // That op, with this as its X.
  Term Apply(std::string_view op, Args others = {}) const;
  Term With(std::string_view op, const Term& y) const;
  Term Reduce(std::string_view op, const Ints& axes, bool keep = false) const;
  Term Cast(DataType type) const { return Then(emit_->Cast(tensor_, type)); }
  Term Abs() const { return Apply("abs"); }
  Term Floor() const { return Apply("floor"); }

  // Of its type and its shape.
  Term Like(const Number& value) const { return Then(emit_->FilledLike(tensor_, value)); }
  // Of its type, and of a shape that broadcasts to its own.
  Term Beside(const Number& value) const;

  // As an attribute: its one element if that is known, or else itself.
  Arg AsArg() const;
  Term Size(int64_t axis) const;
  Terms Sizes(int64_t begin = 0, int64_t end = INT32_MAX) const;
  // 0, 1, 2 and so on, up to this size.
  Term Count() const { return Then(emit_->Count(tensor_)); }
  // Each place along that axis, in a tensor that broadcasts to this one.
  Term Places(int64_t axis) const { return Size(axis).Count().Along(Axis(axis), rank()); }

  Term Slice(int64_t axis, Arg begin, Arg end) const;
  // One place, which keeps its axis.
  Term At(int64_t axis, int64_t i) const { return Slice(axis, i, i == -1 ? INT32_MAX : i + 1); }
  // The axes of `index`, however many, take the place of that one.
  Term Gather(int64_t axis, const Term& index) const;

  Term Reshape(const Ints& shape) const { return Then(emit_->Reshape(tensor_, shape)); }
  Term ToSizes(const Terms& sizes) const;
  Term Expand(const Terms& sizes) const;
  Term Flat() const { return rank() == 0 ? Reshape({1}) : Flatten(0, rank() - 1); }
  Term Flatten(int64_t first, int64_t last) const;
  Term Unsqueeze(const Ints& axes) const { return Then(emit_->Unsqueeze(tensor_, axes)); }
  // The axes must turn out to be 1.
  Term Squeeze(const Ints& axes) const;
  Term Transpose(const Ints& order) const;
  Term Move(int64_t from, int64_t to) const;
  // This vector, as that axis of a tensor of that rank.
  Term Along(int64_t axis, int64_t rank) const;

 private:
  Term Then(const Operand* next) const { return {next, *emit_}; }

  const Operand* tensor_;
  Emit* emit_;
};

// A quotient of integers is for those that are not negative.
Term operator+(const Term& x, const Term& y);
Term operator-(const Term& x, const Term& y);
Term operator*(const Term& x, const Term& y);
Term operator/(const Term& x, const Term& y);
Term operator+(const Term& x, const Number& y);
Term operator-(const Term& x, const Number& y);
Term operator*(const Term& x, const Number& y);
Term operator/(const Term& x, const Number& y);
Term operator-(const Number& x, const Term& y);
Term operator/(const Number& x, const Term& y);
inline Term operator-(const Term& x) { return x * -1; }
inline Term Max(const Term& x, const Term& y) { return x.With("elementwise_max", y); }
inline Term Min(const Term& x, const Term& y) { return x.With("elementwise_min", y); }
inline Term Max(const Term& x, const Number& y) { return Max(x, x.Beside(y)); }
inline Term Min(const Term& x, const Number& y) { return Min(x, x.Beside(y)); }
// log(exp(x) + exp(y)), which does not overflow.
inline Term LogAddExp(const Term& x, const Term& y) {
  return Max(x, y) + (-(x - y).Abs()).Apply("softplus");
}
// The cross entropy of sigmoid(logits).
inline Term LossOfLogits(const Term& logits, const Term& wanted) {
  return Max(logits, 0) - logits * wanted + (-logits.Abs()).Apply("softplus");
}

inline Term operator<(const Term& x, const Term& y) { return x.With("less_than", y); }
inline Term operator>(const Term& x, const Term& y) { return x.With("greater_than", y); }
inline Term operator<=(const Term& x, const Term& y) { return x.With("less_equal", y); }
inline Term operator>=(const Term& x, const Term& y) { return x.With("greater_equal", y); }
inline Term operator<(const Term& x, const Number& y) { return x < x.Beside(y); }
inline Term operator>(const Term& x, const Number& y) { return x > x.Beside(y); }
inline Term operator<=(const Term& x, const Number& y) { return x <= x.Beside(y); }
inline Term operator>=(const Term& x, const Number& y) { return x >= x.Beside(y); }
inline Term operator&(const Term& x, const Term& y) { return x.With("logical_and", y); }
inline Term operator|(const Term& x, const Term& y) { return x.With("logical_or", y); }
inline Term operator!(const Term& x) { return x.Apply("logical_not"); }
// Exactly so, in every version of Paddle.
Term Same(const Term& x, const Term& y);

// The three broadcast.
Term Choose(const Term& condition, const Term& if_true, const Term& if_false);
// Each with the shape that they have together.
Terms Together(Terms terms);
Term Join(const Terms& parts, int64_t axis);
Term Stack(const Terms& parts, int64_t axis);
// Places that may count from the end, as ones that do not.
Term FromFront(const Term& places, const Term& size);
Terms operator+(Terms first, const Terms& second);
Operands TensorsOf(const Terms& terms);

// Runs `turn` while the first of the state is true, as Emit::Loop does.
Terms Repeat(const Terms& state, bool last_grows, absl::FunctionRef<Terms(const Terms&)> turn);
// Each element, combined with all before it. `combine` takes the later part first.
Term Scan(const Term& x, int64_t axis, absl::FunctionRef<Term(const Term&, const Term&)> combine);
// Along the last axis. Unlike log_softmax, it does not bound a logit to 64 below the largest.
Term LogShares(const Term& x);
// Whether each label is each of so many classes, along one more axis. It may be none of them.
Term OneHot(const Term& labels, const Term& classes);
// As a column. It is 0 where the place is none of that row's.
Term OneOfEachRow(const Term& rows, const Term& places);

// A Call, as its entry's definition sees it.
class Defining : public Call {
 public:
  Defining(Call call, Emit& emit, bool wants_all = false)
      : Call(std::move(call)), made(outputs.size()), emit_(emit), wants_all_(wants_all) {}

  Emit& emit() const { return emit_; }
  Term operator()(std::string_view input = "X") const { return {Tensor(input), emit_}; }
  // An input, in the type of the op.
  Term Data(std::string_view input = "X") const { return (*this)(input).Cast(Type()); }
  Terms List(std::string_view input = "X") const;
  // An argument, however it is given, with the shape [1]: itself, or one element of it.
  Term Scalar(std::string_view name, DataType type) const;
  Term Item(std::string_view name, size_t index, size_t count) const;
  // So many constants, of which none is less than `least`.
  Ints Several(std::string_view name, size_t count, int64_t least = 1) const;

  Term Op(std::string_view name, Args given) const;
  // Another op, which takes the arguments and the results that have the same names there.
  Term As(std::string_view name, Args others = {}) const;
  // The tensors of each result of an op, as far as they can be inferred.
  std::vector<Terms> Results(std::string_view name, Args given) const;
  Term Whole(int64_t value) const { return {emit_.Filled(value, proto::VarType::INT32), emit_}; }
  Term Constant(DataType type, const Ints& shape, Numbers elements) const;
  Term Filled(const Terms& sizes, const Number& value, DataType type) const;

  // For the results after the first, and for a first that is a list.
  bool Wants(std::string_view result) const { return wants_all_ || !Outputs(result).empty(); }
  Term Give(std::string_view result, const Terms& values);

  std::vector<Operands> made;  // As the entry's results.

 private:
  Emit& emit_;
  bool wants_all_;
};

using Definition = Term (*)(Defining&);

// Adds the ops of the entry's definition. Gives the first result, and writes the other outputs.
const Operand* ByDefinition(Call& call, Emit& emit);
// As `finish` or `for_pir`: that dialect has no such op.
inline void Define(Call& call, Emit&) { call.needs_definition = true; }
// The rule of an entry that has a definition, and no `infer`.
void InferByDefinition(Call& call);

}  // namespace pdesc::ops
