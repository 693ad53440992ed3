#pragma once

#include "ops/op_def.h"
#include "pdesc/desc/op_desc.h"
#include "support/strings.h"

namespace pdesc::ops {

// A rule leaves by throwing one of these. They are caught in `graph`, and by the builder.
struct Decline {  // It has no way to write this form.
  std::string why;
};
struct Mismatch : Decline {};  // The op cannot take what it is given.
struct CannotTell : Decline {  // That depends on something which is not known.
  CannotTell() : Decline{"a rank or a value that it needs is not known"} {}
};

// One use of an op: its arguments by name, whichever way a file spells them, with the defaults
// filled in. Asking for a name that the entry lacks is our own mistake, and aborts.
class Call {
 public:
  explicit Call(const OpDef& def, Args given = {});
  Call(std::string_view name, Args given) : Call(*FindOp(name), std::move(given)) {}

  const OpDef& def() const { return *def_; }
  bool Takes(std::string_view name) const { return def_->Find(name) != nullptr; }
  // As it is given, to be changed.
  Arg& operator[](std::string_view name) { return args[IndexOf(name)]; }
  // The default, unless it is given.
  const Arg& operator[](std::string_view name) const { return At(IndexOf(name)); }
  const Arg& At(size_t index) const;
  bool Has(std::string_view name) const { return args[IndexOf(name)].is_given(); }

  // An input, or the first of a list.
  const Operand* Tensor(std::string_view name = "X") const;
  const Dims& In(std::string_view name = "X") const { return DimsOf(Tensor(name)); }
  // Also checks the rank.
  const Dims& In(std::string_view name, size_t rank) const;
  static const Dims& DimsOf(const Operand* tensor);

  // An attribute, or the elements of the tensors that stand for it. Some may be unknown.
  Numbers Values(std::string_view name) const;
  // Also checks how many there are.
  Numbers Values(std::string_view name, size_t count) const;
  Number Value(std::string_view name) const;
  // These cannot tell for one that is unknown.
  Ints Integers(std::string_view name) const;
  int64_t Int(std::string_view name) const;
  bool Flag(std::string_view name) const { return Int(name) != 0; }
  double Real(std::string_view name) const;
  const std::string& Text(std::string_view name) const;

  // That of the first result if it is declared, and otherwise as the entry says.
  DataType Type() const;
  // The same, whatever its result is declared as.
  DataType KernelType() const;
  // The tensors of a result, if the op is in a program already.
  const Operands& Outputs(std::string_view result) const { return outputs[ResultIndex(result)]; }
  size_t ResultIndex(std::string_view name) const;
  // For the few results whose rank differs between Paddle's versions, or depends on a size.
  std::optional<size_t> DeclaredRank(std::string_view result) const;

  // Runs the entry's rule, which calls the next three, and fills `facts` and `cost`.
  void Infer();
  // Adds the next tensor of the first result, or of the one named.
  void Out(Dims dims, std::optional<Numbers> elements = {});
  void Set(std::string_view result, Dims dims, std::optional<Numbers> elements = {});
  // The op's multiply-accumulates are the product of these.
  void Cost(const Dims& factors) { cost = ElementCount(Declared(factors)).value_or(-1); }

  // For `finish`: another op writes the first result.
  void Become(std::string_view name, Args new_args);

  std::vector<Arg> args;                 // As the entry's params.
  std::vector<Operands> outputs;         // As its results.
  std::vector<std::vector<Fact>> facts;  // Likewise.
  std::optional<int64_t> cost;           // -1 if it depends on an open size.
  // The op that it was read from, whose other attributes go along when it is written again.
  const OpDesc* source = nullptr;
  const Spelling* spelling = nullptr;  // If that is a PIR op.
  bool needs_definition = false;       // Set by `finish` or `for_pir`: the op itself would not do.

 private:
  size_t IndexOf(std::string_view name) const;

  const OpDef* def_;
};

template <typename... Pieces>
[[noreturn]] void Refuse(const Pieces&... pieces) {
  throw Decline{Cat(pieces...)};
}

template <typename... Pieces>
void Require(bool holds, const Pieces&... pieces) {
  if (!holds) throw Mismatch{{Cat(pieces...)}};
}

// Counts a negative axis from the end.
size_t Axis(int64_t axis, size_t rank);
// The size that both must be. It is a Mismatch only if they differ by a constant.
Dim Agree(const Dim& a, const Dim& b, std::string_view why);
Dims Broadcast(Dims a, Dims b);
// A number that is used as a size.
Dim AsSize(const Number& number);
Dims AsSizes(const Numbers& numbers);
// All of a tensor's elements, known or not. It cannot tell if there are many.
Numbers ElementsOf(const Operand* tensor);

}  // namespace pdesc::ops
