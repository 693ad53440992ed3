#pragma once

#include <memory>
#include <vector>

#include <absl/types/span.h>

#include "pdesc/desc/program_desc.h"

namespace pdesc {

// Variables, each once, in order of first use.
struct Accesses {
  std::vector<const VarDesc*> reads;
  std::vector<const VarDesc*> writes;
};

// The variables of outer blocks that a block uses, itself or through the blocks inside it.
Accesses CapturesOf(const BlockDesc& block);

// All that running an op reads and writes: its slots, the variables named in its attributes, the
// operand that an in-place PIR op overwrites, and the captures of its sub-blocks.
Accesses AccessesOf(const OpDesc& op);

// Who writes and who reads each variable. An op inside a sub-block counts as itself, not as the op
// that runs it. After an edit it still answers, for the program as it was.
class Uses {
 public:
  explicit Uses(const ProgramDesc& program);

  // In the order in which they first run.
  absl::Span<const OpDesc* const> Writers(const VarDesc& var) const;
  absl::Span<const OpDesc* const> Readers(const VarDesc& var) const;

  // The writers whose value `reader` may find in `var`. There are several when a write may not
  // happen, or when a loop carries one round; and none for a weight.
  std::vector<const OpDesc*> Sources(const OpDesc& reader, const VarDesc& var) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace pdesc
