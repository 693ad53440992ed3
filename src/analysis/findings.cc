#include "analysis/findings.h"

#include <algorithm>

namespace pdesc {

Finding& Findings::Add(Severity severity, std::string code, Place place, std::string message,
                       std::string advice) {
  const auto [entry, fresh] = positions_.try_emplace(code + ' ' + message, findings_.size());
  if (fresh) {
    findings_.push_back({severity, std::move(code), std::move(message), std::move(advice),
                         place.block, place.op, std::move(place.variable)});
  }
  Finding& first = findings_[entry->second];
  first.count += !fresh;
  if (place.block && place.op) first.ops.emplace_back(*place.block, *place.op);
  if (severity == Severity::kError) first.severity = severity;
  return first;
}

std::vector<Finding> Findings::Take() && {
  std::stable_partition(findings_.begin(), findings_.end(), [](const Finding& finding) {
    return finding.severity == Severity::kError;
  });
  return std::move(findings_);
}

}  // namespace pdesc
