#include "pdesc/io/archive.h"

#include "io/replace_file.h"
#include "io/weight_files.h"
#include "support/status.h"

#ifdef PDESC_WITH_LIBARCHIVE

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

namespace pdesc {
namespace {

constexpr size_t kBlockBytes = 1 << 18;
constexpr uint64_t kUnpackedAtAnyRatio = 1 << 30;
constexpr size_t kLongestName = 4096;
constexpr int kMostLinksInARow = 8;

// Where paths are wide, libarchive keeps a name whole only in that form.
constexpr bool kNamesAreWide = std::is_same_v<Path::value_type, wchar_t>;

std::optional<std::string> NameIn(archive_entry* entry, const char* (*narrow)(archive_entry*),
                                  const wchar_t* (*wide)(archive_entry*)) {
  if (kNamesAreWide) return wide(entry) ? std::optional(ToText(wide(entry))) : std::nullopt;
  return narrow(entry) ? std::optional<std::string>(narrow(entry)) : std::nullopt;
}

// As tar does, it drops what would lead out: a leading "/" or "../".
Path InnerName(const std::string& name) {
  return ("/" / ToPath(name).relative_path()).lexically_normal().relative_path();
}

bool IsOfMacOs(const Path& name) {
  return ToText(name.filename()).starts_with("._") || std::ranges::count(name, "__MACOSX") > 0;
}

class ArchiveReader {
 public:
  ArchiveReader(const Path& path, Blob file, FileKind kind, const Limits& limits)
      : path_(path), file_(std::move(file)), kind_(kind), limits_(limits) {}

  absl::StatusOr<Archive> Read(bool map) && {
    absl::StatusOr<Archive> read = ReadOnce(map);
    if (!kNamesAreWide || !has_unreadable_name_) return read;
    // The tar of Windows itself writes names in the system's code page.
    ArchiveReader again(path_, file_, kind_, limits_);
    again.expects_utf8_ = false;
    return again.ReadOnce(map);
  }

 private:
  absl::StatusOr<Archive> ReadOnce(bool map) {
    if (kind_ == FileKind::kZip) {
      // Its directory gives every size, so one that is too large is refused before any is unpacked.
      RETURN_IF_ERROR(ForEachEntry([](archive_entry*) { return absl::OkStatus(); }));
    }
    RETURN_IF_ERROR(ForEachEntry([&](archive_entry* entry) { return Take(entry); }));
    // The checksum of gzip comes after the end of the tar.
    while (gzip_ && Gunzip() > 0) {
    }
    RETURN_IF_ERROR(cause_);
    Blob spooled;
    if (spool_) {
      ASSIGN_OR_RETURN(spooled, std::move(*spool_).Finish(map));
    }
    for (const auto& [name, listed] : members_) {
      if (const Member* member = Resolve(name)) {
        if (member != &listed) RETURN_IF_ERROR(Count(member->size));
        result_.files[name] =
            (member->is_spooled ? spooled : file_).Slice(member->offset, member->size);
      }
    }
    return std::move(result_);
  }

  struct Member {
    std::string link = {};
    bool is_spooled = false;
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  // libarchive's own gzip does not look at the checksum, so a damaged weight would pass.
  int Gunzip() {
    const int count = gzread(gzip_.get(), gunzipped_.data(), kBlockBytes);
    int code = Z_OK;
    gzerror(gzip_.get(), &code);
    if (code != Z_OK)
      cause_ = Broken(code == Z_BUF_ERROR ? "it ends early" : "its data is corrupt");
    if (cause_.ok()) cause_ = CheckSize(gunzipped_bytes_ += count);
    return cause_.ok() ? count : -1;
  }

