#pragma once

#include "ops/call.h"

namespace pdesc::ops {

// What a fill_constant fills with: `value` is a float, so the exact number is in `str_value`.
Number FillValue(const Call& c);

// Whether it writes the number that Paddle 2 gives a variable which has no value yet.
bool MarksUndefined(const Call& c);
// The attribute in which assign_value keeps elements of `type`, before Paddle 3. Empty if none.
std::string_view ElementsAttrFor(DataType type);

}  // namespace pdesc::ops
