#include "graph/spelling.h"

#include <algorithm>

namespace pdesc {
namespace {

const ops::Param* ParamNamed(const ops::OpDef& def, const ops::Spelling* spelling,
                             std::string_view attribute) {
  for (const ops::Param& param : def.params) {
    if (!param.is_tensor() && (spelling ? PirNameOf(*spelling, param) : param.name) == attribute)
      return &param;
  }
  return nullptr;
}

// Paddle converts between widths, and takes an empty list of any type.
bool Suits(const proto::OpDesc::Attr& attr, const Numbers& numbers, const ops::Param& param) {
  if (param.type == proto::STRING) return false;
  if (!IsListType(param.type) && numbers.size() != 1) return false;
  if (numbers.empty() || param.type == proto::SCALARS) return true;
  return param.type != proto::STRINGS && (IsRealType(param.type) || !IsRealType(attr.type()));
}

}  // namespace

std::string_view PirNameOf(const ops::Spelling& spelling, const ops::Param& param) {
  for (const auto& [own, pir] : spelling.renamed) {
    if (own == param.name) return pir;
  }
  return param.name;
}

const ops::Param* ParamFor(const Node& node, std::string_view attribute) {
  return node.def ? ParamNamed(*node.def, node.spelling, attribute) : nullptr;
}

void ReadAttribute(const proto::OpDesc::Attr& attr, const ops::Param& param, ops::Arg& arg,
                   Departures& departures) {
  if (attr.type() == param.type && attr.type() == proto::STRING) {
    arg = attr.s();
    if (std::string why = param.WhyNot(attr.s()); !why.empty())
      departures.push_back({Departure::kUnknownWord, std::move(why)});
  } else if (attr.type() == param.type && attr.type() == proto::STRINGS) {
    arg.words = RepeatedToVector(attr.strings());
    arg.is_constant = true;
  } else if (std::optional<Numbers> numbers = NumbersOf(attr);
             numbers && Suits(attr, *numbers, param)) {
    arg = *std::move(numbers);
  } else if (attr.pir().kind() == proto::PirSpelling::JSON) {
    departures.push_back(
        {Departure::kNotCovered,
         Cat("its ", attr.name(), " is complex, or in another form that only PIR has")});
  } else {
    // A complex number, or a form that only PIR or a newer Paddle has, is no fault.
    const bool is_foreign =
        attr.type() >= proto::SCALAR || attr.pir().kind() != proto::PirSpelling::PLAIN;
    departures.push_back({is_foreign ? Departure::kNotCovered : Departure::kAttributeType,
                          Cat("its ", attr.name(), " is ", proto::AttrType_Name(attr.type()),
                              ", which does not fit the type ", proto::AttrType_Name(param.type))});
  }
}

void CheckFixed(const proto::OpDesc::Attr& attr, const ops::Param& param, const ops::Arg& arg,
                Departures& departures) {
  const ops::Arg& only = param.fallback;
  if (!param.Is(ops::Param::kFixed) || (arg.numbers == only.numbers && arg.words == only.words))
    return;
  departures.push_back({Departure::kNotCovered,
                        Cat("its ", attr.name(), " is not ",
                            only.words.empty() ? Cat(only.numbers[0].real()) : only.words[0])});
}

ops::Call CallOf(const Node& node, Departures* departures) {
  ops::Call call(*node.def);
  call.source = node.op;
  call.spelling = node.spelling;
  Departures ignored;
  Departures& found = departures ? *departures : ignored;
  (node.spelling ? ReadPir : ReadLegacy)(node, call, found);
  for (size_t i = 0; departures && i < call.args.size(); ++i) {
    const ops::Param& param = node.def->params[i];
    if (param.is_tensor() && !param.Is(ops::Param::kOptional) && call.args[i].tensors.empty())
      found.push_back({Departure::kMissingOperand, Cat("it has no operand for ", param.name)});
  }
  return call;
}

void ForgetUnreadResults(ops::Call& call) {
  const auto is_read = [](const ops::Operand* x) { return static_cast<const Value*>(x)->is_read; };
  for (ops::Operands& tensors : absl::MakeSpan(call.outputs).subspan(1)) {
    if (std::ranges::none_of(tensors, is_read)) tensors.clear();
  }
}

void CopyOtherAttributes(const ops::Call& call, OpDesc& op) {
  for (const auto& attr : call.source->Proto()->attrs()) {
    if (!ParamNamed(call.def(), call.spelling, attr.name()) && !op.HasAttr(attr.name()))
      *op.Proto()->add_attrs() = attr;
  }
}

}  // namespace pdesc
