#pragma once

// Working out an op whose operands are all constants.

#include "ops/call.h"
#include "tensor/array.h"

namespace pdesc::ops {

class Emit;

// By its array, or by what was inferred.
bool IsConstant(const Operand* tensor);
// It cannot tell unless that is so.
Array ArrayOf(const Operand* tensor);

// Whether every Paddle has an assign_value of that type.
inline bool CanBeAssigned(DataType type) {
  return type == proto::VarType::FP32 || type == proto::VarType::INT32 ||
         type == proto::VarType::INT64 || type == proto::VarType::BOOL;
}
// As many as inference follows, or none.
std::optional<Numbers> FewElements(const Array& array);

// Folds one op after another, and bounds the memory that they take between them.
class Folder {
 public:
  // Gives the first result its array, if the op is a constant that is worth storing. An op with
  // no rule for that goes by `in_steps`, or else by its definition, which may give the other
  // results theirs.
  bool Fold(const Call& c, const Operand* (*in_steps)(Call&, Emit&) = nullptr);

 private:
  int64_t bytes_left_ = 32 << 20;
};

// For the entries' rules.
Ints ResultShape(const Call& c);
// The first result, with this for each element.
Array Generated(const Call& c, absl::FunctionRef<Number(int64_t)> element);
// The first result, from the elements of these at each place. They broadcast.
Array Mapped(const Call& c, const std::vector<Array>& arrays,
             absl::FunctionRef<Number(const Numbers&)> element);
// The rule of an op that leaves the elements of its operand in their order.
Array SameOrder(const Call& c);

}  // namespace pdesc::ops
