#pragma once

#include <absl/functional/function_ref.h>

#include "ops/call.h"

namespace pdesc::ops {

// Where a rule adds ops, in whichever dialect is being written.
class Emit {
 public:
  // The one way to add an op. Unless `call` has its outputs, it infers and declares them. Gives the
  // first, or throws Decline.
  virtual const Operand* Add(Call call) = 0;
  // A tensor for an op to write.
  virtual const Operand* Temporary(std::string_view stem, Fact fact) = 0;
  // Says what a declared result is. A rule needs it only for those after the first.
  virtual void Give(const Operand* result, const Operand* value) = 0;
  // `branch` gives the values for each case, and this those of the one that holds.
  virtual Operands If(const Operand* condition, absl::FunctionRef<Operands(bool)> branch) = 0;
  // `turn` takes the state, of which `facts` always hold, and gives the condition and the next one.
  virtual Operands While(const Operand* condition, const Operands& initial,
                         const std::vector<Fact>& facts,
                         absl::FunctionRef<Operands(const Operands&)> turn) = 0;
  // Whether it was added here as the places that a mask selects.
  virtual bool IsSelection(const Operand*) const { return false; }
  // Runs `turn` while the first of the state is true, and gives the last state. The first axis of
  // the last tensor may grow, if `last_grows`.
  Operands Loop(const Operands& state, bool last_grows,
                absl::FunctionRef<Operands(const Operands&)> turn);

  // Short forms of Add.
  const Operand* Op(std::string_view name, Args args) { return Add(Call(name, std::move(args))); }
  // The op as it now is, with a new first result.
  const Operand* Afresh(Call call);
  // The op, as the writer of a tensor that is declared already.
  void Into(const Operand* result, Call call);
  void Assign(const Operand* from, const Operand* to) { Into(to, Call("assign", {{"X", from}})); }

  const Operand* Unary(std::string_view name, const Operand* x) { return Op(name, {{"X", x}}); }
  const Operand* Binary(std::string_view name, const Operand* x, const Operand* y) {
    return Op(name, {{"X", x}, {"Y", y}});
  }
  const Operand* Plus(const Operand* x, const Operand* y) {
    return Binary("elementwise_add", x, y);
  }
  const Operand* Minus(const Operand* x, const Operand* y) {
    return Binary("elementwise_sub", x, y);
  }
  const Operand* Times(const Operand* x, const Operand* y) {
    return Binary("elementwise_mul", x, y);
  }
  const Operand* Over(const Operand* x, const Operand* y) {
    return Binary("elementwise_div", x, y);
  }
  const Operand* Larger(const Operand* x, const Operand* y) {
    return Binary("elementwise_max", x, y);
  }
  const Operand* Smaller(const Operand* x, const Operand* y) {
    return Binary("elementwise_min", x, y);
  }
  const Operand* Scale(const Operand* x, double factor, double bias = 0) {
    return Op("scale", {{"X", x}, {"scale", factor}, {"bias", bias}});
  }
  const Operand* Clip(const Operand* x, double low, double high) {
    return Op("clip", {{"X", x}, {"min", low}, {"max", high}});
  }
  const Operand* Where(const Operand* condition, const Operand* x, const Operand* y) {
    return Op("where", {{"Condition", condition}, {"X", x}, {"Y", y}});
  }
  const Operand* Slice(const Operand* x, int64_t axis, int64_t begin, int64_t end) {
    return Op("slice", {{"Input", x}, {"axes", axis}, {"starts", begin}, {"ends", end}});
  }
  // The index may be whole floats.
  const Operand* Gather(const Operand* x, int64_t axis, const Operand* index);
  const Operand* Concat(Operands parts, int64_t axis) {
    return Op("concat", {{"X", std::move(parts)}, {"axis", axis}});
  }
  const Operand* Transpose(const Operand* x, const Ints& order) {
    return Op("transpose2", {{"X", x}, {"axis", order}});
  }

  const Operand* Constant(DataType type, const Ints& shape, Numbers elements) {
    return Op("assign_value", {{"dtype", type}, {"shape", shape}, {"values", std::move(elements)}});
  }
  // Of shape [1].
  const Operand* Filled(const Number& value, DataType type = proto::VarType::FP32);
  const Operand* SizeOf(const Operand* x, size_t axis, DataType type = proto::VarType::FP32);
  const Operand* FilledLike(const Operand* x, const Number& value);
  const Operand* ShapeOf(const Operand* x) { return Op("shape", {{"Input", x}}); }
  // 0, 1, 2 and so on, in the type of `count`.
  const Operand* Count(const Operand* count);

  // These add nothing if `x` is already so.
  const Operand* Cast(const Operand* x, DataType type);
  const Operand* Reshape(const Operand* x, const Ints& shape);
  const Operand* Squeeze(const Operand* x, const Ints& axes);
  const Operand* Unsqueeze(const Operand* x, const Ints& axes);
  const Operand* Flatten(const Operand* x, int64_t first, int64_t last);
  // To the sizes of these axes of `model`, where -1 stands for a size of 1; or else to its shape.
  const Operand* ReshapeLike(const Operand* x, const Operand* model, std::optional<Ints> axes = {});
  // Casts each tensor of an argument that is not a constant.
  void CastAll(Arg& arg, DataType type);

 protected:
  ~Emit() = default;
};

// `first`, and so on up to but not including `end`.
Ints AxesFrom(size_t first, size_t end);

}  // namespace pdesc::ops
