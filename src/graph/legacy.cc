// Reading and writing legacy ops.

#include <algorithm>

#include "desc/slots.h"
#include "graph/editor.h"
#include "graph/spelling.h"

namespace pdesc {
namespace {

using ops::Arg;
using ops::Param;
using ops::Refuse;

ops::Operands InSlot(absl::Span<const Use> uses, std::string_view slot) {
  ops::Operands tensors;
  for (const Use& use : slot.empty() ? absl::Span<const Use>() : uses) {
    if (use.value && use.slot == slot) tensors.push_back(use.value);
  }
  return tensors;
}

// A tensor for an attribute wins over the attribute itself.
void ReadRunTime(const Node& node, const Param& param, bool names_variables, Arg& arg) {
  ops::Operands one = InSlot(node.operands, param.tensor_slot);
  ops::Operands many = InSlot(node.operands, param.list_slot);
  if (one.empty() && many.empty() && names_variables)
    (node.op->GetAttrType(param.name) == proto::VAR ? one : many) =
        InSlot(node.operands, param.name);
  if (one.empty() && many.empty()) return;
  arg.in_pieces = one.empty() || (!many.empty() && param.Is(Param::kListFirst));
  arg.tensors = std::move(arg.in_pieces ? many : one);
  arg.is_constant = false;
  arg.is_spelled = !names_variables;
}

std::vector<std::string> NamesOf(const ops::Operands& tensors) {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const ops::Operand* tensor : tensors) {
    if (!tensor->var || !tensor->var->Tensor())
      Refuse("it uses a value that is not a plain tensor");
    names.push_back(tensor->var->Name());
  }
  return names;
}

void SetConstant(OpDesc& op, const Param& param, const Arg& arg) {
  if (!arg.words.empty())
    return op.SetAttr(param.name,
                      param.type == proto::STRING ? Attribute(arg.words[0]) : arg.words);
  Numbers numbers = arg.numbers;
  for (Number& number : numbers) number = param.Saturated(number);
  const std::optional<Attribute> value = AttributeOf(numbers, param.type);
  if (!value)
    Refuse("its ", param.name, " does not fit the legacy type ", proto::AttrType_Name(param.type));
  op.SetAttr(param.name, *value);
}

// Older runtimes want integers as int32 tensors of rank 1.
void Respell(const Param& param, Arg& arg, ops::Emit& emit) {
  for (const ops::Operand*& piece : arg.tensors) {
    if (param.type == proto::FLOAT) continue;
    piece = emit.Cast(piece, proto::VarType::INT32);
    if (ops::Call::DimsOf(piece).empty()) piece = emit.Reshape(piece, {1});
  }
  if (arg.in_pieces && param.list_slot.empty()) {
    arg = arg.tensors.size() == 1 ? arg.tensors[0] : emit.Op("concat", {{"X", arg.tensors}});
  } else if (!arg.in_pieces && param.tensor_slot.empty()) {
    const ops::Operand* whole = arg.tensors[0];
    const int64_t count = Product(ops::Call::DimsOf(whole)).declared();
    if (count < 0 || count > kMostElements) Refuse("the length of its ", param.name, " is unknown");
    arg.tensors.clear();
    arg.in_pieces = true;
    for (int64_t i = 0; i < count; ++i)
      arg.tensors.push_back(count == 1 ? whole : emit.Slice(whole, 0, i, i + 1));
  }
}

void SetRunTime(OpDesc& op, const Param& param, Arg arg, ops::Emit& emit) {
  if (param.tensor_slot.empty() && param.list_slot.empty())
    Refuse("its ", param.name, " is not a constant");
  // The slot wins, but some runtimes read the attribute all the same.
  SetConstant(op, param, arg.numbers.empty() && !IsListType(param.type) ? Arg(1) : arg);
  if (!arg.is_spelled) Respell(param, arg, emit);
  op.SetInput(arg.in_pieces ? param.list_slot : param.tensor_slot, NamesOf(arg.tensors));
}

bool UsesOneDnn(const OpDesc& op) {
  return std::ranges::any_of(op.Proto()->attrs(), [](const proto::OpDesc::Attr& attr) {
    return attr.b() && (attr.name() == "use_mkldnn" || attr.name() == "use_onednn");
  });
}

// Before Paddle 2.5, oneDNN's passes fused an op's neighbours into it and left its type as it was.
// Gives an attribute that says so and that the entry does not have, or null.
const proto::OpDesc::Attr* FusionBeyond(const ops::OpDef& def, const OpDesc& op) {
  if (!UsesOneDnn(op)) return nullptr;
  for (const auto& attr : op.Proto()->attrs()) {
    const bool is_set = attr.b() || !attr.s().empty() || attr.ints_size() > 0 ||
                        (attr.name() == "fused_output_scale" && attr.f() != 1);
    if (is_set && (attr.name().starts_with("fuse") || attr.name() == "activation_type") &&
        !def.Find(attr.name()))
      return &attr;
  }
  return nullptr;
}

}  // namespace

