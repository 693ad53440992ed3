#pragma once

#include "pdesc/io/program_io.h"

namespace pdesc {

absl::Status ParseText(std::string_view text, const Limits& limits, proto::ProgramDesc& out);

// Fails rather than lose a field that the text form has no name for.
absl::StatusOr<std::string> PrintText(const proto::ProgramDesc& program);

}  // namespace pdesc
