#include "io/replace_file.h"

#include <algorithm>
#include <cerrno>

#include <glog/logging.h>

#include "io/blobs.h"
#include "io/deferred_signals.h"
#include "support/status.h"

namespace pdesc {
namespace {

// Small enough to stay in the processor's cache between the read and the write.
constexpr uint64_t kWriteBytes = 256 << 10;
// The disk starts on each such stretch at once, so the sync has little to wait for.
constexpr uint64_t kSyncBytes = 4 * kWriteBytes;

// `file` is straight from CreateToWrite, and may be its failure.
absl::Status FillFile(const sys::File& file, const Path& target, const std::vector<Blob>& pieces,
                      absl::FunctionRef<void(uint64_t)> wrote) {
  if (!file) return SystemError(target, "write");
  VLOG(1) << "writing " << TotalSize(pieces) << " bytes for " << Quote(ToText(target));
  sys::TakePermissions(file, target);
  // Small pieces share a write.
  std::string buffer(std::min(TotalSize(pieces), kWriteBytes), '\0');
  size_t filled = 0;
  uint64_t written = 0;
  const auto flush = [&] {
    const size_t count = std::exchange(filled, 0);
    RETURN_IF_ERROR(WriteAll(file, {buffer.data(), count}, target));
    written += count;
    if (count > 0 && written % kSyncBytes == 0)
      sys::StartSync(file, written - kSyncBytes, kSyncBytes);
    wrote(count);
    return DeferredSignals::CheckNoneCame(target);
  };
  for (const Blob& piece : BlobAccess::Merged(pieces)) {
    for (uint64_t done = 0; done < piece.size();) {
      if (filled == buffer.size()) RETURN_IF_ERROR(flush());
      const size_t count = std::min<uint64_t>(piece.size() - done, buffer.size() - filled);
      RETURN_IF_ERROR(piece.Read(done, {buffer.data() + filled, count}));
      done += count;
      filled += count;
    }
  }
  RETURN_IF_ERROR(flush());
  if (!sys::Sync(file)) return SystemError(target, "write");
  return DeferredSignals::CheckNoneCame(target);
}

bool IsTemporaryName(std::string_view name) {
  return name.starts_with(sys::kTemporaryPrefix) &&
         std::count(name.begin(), name.end(), '-') == 2 &&
         name.find_first_not_of("0123456789abcdef-", sys::kTemporaryPrefix.size()) ==
             std::string_view::npos;
}

sys::File CreateLocked(const Path& temporary) {
  while (true) {
    sys::File file = sys::CreateToWrite(temporary);
    if (!file) return file;
    sys::Lock(file);
    // Until it was locked, another save could take it for a stale one.
    if (Exists(temporary)) return file;
  }
}

}  // namespace

std::vector<Path> RemoveStaleTemporaries(const Path& folder) {
  std::vector<Path> removed;
  for (const Path& entry : ListFolder(folder, Entries::kHidden)) {
    if (IsTemporaryName(ToText(entry.filename())) && sys::RemoveIfUnlocked(entry))
      removed.push_back(entry);
  }
  return removed;
}

absl::Status AlreadyThere(const Path& path) {
  return At(path,
            Hinted(absl::AlreadyExistsError("the file exists; allow overwriting to replace it"),
                   Hint::kOverwrite));
}

absl::Status CheckReplaceable(const Path& path) {
  if (!path.has_filename() || IsFolder(path))
    return At(path, Invalid("it is a folder; name the file to write"));
  // Windows would take "m.pdmodel." for "m.pdmodel", whose weights have another name.
  if (!sys::CanNameFile(ToText(path.filename())))
    return At(path, Invalid("no file can have that name on this system"));
  if (StampOf(path) && !IsFile(path)) return At(path, Invalid("it is not a regular file"));
  return absl::OkStatus();
}

absl::Status MakeFolders(const Path& folder, std::vector<Path>& made) {
  // From the inside out, since the first parts of a network share's path are no folders.
  std::vector<Path> missing;
  for (Path path = folder; path.has_relative_path() && !IsFolder(path); path = path.parent_path())
    missing.push_back(path);
  for (; !missing.empty(); missing.pop_back()) {
    if (sys::MakeFolder(missing.back())) {
      made.push_back(missing.back());
    } else if (errno != EEXIST || !IsFolder(missing.back())) {
      return SystemError(missing.back(), "make the folder");
    }
  }
  return absl::OkStatus();
}

void RemoveEmptyFolders(const std::vector<Path>& made) {
  for (size_t i = made.size(); i-- > 0;) sys::RemoveEmptyFolder(made[i]);
}

absl::Status WriteTemporary(const Path& temporary, const Path& target,
                            const std::vector<Blob>& pieces,
                            absl::FunctionRef<void(uint64_t)> wrote) {
  return FillFile(sys::CreateToWrite(temporary), target, pieces, wrote);
}

absl::Status RenameFile(const Path& from, const Path& to) {
  VLOG(1) << "renaming " << Quote(ToText(from)) << " to " << Quote(ToText(to));
  return sys::Rename(from, to) ? absl::OkStatus() : SystemError(to, "move the file into place");
}

absl::Status SyncFolder(const Path& folder) {
  return sys::SyncFolder(folder) ? absl::OkStatus() : SystemError(folder, "sync the folder");
}

absl::Status ReplaceOneFile(const Path& path, const std::vector<Blob>& pieces,
                            const Progress& progress) {
  RETURN_IF_ERROR(CheckReplaceable(path));
  const Path temporary = FolderOf(path) / ToPath(sys::TemporaryName());
  const uint64_t total = TotalSize(pieces);
  uint64_t done = 0;
  RemoveStaleTemporaries(FolderOf(path));
  const DeferredSignals deferred;
  std::vector<Path> made;
  absl::Status status = MakeFolders(FolderOf(path), made);
  if (status.ok()) {
    const sys::File file = CreateLocked(temporary);
    status = FillFile(file, path, pieces, [&](uint64_t count) {
      if (progress) progress(done += count, total);
    });
    if (status.ok()) status = RenameFile(temporary, path);
  }
  if (status.ok()) return SyncFolder(FolderOf(path));
  sys::Remove(temporary);
  RemoveEmptyFolders(made);
  return status;
}

}  // namespace pdesc
