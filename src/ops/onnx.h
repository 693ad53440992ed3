#pragma once

#include <variant>

#include "ops/emit.h"
#include "ops/fold.h"

namespace pdesc::ops {

// A rule leaves by this if a later opset has what it needs.
struct NeedsOpset : Decline {
  int opset;
};

// Where an entry's `onnx` rule adds nodes. An op that is added as to any Emit is folded if it can
// be, and otherwise goes through its own rule.
class Onnx : public Emit {
 public:
  using Attribute = std::variant<int64_t, double, Ints, std::string, std::vector<std::string>>;
  using Attributes = std::vector<std::pair<std::string_view, Attribute>>;

  virtual int opset() const = 0;
  // An ONNX operator, with null for an input that is left out. It runs in a wider type if it lacks
  // that of its inputs. The results have a type, but no sizes.
  virtual Operands Nodes(std::string_view type, Operands inputs, Attributes attributes,
                         size_t results) = 0;
  virtual const Operand* Stored(Array array) = 0;
  // The same tensor, known to have these sizes.
  virtual const Operand* Shaped(const Operand* x, Dims dims) = 0;
  // What `x` is a cast of, or itself.
  virtual const Operand* Uncast(const Operand* x) = 0;
  virtual bool IsZeros(const Operand* x) = 0;
  // Of a way in which the result may differ from Paddle's: "it fails unless ...".
  virtual void Warn(std::string why) = 0;

  // Short forms.
  void Need(int least) const;
  void GiveAll(const Operands& results, const Operands& values);
  const Operand* Node(std::string_view type, Operands inputs, Attributes attributes = {}) {
    return Nodes(type, std::move(inputs), std::move(attributes), 1)[0];
  }
  const Operand* Literal(DataType type, Ints shape, const Numbers& elements);
  const Operand* Scalar(const Number& value, DataType type) { return Literal(type, {}, {value}); }
  const Operand* List(const Ints& integers);
  // Squeeze, Unsqueeze or a reduction, whose axes have become an input in some opset.
  const Operand* Along(std::string_view type, const Operand* x, const Arg& axes, bool keep = false);
  const Operand* ToShape(const Operand* x, const Ints& shape) {
    return Node("Reshape", {x, List(shape)});
  }
  // A tensor of one element, with rank 0 or 1.
  const Operand* WithRank(const Operand* x, size_t rank);
  // The size of one axis, as int64 of shape [1].
  const Operand* Size(const Operand* x, size_t axis) {
    return SizeOf(x, axis, proto::VarType::INT64);
  }
  // 0, 1, 2 and so on, as int64.
  const Operand* Iota(const Operand* count);

  // An argument, however it is given: as one number of rank 0, and as a list of int64.
  const Operand* ScalarOf(const Call& c, std::string_view name, DataType type);
  const Operand* ListOf(const Arg& arg);
  // One element of such a list, with the shape [1].
  const Operand* ItemOf(const Arg& arg, size_t index);

 protected:
  ~Onnx() = default;
};

// Says a result that is declared, if it is.
inline void GiveIfWanted(const Call& c, std::string_view result, const Operand* value, Onnx& o) {
  for (const Operand* tensor : c.Outputs(result)) o.Give(tensor, value);
}

}  // namespace pdesc::ops
