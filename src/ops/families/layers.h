#pragma once

#include "ops/call.h"

namespace pdesc::ops {

// Of a batch norm. If not, it takes those of its batch.
bool UsesStoredStatistics(const Call& c);

}  // namespace pdesc::ops
