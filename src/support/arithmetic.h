#pragma once

#include <cstdint>
#include <optional>

#include <absl/numeric/int128.h>

// Each gives nothing if the result does not fit.

namespace pdesc {

inline std::optional<int64_t> IfFits(absl::int128 wide) {
  if (wide < INT64_MIN || wide > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(wide);
}

inline std::optional<int64_t> CheckedSum(int64_t a, int64_t b) {
  return IfFits(absl::int128(a) + b);
}

inline std::optional<int64_t> CheckedProduct(int64_t a, int64_t b) {
  return IfFits(absl::int128(a) * b);
}

}  // namespace pdesc
