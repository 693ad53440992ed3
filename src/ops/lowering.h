#pragma once

#include <map>
#include <string>

#include "ops/emitter.h"
#include "ops/op_spec.h"
#include "support/strings.h"

namespace pdesc::ops {

// Thrown by a lowering rule, and caught for each op by the pass: the op has a form with no rule.
struct NoRule {
  std::string why;
};

// A PIR op, or a call of the builder, on its way to a legacy op. The table has filled `draft`. A
// rule may change it and emit other ops, and the draft is then appended after them.
class Lowering {
 public:
  const OpDesc& source;
  Emitter& emit;
  OpDesc draft;
  // The exact values of the operands that were folded, by attribute.
  std::map<std::string_view, Numbers> folded = {};

  const std::string& Input(std::string_view slot) const { return draft.Input(slot).front(); }
  const std::string& Output(std::string_view slot = "Out") const {
    return draft.Output(slot).front();
  }
  TensorType Result() const { return emit.TypeOf(Output()); }

  // Gives the draft a folded operand that is known only at run time: one tensor, or `in_pieces`
  // a tensor for each element.
  void Route(const Operand& operand, std::vector<std::string> pieces, bool in_pieces);

  // Makes these attributes, which are axes of the slot's tensor, positive. In some legacy ops
  // Paddle misreads a negative axis: it returns other elements, or crashes.
  void CountFromFront(std::string_view slot, std::initializer_list<const char*> attrs);

  // Casts the slot's tensor, if it has one.
  void CastInput(std::string_view slot, DataType type) {
    if (!draft.InputOrEmpty(slot).empty()) draft.SetInput(slot, {emit.Cast(Input(slot), type)});
  }
};

}  // namespace pdesc::ops
