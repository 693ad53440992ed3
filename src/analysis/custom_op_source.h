#pragma once

#include "pdesc/analysis/custom_ops.h"

namespace pdesc {

// From the PD_BUILD_OP declarations of C++ or CUDA source, which is not preprocessed.
absl::StatusOr<CustomOps> ParseCustomOpSource(std::string_view source);

}  // namespace pdesc
