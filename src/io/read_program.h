#pragma once

#include "io/file.h"
#include "pdesc/io/program_io.h"

namespace pdesc {

// LoadProgram, for a file that is open already. `path` is for the messages.
absl::StatusOr<ProgramDesc> ReadProgram(const Blob& file, const Path& path,
                                        const ReadOptions& options);

// Two of the limits, for each reader of programs.
absl::Status CheckProgramSize(uint64_t size, uint64_t limit);
absl::Status CheckNesting(const ProgramDesc& program, const Limits& limits);

}  // namespace pdesc
