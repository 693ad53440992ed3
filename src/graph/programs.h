#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "pdesc/desc/program_desc.h"

// Edits of a whole program that need no graph.

namespace pdesc {

// Shows `edit` every name in the program, where it is declared and wherever it is used.
void EditEveryName(ProgramDesc& program, absl::FunctionRef<void(std::string&)> edit);

// Over all blocks, without the ops that stand for weights.
uint64_t CountOps(const ProgramDesc& program);

// Changes the block's own number, and each that it refers to.
void RenumberBlock(proto::BlockDesc& block, absl::FunctionRef<int(int)> new_number);

// The ops of `first` and then those of `second`, under the stamp of `first`. A variable of block 0
// that both declare is that of `first`.
ProgramDesc Concatenated(const ProgramDesc& first, const ProgramDesc& second);

// For each op of a program that was lowered or raised from `source`, the block and the position of
// the op there that it stands for. It goes by the names of results, so it may not know all.
absl::flat_hash_map<const OpDesc*, std::pair<int, int>> OriginsIn(const ProgramDesc& source,
                                                                  const ProgramDesc& rewritten);

// Whether a binary op can line its shorter operand up at any axis, and not only at the end.
inline bool LinesUpAtAnyAxis(const ProgramDesc& program) { return !program.IsPir(); }

// Equal for programs whose ops mean the same.
std::pair<bool, int64_t> EditionOf(const ProgramDesc& program);

}  // namespace pdesc
