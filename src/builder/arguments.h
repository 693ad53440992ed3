#pragma once

#include "builder/draft.h"
#include "builder/op_form.h"

namespace pdesc {

// Fills the inputs and the attributes of `op.draft` from a call of Builder::Op.
void BindArguments(const Draft& draft, const ops::OpSpec& spec, const OpForm& form,
                   const Variables& operands, const Arguments& arguments, ops::Lowering& op);

}  // namespace pdesc
