#pragma once

#include "pdesc/io/program_io.h"

namespace pdesc {

absl::Status ParseBinary(std::string_view bytes, const ReadOptions& options,
                         proto::ProgramDesc& out);

}  // namespace pdesc
