#pragma once

#include <array>
#include <optional>

#include "pdesc/io/weight.h"

namespace pdesc {

struct Spread {
  // Of the finite elements; both 0 if there is none.
  double least = 0;
  double most = 0;
  uint64_t not_finite = 0;
  // Between those two. A large tensor is counted by an even sample.
  std::array<uint32_t, 32> histogram = {};
};

// Nothing if its elements are not real numbers.
absl::StatusOr<std::optional<Spread>> SpreadOf(const Weight& weight);

}  // namespace pdesc
