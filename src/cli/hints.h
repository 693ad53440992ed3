#pragma once

#include <string>
#include <string_view>

#include <absl/status/status.h>

#include "pdesc/passes/convert.h"

// The library's advice, followed by the flag or the command that takes it.

namespace pdesc::cli {

std::string Worded(const absl::Status& status);

// `target` is as the user gave it.
std::string WordedAdvice(const Finding& finding, std::string_view target);

std::string_view Worded(Verdict verdict);

}  // namespace pdesc::cli
