#pragma once

#include <vector>

#include "io/file.h"
#include "pdesc/desc/program_desc.h"

// Finding the files of a model.

namespace pdesc {

// The program that a file, a folder or a prefix stands for.
absl::StatusOr<Path> LocateProgram(const Path& path);

// By content, but never a file with the ending of weights.
std::vector<Path> ProgramsIn(const Path& folder);

// The files that a loader would take for the weights of `program`, were it stored at `path`.
struct WeightFiles {
  bool split = false;
  std::vector<Path> files;
};
WeightFiles LocateWeights(const Path& path, const ProgramDesc& program);

std::vector<Path> LocateSideFiles(const Path& program);

// The pickle of weight names that a dynamic-graph export leaves beside the weights.
Path InfoFileOf(const Path& program);

}  // namespace pdesc
