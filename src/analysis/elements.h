#pragma once

#include "pdesc/desc/data_type.h"

namespace pdesc {

// Reads one stored element, which need not be aligned.
using ElementLoader = double (*)(const char*);

// Null for a type whose elements are only bytes to pdesc.
ElementLoader LoaderFor(DataType type);

}  // namespace pdesc
