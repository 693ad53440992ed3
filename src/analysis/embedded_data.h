#pragma once

#include <string_view>
#include <utility>

#include <absl/types/span.h>

namespace pdesc {

// The files under data/, compiled in: each one's path there, and its content.
absl::Span<const std::pair<std::string_view, std::string_view>> EmbeddedData();

// The same for page/, with "dagre.js" and its licence. Empty without the CMake option
// PDESC_WITH_DAGRE.
absl::Span<const std::pair<std::string_view, std::string_view>> EmbeddedPage();

}  // namespace pdesc
