#pragma once

#include "pdesc/analysis/check.h"
#include "pdesc/passes/report.h"
#include "support/status.h"

namespace pdesc {

// A pass takes a program that passes Check, and must give one. `what` starts the message.
inline absl::Status RequireSound(const ProgramDesc& program, std::string_view what) {
  const std::vector<Finding> findings = Check(program);
  return HasErrors(findings)
             ? Refused(what, ": ", findings[0].message, " (`pdesc check` lists every fault)")
             : absl::OkStatus();
}

inline void Changed(Report* report, std::string change) {
  if (report) report->changes.push_back(std::move(change));
}

inline void Warn(Report* report, std::string warning) {
  if (report) report->warnings.push_back(std::move(warning));
}

}  // namespace pdesc
