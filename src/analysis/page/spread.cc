#include "analysis/page/spread.h"

#include <cmath>

#include "analysis/elements.h"
#include "support/status.h"

namespace pdesc {

absl::StatusOr<std::optional<Spread>> SpreadOf(const Weight& weight) {
  constexpr uint64_t kSampled = 1 << 16;
  const ElementLoader load = LoaderFor(weight.type());
  if (!load || weight.kind() == proto::VarType::VOCAB) return std::nullopt;
  const size_t width = ElementSize(weight.type()).value_or(1);
  // Odd, so that it does not keep to one place of each filter.
  const uint64_t step = (weight.data().size() / width / kSampled) | 1;
  Spread spread = {.least = HUGE_VAL, .most = -HUGE_VAL};
  std::vector<double> sample;
  uint64_t until_sampled = 0;
  RETURN_IF_ERROR(weight.data().ForEachChunk([&](std::string_view chunk) {
    for (size_t at = 0; at < chunk.size(); at += width) {
      const double value = load(&chunk[at]);
      if (!std::isfinite(value)) {
        ++spread.not_finite;
        continue;
      }
      spread.least = std::min(spread.least, value);
      spread.most = std::max(spread.most, value);
      if (until_sampled-- == 0) sample.push_back(value), until_sampled = step - 1;
    }
    return absl::OkStatus();
  }));
  if (sample.empty()) spread.least = spread.most = 0;
  const double half_range = spread.most / 2 - spread.least / 2;  // The whole may overflow.
  const size_t bins = spread.histogram.size();
  for (const double value : sample) {
    const double share = half_range > 0 ? (value / 2 - spread.least / 2) / half_range : 0.5;
    ++spread.histogram[std::min(static_cast<size_t>(share * static_cast<double>(bins)), bins - 1)];
  }
  return spread;
}

}  // namespace pdesc
