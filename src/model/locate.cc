#include "model/locate.h"

#include <algorithm>
#include <array>

#include "io/endings.h"
#include "io/weight_files.h"

namespace pdesc {
namespace {

constexpr std::array<std::string_view, 4> kSideFileNames = {"inference.yml", "infer_cfg.yml",
                                                            "model.yml", "deploy.yaml"};

}  // namespace

bool HoldsProgram(const Path& path, const Storage& storage) {
  if (path.extension() == ".pdiparams" || !storage.IsFile(path)) return false;
  const absl::StatusOr<Blob> file = storage.OpenFile(path);
  return file.ok() && IsProgram(Identify(*file).value_or(FileKind::kUnknown));
}

std::vector<Path> ProgramsIn(const Path& folder) {
  std::vector<Path> programs = ListFolder(folder);
  std::erase_if(programs, [](const Path& entry) { return !HoldsProgram(entry); });
  return programs;
}

WeightFiles LocateWeights(const Path& path, const ProgramDesc& program, const Storage& storage) {
  if (const std::optional<Path> combined = FindCombined(path, storage))
    return {.files = {*combined}};
  WeightFiles found{.split = true};
  // One listing is quicker than asking for each of hundreds that are not there.
  const auto listed = storage.IsInArchive(path) ? std::nullopt : sys::NamesIn(FolderOf(path));
  DistinctNames present;
  for (const Path& name : listed.value_or(std::vector<Path>())) present.insert(ToText(name));
  for (const std::string& name : DeclaredWeightNames(program)) {
    if (listed && !present.contains(name.substr(0, name.find('/')))) continue;
    const absl::StatusOr<Path> file = VariableFile(path.parent_path(), name);
    if (file.ok() && storage.IsFile(*file) && !SameFile(*file, path)) found.files.push_back(*file);
  }
  return found;
}

bool IsSideFileName(std::string_view name) {
  return std::find(kSideFileNames.begin(), kSideFileNames.end(), name) != kSideFileNames.end();
}

std::vector<Path> LocateSideFiles(const Path& program, const Storage& storage) {
  std::vector<Path> files;
  for (const std::string_view name : kSideFileNames) {
    const Path file = Path(program).replace_filename(ToPath(name));
    if (storage.IsFile(file)) files.push_back(file);
  }
  return files;
}

Path InfoFileOf(const Path& program) { return WithEnding(program, kInfoEnding); }

std::optional<Path> FindInfoFile(const Path& program, const Storage& storage) {
  for (Path file : CombinedCandidates(program)) {
    if (file.extension() != ".pdiparams") continue;
    file += ".info";
    if (storage.IsFile(file)) return file;
  }
  return std::nullopt;
}

}  // namespace pdesc
