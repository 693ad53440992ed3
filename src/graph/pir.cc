// Reading and writing PIR ops.

#include <algorithm>
#include <charconv>

#include "desc/pir_names.h"
#include "graph/editor.h"
#include "graph/spelling.h"

namespace pdesc {
namespace {

using proto::PirSpelling;

// Adds the elements of a value that a constant op gives.
bool AddConstant(const Value& value, Numbers& numbers) {
  if (value.kind != Value::kResult || value.producer->role != Role::kConstant) return false;
  const proto::OpDesc::Attr* stored = value.producer->op->FindAttr("value");
  const proto::OpDesc::Attr* shape = value.producer->op->FindAttr("shape");
  const std::optional<Numbers> given = stored ? NumbersOf(*stored) : std::nullopt;
  const int64_t repeats = shape ? ElementCount(shape->longs()).value_or(INT64_MAX) : 1;
  if (!given || repeats > kMostElements || (shape && given->size() != 1)) return false;
  const DataType type = value.declared->lod_tensor().tensor().data_type();
  for (const Number& number : *given)
    numbers.insert(numbers.end(), static_cast<size_t>(repeats),
                   number.As(type).is_known() ? number.As(type) : number);
  return true;
}

void ReadOperand(const Use& use, const ops::Param& param, ops::Arg& arg, Departures& departures) {
  const absl::Span<Value* const> tensors = TensorsOf(use);
  arg.tensors.assign(tensors.begin(), tensors.end());
  arg.in_pieces = tensors.data() != &use.value;
  if (param.is_tensor() && arg.in_pieces != param.Is(ops::Param::kList) && !tensors.empty()) {
    departures.push_back(
        {Departure::kNotCovered, arg.in_pieces ? "it uses a value that is not a plain tensor"
                                               : "it uses a value that is not a list of tensors"});
  }
  if (param.is_tensor()) return;
  arg.is_constant =
      std::ranges::all_of(tensors, [&](const Value* v) { return AddConstant(*v, arg.numbers); });
  if (!arg.is_constant) arg.numbers.clear();
}

const ops::Arg* ImpliedBy(const ops::Spelling& spelling, const ops::Param& param) {
  for (const auto& [name, arg] : spelling.implied) {
    if (name == param.name) return &arg;
  }
  return nullptr;
}

bool IsOperandOf(const ops::Spelling& spelling, const ops::Param& param) {
  return std::ranges::count(spelling.operands, param.name) > 0;
}

size_t PositionOf(const Use& use) {
  size_t position = SIZE_MAX;
  std::from_chars(use.slot.data(), use.slot.data() + use.slot.size(), position);
  return use.kind == Use::kNamed && use.value ? position : SIZE_MAX;
}

bool CanSpell(const ops::Spelling& spelling, const ops::Call& call) {
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ops::Param& param = call.def().params[i];
    const ops::Arg& arg = call.args[i];
    const ops::Arg* only =
        param.Is(ops::Param::kLegacyOnly) ? &param.fallback : ImpliedBy(spelling, param);
    if (IsOperandOf(spelling, param)) continue;
    if (arg.is_run_time() ||
        (only && (only->is_given() ? call.At(i).numbers != only->numbers : arg.is_given())))
      return false;
  }
  return true;
}

void SetSpelled(OpDesc& op, std::string_view name, const Attribute& value, PirSpelling::Kind kind) {
  op.SetAttr(name, value);
  if (kind != PirSpelling::PLAIN)
    op.Proto()->mutable_attrs()->rbegin()->mutable_pir()->set_kind(kind);
}

void SetPlace(OpDesc& op) {
  SetSpelled(op, "place", R"({"#":"1.a_place","D":[0,0,""]})", PirSpelling::JSON);
}

proto::AttrType TypeInPir(const ops::Param& param, const ops::Arg& arg, int64_t version) {
  const bool whole = std::ranges::none_of(arg.numbers, &Number::is_real);
  if (param.type == proto::SCALARS) return whole ? proto::LONGS : proto::FLOAT64S;
  // Version 0 is a development build, newer than any release.
  if (param.wide_since == INT64_MAX || (version != 0 && version < param.wide_since))
    return param.type;
  // A scalar for a tensor of any type keeps its own.
  if (param.type == proto::FLOAT)
    return whole && param.wide_since == 0 ? proto::LONG : proto::FLOAT64;
  return param.type == proto::FLOATS ? proto::FLOAT64S : proto::LONGS;
}

void SetPirAttribute(OpDesc& op, std::string_view name, const ops::Param& param,
                     const ops::Arg& arg, int64_t version) {
  // It is what older exports write for channels first.
  if (!arg.words.empty())
    return op.SetAttr(name, arg.words[0] == "AnyLayout" ? "NCHW" : arg.words[0]);
  const std::optional<Attribute> value = AttributeOf(arg.numbers, TypeInPir(param, arg, version));
  if (!arg.is_constant || !value) ops::Refuse("its ", param.name, " is missing or does not fit");
  if (param.kind != ops::Param::kDataType)
    return SetSpelled(
        op, name, *value,
        param.Is(ops::Param::kIntArray) ? PirSpelling::INT_ARRAY : PirSpelling::PLAIN);
  const int type = std::get<int32_t>(*value);
  SetSpelled(op, name,
             type < 0 ? "Undefined(ALL_DTYPE)"
                      : std::string(DataTypeName(static_cast<DataType>(type & 63))),
             PirSpelling::DATA_TYPE);
}

// Declares a vector of these tensors, and gives its name.
std::string DeclareVector(const ops::Operands& tensors, Editor& editor) {
  proto::VarDesc vector;
  vector.set_name(editor.names().Fresh("vector"));
  vector.mutable_type()->set_type(proto::VarType::TUPLE);
  for (const ops::Operand* tensor : tensors)
    *vector.mutable_type()->add_pir_elements() = *tensor->declared;
  *editor.block().Var(vector.name()) = VarDesc(vector);
  return vector.name();
}

// The name of the value for an operand, if it has one.
std::vector<std::string> PirOperand(const ops::Param& param, ops::Arg arg, Editor& editor) {
  using proto::VarType;
  if (arg.tensors.empty() && arg.is_constant) {
    const bool whole = std::ranges::none_of(arg.numbers, &Number::is_real);
    arg = IsListType(param.type)
              ? editor.Op("assign_value", {{"dtype", VarType::INT64}, {"values", arg.numbers}})
              : editor.Op("fill_constant", {{"dtype", whole ? VarType::INT64 : VarType::FP64},
                                            {"shape", 1},
                                            {"value", arg.numbers}});
  }
  if (std::ranges::any_of(arg.tensors, [](const ops::Operand* tensor) { return !tensor->var; }))
    ops::Refuse("its ", param.name, " is part of a vector");
  if (arg.tensors.empty()) return {};
  if (!arg.in_pieces) return {arg.tensors[0]->var->Name()};
  const std::string vector = DeclareVector(arg.tensors, editor);
  OpDesc combine(kPirCombine, {}, {{"0", {vector}}});
  for (size_t i = 0; i < arg.tensors.size(); ++i)
    combine.SetInput(std::to_string(i), {arg.tensors[i]->var->Name()});
  editor.block().AppendOp(combine);
  return {vector};
}

// Appends the op, and after it those that take its vectors apart.
void AppendWithResults(OpDesc& op, const ops::Call& call, bool is_again, Editor& editor) {
  const std::vector<ops::Result>& results = call.def().results;
  std::vector<OpDesc> splits;
  for (size_t i = 0; i < results.size() && !results[i].Is(ops::Result::kLegacyOnly); ++i) {
    const std::string slot = std::to_string(i);
    const ops::Operands& tensors = call.outputs[i];
    if (!results[i].Is(ops::Result::kList)) {
      op.SetOutput(slot, {tensors[0]->var->Name()});
    } else if (tensors[0]->var) {
      const std::string vector = DeclareVector(tensors, editor);
      op.SetOutput(slot, {vector});
      splits.push_back(OpDesc(kPirSplit, {{"0", {vector}}}, {}));
      for (size_t k = 0; k < tensors.size(); ++k)
        splits.back().SetOutput(std::to_string(k), {tensors[k]->var->Name()});
    } else if (is_again) {
      op.SetOutput(slot, RepeatedToVector(OutputsOf(*call.source, slot)));
    } else {
      ops::Refuse("its results are a vector");
    }
  }
  editor.block().AppendOp(op);
  for (const OpDesc& split : splits) editor.block().AppendOp(split);
}

}  // namespace

void ReadPir(const Node& node, ops::Call& call, Departures& departures) {
  const ops::OpDef& def = *node.def;
  const ops::Spelling& spelling = *node.spelling;
  const auto not_covered = [&](const auto&... why) {
    departures.push_back({Departure::kNotCovered, Cat(why...)});
  };
  for (const Use& use : node.operands) {
    const size_t position = PositionOf(use);
    if (position >= spelling.operands.size()) continue;
    ReadOperand(use, *def.Find(spelling.operands[position]), call[spelling.operands[position]],
                departures);
  }
  // An op in place that reads nothing still has the operand that it overwrites.
  if (const auto count = static_cast<size_t>(node.op->Proto()->inputs_size());
      count > std::max<size_t>(spelling.operands.size(), node.op->Type().ends_with('_') ? 1 : 0))
    not_covered("it has ", Counted(count, "operand"), ", not ", spelling.operands.size());

  absl::InlinedVector<const proto::OpDesc::Attr*, 16> read;
  for (size_t i = 0; i < def.params.size(); ++i) {
    const ops::Param& param = def.params[i];
    if (param.is_tensor()) continue;
    if (IsOperandOf(spelling, param)) {
      if (!call.args[i].is_given())
        departures.push_back(
            {Departure::kMissingOperand, Cat("it has no operand for ", param.name)});
    } else if (const ops::Arg* implied = ImpliedBy(spelling, param)) {
      call.args[i] = *implied;
    } else if (const proto::OpDesc::Attr* attr = node.op->FindAttr(PirNameOf(spelling, param))) {
      ReadAttribute(*read.emplace_back(attr), param, call.args[i], departures);
      CheckFixed(*attr, param, call.args[i], departures);
    } else if (!param.Is(ops::Param::kLegacyOnly | ops::Param::kPirOnly)) {
      not_covered("it lacks the attribute ", PirNameOf(spelling, param));
    }
  }
  for (const auto& attr : node.op->Proto()->attrs()) {
    if (std::ranges::count(read, &attr) == 0 && !IsBookkeeping(attr) &&
        !ParamFor(node, attr.name()) && std::ranges::count(spelling.ignored, attr.name()) == 0)
      not_covered("its attribute ", Quote(attr.name()), " is unknown");
  }

  for (const Use& use : node.results) {
    const absl::Span<Value* const> tensors = TensorsOf(use);
    if (PositionOf(use) < def.results.size())
      call.outputs[PositionOf(use)].assign(tensors.begin(), tensors.end());
  }
  if (const auto count = static_cast<size_t>(node.op->Proto()->outputs_size());
      count > def.results.size() || call.outputs[0].empty())
    not_covered("it has ", Counted(count, "result"), ", not ", def.results.size());
}

bool FitsPir(const ops::Call& call) {
  return std::ranges::any_of(call.def().pir, [&](const auto& one) { return CanSpell(one, call); });
}

void WritePir(const ops::Call& call, Editor& editor) {
  const ops::OpDef& def = call.def();
  const auto fits = [&](const ops::Spelling& spelling) { return CanSpell(spelling, call); };
  const auto first = std::ranges::find_if(def.pir, fits);
  if (first == def.pir.end()) ops::Refuse("PIR has no spelling for this form of ", def.name);
  const ops::Spelling& spelling = call.spelling && fits(*call.spelling) ? *call.spelling : *first;

  OpDesc op(Cat("pd_op.", spelling.name));
  for (size_t i = 0; i < spelling.operands.size(); ++i) {
    const std::string_view name = spelling.operands[i];
    op.SetInput(std::to_string(i), PirOperand(*def.Find(name), call[name], editor));
  }
  for (size_t i = 0; i < def.params.size(); ++i) {
    const ops::Param& param = def.params[i];
    if (param.is_tensor() || param.Is(ops::Param::kLegacyOnly) || IsOperandOf(spelling, param) ||
        ImpliedBy(spelling, param))
      continue;
    SetPirAttribute(op, PirNameOf(spelling, param), param, call.At(i),
                    editor.program().Proto()->pir().version());
  }
  if (spelling.has_place) SetPlace(op);
  const bool is_again = call.source && call.spelling == &spelling;
  if (is_again) CopyOtherAttributes(call, op);
  AppendWithResults(op, call, is_again, editor);
}

void SetPositional(OpDesc& op, const ops::Operands& operands, const ops::Operands& results) {
  for (size_t i = 0; i < operands.size(); ++i)
    op.SetInput(std::to_string(i), {operands[i]->var->Name()});
  for (size_t i = 0; i < results.size(); ++i)
    op.SetOutput(std::to_string(i), {results[i]->var->Name()});
}

void SetPirDataType(OpDesc& op, std::string_view name, DataType type) {
  SetSpelled(op, name, std::string(DataTypeName(type)), PirSpelling::DATA_TYPE);
}

ProgramDesc EmptyPir(int64_t version) {
  ProgramDesc program;
  proto::ProgramDesc message = *program.Proto();
  message.mutable_pir()->set_version(version);
  message.mutable_pir()->set_trainable(true);
  program.CopyFrom(message);
  return program;
}

OpDesc PirParameter(const std::string& name) {
  OpDesc op(kPirParameter, {}, {{"0", {name}}}, {{"parameter_name", name}});
  op.SetAttr("is_parameter", true);
  op.SetAttr("persistable", true);
  op.Proto()->mutable_attrs()->rbegin()->mutable_pir()->set_list(PirSpelling::OA);
  return op;
}

OpDesc PirInput(const std::string& name, const VarDesc& var) {
  OpDesc op(kPirData, {}, {{"0", {var.Name()}}}, {{"name", name}});
  SetSpelled(op, "shape", var.GetShape(), PirSpelling::INT_ARRAY);
  SetPirDataType(op, "dtype", var.GetDataType());
  SetPlace(op);
  return op;
}

}  // namespace pdesc
