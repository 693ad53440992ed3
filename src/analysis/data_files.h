#pragma once

#include "io/json_data.h"
#include "tensor/number.h"

// What the readers of the files under data/ share.

namespace pdesc {

// Empty if there is no such file.
std::string_view BuiltIn(std::string_view path);

// Each shows `read` a built-in file, or its "ops". A fault in one is our own, and aborts.
void ReadBuiltIn(std::string_view path, absl::FunctionRef<absl::Status(Json)> read);
void ReadBuiltInOps(std::string_view path, const std::function<absl::Status(Json)>& read);

// The items of a list, or else the value itself.
std::vector<Json> OneOrMany(Json json);
absl::Status FromJson(Json json, Numbers& out);

// ["FLOAT", 1], ["INTS", [1, 1]] or ["STRING", "NCHW"].
absl::StatusOr<Attribute> TypedValue(Json json);

}  // namespace pdesc
