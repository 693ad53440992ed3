#include "io/replace_model_files.h"

#include <cerrno>
#include <set>

#include <absl/strings/str_split.h>

#include "io/replace_file.h"
#include "io/weight_files.h"
#include "support/status.h"

namespace pdesc {
namespace {

struct Staging {
  explicit Staging(const Path& program)
      : folder(FolderOf(program)),
        program_name(ToText(program.filename())),
        root(ToPath(Cat(ToText(program), kStagingEnding))) {}

  Path New(const std::string& name) const { return root / "new" / ToPath(name); }
  Path Old(const std::string& name) const { return root / "old" / ToPath(name); }
  // Lists the names that had no file before, each ended by NUL. Renaming starts once it is there.
  Path Added() const { return root / "added"; }

  bool InFlight() const {
    return !IsLink(root) && !IsLink(root / "old") && Exists(Added()) && Exists(New(program_name));
  }

  Path folder;
  std::string program_name;
  Path root;
};

absl::Status MoveMakingFolders(const Path& from, const Path& to) {
  std::vector<Path> made;
  RETURN_IF_ERROR(MakeFolders(FolderOf(to), made));
  return RenameFile(from, to);
}

absl::Status RemoveFile(const Path& path) {
  return sys::Remove(path) || errno == ENOENT || errno == ENOTDIR ? absl::OkStatus()
                                                                  : SystemError(path, "remove");
}

absl::Status Discard(const Staging& staging) {
  if (!Exists(staging.root)) return absl::OkStatus();
  if (!IsLink(staging.root)) RETURN_IF_ERROR(RemoveFile(staging.Added()));
  return sys::RemoveTree(staging.root) ? absl::OkStatus() : SystemError(staging.root, "remove");
}

absl::Status Prepare(const Staging& staging, const std::vector<NewFile>& files,
                     const Progress& progress) {
  uint64_t total = 0;
  uint64_t done = 0;
  for (const NewFile& file : files) total += TotalSize(file.pieces);
  std::string added;
  std::vector<Path> made;
  RETURN_IF_ERROR(MakeFolders(staging.root / "old", made));
  for (const NewFile& file : files) {
    const Path target = staging.folder / ToPath(file.name);
    RETURN_IF_ERROR(CheckReplaceable(target));
    RETURN_IF_ERROR(MakeFolders(FolderOf(staging.New(file.name)), made));
    RETURN_IF_ERROR(
        WriteTemporary(staging.New(file.name), target, file.pieces, [&](uint64_t count) {
          if (progress) progress(done += count, total);
        }));
    if (!Exists(target)) added += file.name + '\0';
  }
  RETURN_IF_ERROR(WriteTemporary(staging.Added(), staging.Added(), {Blob(added)}, [](uint64_t) {}));
  for (const Path& folder : made) RETURN_IF_ERROR(SyncFolder(folder));
  return absl::OkStatus();
}

absl::Status Commit(const Staging& staging, const std::vector<NewFile>& companions,
                    const std::vector<std::string>& obsolete) {
  const auto move_aside = [&](const std::string& name) {
    return Exists(staging.folder / ToPath(name))
               ? MoveMakingFolders(staging.folder / ToPath(name), staging.Old(name))
               : absl::OkStatus();
  };
  RETURN_IF_ERROR(move_aside(staging.program_name));
  RETURN_IF_ERROR(SyncFolder(staging.root / "old"));
  RETURN_IF_ERROR(SyncFolder(staging.folder));
  for (const std::string& name : obsolete) RETURN_IF_ERROR(move_aside(name));
  std::set<Path> touched = {staging.folder};
  for (const NewFile& file : companions) {
    RETURN_IF_ERROR(move_aside(file.name));
    RETURN_IF_ERROR(MoveMakingFolders(staging.New(file.name), staging.folder / ToPath(file.name)));
    touched.insert(FolderOf(staging.folder / ToPath(file.name)));
  }
  for (const Path& folder : touched) RETURN_IF_ERROR(SyncFolder(folder));
  return RenameFile(staging.New(staging.program_name),
                    staging.folder / ToPath(staging.program_name));
}

absl::Status RemoveAdded(const Staging& staging) {
  ASSIGN_OR_RETURN(const Blob list, OpenFile(staging.Added()));
  ASSIGN_OR_RETURN(const std::string text, list.ReadAll());
  std::vector<std::string> names = absl::StrSplit(text, '\0');
  names.pop_back();  // Empty, or a name that was being written.
  for (const std::string& name : names) {
    if (Exists(staging.New(name))) continue;
    ASSIGN_OR_RETURN(const Path path, VariableFile(staging.folder, name));
    RETURN_IF_ERROR(RemoveFile(path));
  }
  return absl::OkStatus();
}

absl::Status RestoreOld(const Staging& staging) {
  std::vector<std::string> names;
  // Version control and some archives drop an empty folder.
  for (std::vector<std::string> folders(Exists(staging.root / "old") ? 1 : 0); !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    const std::optional<std::vector<Path>> inside = sys::NamesIn(staging.Old(folder));
    if (!inside) return SystemError(staging.Old(folder), "read");
    for (const Path& entry : *inside) {
      const std::string name = folder + ToText(entry);
      const bool is_folder = !IsLink(staging.Old(name)) && IsFolder(staging.Old(name));
      is_folder ? folders.push_back(name + "/") : names.push_back(name);
    }
  }
  for (const std::string& name : names) {
    if (name == staging.program_name) continue;
    ASSIGN_OR_RETURN(const Path path, VariableFile(staging.folder, name));
    RETURN_IF_ERROR(MoveMakingFolders(staging.Old(name), path));
  }
  RETURN_IF_ERROR(SyncFolder(staging.folder));
  if (!Exists(staging.Old(staging.program_name))) return absl::OkStatus();
  return RenameFile(staging.Old(staging.program_name),
                    staging.folder / ToPath(staging.program_name));
}

absl::Status WithWayBack(const absl::Status& status, const Path& program) {
  return Hinted(
      WithMessage(status, Cat(MessageOf(status), "; what was there before is kept in ",
                              Printable(Staging(program).root), ", and recovering puts it back")),
      Hint::kRecover, ToText(program));
}

}  // namespace

absl::StatusOr<FolderLock> FolderLock::Take(const Path& folder) {
  std::vector<Path> made;
  const absl::Status status = MakeFolders(folder, made);
  FolderLock lock(sys::LockFolder(folder), std::move(made));
  RETURN_IF_ERROR(status);
  return lock;
}

FolderLock::~FolderLock() {
  lock_.reset();  // It may be a file in the folder.
  RemoveEmptyFolders(made_);
}

absl::Status CheckNotInterrupted(const Path& program) {
  const Staging staging(program);
  if (!staging.InFlight() || (Exists(program) && !Exists(staging.Old(staging.program_name))))
    return absl::OkStatus();
  return At(
      program,
      WithWayBack(absl::AbortedError("a save of this model was interrupted, or is still running"),
                  program));
}

std::vector<Path> StagedPrograms(const Path& folder) {
  std::vector<Path> programs;
  for (Path& entry : ListFolder(folder)) {
    if (entry.extension() == kStagingEnding && IsFolder(entry))
      programs.push_back(entry.replace_extension());
  }
  return programs;
}

absl::Status RollBack(const Path& program) {
  const Staging staging(program);
  if (!CheckNotInterrupted(program).ok()) {
    RETURN_IF_ERROR(RemoveAdded(staging));
    RETURN_IF_ERROR(RestoreOld(staging));
  }
  return Discard(staging);
}

absl::Status ReplaceModelFiles(const Path& program, const std::vector<Blob>& content,
                               const std::vector<NewFile>& companions,
                               const std::vector<std::string>& obsolete, const Progress& progress) {
  const Staging staging(program);
  RETURN_IF_ERROR(CheckNotInterrupted(program));
  RETURN_IF_ERROR(Discard(staging));
  if (companions.empty() && obsolete.empty()) return ReplaceOneFile(program, content, progress);
  RemoveStaleTemporaries(staging.folder);

  std::vector<NewFile> files = companions;
  files.push_back({staging.program_name, content});
  absl::Status status = Prepare(staging, files, progress);
  if (status.ok()) status = Commit(staging, companions, obsolete);
  if (status.ok()) {
    // The new model is in place. The old one may go only once that is on the disk.
    RETURN_IF_ERROR(SyncFolder(staging.folder));
    Discard(staging).IgnoreError();
    return status;
  }
  RollBack(program).IgnoreError();
  if (!CheckNotInterrupted(program).ok()) return WithWayBack(status, program);
  return WithMessage(status, Cat(MessageOf(status), "; nothing was changed"));
}

}  // namespace pdesc
