#include "io/replace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>

#include <glog/logging.h>

#include "io/deferred_signals.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr uint64_t kWriteBytes = 1 << 20;
constexpr std::string_view kTemporaryPrefix = ".pdesc-";

FileDescriptor CreateFile(const Path& path) {
  return FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

// `file` is straight from CreateFile, and may be its failure.
absl::Status FillFile(const FileDescriptor& file, const Path& target,
                      const std::vector<Blob>& pieces, absl::FunctionRef<void(uint64_t)> wrote) {
  if (file.get() < 0) return SystemError(target, "write");
  VLOG(1) << "writing " << TotalSize(pieces) << " bytes for " << target;
  // Some file systems have no permissions to set.
  if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(file.get(), old.st_mode & 0777);
  // Small pieces share a write. The disk starts on each at once, so the sync has little to wait
  // for.
  std::string buffer(std::min(TotalSize(pieces), kWriteBytes), '\0');
  size_t filled = 0;
  off_t written = 0;
  const auto flush = [&] {
    const size_t count = std::exchange(filled, 0);
    RETURN_IF_ERROR(WriteAll(file, {buffer.data(), count}, target));
    sync_file_range(file.get(), written, static_cast<off_t>(count), SYNC_FILE_RANGE_WRITE);
    written += static_cast<off_t>(count);
    wrote(count);
    return DeferredSignals::CheckNoneCame(target);
  };
  for (const Blob& piece : pieces) {
    for (uint64_t done = 0; done < piece.size();) {
      if (filled == buffer.size()) RETURN_IF_ERROR(flush());
      const size_t count = std::min<uint64_t>(piece.size() - done, buffer.size() - filled);
      RETURN_IF_ERROR(piece.Read(done, {buffer.data() + filled, count}));
      done += count;
      filled += count;
    }
  }
  RETURN_IF_ERROR(flush());
  if (fsync(file.get()) != 0) return SystemError(target, "write");
  return DeferredSignals::CheckNoneCame(target);
}

// ".pdesc-HEX-PID".
bool IsTemporaryName(std::string_view name) {
  return name.starts_with(kTemporaryPrefix) && std::count(name.begin(), name.end(), '-') == 2 &&
         name.find_first_not_of("0123456789abcdef-", kTemporaryPrefix.size()) ==
             std::string_view::npos;
}

FileDescriptor CreateLocked(const Path& temporary) {
  while (true) {
    FileDescriptor file = CreateFile(temporary);
    if (file.get() < 0) return file;
    LockFile(file);
    // Until it was locked, another save could take it for a stale one.
    if (Exists(temporary)) return file;
  }
}

}  // namespace

void LockFile(const FileDescriptor& file) {
  while (flock(file.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
}

std::vector<Path> RemoveStaleTemporaries(const Path& folder) {
  std::vector<Path> removed;
  for (const Path& entry : ListFolder(folder, Entries::kHidden)) {
    if (!IsTemporaryName(entry.filename().native())) continue;
    const FileDescriptor file(open(entry.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (file.get() >= 0 && flock(file.get(), LOCK_SH | LOCK_NB) == 0 && unlink(entry.c_str()) == 0)
      removed.push_back(entry);
  }
  return removed;
}

absl::Status AlreadyThere(const Path& path) {
  return At(path.native(),
            Hinted(absl::AlreadyExistsError("the file exists; allow overwriting to replace it"),
                   Hint::kOverwrite));
}

absl::Status CheckReplaceable(const Path& path) {
  if (!path.has_filename() || IsFolder(path))
    return At(path.native(), Invalid("it is a folder; name the file to write"));
  if (StampOf(path) && !IsFile(path)) return At(path.native(), Invalid("it is not a regular file"));
  return absl::OkStatus();
}

absl::Status MakeFolders(const Path& folder, std::vector<Path>& made) {
  Path so_far;
  for (const Path& part : folder) {
    so_far /= part;
    if (IsFolder(so_far)) continue;
    if (mkdir(so_far.c_str(), 0777) == 0) {
      made.push_back(so_far);
    } else if (errno != EEXIST || !IsFolder(so_far)) {
      return SystemError(so_far, "make the folder");
    }
  }
  return absl::OkStatus();
}

void RemoveEmptyFolders(const std::vector<Path>& made) {
  for (size_t i = made.size(); i-- > 0;) rmdir(made[i].c_str());
}

absl::Status WriteTemporary(const Path& temporary, const Path& target,
                            const std::vector<Blob>& pieces,
                            absl::FunctionRef<void(uint64_t)> wrote) {
  return FillFile(CreateFile(temporary), target, pieces, wrote);
}

absl::Status RenameFile(const Path& from, const Path& to) {
  VLOG(1) << "renaming " << from << " to " << to;
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus()
                                                    : SystemError(to, "move the file into place");
}

absl::Status SyncFolder(const Path& folder) {
  const FileDescriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Not every file system can sync a folder, and a folder can be writable without being readable.
  if (opened.get() < 0 || fsync(opened.get()) == 0 || errno == EINVAL) return absl::OkStatus();
  return SystemError(folder, "sync the folder");
}

absl::Status ReplaceFile(const Path& path, const std::vector<Blob>& pieces,
                         const Progress& progress) {
  RETURN_IF_ERROR(CheckReplaceable(path));
  const Path temporary =
      FolderOf(path) / Cat(kTemporaryPrefix, absl::Hex(std::random_device()()), "-", getpid());
  const uint64_t total = TotalSize(pieces);
  uint64_t done = 0;
  RemoveStaleTemporaries(FolderOf(path));
  const DeferredSignals deferred;
  std::vector<Path> made;
  absl::Status status = MakeFolders(FolderOf(path), made);
  if (status.ok()) {
    const FileDescriptor file = CreateLocked(temporary);
    status = FillFile(file, path, pieces, [&](uint64_t count) {
      if (progress) progress(done += count, total);
    });
    if (status.ok()) status = RenameFile(temporary, path);
  }
  if (status.ok()) return SyncFolder(FolderOf(path));
  unlink(temporary.c_str());
  RemoveEmptyFolders(made);
  return status;
}

}  // namespace pdesc
