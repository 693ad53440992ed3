#include "ops/emitter.h"

#include <unordered_set>

#include "support/strings.h"

namespace pdesc::ops {

NameSource::NameSource(const ProgramDesc& program) {
  for (const BlockDesc& block : program.Blocks()) {
    for (const VarDesc& var : block.Vars()) {
      if (var.Name().find('.') != std::string::npos) taken_.insert(var.Name());
    }
  }
}

std::string NameSource::Fresh(std::string_view stem) {
  std::string name;
  do {
    name = Cat(stem, ".", next_++);
  } while (taken_.contains(name));
  return name;
}

TensorType Emitter::TypeOf(const std::string& name) const {
  const VarDesc* var = block_.FindVarRecursive(name);
  if (!var) return {};
  return {var->TryGetDataType().value_or(proto::VarType::FP32),
          {var->Dims().begin(), var->Dims().end()}};
}

std::string Emitter::Declare(std::string_view stem, const TensorType& type) {
  VarDesc& var = *block_.Var(names_.Fresh(stem));
  var.SetDataType(type.type);
  var.SetShape(type.dims);
  return var.Name();
}

std::string Emitter::DeclareOther(std::string_view stem, VarKind kind) {
  VarDesc& var = *block_.Var(names_.Fresh(stem));
  var.SetType(kind);
  return var.Name();
}

std::string Emitter::Apply(std::string_view op_type, const VariableNameMap& inputs,
                           const TensorType& result, const AttributeMap& attrs) {
  std::string name = Declare(op_type, result);
  Append(OpDesc(op_type, inputs, {{"Out", {name}}}, attrs));
  return name;
}

std::string Emitter::Unary(std::string_view op_type, const std::string& x,
                           const AttributeMap& attrs) {
  return Apply(op_type, {{"X", {x}}}, TypeOf(x), attrs);
}

std::string Emitter::Binary(std::string_view op_type, const std::string& x, const std::string& y,
                            int axis) {
  return Apply(op_type, {{"X", {x}}, {"Y", {y}}}, TypeOf(x), {{"axis", axis}});
}

std::string Emitter::Cast(const std::string& x, DataType type) {
  const TensorType from = TypeOf(x);
  if (from.type == type) return x;
  return Apply("cast", {{"X", {x}}}, {type, from.dims},
               {{"in_dtype", static_cast<int>(from.type)}, {"out_dtype", static_cast<int>(type)}});
}

std::string Emitter::WithXShape(std::string_view op_type, const std::string& x, const Dims& dims,
                                const AttributeMap& attrs) {
  TensorType type = TypeOf(x);
  std::string name = Declare(op_type, {type.type, dims});
  type.dims.insert(type.dims.begin(), 0);
  Append(OpDesc(op_type, {{"X", {x}}}, {{"Out", {name}}, {"XShape", {Declare("XShape", type)}}},
                attrs));
  return name;
}

std::string Emitter::Reshape(const std::string& x, const Dims& dims) {
  return TypeOf(x).dims == dims ? x : WithXShape("reshape2", x, dims, {{"shape", Narrowed(dims)}});
}

std::string Emitter::Transpose(const std::string& x, const std::vector<int32_t>& order) {
  Dims from = TypeOf(x).dims;
  from.resize(order.size(), -1);
  Dims dims;
  for (const int32_t axis : order) dims.push_back(from[axis]);
  return WithXShape("transpose2", x, dims, {{"axis", order}});
}

std::string Emitter::Slice(const std::string& x, int axis, int begin, int end) {
  using Ints = std::vector<int32_t>;
  TensorType type = TypeOf(x);
  if (static_cast<size_t>(axis) < type.dims.size()) type.dims[axis] = end - begin;
  return Apply("slice", {{"Input", {x}}}, type,
               {{"axes", Ints{axis}},
                {"starts", Ints{begin}},
                {"ends", Ints{end}},
                {"infer_flags", Ints{1}},
                {"decrease_axis", Ints()}});
}

std::string Emitter::ShapeOf(const std::string& x) {
  const auto rank = static_cast<int64_t>(TypeOf(x).dims.size());
  return Apply("shape", {{"Input", {x}}}, {proto::VarType::INT32, {rank}});
}

std::string Emitter::Scale(const std::string& x, float factor, float bias) {
  return Unary("scale", x, {{"scale", factor}, {"bias", bias}, {"bias_after_scale", true}});
}

std::string Emitter::Constant(const TensorType& type, const Numbers& values) {
  AttributeMap attrs = {{"dtype", static_cast<int>(type.type)}, {"shape", Narrowed(type.dims)}};
  if (const auto place = ValuesAttrFor(type.type))
    attrs[place->first] = AttributeOf(values, place->second).value_or(Attribute());
  return Apply("assign_value", {}, type, attrs);
}

void Emitter::Assign(const std::string& from, const std::string& to) {
  Append(OpDesc("assign", {{"X", {from}}}, {{"Out", {to}}}));
}

void Emitter::Redirect(const std::string& result, const std::string& name) {
  block_.Op(block_.OpSize() - 1)->RenameOutput(result, name);
}

std::optional<std::pair<std::string, proto::AttrType>> ValuesAttrFor(DataType type) {
  switch (type) {
    case proto::VarType::BOOL:
      return {{"bool_values", proto::INTS}};
    case proto::VarType::INT32:
      return {{"int32_values", proto::INTS}};
    case proto::VarType::INT64:
      return {{"int64_values", proto::LONGS}};
    case proto::VarType::FP32:
      return {{"fp32_values", proto::FLOATS}};
    case proto::VarType::FP64:
      return {{"fp64_values", proto::FLOAT64S}};
    default:
      return std::nullopt;
  }
}

void DropUnusedVariables(ProgramDesc& program) {
  std::unordered_set<std::string> mentioned;
  for (BlockDesc& block : program.Blocks()) {
    for (OpDesc& op : block.Ops())
      op.EditVarNames([&](const std::string& name) { mentioned.insert(name); });
  }
  for (BlockDesc& block : program.Blocks()) {
    block.RemoveVarsIf(
        [&](const VarDesc& var) { return !var.Persistable() && !mentioned.contains(var.Name()); });
  }
}

}  // namespace pdesc::ops
