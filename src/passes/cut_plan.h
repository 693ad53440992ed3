#pragma once

#include <string>
#include <vector>

#include "graph/dead_code.h"
#include "graph/editor.h"
#include "pdesc/passes/edit.h"

namespace pdesc {

// What an extraction keeps of block 0.
struct CutPlan {
  std::vector<Editor::End> inputs;
  std::vector<Editor::End> outputs;
  absl::flat_hash_set<const Node*> kept;  // Feeds and fetches are never kept, but made afresh.
  // New inputs that a kept op also writes. Its own result must go elsewhere.
  std::vector<const Value*> displaced;
  std::vector<std::string> warnings;
};

absl::StatusOr<CutPlan> PlanCut(const Graph& graph, const Cut& cut);

}  // namespace pdesc
