#pragma once

// What every family of the op table needs.

#include <algorithm>
#include <cmath>

#include "ops/lowering.h"
#include "ops/op_spec.h"
#include "ops/shapes.h"
#include "pdesc/desc/shape.h"

namespace pdesc::ops {

using proto::BOOLEAN;
using proto::FLOAT;
using proto::FLOATS;
using proto::INT;
using proto::INTS;
using proto::LONG;
using proto::LONGS;
using proto::STRING;
using proto::VarType;

// Gives an assign_value op its elements, from an attribute of any numeric type.
void SetElements(OpDesc& assign_value, DataType type, const proto::OpDesc::Attr* values);

}  // namespace pdesc::ops
