#pragma once

#include <string_view>
#include <vector>

#include "graph/editor.h"

// What a target's quirks refer to by name. Nothing here names a runtime or a dialect.

namespace pdesc::rewrites {

// Other ops that compute the same.
struct NamedMend {
  std::string_view name;
  ops::Words op_types;  // That it takes; empty for any that has an entry.
  Mend mend;
};

// A question about a node that a quirk's `when` cannot ask. It may throw CannotTell.
struct NamedTest {
  std::string_view name;
  ops::Words op_types;
  bool (*holds)(const Node&, const ops::Call&);
};

// The groups, one to a file.
struct Group {
  std::vector<NamedMend> mends;
  std::vector<NamedTest> tests;
};
Group Arithmetic();
Group Axes();
Group Boxes();
Group Images();
Group Layers();
Group Neighbours();
Group Recurrent();
Group Reductions();
Group Resizing();
Group Slices();
Group Types();
Group Versions();

const Group& All();

// Replaces an op by the definition that its entry has.
const ops::Operand* AsDefined(ops::Call& c, ops::Emit& emit);
// Gives operands of rank 0 the shape [1], and the result the rank that it is declared with.
const ops::Operand* ThroughRank1(ops::Call& c, ops::Emit& emit);

// Any norm, in arithmetic.
const ops::Operand* NormAsArithmetic(ops::Call& c, ops::Emit& emit);

// Lines the shorter operand of an elementwise op up at the end.
const ops::Operand* AxisAsUnsqueeze(ops::Call& c, ops::Emit& emit);

// As a mend, one of the functions that rewrite the Call.
template <void (*kRewrite)(ops::Call&, ops::Emit&)>
const ops::Operand* InPlace(ops::Call& c, ops::Emit& emit) {
  return kRewrite(c, emit), nullptr;
}

// The op that wrote it, if that has this entry.
std::optional<ops::Call> MadeBy(const ops::Operand* tensor, std::string_view type);

using ops::Call;
using ops::Emit;
using ops::Operand;
using proto::VarType;

}  // namespace pdesc::rewrites
