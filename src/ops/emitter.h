#pragma once

#include <set>
#include <string>

#include "ops/numbers.h"
#include "pdesc/desc/program_desc.h"

namespace pdesc::ops {

struct TensorType {
  DataType type = proto::VarType::FP32;
  Dims dims;
};

// Makes names that a program does not have yet: "cast.0", "cast.1".
class NameSource {
 public:
  explicit NameSource(const ProgramDesc& program);
  std::string Fresh(std::string_view stem);
  // For a variable that is declared later, under a name from elsewhere.
  void Reserve(const std::string& name) { taken_.insert(name); }

 private:
  std::set<std::string, std::less<>> taken_;
  int64_t next_ = 0;
};

// Appends legacy ops to a block. Values are passed by name, and each call declares its result.
class Emitter {
 public:
  Emitter(BlockDesc& block, NameSource& names) : block_(block), names_(names) {}

  BlockDesc& block() const { return block_; }
  TensorType TypeOf(const std::string& name) const;

  std::string Declare(std::string_view stem, const TensorType& type);
  std::string DeclareOther(std::string_view stem, VarKind kind);
  void Append(const OpDesc& op) { block_.AppendOp(op); }

  // An op with the one result "Out".
  std::string Apply(std::string_view op_type, const VariableNameMap& inputs,
                    const TensorType& result, const AttributeMap& attrs = {});
  // These two give the type of `x`.
  std::string Unary(std::string_view op_type, const std::string& x, const AttributeMap& attrs = {});
  std::string Binary(std::string_view op_type, const std::string& x, const std::string& y,
                     int axis = -1);

  // Cast and Reshape emit nothing if `x` is already so.
  std::string Cast(const std::string& x, DataType type);
  std::string Reshape(const std::string& x, const Dims& dims);
  std::string Transpose(const std::string& x, const std::vector<int32_t>& order);
  std::string Slice(const std::string& x, int axis, int begin, int end);
  std::string ShapeOf(const std::string& x);  // int32
  std::string Scale(const std::string& x, float factor, float bias = 0);
  // For float32, float64, int32, int64 and bool.
  std::string Constant(const TensorType& type, const Numbers& values);

  void Assign(const std::string& from, const std::string& to);
  // Makes the last op write `name` in place of `result`.
  void Redirect(const std::string& result, const std::string& name);

 private:
  std::string WithXShape(std::string_view op_type, const std::string& x, const Dims& dims,
                         const AttributeMap& attrs);

  BlockDesc& block_;
  NameSource& names_;
};

// The attribute in which assign_value keeps elements of `type`, before Paddle 3. Nothing if none.
std::optional<std::pair<std::string, proto::AttrType>> ValuesAttrFor(DataType type);

// Removes the declarations that no op mentions, but for weights.
void DropUnusedVariables(ProgramDesc& program);

}  // namespace pdesc::ops
