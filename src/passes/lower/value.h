#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/emitter.h"
#include "ops/op_spec.h"

namespace pdesc {

// What a PIR value has become.
struct LoweredValue {
  enum class Form { kOmitted, kTensor, kList, kOther };

  Form form = Form::kOmitted;
  std::string name = {};                      // Of the legacy variable, for a tensor.
  std::optional<ops::Numbers> constant = {};  // Its elements, if they are known.
  std::vector<LoweredValue> elements = {};    // For a list, which has no variable.

  // Each throws ops::NoRule for a value of another form.
  const std::string& Tensor() const;
  std::vector<std::string> Tensors() const;
};

// Emits the legacy form of `op` as its entry in the op table says. Throws ops::NoRule.
void LowerByTable(const OpDesc& op, const ops::OpSpec& spec,
                  const std::vector<LoweredValue>& operands,
                  const std::vector<LoweredValue>& results, ops::Emitter& emit);

}  // namespace pdesc
