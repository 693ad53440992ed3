#pragma once

#include "bindings/common.h"

// Attributes as plain Python values: a block is its index, a variable its name, a scalar a number.

namespace pdesc::python {

nb::object ToPython(const Attribute& attribute);

// `type` is a name such as "INTS".
Attribute FromPython(const std::string& type, nb::handle value);

}  // namespace pdesc::python
