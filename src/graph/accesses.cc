#include "graph/accesses.h"

#include <absl/container/flat_hash_set.h>

#include "graph/dialect.h"

namespace pdesc {
namespace {

using SeenVars = absl::flat_hash_set<const VarDesc*>;

void AddOwn(const OpDesc& op, Side side, SeenVars& seen, Vars& vars) {
  const auto add = [&](const VarDesc* var) {
    if (var && seen.insert(var).second) vars.push_back(var);
  };
  ForEachName(op, side, [&](std::string_view, int, const std::string& name) {
    add(op.Block()->FindVarRecursive(name));
  });
  if (side == Side::kOutput) add(OverwrittenBy(op));
}

void AddCaptured(const BlockDesc& block, Side side, SeenVars& seen, Vars& vars) {
  const ProgramDesc& program = *block.Program();
  absl::flat_hash_set<int> entered;
  std::vector<const OpDesc*> stack;
  const auto enter = [&](int id) {
    if (static_cast<size_t>(id) >= program.Size() || !entered.insert(id).second) return;
    for (const VarDesc& var : program.Block(id).Vars()) seen.insert(&var);
    for (const OpDesc& op : program.Block(id).Ops()) stack.push_back(&op);
  };
  // Backwards, an op comes before what is inside it, which a plain stack gives.
  std::vector<const OpDesc*> backwards;
  for (enter(block.ID()); !stack.empty();) {
    backwards.push_back(stack.back());
    stack.pop_back();
    for (const int id : backwards.back()->SubBlockIds()) enter(id);
  }
  for (size_t i = backwards.size(); i-- > 0;) AddOwn(*backwards[i], side, seen, vars);
}

}  // namespace

Vars CapturedBy(const BlockDesc& block, Side side) {
  SeenVars seen;
  Vars vars;
  AddCaptured(block, side, seen, vars);
  return vars;
}

Vars AccessedBy(const OpDesc& op, Side side) {
  SeenVars seen;
  Vars vars;
  if (!op.Block()) return vars;
  AddOwn(op, side, seen, vars);
  const ProgramDesc& program = *op.Block()->Program();
  for (const int id : op.SubBlockIds()) {
    if (static_cast<size_t>(id) < program.Size()) AddCaptured(program.Block(id), side, seen, vars);
  }
  return vars;
}

}  // namespace pdesc
