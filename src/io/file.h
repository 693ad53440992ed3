#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "pdesc/io/blob.h"
#include "support/status.h"
#include "sys/files.h"

// Reading files and folders. Every error names its path.

namespace pdesc {

// "PATH: cannot ACTION: reason", from errno.
absl::Status SystemError(const Path& path, std::string_view action);

// `path` is for the message.
absl::Status WriteAll(const sys::File& file, std::string_view bytes, const Path& path);

using sys::Absolute;
using sys::FileStamp;
using sys::IsLink;
using sys::Resolved;
using sys::StampOf;

// These follow links.
bool IsFile(const Path& path);
bool IsFolder(const Path& path);
bool SameFile(const Path& a, const Path& b);

// A link exists wherever it leads.
bool Exists(const Path& path);

// The folder that holds `path`; "." for a bare name.
Path FolderOf(const Path& path);

// Whether they would be one file if they were in one folder.
bool SameName(const Path& a, const Path& b);

// Fails if it cannot be told whether `path` exists, as inside a closed folder.
absl::Status CheckReachable(const Path& path);

enum class Entries { kVisible, kHidden };

// Sorted.
absl::StatusOr<std::vector<Path>> ReadFolder(const Path& folder, Entries which = Entries::kVisible);
// The same, but nothing if the folder cannot be read.
std::vector<Path> ListFolder(const Path& folder, Entries which = Entries::kVisible);

enum class Hold {
  kOpen,    // The bytes outlive a replacement of the file.
  kReopen,  // Costs no descriptor between reads, for models of thousands of files.
};

// `map` gives the blob an Address. Its reads still go to the file, so that they cannot fault.
absl::StatusOr<Blob> OpenFile(const Path& path, Hold hold = Hold::kOpen, bool map = false);
// The same, of what was open already. `path` is for messages.
absl::StatusOr<Blob> BlobOver(sys::File file, const Path& path, Hold hold = Hold::kOpen,
                              bool map = false);

// A file with no name in the temporary folder, which therefore outlasts no process.
class Spool {
 public:
  static absl::StatusOr<Spool> Create();

  absl::Status Append(std::string_view bytes);
  uint64_t size() const { return size_; }
  absl::StatusOr<Blob> Finish(bool map) &&;

 private:
  Spool(Path folder, sys::File file) : folder_(std::move(folder)), file_(std::move(file)) {}

  Path folder_;
  sys::File file_;
  uint64_t size_ = 0;
};

// Whether the file is there and holds exactly `pieces`, one after another.
absl::StatusOr<bool> FileHolds(const Path& path, const std::vector<Blob>& pieces);

uint64_t TotalSize(const std::vector<Blob>& pieces);
absl::StatusOr<std::string> ReadPieces(const std::vector<Blob>& pieces);

}  // namespace pdesc
