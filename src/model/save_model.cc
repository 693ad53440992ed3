#include "io/deferred_signals.h"
#include "io/endings.h"
#include "io/replace_file.h"
#include "model/files_in_use.h"
#include "model/model_access.h"
#include "model/save_plan.h"
#include "model/weight_fit.h"
#include "pdesc/model/model_io.h"
#include "support/status.h"

namespace pdesc {

absl::StatusOr<Destination> DestinationOf(const Model& model, const Path& path,
                                          const SaveOptions& options) {
  if (path.empty()) return Invalid("the path to write is empty");
  const bool is_pir = model.program().IsPir();
  const std::string_view own_ending = UsualEnding(is_pir ? Format::kPir : Format::kBinary);
  if (!path.has_filename() || path.filename() == "." || path.filename() == ".." || IsFolder(path)) {
    const Path name = ToPath(ModelAccess::BelongingsOf(model).names.program);
    const bool fits = (FormatForPath(name) == Format::kPir) == is_pir;
    return Destination{path / (fits ? name : WithEnding(name, own_ending)), true};
  }
  RETURN_IF_ERROR(CheckEnding(Content::kProgram, path));
  if (HasEndingOf(Content::kProgram, path) || path.filename() == "__model__")
    return Destination{path};
  if (options.path_is_prefix && EndingOf(path).empty())
    return Destination{WithEnding(path, own_ending)};
  if (!is_pir) return Destination{path};
  return Destination{.program = path,
                     .warning = Cat(Printable(path),
                                    " has no known ending, so the PIR model is lowered to a binary "
                                    "program; end the name in .json to keep PIR")};
}

absl::StatusOr<SaveReport> SaveModel(const Model& model, const Path& path,
                                     const SaveOptions& options) {
  if (model.HasUnusableWeights()) return model.weights().status();
  RETURN_IF_ERROR(CheckWeightsFit(model));
  ASSIGN_OR_RETURN(const Destination destination, DestinationOf(model, path, options));
  const Path& file = destination.program;
  RETURN_IF_ERROR(CheckReplaceable(file));
  ASSIGN_OR_RETURN(std::string bytes,
                   At(file, SerializeProgram(model.program(), FormatForPath(file))));
  const Blob program(std::move(bytes));

  // It outlives the lock, which takes away a folder that stays empty, but waiting can be stopped.
  std::optional<DeferredSignals> deferred;
  ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Take(FolderOf(file)));
  RETURN_IF_ERROR(CheckNotInterrupted(file));
  ASSIGN_OR_RETURN(SavePlan plan, PlanSave(model, destination, options));
  deferred.emplace();
  RETURN_IF_ERROR(
      ReplaceModelFiles(file, {program}, plan.companions, plan.obsolete, options.progress));

  plan.report.written.push_back({file, program.size()});
  for (const NewFile& other : plan.companions)
    plan.report.written.push_back(
        {file.parent_path() / ToPath(other.name), TotalSize(other.pieces)});
  for (const std::string& name : plan.obsolete)
    plan.report.removed.push_back(file.parent_path() / ToPath(name));
  return std::move(plan.report);
}

absl::StatusOr<std::string> SerializeWeights(const Model& model) {
  RETURN_IF_ERROR(model.weights().status());
  RETURN_IF_ERROR(CheckWeightsFit(model));
  ASSIGN_OR_RETURN(const std::vector<Blob> pieces, CombinedPieces(*model.weights()));
  return ReadPieces(pieces);
}

absl::StatusOr<std::vector<std::string>> ExportWeights(const Model& model, const Path& path,
                                                       const ExportOptions& options) {
  RETURN_IF_ERROR(model.weights().status());
  RETURN_IF_ERROR(CheckWeightsFit(model));
  if (SameFile(path, ModelAccess::BelongingsOf(model).program))
    return At(path, Refused("that file is a part of the model"));
  RETURN_IF_ERROR(CheckNotInUse(model, path));
  return SaveSafetensors(*model.weights(), path, options);
}

}  // namespace pdesc
