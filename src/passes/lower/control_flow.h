#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "ops/emitter.h"

// PIR regions take arguments and yield values. Legacy blocks read and write the variables around
// them, and their op must list each one.

namespace pdesc {

using VarNames = std::vector<std::string>;

// Lowers the ops of region `index` into the emitter's block, and gives what it yields.
using RegionLowering = absl::FunctionRef<VarNames(size_t index, ops::Emitter&)>;

void EmitIf(const std::string& condition, const VarNames& results, RegionLowering lower,
            ops::Emitter& emit, ops::NameSource& names);

// `state` are the loop's variables: its region's arguments and its results alike.
void EmitWhile(const std::string& condition, const VarNames& initial, const VarNames& state,
               RegionLowering lower, ops::Emitter& emit, ops::NameSource& names);

}  // namespace pdesc
