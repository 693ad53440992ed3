#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/storage.h"
#include "pdesc/desc/program_desc.h"
#include "pdesc/io/identify.h"
#include "pdesc/io/limits.h"

// Finding the files of a model.

namespace pdesc {

// In a folder, kAny is a program if there is one, and else either of the others.
enum class Sought { kAny, kLite, kCheckpoint };

struct Located {
  Storage storage;
  Path path;
  FileKind kind;
};

// The file that a file, a folder, an archive or a prefix stands for. `map` is that of LoadArchive.
absl::StatusOr<Located> Locate(const Path& path, Sought sought, const Limits& limits,
                               bool map = false);

// With the archive that `path` leads into, if it does.
absl::StatusOr<Storage> StorageAround(const Path& path, const Limits& limits, bool map);

// By content, but never a file with the ending of weights.
bool HoldsProgram(const Path& path, const Storage& storage = {});
std::vector<Path> ProgramsIn(const Path& folder);

// The files that a loader would take for the weights of `program`, were it stored at `path`.
struct WeightFiles {
  bool split = false;
  std::vector<Path> files;
};
WeightFiles LocateWeights(const Path& path, const ProgramDesc& program,
                          const Storage& storage = {});

bool IsSideFileName(std::string_view name);
std::vector<Path> LocateSideFiles(const Path& program, const Storage& storage = {});

// The pickle of weight names that a dynamic-graph export leaves beside the weights.
inline constexpr std::string_view kInfoEnding = ".pdiparams.info";
Path InfoFileOf(const Path& program);
std::optional<Path> FindInfoFile(const Path& program, const Storage& storage = {});

}  // namespace pdesc
