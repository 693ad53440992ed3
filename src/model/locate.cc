#include "model/locate.h"

#include <algorithm>

#include "io/replace_model_files.h"
#include "io/weight_files.h"
#include "pdesc/io/identify.h"
#include "support/status.h"

namespace pdesc {
namespace {

bool HoldsProgram(const Path& path) {
  return path.extension() != ".pdiparams" && IsFile(path) &&
         IsProgram(IdentifyFile(path).value_or(FileKind::kUnknown));
}

// Lower is more like the name of a program; -1 is not like one at all.
int RankAsProgramName(const Path& path) {
  if (!IsFile(path)) return -1;
  if (path.extension() == ".pdmodel" || path.stem() == "__model__" || path.filename() == "model")
    return 0;
  int rank = 1;
  for (const char* ending : {".json", ".pbtxt", ".nb", ".onnx", ".pdparams", ".pdiparams", ".tar",
                             ".tgz", ".gz", ".zip"}) {
    if (path.extension() == ending) return rank;
    ++rank;
  }
  return -1;
}

absl::StatusOr<Path> Choose(const Path& asked, const std::vector<Path>& entries) {
  std::vector<Path> programs;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(programs), HoldsProgram);
  if (programs.size() == 1) return programs[0];
  if (programs.size() > 1) {
    const std::vector<std::string> names(programs.begin(), programs.end());
    return At(asked.native(), Invalid("there are ", programs.size(), " programs, ",
                                      QuoteList(names, 20), "; name one of them"));
  }
  // Reading the file that should have been the program will say what is wrong with it.
  const Path* best = nullptr;
  for (const Path& entry : entries) {
    const int rank = RankAsProgramName(entry);
    if (rank >= 0 && (!best || rank < RankAsProgramName(*best))) best = &entry;
  }
  if (best) return *best;
  return At(asked.native(),
            absl::NotFoundError(IsFolder(asked) ? "the folder holds no Paddle program"
                                                : "no such file, folder or model prefix"));
}

}  // namespace

absl::StatusOr<Path> LocateProgram(const Path& path) {
  if (path.empty()) return Invalid("the model's path is empty");
  if (IsFolder(path)) {
    for (const Path& program : InterruptedSaves(path))
      RETURN_IF_ERROR(CheckNotInterrupted(program));
    return Choose(path, ListFolder(path));
  }
  RETURN_IF_ERROR(CheckNotInterrupted(path));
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

std::vector<Path> LocateSideFiles(const Path& program) {
  std::vector<Path> files;
  for (const char* name : {"inference.yml", "infer_cfg.yml", "model.yml", "deploy.yaml"}) {
    const Path file = Path(program).replace_filename(name);
    if (IsFile(file)) files.push_back(file);
  }
  return files;
}

Path InfoFileOf(const Path& program) { return Path(program).replace_extension(".pdiparams.info"); }

}  // namespace pdesc
