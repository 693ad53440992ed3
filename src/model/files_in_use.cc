#include "model/files_in_use.h"

#include <algorithm>

#include "io/endings.h"
#include "io/weight_files.h"
#include "model/locate.h"
#include "model/model_access.h"
#include "support/status.h"

namespace pdesc {
namespace {

absl::Status CheckNotUsedBy(const Path& program, const Path& weights, const Path& output) {
  const auto holds_output = [&](const std::vector<Path>& files) {
    return std::any_of(files.begin(), files.end(), [&](const Path& file) {
      return SameFile(file, output) ||
             (file.filename() == output.filename() && SameFile(FolderOf(file), FolderOf(output)));
    });
  };
  std::vector<Path> side_files = LocateSideFiles(program);
  if (const std::optional<Path> info = FindInfoFile(program)) side_files.push_back(*info);
  const bool is_side_file = holds_output(side_files);
  if (!is_side_file && !holds_output(WeightFilesReadWith(program, weights)))
    return absl::OkStatus();
  return At(output, Refused("that file is a part of the model ", Printable(program.filename()),
                            is_side_file ? ", as a side file" : ", which reads weights from it",
                            "; write under another name"));
}

}  // namespace

std::vector<Path> WeightFilesReadWith(const Path& path, const Path& weights) {
  if (!weights.empty() && !IsFolder(weights)) return {weights};
  std::vector<Path> files;
  for (const Path& candidate : weights.empty() ? CombinedCandidates(path) : std::vector<Path>()) {
    files.push_back(candidate);
    if (Exists(candidate) && !IsFolder(candidate)) return files;
  }
  const Path folder = weights.empty() ? FolderOf(path) : weights;
  const ProgramDesc program =
      LoadProgram(path, {.keep_call_stacks = false}).value_or(ProgramDesc());
  for (const std::string& name : DeclaredWeightNames(program)) {
    if (const auto file = VariableFile(folder, name); file.ok()) files.push_back(*file);
  }
  return files;
}

absl::Status CheckNotInUse(const Model& model, const Path& output) {
  // A new file with such an ending is nobody's, and finding that out would load each program.
  const bool has_own_ending =
      HasEndingOf(Content::kProgram, output) || HasEndingOf(Content::kSafetensors, output);
  if ((has_own_ending && !Exists(output)) || HoldsProgram(output)) return absl::OkStatus();
  const Belongings& source = ModelAccess::BelongingsOf(model);
  if (IsFile(source.program))
    RETURN_IF_ERROR(CheckNotUsedBy(source.program, source.weights, output));
  for (const Path& program : ProgramsIn(FolderOf(output)))
    RETURN_IF_ERROR(CheckNotUsedBy(program, {}, output));
  return absl::OkStatus();
}

}  // namespace pdesc
