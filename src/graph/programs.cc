#include "graph/programs.h"

#include "desc/pir_names.h"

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

uint64_t CountOps(const ProgramDesc& program) {
  uint64_t count = 0;
  for (const BlockDesc& block : program.Blocks()) {
    for (const OpDesc& op : block.Ops()) count += op.Type() != kPirParameter;
  }
  return count;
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

absl::flat_hash_map<const OpDesc*, std::pair<int, int>> OriginsIn(const ProgramDesc& source,
                                                                  const ProgramDesc& rewritten) {
  using Position = std::pair<int, int>;
  constexpr Position kUnknown = {-1, -1};
  absl::flat_hash_map<std::string, Position> writers;  // Unknown if there are several.
  for (const BlockDesc& block : source.Blocks()) {
    int position = 0;
    for (const OpDesc& op : block.Ops()) {
      Position writer = {block.ID(), position++};
      // Lowering gives the name of an output to the result that is fetched.
      if (op.Type() == kPirFetch) {
        for (const std::string& name : op.InputArgumentNames()) {
          if (const auto found = writers.find(name); found != writers.end()) writer = found->second;
        }
      }
      for (const std::string& name : op.OutputArgumentNames()) {
        if (!writers.try_emplace(name, writer).second) writers[name] = kUnknown;
      }
    }
  }
  absl::flat_hash_map<const OpDesc*, std::pair<int, int>> origins;
  for (const BlockDesc& block : rewritten.Blocks()) {
    // An op that writes only new names prepares the next.
    Position next = kUnknown;
    for (auto i = static_cast<int>(block.OpSize()); i-- > 0;) {
      for (const std::string& name : block.Op(i)->OutputArgumentNames()) {
        const auto writer = writers.find(name);
        if (writer == writers.end()) continue;
        next = writer->second;
        if (next != kUnknown) break;
      }
      if (next != kUnknown) origins[block.Op(i)] = next;
    }
  }
  return origins;
}

std::pair<bool, int64_t> EditionOf(const ProgramDesc& program) {
  return {program.IsPir(), program.IsPir() ? program.Proto()->pir().version() : program.Version()};
}

}  // namespace pdesc
