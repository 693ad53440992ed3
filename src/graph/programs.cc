#include "graph/programs.h"

namespace pdesc {

void EditEveryName(ProgramDesc& program, absl::FunctionRef<void(std::string&)> edit) {
  for (BlockDesc& block : program.Blocks()) {
    for (OpDesc& op : block.Ops()) op.EditVarNames(edit);
    for (VarDesc& var : block.Vars()) {
      std::string name = var.Name();
      edit(name);
      if (name != var.Name()) var.SetName(name);
    }
    auto* message = const_cast<proto::BlockDesc*>(block.Proto());
    for (auto* list :
         {message->mutable_pir_arguments(), message->mutable_pir_keyword_arguments()}) {
      for (proto::PirArgument& argument : *list) edit(*argument.mutable_name());
    }
  }
}

void RenumberBlock(proto::BlockDesc& block, absl::FunctionRef<int(int)> new_number) {
  const auto renumbered = [&](int id) { return id < 0 ? id : new_number(id); };
  block.set_idx(renumbered(block.idx()));
  block.set_parent_idx(renumbered(block.parent_idx()));
  if (block.has_forward_block_idx())
    block.set_forward_block_idx(renumbered(block.forward_block_idx()));
  for (proto::OpDesc& op : *block.mutable_ops()) {
    for (auto& attr : *op.mutable_attrs()) {
      if (attr.type() == proto::BLOCK) attr.set_block_idx(renumbered(attr.block_idx()));
      for (int i = 0; attr.type() == proto::BLOCKS && i < attr.blocks_idx_size(); ++i)
        attr.set_blocks_idx(i, renumbered(attr.blocks_idx(i)));
    }
  }
}

ProgramDesc Concatenated(const ProgramDesc& first, const ProgramDesc& second) {
  proto::ProgramDesc both = *first.Proto();
  const int offset = both.blocks_size() - 1;
  for (proto::BlockDesc block : second.Proto()->blocks()) {
    RenumberBlock(block, [&](int id) { return id == 0 ? 0 : id + offset; });
    if (block.idx() != 0) {
      *both.add_blocks() = std::move(block);
      continue;
    }
    proto::BlockDesc& root = *both.mutable_blocks(0);
    root.mutable_ops()->MergeFrom(block.ops());
    for (const proto::VarDesc& var : block.vars()) {
      if (!first.Block(0).HasVar(var.name())) *root.add_vars() = var;
    }
  }
  return ProgramDesc(both);
}

std::pair<bool, int64_t> EditionOf(const ProgramDesc& program) {
  return {program.IsPir(), program.IsPir() ? program.Proto()->pir().version() : program.Version()};
}

}  // namespace pdesc
