// The links between blocks.

#include "analysis/findings.h"
#include "support/status.h"

namespace pdesc {
namespace {

// Marks the nodes that are on a cycle or can be reached only through one, by peeling off the rest.
std::vector<bool> BehindCycle(const std::vector<std::vector<int>>& edges) {
  std::vector<int> incoming(edges.size());
  for (const auto& targets : edges) {
    for (const int target : targets) ++incoming[target];
  }
  std::vector<int> ready;
  for (size_t node = 0; node < edges.size(); ++node) {
    if (incoming[node] == 0) ready.push_back(static_cast<int>(node));
  }
  std::vector<bool> behind(edges.size(), true);
  for (size_t i = 0; i < ready.size(); ++i) {
    behind[ready[i]] = false;
    for (const int target : edges[ready[i]]) {
      if (--incoming[target] == 0) ready.push_back(target);
    }
  }
  return behind;
}

}  // namespace

void CheckBlocks(const ProgramDesc& program, Findings& findings) {
  if (const absl::Status status = CheckStructure(*program.Proto()); !status.ok()) {
    findings.Error("block-link", {}, std::string(MessageOf(status)),
                   "point it at a block of this program");
    return;
  }
  std::vector<std::vector<int>> parents(program.Size());
  std::vector<std::vector<int>> runs(program.Size());
  std::vector<bool> is_run(program.Size());
  for (const BlockDesc& block : program.Blocks()) {
    const int id = block.ID();
    if (id == 0 && block.Parent() == 0) {
      findings.Warn("block-link", {.block = 0}, "block 0 is its own parent",
                    "Paddle-Lite writes this; the usual value is -1");
    } else if (block.Parent() != kNoneBlockIndex) {
      parents[id].push_back(block.Parent());
    } else if (id != 0) {
      findings.Warn("block-link", {.block = id}, Cat("block ", id, " has no parent"),
                    "set it to the block of the op that runs it");
    }
    for (const OpDesc& op : block.Ops()) {
      for (const int sub_block : op.SubBlockIds()) {
        runs[id].push_back(sub_block);
        is_run[sub_block] = true;
      }
    }
  }
  const std::vector<bool> parent_cycle = BehindCycle(parents);
  const std::vector<bool> run_cycle = BehindCycle(runs);
  for (int id = 0; id < static_cast<int>(program.Size()); ++id) {
    if (parent_cycle[id] && !parents[id].empty())
      findings.Error("block-cycle", {.block = id}, "the parents of the blocks form a cycle",
                     kExportAgain);
    if (run_cycle[id])
      findings.Error("block-cycle", {.block = id}, "an op runs a block that it is itself inside",
                     kExportAgain);
    if (id != 0 && !is_run[id])
      findings.Warn("unused-block", {.block = id}, Cat("no op runs block ", id),
                    "stripping removes it");
  }
}

}  // namespace pdesc
