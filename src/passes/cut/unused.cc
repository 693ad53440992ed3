#include <absl/container/flat_hash_set.h>

#include "analysis/graph.h"
#include "passes/cut/plan.h"

namespace pdesc {

absl::StatusOr<ProgramDesc> WithoutUnused(const ProgramDesc& program) {
  std::vector<bool> reached(program.Size());
  absl::flat_hash_set<const VarDesc*> mentioned;
  reached[0] = true;
  for (const OpDesc* op : OpsInRunOrder(program.Block(0))) {
    for (const int id : op->SubBlockIds()) reached[id] = true;
    const Accesses own = OwnAccessesOf(*op);
    mentioned.insert(own.reads.begin(), own.reads.end());
    mentioned.insert(own.writes.begin(), own.writes.end());
  }
  std::vector<int> new_ids(program.Size(), kNoneBlockIndex);
  for (int id = 0, next = 0; id < static_cast<int>(program.Size()); ++id) {
    if (reached[id]) new_ids[id] = next++;
  }
  const auto renumbered = [&](int id) { return id < 0 ? id : new_ids[id]; };

  return ProgramDesc::Build([&](proto::ProgramDesc& out) {
    out = *program.Proto();
    for (const BlockDesc& source : program.Blocks()) {
      if (!reached[source.ID()]) continue;
      out.mutable_blocks()->SwapElements(source.ID(), new_ids[source.ID()]);
      proto::BlockDesc& block = *out.mutable_blocks(new_ids[source.ID()]);
      block.set_idx(new_ids[source.ID()]);
      block.set_parent_idx(renumbered(source.Parent()));
      if (block.has_forward_block_idx())
        block.set_forward_block_idx(renumbered(source.ForwardBlockID()));
      for (const auto* arguments : {&block.pir_arguments(), &block.pir_keyword_arguments()}) {
        for (const proto::PirArgument& argument : *arguments)
          mentioned.insert(source.FindVar(argument.name()));
      }
      const auto vars = source.Vars();
      int kept = 0;
      for (int i = 0; i < block.vars_size(); ++i) {
        // `recurrent` fills variables of its block that no op may mention.
        const VarDesc& var = vars[i];
        if (mentioned.contains(&var) || (source.ID() != 0 && !var.Persistable()))
          block.mutable_vars()->SwapElements(i, kept++);
      }
      block.mutable_vars()->DeleteSubrange(kept, block.vars_size() - kept);
      for (proto::OpDesc& op : *block.mutable_ops()) {
        for (auto& attr : *op.mutable_attrs()) {
          if (attr.type() == proto::BLOCK) attr.set_block_idx(renumbered(attr.block_idx()));
          for (int i = 0; attr.type() == proto::BLOCKS && i < attr.blocks_idx_size(); ++i)
            attr.set_blocks_idx(i, renumbered(attr.blocks_idx(i)));
        }
      }
    }
    const auto count = static_cast<int>(std::count(reached.begin(), reached.end(), true));
    out.mutable_blocks()->DeleteSubrange(count, out.blocks_size() - count);
    return absl::OkStatus();
  });
}

}  // namespace pdesc