const ops::OpDef* EntryOfLegacy(const OpDesc& op) {
  const ops::OpDef* def = ops::FindOp(op.Type());
  const bool is_fused = (op.Type() == "conv2d" || op.Type() == "depthwise_conv2d") &&
                        UsesOneDnn(op) && (FusionBeyond(*def, op) || !InputsOf(op, "Bias").empty());
  return is_fused ? ops::FindOp("fused_conv2d") : def;
}

void ReadLegacy(const Node& node, ops::Call& call, Departures& departures) {
  const ops::OpDef& def = *node.def;
  size_t covered = 0;
  for (size_t i = 0; i < def.params.size(); ++i) {
    const Param& param = def.params[i];
    Arg& arg = call.args[i];
    if (param.Is(Param::kPirOnly) && (param.kind != Param::kAttribute)) continue;
    if (param.is_tensor()) {
      arg.tensors = InSlot(node.operands, param.name);
      arg.in_pieces = param.Is(Param::kList);
    } else {
      const proto::OpDesc::Attr* attr = node.op->FindAttr(param.name);
      const bool names_variables =
          attr && (attr->type() == proto::VAR || attr->type() == proto::VARS);
      if (attr && !names_variables) ReadAttribute(*attr, param, arg, departures);
      if (attr && param.Is(Param::kPirOnly)) CheckFixed(*attr, param, arg, departures);
      ReadRunTime(node, param, names_variables, arg);
    }
    covered += arg.tensors.size();
  }
  for (size_t i = 0; i < def.results.size(); ++i)
    call.outputs[i] = InSlot(node.results, def.results[i].name);
  if (const proto::OpDesc::Attr* fusion = FusionBeyond(def, *node.op))
    departures.push_back(
        {Departure::kFused, Cat("oneDNN has fused more into it, by ", Quote(fusion->name()))});
  for (const Use& use : covered == node.operands.size() ? absl::Span<const Use>() : node.operands) {
    const auto covers = [&](const Param& param) {
      return use.slot == param.name || use.slot == param.tensor_slot || use.slot == param.list_slot;
    };
    if (use.index == 0 && std::ranges::none_of(def.params, covers))
      departures.push_back(
          {Departure::kNotCovered, Cat("its input ", Quote(use.slot), " is unknown")});
  }
}

bool FitsLegacy(const ops::Call& call) {
  for (size_t i = 0; i < call.args.size(); ++i) {
    const Param& param = call.def().params[i];
    if (!param.is_tensor() && call.args[i].is_run_time() && param.tensor_slot.empty() &&
        param.list_slot.empty())
      return false;
  }
  return true;
}

void WriteLegacy(const ops::Call& call, Editor& editor) {
  const ops::OpDef& def = call.def();
  OpDesc op(def.name);
  for (size_t i = 0; i < def.params.size(); ++i) {
    const Param& param = def.params[i];
    const Arg& arg = call.At(i);
    if (param.Is(Param::kPirOnly) || (!arg.is_given() && param.Is(Param::kOptional))) continue;
    if (!arg.is_given())
      Refuse("it needs the ", param.is_tensor() ? "input " : "attribute ", param.name);
    if (param.is_tensor()) {
      op.SetInput(param.name, NamesOf(arg.tensors));
    } else {
      arg.is_constant ? SetConstant(op, param, arg) : SetRunTime(op, param, arg, editor);
    }
  }
  for (size_t i = 0; i < def.results.size(); ++i) {
    const ops::Result& result = def.results[i];
    const ops::Operands& tensors =
        result.same_as.empty() ? call.outputs[i] : call[result.same_as].tensors;
    if (!tensors.empty() &&
        !(result.Is(ops::Result::kOptional) && result.Is(ops::Result::kScratch) && call.spelling))
      op.SetOutput(result.name, NamesOf(tensors));
  }
  if (call.source && call.source->Type() == def.name) CopyOtherAttributes(call, op);
  const proto::OpDesc::Attr* scope = call.source ? call.source->FindAttr("struct_name") : nullptr;
  if (scope && !scope->s().empty()) op.SetAttr("op_namescope", scope->s());
  editor.block().AppendOp(op);
}

}  // namespace pdesc
