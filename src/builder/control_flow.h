#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "ops/emitter.h"

// A region, of PIR or of the builder, takes arguments and yields values. Legacy blocks read and
// write the variables around them, and their op must list each one. These throw ops::NoRule.

namespace pdesc {

using VarNames = std::vector<std::string>;

// Emits the ops of region `index` into the emitter's block, and gives what it yields.
using Region = absl::FunctionRef<VarNames(size_t index, ops::Emitter&)>;

// Gives the results of a conditional, once what its two branches yield is known.
using Merge = absl::FunctionRef<VarNames(const VarNames& if_true, const VarNames& if_false)>;

VarNames EmitIf(const std::string& condition, Merge merge, Region region, ops::Emitter& emit,
                ops::NameSource& names);

// `state` are the loop's variables: its region's arguments and its results alike.
void EmitWhile(const std::string& condition, const VarNames& initial, const VarNames& state,
               Region region, ops::Emitter& emit, ops::NameSource& names);

}  // namespace pdesc
