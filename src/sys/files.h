#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sys/paths.h"

// The system's calls on files. A failure is false, nothing or a closed File, and sets errno.

namespace pdesc::sys {

// A descriptor of the C library, in binary mode and hidden from other programs. An open file can
// be renamed, replaced and removed, and keeps its bytes.
class File {
 public:
  explicit File(int number = -1) : number_(number) {}
  File(File&& other) noexcept : number_(other.Release()) {}
  ~File();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// Tells one version of a file from another.
struct FileStamp {
  enum Kind { kFile, kFolder, kOther };

  Kind kind = kOther;
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified = 0;
  int64_t touched = 0;  // Renaming moves this too.

  bool SameFile(const FileStamp& other) const {
    return device == other.device && inode == other.inode;
  }
  bool SameContent(const FileStamp& other) const {
    return SameFile(other) && size == other.size && modified == other.modified;
  }
  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

// It follows links.
std::optional<FileStamp> StampOf(const Path& path);
std::optional<FileStamp> StampOf(const File& file);
bool IsLink(const Path& path);
// Empty for an empty path.
Path Absolute(const Path& path);
// With the links followed, as far as it exists. Empty if that fails.
Path Resolved(const Path& path);
// In no order.
std::optional<std::vector<Path>> NamesIn(const Path& folder);

// It never waits, and opens a folder too.
File OpenToRead(const Path& path);
// Fails if there is one.
File CreateToWrite(const Path& path);
// To write and read. It outlasts no process.
File CreateNameless(const Path& folder);
Path TemporaryFolder();

// These give the count of bytes, which may be short, or -1.
int64_t ReadAt(const File& file, uint64_t offset, std::span<char> out);
int64_t Write(const File& file, std::string_view bytes);

// Private and writable. Null on failure.
char* Map(const File& file, uint64_t size);
void Unmap(char* address, uint64_t size);

// Those of `other`, if it is there and the file system has any.
void TakePermissions(const File& file, const Path& other);
// A hint that leaves Sync less to wait for.
void StartSync(const File& file, uint64_t offset, uint64_t count);
bool Sync(const File& file);
// True also where a folder cannot be synced.
bool SyncFolder(const Path& folder);

inline constexpr std::string_view kAsideEnding = ".pdesc-old";
// It replaces a file at `to`. Where that takes two steps, a kill can leave the old one under its
// name and kAsideEnding.
bool Rename(const Path& from, const Path& to);
bool Remove(const Path& file);
bool MakeFolder(const Path& folder);
bool RemoveEmptyFolder(const Path& folder);
// It follows no link. A file that the system will not part with yet is left beside `root`, under a
// TemporaryName.
bool RemoveTree(const Path& root);

inline constexpr std::string_view kTemporaryPrefix = ".pdesc-";
// ".pdesc-HEX-PID".
std::string TemporaryName();

// These wait for an exclusive lock, which lasts until the File closes or its process dies. Where
// the file system has no locks, they go on without.
void Lock(const File& file);
File LockFolder(const Path& folder);
// It leaves a link, and a file that is locked.
bool RemoveIfUnlocked(const Path& path);

}  // namespace pdesc::sys
