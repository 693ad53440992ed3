#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "pdesc/desc/program_desc.h"
#include "pdesc/io/program_io.h"

// Small questions about one op or program, whose answers depend on its dialect.

namespace pdesc {

enum class Role {
  kCompute,
  kConstant,  // A PIR op that stands for what a legacy op has as an attribute.
  kInput,
  kOutput,
  kWeight,
  kPack,    // Makes a PIR vector.
  kUnpack,  // Takes elements out of one.
  kYield,
  kBranch,
  kLoop,
  kUnknownRegions,  // Runs blocks in some other way.
};

Role RoleOf(const OpDesc& op);

// "conv2d" for "pd_op.conv2d".
std::string_view ShortType(const OpDesc& op);
// "pd_op.relu" for "pd_op.relu_".
std::string_view TypeOutOfPlace(const OpDesc& op);
// The variable that an in-place op overwrites, or null.
const VarDesc* OverwrittenBy(const OpDesc& op);
// A conversion leaves it out, as Paddle does when it exports one outside a loop or a branch.
inline bool IsAssertion(const OpDesc& op) { return ShortType(op) == "assert"; }
// Whether the input or output has a `col` attribute. If not, its position tells.
bool HasColumn(const OpDesc& port);

// The one that keeps the program as it is.
Format OwnFormat(const ProgramDesc& program);
// The names of variables that a file of this program would hold.
std::set<std::string, std::less<>> StoredNames(ProgramDesc& program);

}  // namespace pdesc
