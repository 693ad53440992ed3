#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/status.h"

namespace pdesc {
namespace {

FileStamp ToStamp(const struct stat& info) {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000U +
                                static_cast<uint64_t>(time.tv_nsec));
  };
  return {info.st_dev, info.st_ino, static_cast<uint64_t>(info.st_size), nanoseconds(info.st_mtim),
          nanoseconds(info.st_ctim)};
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
FileDescriptor OpenForReading(const Path& path) {
  return FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

class FileSource : public Blob::Source {
 public:
  FileSource(Path path, FileDescriptor held, FileStamp stamp, char* mapping)
      : path_(std::move(path)), held_(std::move(held)), stamp_(stamp), mapping_(mapping) {}
  ~FileSource() override {
    if (mapping_) munmap(mapping_, stamp_.size);
  }

  const char* Address() const override { return mapping_; }

  absl::Status Read(uint64_t offset, absl::Span<char> out) const override {
    const FileDescriptor reopened = held_.get() < 0 ? OpenForReading(path_) : FileDescriptor();
    const int file = std::max(held_.get(), reopened.get());
    if (file < 0) return SystemError(path_, "open");
    while (!out.empty()) {
      const ssize_t count = pread(file, out.data(), out.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return SystemError(path_, "read");
      if (count == 0) break;
      out.remove_prefix(static_cast<size_t>(count));
      offset += static_cast<uint64_t>(count);
    }
    struct stat info {};
    if (out.empty() && fstat(file, &info) == 0 && ToStamp(info).SameContent(stamp_))
      return absl::OkStatus();
    return At(path_.native(), absl::AbortedError("the file has changed since it was opened"));
  }

 private:
  Path path_;
  FileDescriptor held_;
  FileStamp stamp_;
  char* mapping_;
};

absl::StatusOr<Blob> BlobOver(FileDescriptor file, const Path& path, Hold hold, bool map) {
  struct stat info {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) return SystemError(path, "open");
  if (!S_ISREG(info.st_mode)) {
    return At(path.native(), Invalid(S_ISDIR(info.st_mode) ? "it is a folder, not a file"
                                                           : "it is not a regular file"));
  }
  const FileStamp stamp = ToStamp(info);
  // Private and writable, so that a borrower who ignores "read only" harms neither the process nor
  // the file.
  void* address = map && stamp.size > 0 ? mmap(nullptr, stamp.size, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_NORESERVE, file.get(), 0)
                                        : nullptr;
  if (address == MAP_FAILED) return SystemError(path, "map");
  char* mapping = static_cast<char*>(address);
  if (hold == Hold::kOpen)
    return Blob(std::make_shared<FileSource>(path, std::move(file), stamp, mapping), stamp.size);
  // The working directory may change before the next read.
  return Blob(std::make_shared<FileSource>(Absolute(path), FileDescriptor(), stamp, mapping),
              stamp.size);
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

absl::Status SystemError(const Path& path, std::string_view action) {
  const int number = errno;
  absl::StatusCode code = absl::StatusCode::kUnavailable;
  if (number == ENOENT || number == ENOTDIR) code = absl::StatusCode::kNotFound;
  if (number == EACCES || number == EPERM || number == EROFS)
    code = absl::StatusCode::kPermissionDenied;
  return At(path.native(),
            {code, Cat("cannot ", action, ": ", std::generic_category().message(number))});
}

absl::Status WriteAll(const FileDescriptor& file, std::string_view bytes, const Path& path) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(path, "write");
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return absl::OkStatus();
}

std::optional<FileStamp> StampOf(const Path& path) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return ToStamp(info);
}

bool IsFile(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool IsFolder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool SameFile(const Path& a, const Path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

bool Exists(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

bool IsLink(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_symlink(path, ignored);
}

Path FolderOf(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

Path Absolute(const Path& path) {
  std::error_code ignored;
  return path.empty() ? path : std::filesystem::absolute(path, ignored);
}

Path Resolved(const Path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

bool IsTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

absl::Status CheckReachable(const Path& path) {
  struct stat info {};
  const bool known = stat(path.c_str(), &info) == 0 || errno == ENOENT || errno == ENOTDIR;
  return known ? absl::OkStatus() : SystemError(path, "open");
}

absl::StatusOr<std::vector<Path>> ReadFolder(const Path& folder, Entries which) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    if (it->path().filename().native().starts_with('.') == (which == Entries::kHidden))
      entries.push_back(it->path());
  }
  errno = error.value();
  if (error) return SystemError(folder, "read the folder");
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<Path> ListFolder(const Path& folder, Entries which) {
  return ReadFolder(folder, which).value_or(std::vector<Path>());
}

absl::StatusOr<Blob> OpenFile(const Path& path, Hold hold, bool map) {
  return BlobOver(OpenForReading(path), path, hold, map);
}

absl::StatusOr<Spool> Spool::Create() {
  const char* chosen = std::getenv("TMPDIR");
  Path folder = chosen && *chosen ? chosen : "/tmp";
  std::string name = folder / ".pdesc-XXXXXX";
  FileDescriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.get() < 0) return SystemError(folder, "make a temporary file");
  unlink(name.c_str());
  return Spool(std::move(folder), std::move(file));
}

absl::Status Spool::Append(std::string_view bytes) {
  size_ += bytes.size();
  return WriteAll(file_, bytes, folder_);
}

absl::StatusOr<Blob> Spool::Finish(bool map) && {
  return BlobOver(std::move(file_), folder_, Hold::kOpen, map);
}

absl::StatusOr<std::string> ReadPieces(const std::vector<Blob>& pieces) {
  std::string bytes(TotalSize(pieces), '\0');
  char* next = bytes.data();
  for (const Blob& piece : pieces) {
    RETURN_IF_ERROR(piece.Read(0, {next, piece.size()}));
    next += piece.size();
  }
  return bytes;
}

uint64_t TotalSize(const std::vector<Blob>& pieces) {
  uint64_t total = 0;
  for (const Blob& piece : pieces) total += piece.size();
  return total;
}

absl::StatusOr<bool> FileHolds(const Path& path, const std::vector<Blob>& pieces) {
  const absl::StatusOr<Blob> file = OpenFile(path);
  if (!file.ok() || file->size() != TotalSize(pieces)) return false;
  uint64_t offset = 0;
  std::string found;
  for (const Blob& piece : pieces) {
    const absl::Status status = piece.ForEachChunk([&](std::string_view wanted) {
      found.resize(wanted.size());
      RETURN_IF_ERROR(file->Read(offset, absl::MakeSpan(found)));
      offset += wanted.size();
      return found == wanted ? absl::OkStatus() : absl::CancelledError();
    });
    if (absl::IsCancelled(status)) return false;
    RETURN_IF_ERROR(status);
  }
  return true;
}

}  // namespace pdesc
