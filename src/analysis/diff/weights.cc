#include "analysis/diff/weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "analysis/elements.h"
#include "support/status.h"

namespace pdesc {
namespace {

std::string TypeAndShape(const Weight& weight) {
  return Cat(DataTypeName(weight.type()), " ", weight.shape().ToString());
}

absl::StatusOr<bool> SameIndices(const Weight& a, const Weight& b) {
  if (a.kind() == proto::VarType::VOCAB) return a.ReadVocabulary() == b.ReadVocabulary();
  if (a.kind() == proto::VarType::LOD_TENSOR) return a.ReadLoD() == b.ReadLoD();
  ASSIGN_OR_RETURN(const Weight::Rows first, a.ReadRows());
  ASSIGN_OR_RETURN(const Weight::Rows second, b.ReadRows());
  return first.indices == second.indices && first.height == second.height;
}

}  // namespace

absl::StatusOr<std::optional<Difference>> DiffWeight(const std::string& label, const Weight& a,
                                                     const Weight& b) {
  Difference difference{.kind = Difference::Kind::kWeight, .message = "weight " + label + ": "};
  if (a.kind() != b.kind() || a.type() != b.type() || a.shape() != b.shape()) {
    difference.message += TypeAndShape(a) + " -> " + TypeAndShape(b);
    return difference;
  }
  ASSIGN_OR_RETURN(const bool same_indices, SameIndices(a, b));
  if (!same_indices) difference.message += "its LoD, rows or tokens differ";
  if (!same_indices || a.kind() == proto::VarType::VOCAB)
    return same_indices ? std::nullopt : std::optional(difference);

  const size_t size = ElementSize(a.type()).value_or(1);
  const auto load = LoaderFor(a.type());
  uint64_t offset = 0;
  uint64_t differing = 0;
  double largest = 0;
  RETURN_IF_ERROR(a.data().ForEachChunk([&](std::string_view ours) -> absl::Status {
    ASSIGN_OR_RETURN(
        const std::string theirs,
        b.data().Slice(std::exchange(offset, offset + ours.size()), ours.size()).ReadAll());
    if (ours == theirs) return absl::OkStatus();
    for (size_t at = 0; at < ours.size(); at += size) {
      if (std::memcmp(&ours[at], &theirs[at], size) == 0) continue;
      ++differing;
      const double gap = load ? std::abs(load(&ours[at]) - load(&theirs[at])) : 0;
      if (!std::isnan(largest) && !(gap <= largest)) largest = gap;
    }
    return absl::OkStatus();
  }));
  if (differing == 0) return std::nullopt;
  difference.message +=
      Cat(WithCommas(differing), " of ", Counted(a.data().size() / size, "element"),
          differing == 1 ? " differs" : " differ");
  if (load) {
    difference.message += Cat(", by at most ", largest);
    difference.largest = largest;
  }
  return difference;
}

void SortDifferences(std::vector<Difference>& found) {
  const auto rank = [](const Difference& d) {
    return std::pair(d.kind, d.largest && !std::isnan(*d.largest) ? -*d.largest : -HUGE_VAL);
  };
  std::stable_sort(found.begin(), found.end(),
                   [&](const Difference& x, const Difference& y) { return rank(x) < rank(y); });
}

}  // namespace pdesc
