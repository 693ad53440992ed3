#pragma once

#include "graph/editor.h"

namespace pdesc::onnx {

// A rewrite into other ops, for a form that ONNX has no operator for.
struct Fallback {
  ops::Words op_types;
  Mend mend;
  bool (*suits)(const ops::Call&);
};

// Those for this form, in the order in which they are tried.
std::vector<const Fallback*> FallbacksFor(const ops::Call& call);

}  // namespace pdesc::onnx
