#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/file.h"

namespace pdesc {

// The disk, on which one archive may stand as a folder: "det.tar/det/inference.json". The functions
// are those of file.h.
class Storage {
 public:
  Storage() = default;
  // `files` are those of Archive.
  Storage(Path archive, std::map<std::string, Blob> files);

  const Path& archive() const { return archive_; }
  bool IsInArchive(const Path& path) const { return InnerName(path).has_value(); }

  bool IsFile(const Path& path) const;
  bool IsFolder(const Path& path) const;
  bool Exists(const Path& path) const;
  absl::StatusOr<std::vector<Path>> ReadFolder(const Path& folder) const;
  std::vector<Path> ListFolder(const Path& folder) const;
  absl::StatusOr<Blob> OpenFile(const Path& path, Hold hold = Hold::kOpen, bool map = false) const;

 private:
  // Empty for the archive itself, and nothing for a path outside it.
  std::optional<std::string> InnerName(const Path& path) const;

  Path archive_;
  std::shared_ptr<const std::map<std::string, Blob>> files_;
};

}  // namespace pdesc
