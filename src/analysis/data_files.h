#pragma once

#include "io/json_data.h"
#include "pdesc/desc/attribute.h"

// What the readers of the files under data/ share.

namespace pdesc {

// Shows `read` the "ops" of a built-in file. A fault in one is our own, and aborts.
void ReadBuiltInOps(std::string_view path, const std::function<absl::Status(Json)>& read);

// ["FLOAT", 1], ["INTS", [1, 1]] or ["STRING", "NCHW"].
absl::StatusOr<Attribute> TypedValue(Json json);

}  // namespace pdesc
