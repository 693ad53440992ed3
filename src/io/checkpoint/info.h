#pragma once

#include <map>
#include <string>

#include "pdesc/io/blob.h"

namespace pdesc {

// From a .pdiparams.info: for the name of each weight, its key in a checkpoint.
absl::StatusOr<std::map<std::string, std::string>> ParseStructuredNames(const Blob& info);

}  // namespace pdesc
