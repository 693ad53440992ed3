#pragma once

// A program's tensor arrays, as ONNX's sequences.

#include "graph/arrays.h"
#include "onnx/builder.h"

namespace pdesc::onnx {

// `ready` gives an operand.
void TranslateArrayUse(const Node& node, const ArrayUse& use,
                       absl::FunctionRef<const ops::Operand*(const Value*)> ready, Builder& o);
const ops::Operand* EmptySequence(DataType type, Builder& o);

}  // namespace pdesc::onnx
