#pragma once

#include "builder/draft.h"

namespace pdesc {

// The call that a user's operands and arguments make. It refuses what the entry does not take.
ops::Call BindArguments(Draft& draft, const ops::OpDef& def, const Variables& operands,
                        const Arguments& arguments);

}  // namespace pdesc
