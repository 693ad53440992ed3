#include "analysis/diff/align.h"

#include <algorithm>

namespace pdesc {
namespace {

using Pairs = std::vector<std::pair<size_t, size_t>>;

constexpr int kMostEdits = 512;

// Myers' algorithm, stopped after kMostEdits at the point that has got furthest. Adds the pairs up
// to there, and moves the two starts to it.
void AlignSome(absl::Span<const size_t> a, absl::Span<const size_t> b, size_t& a_start,
               size_t& b_start, Pairs& pairs) {
  const auto n = static_cast<ptrdiff_t>(a.size() - a_start);
  const auto m = static_cast<ptrdiff_t>(b.size() - b_start);
  // reach[d][i] is how far into `a` a path of d edits gets on diagonal 2i - d; -1 if none does.
  std::vector<std::vector<ptrdiff_t>> reach;
  const auto entry = [&](int d, int i) -> std::pair<ptrdiff_t, int> {
    if (d == 0) return {0, 0};
    const ptrdiff_t down =
        i < d && reach[d - 1][i] >= 0 && reach[d - 1][i] - (2 * i - d) <= m ? reach[d - 1][i] : -1;
    const ptrdiff_t right =
        i > 0 && reach[d - 1][i - 1] >= 0 && reach[d - 1][i - 1] < n ? reach[d - 1][i - 1] + 1 : -1;
    return down >= right ? std::pair(down, i) : std::pair(right, i - 1);
  };
  int best = 0;
  for (int d = 0; d <= kMostEdits; ++d) {
    reach.emplace_back(d + 1);
    ptrdiff_t furthest = -1;
    for (int i = 0; i <= d; ++i) {
      const int k = 2 * i - d;
      ptrdiff_t x = entry(d, i).first;
      while (x >= 0 && x < n && x - k < m && a[a_start + x] == b[b_start + x - k]) ++x;
      reach[d][i] = x;
      if (x >= 0 && 2 * x - k > furthest) std::tie(furthest, best) = std::pair(2 * x - k, i);
    }
    if (furthest == n + m) break;
  }
  const size_t first_new = pairs.size();
  const int last = static_cast<int>(reach.size()) - 1;
  for (int d = last, i = best; d >= 0; --d) {
    const auto [from, previous] = entry(d, i);
    for (ptrdiff_t x = reach[d][i]; x-- > from;)
      pairs.emplace_back(a_start + x, b_start + x - (2 * i - d));
    i = previous;
  }
  std::reverse(pairs.begin() + static_cast<ptrdiff_t>(first_new), pairs.end());
  a_start += reach[last][best];
  b_start += reach[last][best] - (2 * best - last);
}

}  // namespace

Pairs Align(absl::Span<const size_t> a, absl::Span<const size_t> b) {
  Pairs pairs;
  for (size_t a_start = 0, b_start = 0; a_start < a.size() && b_start < b.size();)
    AlignSome(a, b, a_start, b_start, pairs);
  return pairs;
}

}  // namespace pdesc
