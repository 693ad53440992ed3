#pragma once

#include "io/storage.h"
#include "pdesc/io/lite.h"

namespace pdesc {

// ParseLiteModel, with the weights that a __model__.nb has beside it. Its errors name the path.
absl::StatusOr<LiteModel> ReadLiteModel(const Storage& storage, const Path& path,
                                        const Limits& limits);

}  // namespace pdesc
