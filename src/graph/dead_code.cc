#include "graph/dead_code.h"

#include "desc/pir_names.h"
#include "graph/accesses.h"
#include "graph/programs.h"

namespace pdesc {
namespace {

// A block cannot leave the middle of a program, so this may be a copy.
void RemoveIdleBlocks(ProgramDesc& program) {
  std::vector<int> new_ids(program.Size(), kNoneBlockIndex);
  std::vector<int> kept = {new_ids[0] = 0};
  for (size_t i = 0; i < kept.size(); ++i) {
    for (const OpDesc& op : program.Block(kept[i]).Ops()) {
      for (const int id : op.SubBlockIds()) {
        if (std::exchange(new_ids[id], 0) == kNoneBlockIndex) kept.push_back(id);
      }
    }
  }
  if (kept.size() == program.Size()) return;
  if (kept.size() == 1 && program.Block(0).ForwardBlockID() <= 0 && program.Block(0).Parent() <= 0)
    return program.TruncateBlocks(1);
  std::ranges::sort(kept);
  for (size_t i = 0; i < kept.size(); ++i) new_ids[kept[i]] = static_cast<int>(i);
  const auto renumbered = [&](proto::ProgramDesc& message) {
    message = *program.Proto();
    for (const int id : kept) {
      message.mutable_blocks()->SwapElements(id, new_ids[id]);
      RenumberBlock(*message.mutable_blocks(new_ids[id]), [&](int old) { return new_ids[old]; });
    }
    const auto count = static_cast<int>(kept.size());
    message.mutable_blocks()->DeleteSubrange(count, message.blocks_size() - count);
    return absl::OkStatus();
  };
  program = ProgramDesc::Build(renumbered).value();
}

bool OnlyHoldsValues(const OpDesc& op) {
  const Role role = RoleOf(op);
  return role == Role::kConstant || role == Role::kPack || op.Type() == "fill_constant" ||
         op.Type() == "assign_value" || ShortType(op) == "complex";
}

}  // namespace

Needed NeededFor(const Graph& graph, std::vector<const Value*> wanted,
                 absl::FunctionRef<bool(const Value&)> is_given) {
  Needed needed;
  needed.nodes.reserve(graph.nodes().size());
  needed.values.reserve(graph.values().size());
  std::vector<const Node*> nodes;
  bool has_pop = false;
  while (!wanted.empty() || !nodes.empty()) {
    if (!wanted.empty()) {
      const Value* value = wanted.back();
      wanted.pop_back();
      if (!value || !needed.values.insert(value).second || is_given(*value)) continue;
      if (value->producer) nodes.push_back(value->producer);
      wanted.insert(wanted.end(), value->sources.begin(), value->sources.end());
      continue;
    }
    const Node* node = nodes.back();
    nodes.pop_back();
    if (!needed.nodes.insert(node).second) continue;
    for (const Use& use : node->operands) wanted.push_back(use.value);
    for (const Region* region : node->regions)
      nodes.insert(nodes.end(), region->nodes.begin(), region->nodes.end());
    if (node->region->owner) nodes.push_back(node->region->owner);
    // A push has no result, but a pop depends on it.
    if (node->op->Type() != "cf.tuple_pop" || std::exchange(has_pop, true)) continue;
    for (const Node* other : graph.nodes()) {
      if (other->op->Type() == "cf.tuple_push") nodes.push_back(other);
    }
  }
  return needed;
}

Needed NeededForOutputs(const Graph& graph) {
  std::vector<const Value*> outputs;
  for (const Node* node : graph.root().nodes) {
    if (node->role == Role::kOutput && !node->operands.empty() && node->operands[0].value)
      outputs.push_back(node->operands[0].value);
  }
  return NeededFor(graph, outputs, [](const Value&) { return false; });
}

void RemoveDead(ProgramDesc& program, Dead what) {
  if (what == Dead::kAll) RemoveIdleBlocks(program);
  // By name, since `recurrent` fills the variables of its block that are called as its inputs are.
  absl::flat_hash_map<std::string_view, int64_t> reads;
  reads.reserve(program.Block(0).Vars().size());
  const auto count = [&](const OpDesc& op, Side side, int64_t step) {
    ForEachName(op, side,
                [&](std::string_view, int, const std::string& name) { reads[name] += step; });
  };
  for (const BlockDesc& block : program.Blocks()) {
    for (const OpDesc& op : block.Ops()) count(op, Side::kInput, 1);
  }
  for (BlockDesc& block : program.Blocks()) {
    absl::flat_hash_set<const OpDesc*> dead;
    for (size_t i = block.OpSize(); i-- > 0;) {
      const OpDesc& op = *block.Op(i);
      const bool is_weight = what == Dead::kAll && op.Type() == kPirParameter;
      bool is_dead = is_weight || OnlyHoldsValues(op);
      if (!is_dead) continue;
      ForEachName(op, Side::kOutput, [&](std::string_view, int, const std::string& name) {
        const VarDesc* var = block.FindVar(name);
        is_dead &= reads[name] == 0 && var && (is_weight || !var->Persistable());
      });
      if (is_dead) count(**dead.insert(&op).first, Side::kInput, -1);
    }
    if (!dead.empty()) block.RemoveOpsIf([&](const OpDesc& op) { return dead.contains(&op); });
  }
  for (const BlockDesc& block : program.Blocks()) {
    for (const OpDesc& op : block.Ops()) count(op, Side::kOutput, 1);
    for (const auto* list :
         {&block.Proto()->pir_arguments(), &block.Proto()->pir_keyword_arguments()}) {
      for (const proto::PirArgument& argument : *list) ++reads[argument.name()];
    }
  }
  for (BlockDesc& block : program.Blocks()) {
    block.RemoveVarsIf([&](const VarDesc& var) {
      return reads[var.Name()] == 0 && (what == Dead::kAll || !var.Persistable());
    });
  }
}

}  // namespace pdesc
