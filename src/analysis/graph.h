#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "pdesc/analysis/uses.h"

// Small questions about ops that several analyses and passes ask.

namespace pdesc {

// The op's own accesses, without those of its sub-blocks.
Accesses OwnAccessesOf(const OpDesc& op);

// The ops of `block` and of every block that they run, each op after those inside it.
std::vector<const OpDesc*> OpsInRunOrder(const BlockDesc& block);

// The variable that an in-place PIR op overwrites, or null.
const VarDesc* OverwrittenBy(const OpDesc& op);

// A PIR op that stands for what a legacy op has as an attribute.
bool IsPirConstant(const OpDesc& op);

// Takes "conv2d" for "pd_op.conv2d" too, and a legacy name for its PIR op.
bool HasType(const OpDesc& op, std::string_view type);

// The error for a type that no op has, with the nearest.
absl::Status NoSuchOpType(const ProgramDesc& program, std::string_view type);

// A variable of block 0, by its own name or by the name of the input or output that it is.
absl::StatusOr<const VarDesc*> FindTensor(const ProgramDesc& program, const std::string& name);

}  // namespace pdesc
