#include "io/file.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace pdesc {
namespace {

class FileSource : public Blob::Source {
 public:
  FileSource(Path path, sys::File held, FileStamp stamp, char* mapping)
      : path_(std::move(path)), held_(std::move(held)), stamp_(stamp), mapping_(mapping) {}
  ~FileSource() override {
    if (mapping_) sys::Unmap(mapping_, stamp_.size);
  }

  const char* Address() const override { return mapping_; }

  absl::Status Read(uint64_t offset, absl::Span<char> out) const override {
    const sys::File reopened = held_ ? sys::File() : sys::OpenToRead(path_);
    const sys::File& file = held_ ? held_ : reopened;
    if (!file) return SystemError(path_, "open");
    while (!out.empty()) {
      const int64_t count = sys::ReadAt(file, offset, {out.data(), out.size()});
      if (count < 0) return SystemError(path_, "read");
      if (count == 0) break;
      out.remove_prefix(static_cast<size_t>(count));
      offset += static_cast<uint64_t>(count);
    }
    if (out.empty() && StampOf(file).value_or(FileStamp()).SameContent(stamp_))
      return absl::OkStatus();
    return At(path_, absl::AbortedError("the file has changed since it was opened"));
  }

 private:
  Path path_;
  sys::File held_;
  FileStamp stamp_;
  char* mapping_;
};

}  // namespace

absl::StatusOr<Blob> BlobOver(sys::File file, const Path& path, Hold hold, bool map) {
  const std::optional<FileStamp> found = file ? StampOf(file) : std::nullopt;
  if (!found) return SystemError(path, "open");
  const FileStamp& stamp = *found;
  if (stamp.kind != FileStamp::kFile) {
    return At(path, Invalid(stamp.kind == FileStamp::kFolder ? "it is a folder, not a file"
                                                             : "it is not a regular file"));
  }
  char* mapping = nullptr;
  if (map && stamp.size > 0) {
    // A borrower who ignores "read only" harms neither the process nor the file.
    mapping = sys::Map(file, stamp.size);
    if (!mapping) return SystemError(path, "map");
  }
  if (hold == Hold::kOpen)
    return Blob(std::make_shared<FileSource>(path, std::move(file), stamp, mapping), stamp.size);
  // The working directory may change before the next read.
  return Blob(std::make_shared<FileSource>(Absolute(path), sys::File(), stamp, mapping),
              stamp.size);
}

absl::Status SystemError(const Path& path, std::string_view action) {
  const int number = errno;
  absl::StatusCode code = absl::StatusCode::kUnavailable;
  if (number == ENOENT || number == ENOTDIR) code = absl::StatusCode::kNotFound;
  if (number == EACCES || number == EPERM || number == EROFS)
    code = absl::StatusCode::kPermissionDenied;
  return At(path, {code, Cat("cannot ", action, ": ", std::generic_category().message(number))});
}

absl::Status WriteAll(const sys::File& file, std::string_view bytes, const Path& path) {
  while (!bytes.empty()) {
    const int64_t count = sys::Write(file, bytes);
    if (count < 0) return SystemError(path, "write");
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return absl::OkStatus();
}

bool IsFile(const Path& path) {
  return StampOf(path).value_or(FileStamp()).kind == FileStamp::kFile;
}

bool IsFolder(const Path& path) {
  return StampOf(path).value_or(FileStamp()).kind == FileStamp::kFolder;
}

bool SameFile(const Path& a, const Path& b) {
  const std::optional<FileStamp> first = StampOf(a);
  const std::optional<FileStamp> second = first ? StampOf(b) : std::nullopt;
  return first && second && first->SameFile(*second);
}

bool Exists(const Path& path) { return StampOf(path) || IsLink(path); }

Path FolderOf(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

bool SameName(const Path& a, const Path& b) {
  return sys::NameOnDisk(ToText(a.filename())) == sys::NameOnDisk(ToText(b.filename()));
}

absl::Status CheckReachable(const Path& path) {
  const bool known = StampOf(path) || errno == ENOENT || errno == ENOTDIR;
  return known ? absl::OkStatus() : SystemError(path, "open");
}

absl::StatusOr<std::vector<Path>> ReadFolder(const Path& folder, Entries which) {
  const std::optional<std::vector<Path>> names = sys::NamesIn(folder);
  if (!names) return SystemError(folder, "read the folder");
  std::vector<Path> entries;
  for (const Path& name : *names) {
    if (ToText(name).starts_with('.') == (which == Entries::kHidden))
      entries.push_back(folder / name);
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<Path> ListFolder(const Path& folder, Entries which) {
  return ReadFolder(folder, which).value_or(std::vector<Path>());
}

absl::StatusOr<Blob> OpenFile(const Path& path, Hold hold, bool map) {
  return BlobOver(sys::OpenToRead(path), path, hold, map);
}

absl::StatusOr<Spool> Spool::Create() {
  Path folder = sys::TemporaryFolder();
  sys::File file = sys::CreateNameless(folder);
  if (!file) return SystemError(folder, "make a temporary file");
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
