#include "onnx/operators.h"

#include <absl/container/flat_hash_map.h>
#include <glog/logging.h>

#include "ops/onnx.h"

namespace pdesc::onnx {
namespace {

using ops::kAllTypes, ops::kBool, ops::kFloat32, ops::kFloats, ops::kInts, ops::kWide;
using proto::VarType;

constexpr unsigned kEach = ~0U;

struct Width {
  DataType type;
  unsigned set;
  int digits;  // Binary ones, that it holds exactly.
};

// ONNX Runtime casts float16 by itself where it has no kernel.
constexpr auto kWidths = std::to_array<Width>({{VarType::BOOL, kBool, 1},
                                               {VarType::UINT8, ops::kUint8, 8},
                                               {VarType::INT8, ops::kInt8, 7},
                                               {VarType::INT16, ops::kInt16, 15},
                                               {VarType::INT32, kInts, 31},
                                               {VarType::INT64, kInts, 63},
                                               {VarType::FP16, kFloat32, 11},
                                               {VarType::FP32, kFloat32, 24},
                                               {VarType::FP64, ops::kFloat64, 53}});

const Width& WidthOf(DataType type) {
  const auto* const found = std::ranges::find(kWidths, type, &Width::type);
  if (found == kWidths.end()) ops::Refuse("it is of ", DataTypeName(type));
  return *found;
}

std::vector<Operator> AllOperators() {
  std::vector<Operator> all;
  const auto add = [&](const ops::Words& types, Operator like) {
    for (const std::string_view type : types) all.emplace_back(like).type = type;
  };
  add({"Cast", "Expand", "Flatten", "Gather", "GatherElements", "GatherND", "Identity", "Reshape",
       "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"},
      {});
  add({"Concat"}, {{}, kAllTypes, kEach});
  add({"ScatterElements"}, {{}, kAllTypes, 0b101});
  add({"ScatterND"}, {{}, kBool | kWide, 0b101});
  add({"BitwiseAnd", "BitwiseOr", "BitwiseXor"}, {{}, ops::kReals & ~kFloats, kEach, {}, 18});
  add({"Unique"}, {{}, kWide});
  add({"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "RandomNormalLike",
       "RandomUniformLike", "Sinh", "Tan"},
      {{}, kFloat32});
  add({"MaxRoiPool"}, {{}, kFloat32, kEach});
  add({"RoiAlign"}, {{}, kFloats, 0b11});
  add({"Shape", "Size"}, {.result = VarType::INT64});
  add({"Abs", "CumSum", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum", "Sign",
       "TopK"},
      {{}, kWide});
  add({"Add", "Div", "MatMul", "Mod", "Mul", "Range", "Sub"}, {{}, kWide, kEach});
  add({"Max", "Min", "Pow"}, {.types = kWide, .typed_inputs = kEach, .integers_since = 12});
  add({"Clip"}, {.types = kInts | kFloat32, .typed_inputs = kEach, .integers_since = 12});
  add({"Where"}, {{}, kWide, 0b110});
  add({"Pad"}, {{}, kWide, 0b101});
  add({"Trilu"}, {.types = kBool | kWide, .since = 14});
  add({"ArgMax", "ArgMin"}, {{}, kWide, 1, VarType::INT64});
  add({"NonZero"}, {{}, kBool, 1, VarType::INT64});
  add({"Equal"}, {{}, kBool | kWide, kEach, VarType::BOOL});
  add({"Greater", "Less"}, {{}, kWide, kEach, VarType::BOOL});
  add({"GreaterOrEqual", "LessOrEqual"}, {{}, kWide, kEach, VarType::BOOL, 12});
  add({"And", "Not", "Or", "Xor"}, {{}, kBool, kEach});
  add({"BatchNormalization", "Ceil", "Cos", "DepthToSpace", "Exp", "Floor", "Log", "LogSoftmax",
       "MaxPool", "Reciprocal", "Relu", "Round", "Sigmoid", "Sin", "Softmax", "Sqrt", "Tanh"},
      {{}, kFloats, kEach});
  add({"LayerNormalization"}, {{}, kFloats, kEach, {}, 17});
  add({"AveragePool", "Conv", "ConvTranspose", "Elu", "Erf", "GlobalAveragePool", "GlobalMaxPool",
       "HardSigmoid", "InstanceNormalization", "LeakyRelu", "PRelu", "Softplus"},
      {{}, kFloat32, kEach});
  add({"HardSwish"}, {{}, kFloat32, 1, {}, 14});
  add({"GridSample"}, {{}, kFloat32, kEach, {}, 16});
  add({"Gelu"}, {{}, kFloat32, 1, {}, 20});
  add({"Resize"}, {{}, kFloat32 | ops::kBytes});
  add({"GRU", "LSTM", "RNN"}, {{}, kFloat32, ~0b10000U});
  add({"NonMaxSuppression"}, {{}, kFloat32, 0b11, VarType::INT64});
  add({"QuantizeLinear"}, {{}, kFloat32, 1, VarType::INT8});
  add({"DequantizeLinear"}, {{}, ops::kInt8, 1, VarType::FP32});
  return all;
}

}  // namespace

bool HoldsEvery(DataType to, DataType from) {
  const bool loses_sign =
      (to == VarType::UINT8 || to == VarType::BOOL) && to != from && from != VarType::BOOL;
  return WidthOf(to).digits >= WidthOf(from).digits && !loses_sign &&
         (!(WidthOf(from).set & kFloats) || (WidthOf(to).set & kFloats));
}

DataType Promoted(DataType a, DataType b) { return &WidthOf(a) < &WidthOf(b) ? b : a; }

DataType Operator::TypeFor(DataType own, int opset) const {
  const unsigned offered = opset < integers_since ? types & kFloats : types;
  if (offered & WidthOf(own).set) return own;
  for (const Width& width : kWidths) {
    if ((offered & width.set) && width.type != VarType::FP16 && HoldsEvery(width.type, own))
      return width.type;
  }
  if (own == VarType::FP64 && (offered & kFloat32)) return VarType::FP32;
  if (opset < integers_since)
    throw ops::NeedsOpset{{Cat("it needs opset ", integers_since)}, integers_since};
  ops::Refuse("ONNX has no ", type, " of ", DataTypeName(own));
}

const Operator& OperatorNamed(std::string_view type) {
  static const auto* const by_type = [] {
    auto* index = new absl::flat_hash_map<std::string_view, Operator>;
    for (const Operator& one : AllOperators()) (*index)[one.type] = one;
    return index;
  }();
  const auto found = by_type->find(type);
  CHECK(found != by_type->end()) << "there is no operator " << type;
  return found->second;
}

}  // namespace pdesc::onnx
