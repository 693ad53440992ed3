#pragma once

// Tensor arrays, as ONNX's sequences.

#include "graph/graph.h"
#include "onnx/builder.h"

namespace pdesc::onnx {

const ops::Operand* EmptySequence(DataType type, Builder& o);

// Says whether the op is one that makes, writes or reads an array. `ready` gives an operand.
bool TranslateOnArray(const Node& node, absl::FunctionRef<const ops::Operand*(const Value*)> ready,
                      Builder& o);

}  // namespace pdesc::onnx
