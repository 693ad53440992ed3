#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "pdesc/io/blob.h"
#include "pdesc/io/identify.h"
#include "pdesc/io/limits.h"

// Tar, gzip and zip. LoadModel opens these by itself. It needs the CMake option
// PDESC_WITH_LIBARCHIVE.

namespace pdesc {

bool IsArchive(FileKind kind);

struct Archive {
  // By relative path, such as "det/inference.json", in which no part is "..". A link to another of
  // them is that file. Other links, devices and the "._" files of macOS are left out.
  std::map<std::string, Blob> files;
  // It is one file in gzip, which is listed under the archive's name less its ending.
  bool is_lone_file = false;
};

// The files of a plain tar stay where they are. Those of the others are checked against their
// checksums, and go into one nameless file in TMPDIR. `map` gives each an Address.
absl::StatusOr<Archive> LoadArchive(const std::filesystem::path& path, const Limits& limits = {},
                                    bool map = false);

// Writes each file below `folder`, atomically, unless it is there already. It follows no link.
absl::Status Unpack(const Archive& archive, const std::filesystem::path& folder);

}  // namespace pdesc
