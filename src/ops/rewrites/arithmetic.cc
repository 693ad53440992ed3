// Elementwise ops, spelled with simpler ones.

#include <absl/strings/numbers.h>

#include "ops/rewrites/rewrite.h"

namespace pdesc::ops {
namespace {

using proto::VarType;

void Finish(const OpDesc& op, Emitter& emit, const std::string& result) {
  emit.Redirect(result, OutputOf(op));
}

// relu(x) + alpha * (x - relu(x))
void MendPrelu(const OpDesc& op, Emitter& emit) {
  const std::string x = InputOf(op);
  std::string alpha = InputOf(op, "Alpha");
  int axis = -1;
  if (StringAttr(op, "mode") == "channel") {
    alpha = emit.Reshape(alpha, {ElementCount(emit.TypeOf(alpha).dims).value_or(-1)});
    if (!StringAttr(op, "data_format").ends_with('C')) axis = 1;
  }
  const std::string positive = emit.Unary("relu", x);
  const std::string negative =
      emit.Binary("elementwise_mul", emit.Binary("elementwise_sub", x, positive), alpha, axis);
  Finish(op, emit, emit.Binary("elementwise_add", positive, negative));
}

// Paddle's threshold only guards against overflow, so any that is large gives the same.
void MendMish(const OpDesc& op, Emitter& emit) {
  if (NumberAttr(op, "threshold", 20) < 10) throw NoRule{"its threshold is small enough to matter"};
  const std::string soft =
      emit.Unary("softplus", InputOf(op), {{"beta", 1.0F}, {"threshold", 20.0F}});
  Finish(op, emit, emit.Binary("elementwise_mul", InputOf(op), emit.Unary("tanh", soft)));
}

std::string FilledLike(Emitter& emit, const std::string& x, double value) {
  return emit.Unary(
      "fill_any_like", x,
      {{"value", static_cast<float>(value)}, {"dtype", static_cast<int>(emit.TypeOf(x).type)}});
}

std::string Where(Emitter& emit, const std::string& x, double threshold, const std::string& above,
                  const std::string& otherwise) {
  const std::string is_above =
      emit.Apply("greater_than", {{"X", {x}}, {"Y", {FilledLike(emit, x, threshold)}}},
                 {VarType::BOOL, emit.TypeOf(x).dims}, {{"axis", -1}});
  return emit.Apply("where", {{"Condition", {is_above}}, {"X", {above}}, {"Y", {otherwise}}},
                    emit.TypeOf(x));
}

void MendThresholdedRelu(const OpDesc& op, Emitter& emit) {
  // OpenVINO cannot select between scalars, so one goes through shape [1].
  const TensorType type = emit.TypeOf(InputOf(op));
  const std::string x = type.dims.empty() ? emit.Reshape(InputOf(op), {1}) : InputOf(op);
  const std::string result =
      Where(emit, x, NumberAttr(op, "threshold", 1), x, FilledLike(emit, x, 0));
  Finish(op, emit,
         type.dims.empty()
             ? emit.Apply("squeeze2", {{"X", {result}}}, type, {{"axes", Narrowed({0})}})
             : result);
}

bool HasUnusualSoftplus(const OpDesc& op, const Emitter&) {
  return NumberAttr(op, "beta", 1) != 1 || NumberAttr(op, "threshold", 20) != 20;
}

void MendSoftplus(const OpDesc& op, Emitter& emit) {
  const auto beta = static_cast<float>(NumberAttr(op, "beta", 1));
  const std::string scaled = emit.Scale(InputOf(op), beta);
  const std::string soft =
      emit.Scale(emit.Unary("softplus", scaled, {{"beta", 1.0F}, {"threshold", 20.0F}}), 1 / beta);
  Finish(op, emit, Where(emit, scaled, NumberAttr(op, "threshold", 20), InputOf(op), soft));
}

void MendSquare(const OpDesc& op, Emitter& emit) {
  Finish(op, emit, emit.Binary("elementwise_mul", InputOf(op), InputOf(op)));
}

bool HasTensorBounds(const OpDesc& op, const Emitter&) { return Fed(op, "Min") || Fed(op, "Max"); }

void MendClip(const OpDesc& op, Emitter& emit) {
  std::string x = InputOf(op);
  const DataType type = emit.TypeOf(x).type;
  for (const auto& [slot, attr, op_type] :
       {std::tuple("Min", "min", "elementwise_max"), std::tuple("Max", "max", "elementwise_min")}) {
    x = emit.Binary(op_type, x,
                    Fed(op, slot) ? emit.Cast(InputOf(op, slot), type)
                                  : FilledLike(emit, x, NumberAttr(op, attr)));
  }
  Finish(op, emit, x);
}

// A name matters at the edges of a block, and feeds and fetches stand at its two ends.
bool IsIdentityDropout(const OpDesc& op, const Emitter& emit) {
  if (IntAttr(op, "is_test") == 0 || StringAttr(op, "dropout_implementation") != "upscale_in_train")
    return false;
  const auto ops = emit.block().Ops();
  bool at_edge = emit.block().ID() != 0;
  for (size_t i = 0; i < ops.size() && ops[i].Type() == "feed"; ++i)
    at_edge |= ops[i].OutputOrEmpty("Out") == op.InputOrEmpty("X");
  for (size_t i = ops.size(); i-- > 0 && ops[i].Type() == "fetch";)
    at_edge |= ops[i].InputOrEmpty("X") == op.InputOrEmpty("X");
  return at_edge;
}

void MendDropout(const OpDesc& op, Emitter& emit) { emit.Assign(InputOf(op), OutputOf(op)); }

bool IsTraining(const OpDesc& op, const Emitter&) {
  return IntAttr(op, "use_global_stats") == 0 &&
         (IntAttr(op, "is_test") == 0 || IntAttr(op, "trainable_statistics") != 0);
}

bool RoundsDown(const OpDesc&, const Emitter& emit) {
  return emit.block().Program()->Version() >= 2'005'000;
}

// (x - x mod y) / y, which needs no rounding.
void MendFloorDivision(const OpDesc& op, Emitter& emit) {
  const auto apply = [&](std::string_view op_type, const std::string& x, const std::string& y,
                         int axis) {
    return emit.Apply(op_type, {{"X", {x}}, {"Y", {y}}}, emit.TypeOf(OutputOf(op)),
                      {{"axis", axis}});
  };
  const int axis = Narrowed({IntAttr(op, "axis", -1)})[0];
  const std::string multiple =
      apply("elementwise_sub", InputOf(op),
            apply("elementwise_mod", InputOf(op), InputOf(op, "Y"), axis), -1);
  Finish(op, emit, apply("elementwise_floordiv", multiple, InputOf(op, "Y"), axis));
}

bool HasReserveSpace(const OpDesc& op, const Emitter&) {
  return !op.OutputOrEmpty("ReserveSpace").empty();
}

void MendReserveSpace(const OpDesc& op, Emitter& emit) {
  OpDesc plain = op;
  plain.RemoveOutput("ReserveSpace");
  emit.Append(plain);
}

bool FillsRank0(const OpDesc& op, const Emitter& emit) {
  return emit.TypeOf(OutputOf(op)).dims.empty() && emit.TypeOf(InputOf(op)).dims.empty();
}

void MendFillRank0(const OpDesc& op, Emitter& emit) {
  const auto type = static_cast<int>(emit.TypeOf(OutputOf(op)).type);
  emit.Append(OpDesc("fill_constant", {}, {{"Out", {OutputOf(op)}}},
                     {{"dtype", type},
                      {"shape", Dims()},
                      {"value", static_cast<float>(NumberAttr(op, "value"))}}));
}

bool HasInexactValue(const OpDesc& op, const Emitter&) {
  double exact = 0;
  return !Fed(op, "ValueTensor") && absl::SimpleAtod(StringAttr(op, "str_value"), &exact) &&
         !std::isnan(exact) &&
         (IsIntegral(DataTypeAttr(op)) ? exact : static_cast<float>(exact)) !=
             NumberAttr(op, "value");
}

void MendFill(const OpDesc& op, Emitter& emit) {
  double exact = 0;
  const TensorType result = emit.TypeOf(OutputOf(op));
  if (!absl::SimpleAtod(StringAttr(op, "str_value"), &exact) || !ValuesAttrFor(result.type))
    throw NoRule{"its type has no exact form"};
  const std::string value =
      emit.Constant({result.type, Dims(result.dims.size(), 1)}, {AsStored(exact, result.type)});
  if (result.dims.empty()) return Finish(op, emit, value);
  const VariableNameMap inputs = {{"X", {value}},
                                  {"Shape", op.InputOrEmpty("ShapeTensor")},
                                  {"expand_shapes_tensor", op.InputOrEmpty("ShapeTensorList")}};
  Finish(op, emit,
         emit.Apply("expand_v2", inputs, result, {{"shape", Narrowed(IntsAttr(op, "shape"))}}));
}

}  // namespace

std::vector<Rewrite> ArithmeticRewrites() {
  return {
      {"prelu", {"prelu"}, "lacks prelu", nullptr, MendPrelu},
      {"mish", {"mish"}, "lacks mish", nullptr, MendMish},
      {"thresholded-relu",
       {"thresholded_relu"},
       "lacks thresholded_relu",
       nullptr,
       MendThresholdedRelu},
      {"square", {"square"}, "lacks square", nullptr, MendSquare},

      {"softplus-options",
       {"softplus"},
       "has softplus only with its default attributes",
       HasUnusualSoftplus,
       MendSoftplus},
      {"clip-tensor-bounds",
       {"clip"},
       "ignores the Min and Max inputs of clip",
       HasTensorBounds,
       MendClip},
      {"identity-dropout",
       {"dropout"},
       "loses the name of a tensor that goes through dropout unchanged",
       IsIdentityDropout,
       MendDropout},
      {"training-mode",
       {"batch_norm", "dropout"},
       "runs an op that is in training mode as if it were not",
       IsTraining,
       nullptr,
       false},
      {"floor-division",
       {"elementwise_floordiv"},
       "may round a negative quotient towards zero",
       RoundsDown,
       MendFloorDivision,
       false},
      {"reserve-space",
       {"batch_norm"},
       "has no place for the ReserveSpace of a batch_norm that it does not fuse",
       HasReserveSpace,
       MendReserveSpace,
       false},
      {"fill-like-rank-0",
       {"fill_any_like"},
       "gives fill_any_like of rank 0 the shape [1]",
       FillsRank0,
       MendFillRank0},
      {"exact-fill",
       {"fill_constant"},
       "ignores the exact str_value of fill_constant",
       HasInexactValue,
       MendFill},
  };
}

}  // namespace pdesc::ops
