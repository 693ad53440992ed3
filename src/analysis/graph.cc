#include "analysis/graph.h"

#include <set>

#include <absl/container/flat_hash_set.h>

#include "desc/pir_names.h"
#include "desc/ports.h"
#include "ops/op_spec.h"
#include "support/status.h"

namespace pdesc {

const VarDesc* OverwrittenBy(const OpDesc& op) {
  // batch_norm_ overwrites only its statistics, and those only in training.
  if (!op.Type().starts_with("pd_op.") || !op.Type().ends_with('_') ||
      op.Type() == "pd_op.batch_norm_")
    return nullptr;
  const NameList& operand = InputsOf(op, op.Type() == "pd_op.assign_out_" ? "1" : "0");
  return operand.empty() ? nullptr : op.Block()->FindVarRecursive(operand[0]);
}

Accesses OwnAccessesOf(const OpDesc& op) {
  Accesses accesses;
  if (!op.Block()) return accesses;
  const auto resolve = [&](const std::vector<std::string>& names) {
    std::vector<const VarDesc*> vars;
    absl::flat_hash_set<const VarDesc*> seen = {nullptr};
    for (const std::string& name : names) {
      if (const VarDesc* var = op.Block()->FindVarRecursive(name); seen.insert(var).second)
        vars.push_back(var);
    }
    return vars;
  };
  std::vector<std::string> read = op.InputArgumentNames(true);
  for (const char* list : {"states", "ex_states"}) {
    if (const proto::OpDesc::Attr* attr = op.FindAttr(list))
      read.insert(read.end(), attr->strings().begin(), attr->strings().end());
  }
  accesses.reads = resolve(read);
  accesses.writes = resolve(op.OutputArgumentNames());
  if (const VarDesc* overwritten = OverwrittenBy(op)) accesses.writes.push_back(overwritten);
  return accesses;
}

std::vector<const OpDesc*> OpsInRunOrder(const BlockDesc& block) {
  const ProgramDesc& program = *block.Program();
  absl::flat_hash_set<int> entered = {block.ID()};
  std::vector<const OpDesc*> order;
  // Backwards, an op comes before what is inside it, which a plain stack gives.
  std::vector<const OpDesc*> stack = block.AllOps();
  while (!stack.empty()) {
    order.push_back(stack.back());
    stack.pop_back();
    for (const int id : order.back()->SubBlockIds()) {
      if (static_cast<size_t>(id) >= program.Size() || !entered.insert(id).second) continue;
      for (const OpDesc& inner : program.Block(id).Ops()) stack.push_back(&inner);
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

bool IsPirConstant(const OpDesc& op) {
  return op.Type() == "pd_op.full" || op.Type() == "pd_op.full_int_array";
}

bool HasType(const OpDesc& op, std::string_view type) {
  if (op.Type() == type) return true;
  if (!op.Type().starts_with("pd_op.")) return false;
  const ops::OpSpec* spec = ops::FindOp(op.Type());
  return op.Type().substr(6) == type || (spec && (spec->pir == type || spec->legacy == type));
}

absl::Status NoSuchOpType(const ProgramDesc& program, std::string_view type) {
  std::set<std::string> types;
  for (const BlockDesc& block : program.Blocks()) {
    for (const OpDesc& op : block.Ops())
      types.insert(op.Type().starts_with("pd_op.") ? op.Type().substr(6) : op.Type());
  }
  return absl::NotFoundError(
      Cat("there is no op of type ", Quote(type), DidYouMean(type, {types.begin(), types.end()})));
}

absl::StatusOr<const VarDesc*> FindTensor(const ProgramDesc& program, const std::string& name) {
  const BlockDesc& root = program.Block(0);
  for (const Port& port : program.IsPir() ? Ports(program, Side::kOutput) : std::vector<Port>()) {
    if (port.name == name && root.HasVar(port.variable)) return root.FindVar(port.variable);
  }
  if (const VarDesc* var = root.FindVar(name)) {
    if (var->GetType() == proto::VarType::LOD_TENSOR) return var;
    return Invalid("variable ", Quote(name), " is a ", proto::VarType::Type_Name(var->GetType()),
                   ", not a tensor");
  }
  for (const BlockDesc& block : program.Blocks()) {
    if (block.HasVar(name))
      return Invalid("variable ", Quote(name), " lives in block ", block.ID(),
                     ", inside a loop or a branch, so it has no one value");
  }
  const std::set<std::string> names = root.LocalVarNames();
  return absl::NotFoundError(
      Cat("there is no variable ", Quote(name), DidYouMean(name, {names.begin(), names.end()})));
}

}  // namespace pdesc
