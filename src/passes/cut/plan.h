#pragma once

#include <string>
#include <vector>

#include "pdesc/passes/edit.h"

namespace pdesc {

// What an extraction keeps of block 0.
struct CutPlan {
  struct End {
    std::string name;
    const VarDesc* var;
  };

  std::vector<End> inputs;
  std::vector<End> outputs;
  std::vector<bool> kept;  // By op. Feeds and fetches are never kept, but made afresh.
  // Kept ops that also write a new input, whose own result must go elsewhere.
  std::vector<std::pair<size_t, const VarDesc*>> displaced;
  std::vector<std::string> unused_inputs;  // Asked for, but nothing needs them.
  std::string ambiguity;                   // A warning, if Cut::before fits more ops than it took.
};

absl::StatusOr<CutPlan> PlanCut(const ProgramDesc& program, const Cut& cut);

// Removes the blocks that no op runs, and the variables that no op mentions, weights included.
absl::StatusOr<ProgramDesc> WithoutUnused(ProgramDesc program);

}  // namespace pdesc
