#pragma once

#include <string>

#include "pdesc/passes/report.h"

namespace pdesc {

inline void Changed(Report* report, std::string change) {
  if (report) report->changes.push_back(std::move(change));
}

inline void Warn(Report* report, std::string warning) {
  if (report) report->warnings.push_back(std::move(warning));
}

inline void AddTo(Report* report, Report more) {
  for (std::string& change : more.changes) Changed(report, std::move(change));
  for (std::string& warning : more.warnings) Warn(report, std::move(warning));
}

}  // namespace pdesc
