#pragma once

#include "builder/draft.h"
#include "builder/op_form.h"

// The data types of an op's inputs and results. Paddle's slot names tell most of it.

namespace pdesc {

// Legacy ops promote nothing, so inputs that are computed with together must agree, and suit
// the op.
void CheckInputTypes(const Draft& draft, const OpForm& form, const OpDesc& op);

DataType ResultTypeOf(const Draft& draft, const OpDesc& op, std::string_view slot);

}  // namespace pdesc
