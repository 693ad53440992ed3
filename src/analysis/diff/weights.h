#pragma once

#include "pdesc/analysis/diff.h"

namespace pdesc {

// Nothing if the two records are the same. `label` names them in the message.
absl::StatusOr<std::optional<Difference>> DiffWeight(const std::string& label, const Weight& a,
                                                     const Weight& b);

// By kind. Among weights, the largest difference comes first.
void SortDifferences(std::vector<Difference>& found);

}  // namespace pdesc
