#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <simdjson.h>

namespace pdesc {

using Json = simdjson::dom::element;

// Validates all of `text`; an error gives the line and column. The result points into `parser`.
absl::StatusOr<Json> ParseJson(std::string_view text, size_t max_depth,
                               simdjson::dom::parser& parser);

}  // namespace pdesc