  int Open() {
    archive_.reset(archive_read_new());
    if (kind_ == FileKind::kZip) {
      archive_read_support_format_zip_seekable(archive_.get());
    } else {
      archive_read_support_format_tar(archive_.get());
      if (kNamesAreWide && expects_utf8_)
        archive_read_set_options(archive_.get(), "hdrcharset=UTF-8");
    }
    sys::File& opened = opened_.emplace(sys::OpenToRead(path_));
    if (!opened) return ARCHIVE_FATAL;
    if (kind_ != FileKind::kGzip)
      return archive_read_open_fd(archive_.get(), opened.number(), kBlockBytes);
    archive_read_support_format_raw(archive_.get());
    gzip_.reset(gzdopen(opened.Release(), "rb"));
    if (!gzip_) return ARCHIVE_FATAL;
    const auto read = [](archive*, void* self, const void** block) -> la_ssize_t {
      *block = static_cast<ArchiveReader*>(self)->gunzipped_.data();
      return static_cast<ArchiveReader*>(self)->Gunzip();
    };
    return archive_read_open(archive_.get(), this, nullptr, read, nullptr);
  }

  absl::Status ForEachEntry(absl::FunctionRef<absl::Status(archive_entry*)> take) {
    if (Open() != ARCHIVE_OK) return Failure();
    declared_bytes_ = 0;
    for (uint64_t count = 1;; ++count) {
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return absl::OkStatus();
      // A warning is about such things as an owner's name.
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return Failure();
      if (count > limits_.max_archive_entries) {
        return absl::ResourceExhaustedError(Cat("the archive is past the limit of ",
                                                WithCommas(limits_.max_archive_entries),
                                                " entries"));
      }
      if (archive_entry_is_encrypted(entry))
        return Unsupported("the archive has a password; unpack it first");
      RETURN_IF_ERROR(Count(static_cast<uint64_t>(archive_entry_size(entry))));
      RETURN_IF_ERROR(take(entry));
    }
  }

