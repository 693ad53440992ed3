#pragma once

#include "onnx/builder.h"

namespace pdesc::onnx {

// For a node that is about to be added: goes round those before it that it undoes or takes in, by
// changing its inputs. Gives its result if the node is not needed, and otherwise null.
const ops::Operand* Shortcut(std::string_view type, Tensors& inputs,
                             ops::Onnx::Attributes& attributes, Builder& o);

}  // namespace pdesc::onnx
