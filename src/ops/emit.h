#pragma once

#include "ops/call.h"

namespace pdesc::ops {

// Where a rule adds ops, in whichever dialect is being written.
class Emit {
 public:
  // The one way to add an op. Unless `call` has its outputs, it infers and declares them. Gives the
  // first, or throws Decline.
  virtual const Operand* Add(Call call) = 0;

  // Short forms of that.
  const Operand* Op(std::string_view name, Args args) { return Add(Call(name, std::move(args))); }
  const Operand* Unary(std::string_view name, const Operand* x) { return Op(name, {{"X", x}}); }
  const Operand* Binary(std::string_view name, const Operand* x, const Operand* y) {
    return Op(name, {{"X", x}, {"Y", y}});
  }
  const Operand* Scale(const Operand* x, double factor, double bias = 0) {
    return Op("scale", {{"X", x}, {"scale", factor}, {"bias", bias}});
  }
  const Operand* Slice(const Operand* x, int64_t axis, int64_t begin, int64_t end) {
    return Op("slice", {{"Input", x}, {"axes", axis}, {"starts", begin}, {"ends", end}});
  }
  const Operand* Constant(DataType type, const Ints& shape, Numbers elements) {
    return Op("assign_value", {{"dtype", type}, {"shape", shape}, {"values", std::move(elements)}});
  }
  // These add nothing if `x` is already so.
  const Operand* Cast(const Operand* x, DataType type) {
    return x->fact.type == type ? x : Op("cast", {{"X", x}, {"out_dtype", type}});
  }
  const Operand* Reshape(const Operand* x, const Ints& shape) {
    const bool already = x->fact.dims && Declared(*x->fact.dims) == shape;
    return already ? x : Op("reshape2", {{"X", x}, {"shape", shape}});
  }
  // Casts each tensor of an argument that is not a constant.
  void CastAll(Arg& arg, DataType type) {
    for (const Operand*& tensor : arg.tensors)
      tensor = arg.is_constant ? tensor : Cast(tensor, type);
  }

 protected:
  ~Emit() = default;
};

}  // namespace pdesc::ops
