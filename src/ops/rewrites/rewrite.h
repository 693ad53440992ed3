#pragma once

#include <string_view>
#include <vector>

#include "ops/lowering.h"

namespace pdesc::ops {

// A form of legacy op that some runtime lacks or runs wrongly, and other ops that compute the same.
// A target file lists by name those that it needs.
struct Rewrite {
  std::string_view name;
  std::vector<std::string_view> op_types;
  std::string_view problem;  // Follows the runtime's name.
  // Null if every op of these types has the problem.
  bool (*applies)(const OpDesc&, const Emitter&) = nullptr;
  // Emits the replacement, or throws NoRule. Null if there is none.
  void (*mend)(const OpDesc&, Emitter&) = nullptr;
  // False if it goes wrong only for some inputs or releases. It is then a warning.
  bool certain = true;
};

// Null if unknown.
const Rewrite* FindRewrite(std::string_view name);

// The groups, one to a file.
std::vector<Rewrite> ArithmeticRewrites();
std::vector<Rewrite> ImageRewrites();
std::vector<Rewrite> OperandRewrites();

// The one variable of a slot. These throw NoRule if there is not exactly one.
std::string InputOf(const OpDesc& op, std::string_view slot = "X");
std::string OutputOf(const OpDesc& op, std::string_view slot = "Out");
inline bool Fed(const OpDesc& op, std::string_view slot) { return !op.InputOrEmpty(slot).empty(); }

}  // namespace pdesc::ops
