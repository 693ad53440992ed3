#pragma once

#include <map>
#include <string>

#include "ops/emitter.h"
#include "support/strings.h"

namespace pdesc::ops {

// Thrown by a lowering rule, and caught for each op by the pass: the op has a form with no rule.
struct NoRule {
  std::string why;
};

// One PIR op on its way to a legacy one. The table has filled `draft`. A rule may change it and
// emit other ops, and the draft is then appended after them.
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

  // Casts the slot's tensor, if it has one.
  void CastInput(std::string_view slot, DataType type) {
    if (!draft.InputOrEmpty(slot).empty()) draft.SetInput(slot, {emit.Cast(Input(slot), type)});
  }
};

}  // namespace pdesc::ops
