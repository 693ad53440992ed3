#include "passes/lower/in_place.h"

#include <algorithm>

#include "analysis/graph.h"
#include "desc/pir_names.h"

namespace pdesc {

InPlaceAnalysis::InPlaceAnalysis(const ProgramDesc& program) : extents_(program.Size()) {
  absl::flat_hash_map<const VarDesc*, std::vector<const VarDesc*>> vectors;
  std::vector<std::pair<int, size_t>> stack = {{0, 0}};  // A block, and its next op.
  size_t position = 0;
  while (!stack.empty()) {
    const BlockDesc& block = program.Block(stack.back().first);
    const size_t index = stack.back().second++;
    if (index == block.OpSize()) {
      extents_[block.ID()].end = position;
      stack.pop_back();
      continue;
    }
    const OpDesc& op = *block.Op(index);
    positions_[&op] = position;
    std::vector<const VarDesc*> operands;
    for (const std::string& name : op.InputArgumentNames()) {
      const VarDesc* var = operands.emplace_back(block.FindVarRecursive(name));
      reads_[var].push_back(position);
      // A vector holds its elements themselves, not copies.
      if (const auto found = vectors.find(var); found != vectors.end()) {
        for (const VarDesc* element : found->second) reads_[element].push_back(position);
      }
    }
    if (op.Type() == kPirCombine && !OutputsOf(op, "0").empty())
      vectors[block.FindVar(OutputsOf(op, "0")[0])] = operands;
    ++position;
    const std::vector<int> regions = op.SubBlockIds();
    for (size_t i = regions.size(); i-- > 0;) {
      if (!std::exchange(extents_[regions[i]].owner, &op)) stack.emplace_back(regions[i], 0);
    }
  }
}

bool InPlaceAnalysis::IsOverwriteSeen(const OpDesc& op) const {
  const VarDesc* var = OverwrittenBy(op);
  if (!var) return false;
  if (var->Persistable()) return true;
  const std::vector<size_t>& reads = reads_.at(var);
  auto later = std::upper_bound(reads.begin(), reads.end(), positions_.at(&op));
  for (const BlockDesc* block = op.Block(); block->FindVar(var->Name()) != var;) {
    const Extent& extent = extents_[block->ID()];
    // The next turn of a loop sees it. The other branch of an `if` does not.
    if (!extent.owner || extent.owner->Type() != kPirIf) return true;
    if (later != reads.end() && *later < extent.end) return true;
    later = std::lower_bound(later, reads.end(), extents_[extent.owner->SubBlockIds().back()].end);
    block = extent.owner->Block();
  }
  return later != reads.end();
}

}  // namespace pdesc
