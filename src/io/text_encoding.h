#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace pdesc {

// `bytes` as UTF-8 without a byte-order mark. The result points into `bytes` or `storage`.
absl::StatusOr<std::string_view> DecodeText(std::string_view bytes, std::string& storage);

// The same for the start of a file: it stops where it can go no further.
std::string_view DecodeTextPrefix(std::string_view bytes, std::string& storage);

// "line 3, column 14".
std::string PositionIn(std::string_view text, size_t offset);

}  // namespace pdesc
