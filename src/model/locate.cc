#include "model/locate.h"

#include <algorithm>
#include <array>

#include "io/endings.h"
#include "io/replace_model_files.h"
#include "io/weight_files.h"
#include "pdesc/io/identify.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr std::array<std::string_view, 4> kSideFileNames = {"inference.yml", "infer_cfg.yml",
                                                            "model.yml", "deploy.yaml"};

bool HasBinaryProgramName(const Path& path) {
  return path.extension() == ".pdmodel" || path.stem() == "__model__" || path.filename() == "model";
}

// Lower is more like the name of a program; -1 is not like one at all.
int RankAsProgramName(const Path& path) {
  if (!IsFile(path)) return -1;
  if (HasBinaryProgramName(path)) return 0;
  int rank = 1;
  for (const char* ending : {".json", ".pbtxt", ".nb", ".onnx", ".pdparams", ".pdiparams", ".tar",
                             ".tgz", ".gz", ".zip"}) {
    if (path.extension() == ending) return rank;
    ++rank;
  }
  return -1;
}

// For advice. Only files with a program's name are opened, since a folder may hold a data set.
std::vector<std::string> ProgramsAmong(const std::vector<Path>& entries) {
  std::vector<std::string> programs;
  for (const Path& entry : entries) {
    const bool named = HasBinaryProgramName(entry) || HasEndingOf(Content::kProgram, entry);
    if (named && HoldsProgram(entry)) programs.push_back(entry);
  }
  return programs;
}

// Those one folder down, or else those two folders down.
std::vector<std::string> ProgramsBelow(std::vector<Path> entries) {
  std::vector<std::string> programs;
  for (int depth = 0; depth < 2 && programs.empty(); ++depth) {
    for (const Path& folder : std::exchange(entries, {})) {
      if (folder.extension() == kStagingEnding) continue;
      for (Path& entry : ListFolder(folder)) entries.push_back(std::move(entry));
    }
    programs = ProgramsAmong(entries);
  }
  return programs;
}

// "; there is a program WHERE: 'a'", or nothing.
std::string PointTo(const std::vector<std::string>& programs, std::string_view where) {
  if (programs.empty()) return "";
  return Cat(programs.size() == 1 ? "; there is a program " : "; there are programs ", where, ": ",
             QuoteList(programs));
}

std::string PointBeside(const Path& path) {
  return PointTo(ProgramsAmong(ListFolder(FolderOf(path))), "beside it");
}

// None of `entries` holds a program. Gives the file that should have been it, since reading that
// will say what is wrong with it.
absl::StatusOr<Path> Blame(const Path& asked, const std::vector<Path>& entries) {
  const Path* best = nullptr;
  for (const Path& entry : entries) {
    const int rank = RankAsProgramName(entry);
    if (rank >= 0 && (!best || rank < RankAsProgramName(*best))) best = &entry;
  }
  if (best && (!IsFolder(asked) || HasBinaryProgramName(*best) ||
               (HasEndingOf(Content::kProgram, *best) && FindCombined(*best))))
    return *best;
  if (!IsFolder(asked)) {
    return At(asked.native(),
              absl::NotFoundError("no such file, folder or model prefix" + PointBeside(asked)));
  }
  const std::string below = PointTo(ProgramsBelow(entries), "further down");
  const std::string message = "the folder holds no Paddle program" + below;
  if (best && below.empty()) return *best;
  if (best) return At(asked.native(), Invalid(message));
  // A file that cannot be looked at may be the program.
  for (const Path& entry : below.empty() ? entries : std::vector<Path>()) {
    RETURN_IF_ERROR(CheckReachable(entry));
    if (IsFile(entry)) RETURN_IF_ERROR(OpenFile(entry).status());
  }
  return At(asked.native(), absl::NotFoundError(message));
}

absl::StatusOr<Path> Choose(const Path& asked, const std::vector<Path>& entries) {
  std::vector<Path> programs;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(programs), HoldsProgram);
  if (programs.empty()) return Blame(asked, entries);
  if (programs.size() == 1) return programs[0];
  const std::vector<std::string> names(programs.begin(), programs.end());
  return At(asked.native(), Invalid("there are ", programs.size(), " programs, ",
                                    QuoteList(names, 20), "; name one of them"));
}

}  // namespace

bool HoldsProgram(const Path& path) {
  return path.extension() != ".pdiparams" && IsFile(path) &&
         IsProgram(IdentifyFile(path).value_or(FileKind::kUnknown));
}

absl::StatusOr<Path> LocateProgram(const Path& path) {
  if (path.empty()) return Invalid("the model's path is empty");
  RETURN_IF_ERROR(CheckReachable(path));
  if (IsFolder(path)) {
    ASSIGN_OR_RETURN(const std::vector<Path> entries, ReadFolder(path));
    for (const Path& program : StagedPrograms(path)) RETURN_IF_ERROR(CheckNotInterrupted(program));
    return Choose(path, entries);
  }
  RETURN_IF_ERROR(CheckNotInterrupted(path));
  const std::string name = path.filename();
  if ((IsSideFileName(name) || name.ends_with(kInfoEnding)) && IsFile(path) &&
      !IsProgram(IdentifyFile(path).value_or(FileKind::kBinaryProgram))) {
    return At(path.native(),
              Invalid("it is a side file of a model, not a Paddle program", PointBeside(path)));
  }
  if (Exists(path)) return path;
  std::vector<Path> entries;
  for (const char* ending : {".pdmodel", ".json", ".pbtxt", ".nb", ".pdparams", ".pdiparams"}) {
    entries.emplace_back(path.native() + ending);
    RETURN_IF_ERROR(CheckNotInterrupted(entries.back()));
  }
  return Choose(path, entries);
}

std::vector<Path> ProgramsIn(const Path& folder) {
  std::vector<Path> programs = ListFolder(folder);
  std::erase_if(programs, [](const Path& entry) { return !HoldsProgram(entry); });
  return programs;
}

WeightFiles LocateWeights(const Path& path, const ProgramDesc& program) {
  if (const std::optional<Path> combined = FindCombined(path)) return {.files = {*combined}};
  WeightFiles found{.split = true};
  for (const std::string& name : DeclaredWeightNames(program)) {
    const absl::StatusOr<Path> file = VariableFile(path.parent_path(), name);
    if (file.ok() && IsFile(*file) && !SameFile(*file, path)) found.files.push_back(*file);
  }
  return found;
}

bool IsSideFileName(std::string_view name) {
  return std::find(kSideFileNames.begin(), kSideFileNames.end(), name) != kSideFileNames.end();
}

std::vector<Path> LocateSideFiles(const Path& program) {
  std::vector<Path> files;
  for (const std::string_view name : kSideFileNames) {
    const Path file = Path(program).replace_filename(name);
    if (IsFile(file)) files.push_back(file);
  }
  return files;
}

Path InfoFileOf(const Path& program) { return WithEnding(program, kInfoEnding); }

std::optional<Path> FindInfoFile(const Path& program) {
  for (Path file : CombinedCandidates(program)) {
    if (file.extension() != ".pdiparams") continue;
    file += ".info";
    if (IsFile(file)) return file;
  }
  return std::nullopt;
}

}  // namespace pdesc
