#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"

// Replacing a program together with the files that go with it.
//
// Two plain renames could leave a new program with old weights, which loads silently. So all new
// files are first written to PROGRAM.pdesc-save/new. Then the old program moves to .../old, the
// other files are swapped in, and the new program comes last. Whenever the program is in place,
// the files beside it are its own.

namespace pdesc {

inline constexpr std::string_view kStagingEnding = ".pdesc-save";

struct NewFile {
  std::string name;  // Relative to the program's folder.
  std::vector<Blob> pieces;
};

// While it lives, no other pdesc saves into the folder. Makes the folder, and takes it away again
// if it stays empty.
class FolderLock {
 public:
  static absl::StatusOr<FolderLock> Take(const Path& folder);
  FolderLock(FolderLock&&) = default;
  ~FolderLock();

 private:
  FolderLock(sys::File lock, std::vector<Path> made)
      : lock_(std::move(lock)), made_(std::move(made)) {}

  std::optional<sys::File> lock_;
  std::vector<Path> made_;
};

// The caller holds the lock and defers signals. On failure the old files are back, or the error
// says how to get them.
absl::Status ReplaceModelFiles(const Path& program, const std::vector<Blob>& content,
                               const std::vector<NewFile>& companions,
                               const std::vector<std::string>& obsolete, const Progress& progress);

// The programs in `folder` that have a staging folder, whatever became of their saves.
std::vector<Path> StagedPrograms(const Path& folder);

// Fails if a save took `program` away and has not put it back.
absl::Status CheckNotInterrupted(const Path& program);

// Undoes an unfinished save, and removes what any save left. The caller holds the lock.
absl::Status RollBack(const Path& program);

}  // namespace pdesc
