// Replacing the ops that the target lacks or runs wrongly.

#include <algorithm>
#include <numeric>

#include "ops/rewrites/rewrite.h"
#include "passes/adapt/adaptation.h"

namespace pdesc {
namespace {

// `origins` holds the position that each op of the block first had, for the places of findings.
bool RewriteBlock(const ops::Rewrite& rewrite, ops::Emitter& emit, std::vector<int>& origins,
                  Adaptation& adaptation) {
  BlockDesc& block = emit.block();
  const auto applies = [&](const OpDesc& op) {
    try {
      return std::find(rewrite.op_types.begin(), rewrite.op_types.end(), op.Type()) !=
                 rewrite.op_types.end() &&
             (!rewrite.applies || rewrite.applies(op, emit));
    } catch (const ops::NoRule&) {
      return true;  // Mending will say what is wrong with it.
    }
  };
  std::vector<bool> affected;
  for (const OpDesc& op : block.Ops()) affected.push_back(applies(op));
  if (std::find(affected.begin(), affected.end(), true) == affected.end()) return false;
  const std::vector<OpDesc*> old_ops = block.AllOps();
  const std::vector<int> old_origins = std::exchange(origins, {});
  block.RemoveOp(0, block.OpSize());
  for (size_t i = 0; i < old_ops.size(); ++i) {
    const OpDesc& op = *old_ops[i];
    if (!affected[i]) {
      emit.Append(op);
    } else {
      const Place place{block.ID(), old_origins[i]};
      const std::string problem = Cat(
          rewrite.problem,
          rewrite.problem.find(op.Type()) == std::string_view::npos ? " (" + op.Type() + ")" : "");
      try {
        if (!rewrite.mend) throw ops::NoRule{"no other ops do the same"};
        rewrite.mend(op, emit);
        rewrite.certain ? adaptation.Mended("target-form", place, problem)
                        : adaptation.Unsure("target-form", place, problem, true);
      } catch (const ops::NoRule& refusal) {
        emit.Append(op);
        if (rewrite.certain) {
          adaptation.Stuck("target-form", place, Cat(problem, ", and ", refusal.why),
                           "export the model without this form");
        } else {
          adaptation.Unsure("target-form", place, problem);
        }
      }
    }
    origins.resize(block.OpSize(), old_origins[i]);
  }
  return true;
}

}  // namespace

void ApplyRewrites(Adaptation& adaptation) {
  ops::NameSource names(adaptation.program);
  bool changed = false;
  for (BlockDesc& block : adaptation.program.Blocks()) {
    ops::Emitter emit(block, names);
    std::vector<int> origins(block.OpSize());
    std::iota(origins.begin(), origins.end(), 0);
    for (const std::string& name : adaptation.target.rewrites)
      changed |= RewriteBlock(*ops::FindRewrite(name), emit, origins, adaptation);
  }
  if (changed) ops::DropUnusedVariables(adaptation.program);
}

}  // namespace pdesc
