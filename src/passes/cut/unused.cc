#include <absl/container/flat_hash_set.h>

#include "analysis/graph.h"
#include "passes/cut/plan.h"

namespace pdesc {
namespace {

// A block cannot leave the middle of a program, so this is a copy.
absl::StatusOr<ProgramDesc> WithOnlyBlocks(const ProgramDesc& program,
                                           const std::vector<bool>& kept) {
  std::vector<int> new_ids(program.Size(), kNoneBlockIndex);
  int count = 0;
  for (size_t id = 0; id < program.Size(); ++id) {
    if (kept[id]) new_ids[id] = count++;
  }
  const auto renumbered = [&](int id) { return id < 0 ? id : new_ids[id]; };
  return ProgramDesc::Build([&](proto::ProgramDesc& out) {
    out = *program.Proto();
    for (const BlockDesc& source : program.Blocks()) {
      if (!kept[source.ID()]) continue;
      out.mutable_blocks()->SwapElements(source.ID(), new_ids[source.ID()]);
      proto::BlockDesc& block = *out.mutable_blocks(new_ids[source.ID()]);
      block.set_idx(new_ids[source.ID()]);
      block.set_parent_idx(renumbered(source.Parent()));
      if (block.has_forward_block_idx())
        block.set_forward_block_idx(renumbered(source.ForwardBlockID()));
      for (proto::OpDesc& op : *block.mutable_ops()) {
        for (auto& attr : *op.mutable_attrs()) {
          if (attr.type() == proto::BLOCK) attr.set_block_idx(renumbered(attr.block_idx()));
          for (int i = 0; attr.type() == proto::BLOCKS && i < attr.blocks_idx_size(); ++i)
            attr.set_blocks_idx(i, renumbered(attr.blocks_idx(i)));
        }
      }
    }
    out.mutable_blocks()->DeleteSubrange(count, out.blocks_size() - count);
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<ProgramDesc> WithoutUnused(ProgramDesc program) {
  std::vector<bool> reached(program.Size());
  absl::flat_hash_set<const VarDesc*> mentioned;
  reached[0] = true;
  for (const OpDesc* op : OpsInRunOrder(program.Block(0))) {
    for (const int id : op->SubBlockIds()) reached[id] = true;
    const Accesses own = OwnAccessesOf(*op);
    mentioned.insert(own.reads.begin(), own.reads.end());
    mentioned.insert(own.writes.begin(), own.writes.end());
  }
  for (BlockDesc& block : program.Blocks()) {
    for (const auto* arguments :
         {&block.Proto()->pir_arguments(), &block.Proto()->pir_keyword_arguments()}) {
      for (const proto::PirArgument& argument : *arguments)
        mentioned.insert(block.FindVar(argument.name()));
    }
    // `recurrent` fills variables of its block that no op may mention.
    block.RemoveVarsIf([&](const VarDesc& var) {
      return !mentioned.contains(&var) && (block.ID() == 0 || var.Persistable());
    });
  }
  if (std::find(reached.begin(), reached.end(), false) == reached.end()) return program;
  return WithOnlyBlocks(program, reached);
}

}  // namespace pdesc
