#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <absl/types/span.h>

namespace pdesc {

// Pairs of positions, rising on both sides, at which the two hold the same token. It is a longest
// common subsequence where they differ little, and takes close to linear time however they differ.
std::vector<std::pair<size_t, size_t>> Align(absl::Span<const size_t> a,
                                             absl::Span<const size_t> b);

}  // namespace pdesc
