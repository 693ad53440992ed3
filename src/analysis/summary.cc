#include "pdesc/analysis/summary.h"

#include "desc/ports.h"
#include "graph/dialect.h"
#include "graph/programs.h"
#include "io/weight_files.h"

namespace pdesc {
namespace {

std::vector<TensorInfo> DescribePorts(const ProgramDesc& program, Side side) {
  std::vector<TensorInfo> tensors;
  for (const Port& port : Ports(program, side)) {
    TensorInfo& info = tensors.emplace_back(TensorInfo{.name = port.name});
    if (const VarDesc* var = program.Block(0).FindVar(port.variable))
      info.type = var->TryGetDataType();
    if (info.type) info.shape = Shape(program.Block(0).FindVar(port.variable)->Dims());
  }
  return tensors;
}

}  // namespace

Signature SignatureOf(const ProgramDesc& program) {
  return {DescribePorts(program, Side::kInput), DescribePorts(program, Side::kOutput)};
}

Summary Summarize(const ProgramDesc& program) {
  Summary summary{.signature = SignatureOf(program)};
  summary.ops = static_cast<int64_t>(CountOps(program));
  for (const BlockDesc& block : program.Blocks()) {
    for (const VarDesc& var : block.Vars()) {
      ++summary.variables;
      summary.variable_bytes += var.Proto()->ByteSizeLong();
    }
    for (const OpDesc& op : block.Ops()) {
      if (RoleOf(op) == Role::kWeight) continue;
      ++summary.op_types[op.Type()];
      const proto::OpDesc::Attr* call_stack = op.FindAttr("op_callstack");
      const uint64_t op_bytes = op.Proto()->ByteSizeLong();  // It notes the size of each part.
      const uint64_t call_stack_bytes = call_stack ? call_stack->GetCachedSize() : 0;
      summary.call_stack_bytes += call_stack_bytes;
      summary.op_bytes += op_bytes - call_stack_bytes;
    }
  }
  for (const auto& [name, var] : DeclaredWeights(program)) {
    ++summary.weights;
    summary.parameters += static_cast<uint64_t>(ElementCount(var->Dims()).value_or(0));
    summary.weight_bytes += static_cast<uint64_t>(var->ByteSize().value_or(0));
  }
  return summary;
}

}  // namespace pdesc
