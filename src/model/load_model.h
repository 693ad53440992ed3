#pragma once

#include "model/locate.h"
#include "pdesc/model/model_io.h"

namespace pdesc {

// LoadModel, once the program is found.
absl::StatusOr<Model> ReadModel(const Located& program, const LoadOptions& options);

}  // namespace pdesc