  absl::Status Take(archive_entry* entry) {
    result_.is_lone_file = archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW;
    const auto hard_link = NameIn(entry, archive_entry_hardlink, archive_entry_hardlink_w);
    const auto soft_link = NameIn(entry, archive_entry_symlink, archive_entry_symlink_w);
    const auto given = NameIn(entry, archive_entry_pathname, archive_entry_pathname_w);
    for (const auto& text : {given, hard_link, soft_link}) {
      if (text && text->size() > kLongestName) return Broken("a name in it is too long");
    }
    has_unreadable_name_ = !given;
    if (!given) return Broken("a name in it cannot be read");
    const Path path = InnerName(result_.is_lone_file ? ToText(path_.stem()) : *given);
    if (!path.has_filename() || IsOfMacOs(path)) return absl::OkStatus();
    const std::string name = ToText(path);
    if (hard_link || soft_link) {
      const Path target =
          hard_link ? InnerName(*hard_link) : path.parent_path() / ToPath(soft_link.value_or(""));
      if (!target.empty()) members_[name] = {.link = ToText(target.lexically_normal())};
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      const bool is_in_one_run = kind_ == FileKind::kTar && archive_entry_sparse_count(entry) == 0;
      ASSIGN_OR_RETURN(members_[name], is_in_one_run ? InPlace(entry, *given) : Spooled());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Member> InPlace(archive_entry* entry, const std::string& name) const {
    const Member member = {.offset = static_cast<uint64_t>(archive_filter_bytes(archive_.get(), 0)),
                           .size = static_cast<uint64_t>(archive_entry_size(entry))};
    if (file_.Slice(member.offset, member.size).size() == member.size) return member;
    return Broken("it ends inside " + Quote(name));
  }

  absl::StatusOr<Member> Spooled() {
    if (!spool_) {
      ASSIGN_OR_RETURN(Spool spool, Spool::Create());
      spool_.emplace(std::move(spool));
    }
    const uint64_t start = spool_->size();
    while (const la_ssize_t count = archive_read_data(archive_.get(), block_.data(), kBlockBytes)) {
      if (count < 0) return Failure();
      RETURN_IF_ERROR(CheckSize(spool_->size() + count));
      RETURN_IF_ERROR(spool_->Append({block_.data(), static_cast<size_t>(count)}));
    }
    return Member{.is_spooled = true, .offset = start, .size = spool_->size() - start};
  }

  // Null for a link that leads to no file in the archive.
  const Member* Resolve(const std::string& name) const {
    auto found = members_.find(name);
    for (int links = 0; found != members_.end() && links <= kMostLinksInARow; ++links) {
      if (found->second.link.empty()) return &found->second;
      found = members_.find(found->second.link);
    }
    return nullptr;
  }

  absl::Status Count(uint64_t bytes) {
    RETURN_IF_ERROR(CheckSize(bytes));
    return CheckSize(declared_bytes_ += bytes);
  }

  absl::Status CheckSize(uint64_t bytes) const {
    const auto past = [](const auto&... limit) {
      return absl::ResourceExhaustedError(Cat("the archive unpacks past the limit of ", limit...));
    };
    if (bytes > limits_.max_unpacked_bytes) return past(HumanBytes(limits_.max_unpacked_bytes));
    if (bytes > kUnpackedAtAnyRatio && bytes / file_.size() > limits_.max_unpacked_ratio) {
      return past(HumanBytes(kUnpackedAtAnyRatio), " and ", limits_.max_unpacked_ratio,
                  " times its own size");
    }
    return absl::OkStatus();
  }

  absl::Status Broken(std::string_view cause) const {
    return Damaged("the file is ", Describe(kind_), " that is damaged or cut short (", cause,
                   "); download it again");
  }

  absl::Status Failure() const {
    const char* cause = archive_error_string(archive_.get());
    return cause_.ok() ? Broken(Printable(cause ? cause : "it cannot be read")) : cause_;
  }

  const Path& path_;
  const Blob file_;
  const FileKind kind_;
  const Limits& limits_;
  const sys::Utf8Locale locale_;  // libarchive loses the names that the locale cannot spell.
  std::optional<sys::File> opened_;
  std::string block_ = std::string(kBlockBytes, '\0');
  std::string gunzipped_ = block_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> gzip_{nullptr, gzclose};
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{nullptr, archive_read_free};
  absl::Status cause_;  // Of a failure inside libarchive's call of Gunzip.
  bool expects_utf8_ = true;
  bool has_unreadable_name_ = false;
  uint64_t declared_bytes_ = 0;
  uint64_t gunzipped_bytes_ = 0;
  std::optional<Spool> spool_;
  std::map<std::string, Member> members_;
  Archive result_;
};

}  // namespace
}  // namespace pdesc

#endif

namespace pdesc {

bool IsArchive(FileKind kind) {
  return kind == FileKind::kTar || kind == FileKind::kGzip || kind == FileKind::kZip;
}

absl::StatusOr<Archive> LoadArchive(const Path& path, [[maybe_unused]] const Limits& limits,
                                    bool map) {
  ASSIGN_OR_RETURN(const Blob file, OpenFile(path, Hold::kOpen, map));
  ASSIGN_OR_RETURN(const FileKind kind, Identify(file));
  if (!IsArchive(kind))
    return At(path, Invalid("the file is ", Describe(kind), ", not an archive"));
#ifdef PDESC_WITH_LIBARCHIVE
  return At(path, ArchiveReader(path, file, kind, limits).Read(map));
#else
  return At(path,
            Unsupported("the file is ", Describe(kind),
                        ", and pdesc was built without PDESC_WITH_LIBARCHIVE; ", Advice(kind)));
#endif
}

absl::Status Unpack(const Archive& archive, const Path& folder) {
  std::vector<std::pair<Path, Blob>> files;
  DistinctNames names;
  for (const auto& [name, content] : archive.files) {
    RETURN_IF_ERROR(At(folder, AddFileName(names, name)));
    const absl::StatusOr<Path> path = VariableFile(folder, name);
    if (!path.ok()) {
      return At(folder, Refused(Quote(name),
                                " would not be inside the folder, or is no name "
                                "for a file on this system"));
    }
    files.emplace_back(*path, content);
  }
  for (const auto& [path, content] : files) {
    ASSIGN_OR_RETURN(const bool already, FileHolds(path, {content}));
    if (!already) RETURN_IF_ERROR(ReplaceOneFile(path, {content}));
  }
  return absl::OkStatus();
}

}  // namespace pdesc
