// From what the user typed to the one file that it stands for.

#include <algorithm>
#include <array>

#include "io/endings.h"
#include "io/replace_model_files.h"
#include "io/weight_files.h"
#include "model/locate.h"
#include "pdesc/io/archive.h"
#include "support/status.h"

namespace pdesc {
namespace {

// A folder may hold a data set, or be a home.
constexpr size_t kMostEntriesBelow = 200'000;
constexpr int kMostLevelsBelow = 16;

// Those that are looked for if there is no program, best first.
constexpr auto kOtherEndings =
    std::to_array<std::string_view>({".nb", ".pdparams", ".safetensors", ".pdopt"});

bool HasBinaryProgramName(const Path& path) {
  return path.extension() == ".pdmodel" || path.stem() == "__model__" || path.filename() == "model";
}

// Lower is more like the name of a program; -1 is not like one at all.
int RankAsProgramName(const Path& path) {
  if (HasBinaryProgramName(path)) return 0;
  int rank = 1;
  for (const char* ending :
       {".json", ".pbtxt", ".onnx", ".pdiparams", ".tar", ".tgz", ".gz", ".zip"}) {
    if (path.extension() == ending) return rank;
    ++rank;
  }
  return -1;
}

template <typename Test>
std::vector<Path> Among(const std::vector<Path>& entries, const Test& test) {
  std::vector<Path> found;
  std::ranges::copy_if(entries, std::back_inserter(found), test);
  return found;
}

std::string QuotePaths(const std::vector<Path>& paths, size_t most) {
  std::vector<std::string> texts(paths.size());
  std::ranges::transform(paths, texts.begin(), ToText);
  return QuoteList(texts, most);
}

absl::StatusOr<Path> TheOnly(const std::vector<Path>& found, const Path& asked,
                             std::string_view noun) {
  if (found.size() == 1) return found[0];
  return At(asked, Invalid("there are ", Counted(found.size(), noun), ", ", QuotePaths(found, 20),
                           "; name one of them"));
}

class Search {
 public:
  Search(const Storage& storage, const Path& asked, Sought sought)
      : storage_(storage), asked_(asked), sought_(sought) {}

  absl::StatusOr<Path> Run() const {
    if (storage_.IsFolder(asked_)) return InFolder();
    RETURN_IF_ERROR(CheckNotInterrupted(asked_));
    const std::string name = ToText(asked_.filename());
    if ((IsSideFileName(name) || name.ends_with(kInfoEnding)) && storage_.IsFile(asked_) &&
        !HoldsProgram(asked_, storage_)) {
      RETURN_IF_ERROR(storage_.OpenFile(asked_).status());
      return At(asked_,
                Invalid("it is a side file of a model, not a Paddle program", PointBeside()));
    }
    if (storage_.Exists(asked_)) return asked_;
    return ByPrefix();
  }

 private:
  absl::StatusOr<Path> ByPrefix() const {
    std::vector<Path> entries;
    for (const char* ending : {".pdmodel", ".json", ".pbtxt", ".nb", ".pdparams", ".pdiparams"}) {
      entries.push_back(ToPath(ToText(asked_) + ending));
      RETURN_IF_ERROR(CheckNotInterrupted(entries.back()));
    }
    if (const auto found = Programs(entries); !found.empty())
      return TheOnly(found, asked_, "program");
    if (const std::optional<Path> broken = BrokenProgram(entries)) return *broken;
    if (const std::vector<Path> others = Others(entries); !others.empty()) return others[0];
    if (const std::optional<Path> best = Likeliest(entries)) return *best;
    return At(asked_, absl::NotFoundError("no such file, folder or model prefix" + PointBeside()));
  }

