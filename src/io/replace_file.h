#pragma once

#include <vector>

#include "io/file.h"

// Writing one file so that a reader sees the old one or the new one, whole.

namespace pdesc {

// Makes missing folders. On failure, and after Ctrl-C, nothing has changed.
absl::Status ReplaceOneFile(const Path& path, const std::vector<Blob>& pieces,
                            const Progress& progress = {});

// Removes, and lists, the hidden files of writers that were killed. A live writer locks its own.
std::vector<Path> RemoveStaleTemporaries(const Path& folder);

// The error for replacing a file without having been asked to.
absl::Status AlreadyThere(const Path& path);

// The steps of ReplaceOneFile, for protocols that span several files.

// Refuses a folder, a device and the like: renaming over them would destroy them.
absl::Status CheckReplaceable(const Path& path);
// Adds each folder that it had to make to `made`, outermost first.
absl::Status MakeFolders(const Path& folder, std::vector<Path>& made);
void RemoveEmptyFolders(const std::vector<Path>& made);
// Creates and syncs `temporary`, with the permissions of `target` if that exists.
absl::Status WriteTemporary(const Path& temporary, const Path& target,
                            const std::vector<Blob>& pieces,
                            absl::FunctionRef<void(uint64_t)> wrote);
absl::Status RenameFile(const Path& from, const Path& to);
absl::Status SyncFolder(const Path& folder);

}  // namespace pdesc
