#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "pdesc/desc/program_desc.h"

namespace pdesc {

// A PIR op such as `relu_` overwrites its first operand. It is lowered as the plain op, which is
// the same thing only if nothing looks at that operand again.
class InPlaceAnalysis {
 public:
  // No block of `program` may run itself.
  explicit InPlaceAnalysis(const ProgramDesc& program);

  bool IsOverwriteSeen(const OpDesc& op) const;

 private:
  // Ops are numbered in the order of the file. A block's numbers stop before `end`.
  struct Extent {
    size_t end = 0;
    const OpDesc* owner = nullptr;
  };

  std::vector<Extent> extents_;
  absl::flat_hash_map<const OpDesc*, size_t> positions_;
  absl::flat_hash_map<const VarDesc*, std::vector<size_t>> reads_;  // Ascending.
};

}  // namespace pdesc
