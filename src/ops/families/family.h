#pragma once

// The words that entries are written in.

#include <algorithm>
#include <cmath>

#include "ops/onnx.h"
#include "ops/term.h"

namespace pdesc::ops {

using proto::VarType;

// The families, one to a file.
std::vector<OpDef> ActivationOps();
std::vector<OpDef> ArithmeticOps();
std::vector<OpDef> ConstantOps();
std::vector<OpDef> DetectionOps();
std::vector<OpDef> ImageOps();
std::vector<OpDef> IndexingOps();
std::vector<OpDef> JoiningOps();
std::vector<OpDef> LayerOps();
std::vector<OpDef> LayoutOps();
std::vector<OpDef> QuantizingOps();
std::vector<OpDef> ReductionOps();
std::vector<OpDef> SequenceOps();
// Those in ops/composites, most of whose ops have a definition.
std::vector<OpDef> AlgebraOps();
std::vector<OpDef> AlignmentOps();
std::vector<OpDef> ArrangingOps();
std::vector<OpDef> AttentionOps();
std::vector<OpDef> CountingOps();
std::vector<OpDef> FileOps();
std::vector<OpDef> FunctionOps();
std::vector<OpDef> FusedOps();
std::vector<OpDef> LogicOps();
std::vector<OpDef> LossOps();
std::vector<OpDef> MakingOps();
std::vector<OpDef> OneDnnOps();
std::vector<OpDef> OrderingOps();
std::vector<OpDef> PickingOps();
std::vector<OpDef> RandomOps();
std::vector<OpDef> RegionOps();
std::vector<OpDef> SignalOps();
std::vector<OpDef> SpecialOps();
std::vector<OpDef> StatisticOps();
std::vector<OpDef> WindowOps();
std::vector<OpDef> YoloLossOps();

inline Param Data(std::string_view name = "X") { return {name, Param::kData}; }
inline Param Indices(std::string_view name) { return {name, Param::kIndex}; }
inline Param Input(std::string_view name) { return {name, Param::kTensor}; }
inline Param Maybe(std::string_view name) { return Input(name).Optional(); }

// Attributes, each with its default if it has one.
template <proto::AttrType kType>
struct AttributeOfType {
  Param operator()(std::string_view name, Arg fallback = {}) const {
    return {name, Param::kAttribute, kType, std::move(fallback)};
  }
};
inline constexpr AttributeOfType<proto::BOOLEAN> Flag;
inline constexpr AttributeOfType<proto::INT> Int;
inline constexpr AttributeOfType<proto::INTS> IntList;
inline constexpr AttributeOfType<proto::LONG> Long;
inline constexpr AttributeOfType<proto::LONGS> LongList;
inline constexpr AttributeOfType<proto::FLOAT> Float;
inline constexpr AttributeOfType<proto::FLOATS> FloatList;
inline constexpr AttributeOfType<proto::STRING> Text;
inline constexpr AttributeOfType<proto::STRINGS> TextList;

inline Param Dtype(std::string_view name, Arg fallback = {}) {
  return {name, Param::kDataType, proto::INT, std::move(fallback)};
}

inline Param Layout(std::string_view name, const char* fallback = "NCHW") {
  return Text(name, fallback).OneOf({"NCHW", "NHWC", "AnyLayout"});
}

// For an op that takes any rank.
inline Param AnyLayout(std::string_view name, const char* fallback = "NCHW") {
  return Text(name, fallback)
      .OneOf({"NCHW", "NHWC", "NCDHW", "NDHWC", "NCL", "NLC", "NC", "AnyLayout"});
}

// Paddle 2.6 has dropped these attributes, and other runtimes still read them.
inline constexpr unsigned kDropped = Param::kLegacyOnly | Param::kInternal;

// The data type in an attribute, or else `otherwise` if that is -1.
inline DataType TypeIn(const Call& c, std::string_view name, DataType otherwise = VarType::FP32) {
  const int64_t number = c.Int(name);
  if (number < 0) return otherwise;
  Require(number < 64 && IsDataType(static_cast<DataType>(number)), number, " is not a data type");
  return static_cast<DataType>(number);
}

inline DataType FromDtype(const Call& c) { return TypeIn(c, "dtype"); }

inline DataType RealType(const Call& c) { return PartOf(c.Tensor()->fact.type); }

inline OpDef WithOnnx(OpDef def, OnnxRule rule) { return def.onnx = rule, def; }

inline OpDef WithDefinition(OpDef def, Definition define) { return def.define = define, def; }
inline OpDef ForPir(OpDef def, void (*rule)(Call&, Emit&)) { return def.for_pir = rule, def; }
// For an op that Paddle 2.6 lacks. Its params go by the names that Paddle 3 has for them.
inline OpDef Newer(OpDef def) { return def.finish = Define, def.is_hidden = true, def; }
// As `finish`, where Paddle 3 has given the op more to do.
inline void DefineIfFromPir(Call& c, Emit&) { c.needs_definition = c.spelling != nullptr; }

inline void SameShape(Call& c) { c.Out(c.In()); }
inline void LikeInput(Call& c) { c.Out(c.In(c.def().params[0].name)); }
inline void OfThatShape(Call& c) { c.Out(AsSizes(c.Values("shape"))); }

inline void RefuseSharedClasses(const Call& c) {
  if (c.Int("nranks") != 1) Refuse("its classes are shared among several devices");
}

// PIR promotes mixed types; legacy ops do not.
inline void CastData(Call& c, Emit& emit) {
  for (size_t i = 0; i < c.args.size(); ++i) {
    if (c.def().params[i].kind == Param::kData) emit.CastAll(c.args[i], c.Type());
  }
}

// Makes these attributes, which are axes of `input`, positive. In some legacy ops Paddle misreads a
// negative axis: it returns other elements, or crashes.
inline void CountFromFront(Call& c, std::string_view input, const Words& attrs) {
  for (const std::string_view name : attrs) {
    if (!c.Takes(name) || !std::as_const(c)[name].is_constant) continue;
    Ints axes = c.Integers(name);
    for (int64_t& axis : axes) axis += axis < 0 ? std::ssize(c.In(input)) : 0;
    c[name] = axes;
  }
}

inline std::vector<Param> operator+(std::vector<Param> params, const std::vector<Param>& more) {
  params.insert(params.end(), more.begin(), more.end());
  return params;
}

}  // namespace pdesc::ops
