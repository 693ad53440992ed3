#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/file.h"
#include "pdesc/desc/program_desc.h"

// Finding the files of a model.

namespace pdesc {

// The program that a file, a folder or a prefix stands for.
absl::StatusOr<Path> LocateProgram(const Path& path);

// By content, but never a file with the ending of weights.
bool HoldsProgram(const Path& path);
std::vector<Path> ProgramsIn(const Path& folder);

// The files that a loader would take for the weights of `program`, were it stored at `path`.
struct WeightFiles {
  bool split = false;
  std::vector<Path> files;
};
WeightFiles LocateWeights(const Path& path, const ProgramDesc& program);

bool IsSideFileName(std::string_view name);
std::vector<Path> LocateSideFiles(const Path& program);

// The pickle of weight names that a dynamic-graph export leaves beside the weights.
inline constexpr std::string_view kInfoEnding = ".pdiparams.info";
Path InfoFileOf(const Path& program);
std::optional<Path> FindInfoFile(const Path& program);

}  // namespace pdesc
