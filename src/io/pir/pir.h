#pragma once

#include "pdesc/io/program_io.h"

// Paddle 3's JSON, lifted into a ProgramDesc without loss and written back.

namespace pdesc {

absl::Status ParsePir(std::string_view text, const Limits& limits, proto::ProgramDesc& out);
absl::StatusOr<std::string> PrintPir(const ProgramDesc& program);

}  // namespace pdesc
