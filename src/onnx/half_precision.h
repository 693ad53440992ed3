#pragma once

#include "onnx/model.h"

namespace pdesc::onnx {

struct Halving {
  size_t halved = 0;  // Operations.
  // Each constant that float16 cannot hold, and why.
  std::vector<std::pair<std::string, std::string>> unfit;
};

// Has the convolutions and the matrix products of a tidy model compute in float16, with the
// harmless operations between them. All else stays float32. It may throw Unreadable.
Halving ComputeInHalf(Model& model);

}  // namespace pdesc::onnx
