#pragma once

#include <absl/container/flat_hash_set.h>

#include "pdesc/analysis/draw.h"
#include "pdesc/analysis/uses.h"

namespace pdesc {

using OpSet = absl::flat_hash_set<const OpDesc*>;

absl::StatusOr<OpSet> SelectOps(const ProgramDesc& program, const Uses& uses,
                                const Selection& selection);

}  // namespace pdesc
