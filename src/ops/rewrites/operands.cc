// Axes, ranks, and operands that arrive at run time.

#include <algorithm>

#include "ops/rewrites/rewrite.h"

namespace pdesc::ops {
namespace {

bool HasIgnoredOperand(const OpDesc& op, const Emitter&) {
  return Fed(op, "AxisTensor") || Fed(op, "Paddings") || Fed(op, "AxesTensor") ||
         Fed(op, "AxesTensorList") || Fed(op, "Scale") || Fed(op, "FactorTensor");
}

// Paddle inserts the axes one at a time. These are the places where they end up.
Dims FinalAxes(const OpDesc& op, const Emitter& emit) {
  auto rank = static_cast<int64_t>(emit.TypeOf(InputOf(op)).dims.size());
  Dims placed;
  for (const int64_t asked : IntsAttr(op, "axes")) {
    const int64_t axis = asked < 0 ? asked + rank + 1 : asked;
    for (int64_t& earlier : placed) earlier += earlier >= axis;
    placed.push_back(axis);
    ++rank;
  }
  std::sort(placed.begin(), placed.end());
  return placed;
}

bool HasMovingAxes(const OpDesc& op, const Emitter& emit) {
  return IntsAttr(op, "axes").size() > 1 && FinalAxes(op, emit) != IntsAttr(op, "axes");
}

void MendUnsqueeze(const OpDesc& op, Emitter& emit) {
  OpDesc sorted = op;
  sorted.SetAttr("axes", Narrowed(FinalAxes(op, emit)));
  emit.Append(sorted);
}

bool NamesUnknownAxis(const OpDesc& op, const Emitter& emit) {
  const Dims dims = emit.TypeOf(InputOf(op)).dims;
  const Dims axes = IntsAttr(op, "axes");
  return std::any_of(axes.begin(), axes.end(), [&](int64_t axis) {
    const auto index =
        static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(dims.size()) : axis);
    return index < dims.size() && dims[index] < 0;
  });
}

bool KeepsDims(const OpDesc& op, const Emitter&) { return IntAttr(op, "keepdims") != 0; }

void MendKeepDims(const OpDesc& op, Emitter& emit) {
  TensorType type = emit.TypeOf(OutputOf(op));
  const auto rank = static_cast<int64_t>(type.dims.size());
  const bool flatten = IntAttr(op, "flatten") != 0;
  const int64_t axis = flatten ? 0 : IntAttr(op, "axis") + (IntAttr(op, "axis") < 0 ? rank : 0);
  if (axis < 0 || axis >= rank) throw NoRule{"its axis is out of range"};
  const TensorType kept = type;
  type.dims.erase(type.dims.begin() + axis,
                  flatten ? type.dims.end() : type.dims.begin() + axis + 1);
  OpDesc plain = op;
  plain.SetAttr("keepdims", false);
  plain.SetOutput("Out", {emit.Declare(op.Type(), type)});
  emit.Append(plain);
  const std::string index = OutputOf(plain);
  emit.Redirect(
      flatten ? emit.Reshape(index, kept.dims)
              : emit.Apply("unsqueeze2", {{"X", {index}}}, kept, {{"axes", Narrowed({axis})}}),
      OutputOf(op));
}

bool HasNegativeAxis(const OpDesc& op, const Emitter&) { return IntAttr(op, "axis") < 0; }

void MendNegativeAxis(const OpDesc& op, Emitter& emit) {
  OpDesc counted = op;
  const auto rank = static_cast<int64_t>(emit.TypeOf(InputOf(op)).dims.size());
  counted.SetAttr("axis", IntAttr(op, "flatten") != 0 ? 0 : IntAttr(op, "axis") + rank);
  emit.Append(counted);
}

bool HasTensorBoundsList(const OpDesc& op, const Emitter&) {
  return Fed(op, "StartsTensorList") || Fed(op, "EndsTensorList") || Fed(op, "StepsTensorList");
}

void MendSetValue(const OpDesc& op, Emitter& emit) {
  using proto::VarType;
  VariableNameMap inputs = op.Inputs();
  for (const char* slot : {"StartsTensorList", "EndsTensorList", "StepsTensorList"}) {
    for (std::string& bound : inputs[slot]) bound = emit.Cast(bound, VarType::INT64);
  }
  emit.Append(OpDesc(op.Type(), inputs, op.Outputs(), op.GetAttrMap()));
}

bool IsNotLstm(const OpDesc& op, const Emitter&) { return StringAttr(op, "mode") != "LSTM"; }

bool IsNotMatrix(const OpDesc& op, const Emitter& emit) {
  return emit.TypeOf(InputOf(op)).dims.size() != 2;
}

}  // namespace

std::vector<Rewrite> OperandRewrites() {
  return {
      {"run-time-operands",
       {"concat", "pad3d", "unsqueeze2", "bilinear_interp_v2", "pow"},
       "ignores or refuses this op's run-time axis, padding or factor",
       HasIgnoredOperand},
      {"unsqueeze-order",
       {"unsqueeze2"},
       "inserts the axes of unsqueeze2 all at once, not one by one",
       HasMovingAxes,
       MendUnsqueeze},
      {"set-value-bounds",
       {"set_value"},
       "wants the run-time bounds of set_value as int64",
       HasTensorBoundsList,
       MendSetValue},
      {"lstm-only", {"rnn"}, "has rnn only as an LSTM", IsNotLstm},
      {"triangle-rank", {"tril_triu"}, "has tril_triu only for one matrix", IsNotMatrix},
      {"arg-min-axis",
       {"arg_min"},
       "refuses a negative axis for arg_min",
       HasNegativeAxis,
       MendNegativeAxis},
      {"arg-keepdims",
       {"arg_max", "arg_min"},
       "or an earlier release ignores keepdims",
       KeepsDims,
       MendKeepDims,
       false},
      {"squeeze-unknown-axes",
       {"squeeze2"},
       "is wrong if squeeze2 meets an axis that is not 1, and its size is not fixed",
       NamesUnknownAxis,
       nullptr,
       false},
  };
}

}  // namespace pdesc::ops
