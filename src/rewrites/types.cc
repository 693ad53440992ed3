// Ops on a data type that a runtime has no kernel for.

#include "ops/families/constants.h"
#include "ops/families/family.h"
#include "ops/families/versions.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

// The op runs on `kWider`, which must hold every value of its own type.
template <DataType kWider>
const Operand* Widened(Call& c, Emit& emit) {
  const DataType own = c.outputs[0][0]->fact.type;
  const DataType data = c.def().params[0].is_tensor() && c.def().params[0].kind == ops::Param::kData
                            ? c.Tensor(c.def().params[0].name)->fact.type
                            : own;
  const bool is_narrow = data == VarType::BOOL || data == VarType::INT8 || data == VarType::UINT8 ||
                         data == VarType::INT16;
  const bool is_half_as_wide = (data == VarType::INT32 && kWider == VarType::INT64) ||
                               (data == VarType::FP32 && kWider == VarType::FP64);
  if (!is_narrow && !is_half_as_wide)
    ops::Refuse(DataTypeName(kWider), " does not hold every ", DataTypeName(data));
  for (size_t i = 0; i < c.args.size(); ++i) {
    const ops::Param& param = c.def().params[i];
    if (param.kind == ops::Param::kData || param.name == "ValueTensor")
      emit.CastAll(c.args[i], kWider);
    if (param.kind == ops::Param::kDataType && c.At(i).numbers == ops::Arg(data).numbers)
      c.args[i] = kWider;
  }
  if (c.Takes("bool_values") && !c["bool_values"].numbers.empty())
    c["values"] = std::exchange(c["bool_values"], {});
  if (c.outputs[0].size() > 1) ops::Refuse("it has several results");
  return emit.Cast(emit.Afresh(c), own);
}

const Operand* IsNotZero(const Operand* x, Emit& emit) {
  if (x->fact.type == VarType::BOOL) return x;
  const ops::Term zero(emit.Filled(0), emit);
  return (!Same(ops::Term(x, emit).Cast(VarType::FP32), zero)).get();
}

const Operand* OnTruthValues(Call& c, Emit& emit) {
  for (ops::Arg& arg : c.args) {
    for (const Operand*& tensor : arg.tensors) tensor = emit.Cast(tensor, VarType::BOOL);
  }
  return nullptr;
}

const Operand* WithNarrowOperands(Call& c, Emit& emit) {
  for (size_t i = 0; i < c.args.size(); ++i) {
    const ops::Param& param = c.def().params[i];
    if (param.kind == ops::Param::kIndex || (!param.is_tensor() && !IsRealType(param.type)))
      emit.CastAll(c.args[i], VarType::INT32);
  }
  return nullptr;
}

const Operand* WithWideIndex(Call& c, Emit& emit) {
  for (size_t i = 0; i < c.args.size(); ++i) {
    if (c.def().params[i].kind == ops::Param::kIndex) emit.CastAll(c.args[i], VarType::INT64);
  }
  return nullptr;
}

}  // namespace

Group Types() {
  return {
      .mends = {{"via-float32", {}, Widened<VarType::FP32>},
                {"via-float64", {}, Widened<VarType::FP64>},
                {"via-int32", {}, Widened<VarType::INT32>},
                {"via-int64", {}, Widened<VarType::INT64>},
                {"cast-first", {"reduce_sum"}, InPlace<ops::CastData>},
                {"with-narrow-operands", {}, WithNarrowOperands},
                {"with-wide-index", {}, WithWideIndex},
                {"compare-with-zero",
                 {"cast"},
                 [](Call& c, Emit& emit) { return IsNotZero(c.Tensor(), emit); }},
                {"on-truth-values",
                 {"logical_and", "logical_or", "logical_xor", "logical_not"},
                 OnTruthValues}},
      .tests = {},
  };
}

}  // namespace pdesc::rewrites