  absl::StatusOr<Path> InFolder() const {
    ASSIGN_OR_RETURN(const std::vector<Path> entries, storage_.ReadFolder(asked_));
    for (const Path& program : StagedPrograms(asked_))
      RETURN_IF_ERROR(CheckNotInterrupted(program));
    if (const auto found = Programs(entries); !found.empty())
      return TheOnly(found, asked_, "program");
    if (const std::optional<Path> broken = BrokenProgram(entries)) return *broken;
    std::vector<Path> below;
    const bool saw_all = ListBelow(entries, below);
    for (const Path& entry : below) {
      if (entry.extension() == kStagingEnding)
        RETURN_IF_ERROR(CheckNotInterrupted(Path(entry).replace_extension()));
    }
    if (const std::vector<Path> found = Programs(WorthOpening(below)); !found.empty()) {
      if (saw_all) return TheOnly(found, asked_, "program");
      return At(asked_, Invalid("the folder is too large to search; name a program in it, "
                                "such as ",
                                QuotePaths(found, 5)));
    }
    if (!saw_all) below.clear();
    if (const std::optional<Path> broken = BrokenProgram(below)) return *broken;
    for (const std::vector<Path>& found : {Others(entries), Others(below)}) {
      if (!found.empty()) return TheOnly(found, asked_, ToText(found[0].extension()) + " file");
    }
    if (const std::vector<Path> archives = Archives(entries); !archives.empty())
      return TheOnly(archives, asked_, "archive");
    return Blame(entries);
  }

  // Gives the file that should have been it, since reading that will say what is wrong with it.
  absl::StatusOr<Path> Blame(const std::vector<Path>& entries) const {
    const bool is_archive = storage_.IsInArchive(asked_);
    if (is_archive && entries.size() == 1 && storage_.IsFile(entries[0])) return entries[0];
    if (const std::optional<Path> best = Likeliest(entries); best && sought_ == Sought::kAny)
      return *best;
    // A file that cannot be looked at may be the program.
    for (const Path& entry : is_archive ? std::vector<Path>() : entries) {
      RETURN_IF_ERROR(CheckReachable(entry));
      if (IsFile(entry)) RETURN_IF_ERROR(OpenFile(entry).status());
    }
    return At(asked_, absl::NotFoundError(Cat(
                          "the ", asked_ == storage_.archive() ? "archive" : "folder", " holds no ",
                          sought_ == Sought::kAny    ? "Paddle program"
                          : sought_ == Sought::kLite ? ".nb file"
                                                     : "checkpoint")));
  }

  std::vector<Path> Programs(const std::vector<Path>& entries) const {
    return Among(entries, [&](const Path& entry) {
      return sought_ == Sought::kAny && HoldsProgram(entry, storage_);
    });
  }

  // On the disk, only files with a program's name.
  std::vector<Path> WorthOpening(const std::vector<Path>& entries) const {
    return Among(entries, [&](const Path& entry) {
      return HasBinaryProgramName(entry) || HasEndingOf(Content::kProgram, entry) ||
             ToText(entry).ends_with("model") || storage_.IsInArchive(entry);
    });
  }

  std::optional<Path> Likeliest(const std::vector<Path>& entries) const {
    const std::vector<Path> named = Among(entries, [&](const Path& entry) {
      return RankAsProgramName(entry) >= 0 && storage_.IsFile(entry);
    });
    if (named.empty()) return std::nullopt;
    return *std::ranges::min_element(named, {}, RankAsProgramName);
  }

  // One that is named as a program, although its content is not.
  std::optional<Path> BrokenProgram(const std::vector<Path>& entries) const {
    return Likeliest(Among(entries, [&](const Path& entry) {
      return sought_ == Sought::kAny && entry.extension() != ".nb" &&
             (entry.extension() == ".pdmodel" || entry.filename() == "model" ||
              entry.filename() == "__model__" ||
              (HasEndingOf(Content::kProgram, entry) && FindCombined(entry, storage_)));
    }));
  }

  // All that have the best of the other endings.
  std::vector<Path> Others(const std::vector<Path>& entries) const {
    for (const std::string_view ending : kOtherEndings) {
      if (sought_ != Sought::kAny && (sought_ == Sought::kLite) != (ending == ".nb")) continue;
      std::vector<Path> found = Among(entries, [&](const Path& entry) {
        if (EndingOf(entry) != ending || !storage_.IsFile(entry)) return false;
        // The other .nb files beside this one are its weights.
        const Path program = Path(entry).replace_filename("__model__.nb");
        return ending != ".nb" || entry == program || !storage_.IsFile(program);
      });
      if (!found.empty()) return found;
    }
    return {};
  }

