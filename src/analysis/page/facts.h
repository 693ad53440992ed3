#pragma once

#include "pdesc/analysis/page.h"

namespace pdesc {

// JSON of the type Facts in page/src/facts.d.ts.
absl::StatusOr<std::string> FactsForPage(const AnyModel& model, const PageOptions& options);

}  // namespace pdesc