  std::vector<Path> Archives(const std::vector<Path>& entries) const {
    return Among(entries, [&](const Path& entry) {
      return RankAsProgramName(entry) >= 0 && IsFile(entry) &&
             IsArchive(IdentifyFile(entry).value_or(FileKind::kUnknown));
    });
  }

  // False if there is more than it lists.
  bool ListBelow(std::vector<Path> level, std::vector<Path>& below) const {
    for (int depth = 0; depth < kMostLevelsBelow && !level.empty(); ++depth) {
      for (const Path& folder : std::exchange(level, {})) {
        if (folder.extension() == kStagingEnding || LeadsBack(folder)) continue;
        for (Path& entry : storage_.ListFolder(folder)) level.push_back(std::move(entry));
        if (below.size() + level.size() > kMostEntriesBelow) return false;
      }
      below.insert(below.end(), level.begin(), level.end());
    }
    return level.empty();
  }

  // A link such as "latest" would show its model a second time.
  bool LeadsBack(const Path& folder) const {
    if (!IsLink(folder)) return false;
    const Path target = Resolved(folder) / "";
    const auto holds = [&](const Path& outer, const Path& inner) {
      return ToText(inner).starts_with(ToText(outer));
    };
    return holds(Resolved(asked_) / "", target) || holds(target, Resolved(FolderOf(folder)) / "");
  }

  std::string PointBeside() const {
    const std::vector<Path> found = Programs(WorthOpening(storage_.ListFolder(FolderOf(asked_))));
    if (found.empty()) return "";
    return Cat(found.size() == 1 ? "; there is a program" : "; there are programs",
               " beside it: ", QuotePaths(found, 5));
  }

  const Storage& storage_;
  const Path& asked_;
  const Sought sought_;
};

absl::StatusOr<Storage> Mount(const Path& archive, const Limits& limits, bool map) {
  ASSIGN_OR_RETURN(Archive read, LoadArchive(archive, limits, map));
  // A name that is not UTF-8, as from a Chinese Windows, is typed as a message shows it.
  std::map<std::string, Blob> files;
  for (auto& [name, content] : read.files)
    files.emplace(IsUtf8(name) ? name : Printable(name), std::move(content));
  return Storage(archive, std::move(files));
}

absl::StatusOr<Located> LocateIn(Storage storage, const Path& path, Sought sought) {
  ASSIGN_OR_RETURN(Path found, Search(storage, path, sought).Run());
  ASSIGN_OR_RETURN(const Blob file, storage.OpenFile(found));
  ASSIGN_OR_RETURN(const FileKind kind, Identify(file));
  return Located{std::move(storage), std::move(found), kind};
}

}  // namespace

absl::StatusOr<Storage> StorageAround(const Path& path, const Limits& limits, bool map) {
  Path outer = path;
  while (outer.has_relative_path() && !Exists(outer)) outer = outer.parent_path();
  const bool leads_in =
      outer != path && IsFile(outer) && IsArchive(IdentifyFile(outer).value_or(FileKind::kUnknown));
  return leads_in ? Mount(outer, limits, map) : Storage();
}

absl::StatusOr<Located> Locate(const Path& path, Sought sought, const Limits& limits, bool map) {
  if (path.empty()) return Invalid("the model's path is empty");
  RETURN_IF_ERROR(CheckReachable(path));
  ASSIGN_OR_RETURN(Storage storage, StorageAround(path, limits, map));
  ASSIGN_OR_RETURN(Located found, LocateIn(std::move(storage), path, sought));
  if (!IsArchive(found.kind) || found.storage.IsInArchive(found.path)) return found;
  ASSIGN_OR_RETURN(storage, Mount(found.path, limits, map));
  return LocateIn(std::move(storage), found.path, sought);
}

}  // namespace pdesc
