#include "io/replace_file.h"
#include "model/save_plan.h"
#include "model/weight_fit.h"
#include "pdesc/model/model_io.h"
#include "support/status.h"

namespace pdesc {

absl::StatusOr<SaveReport> SaveModel(const Model& model, const Path& path,
                                     const SaveOptions& options) {
  if (model.HasUnusableWeights()) return model.weights().status();
  RETURN_IF_ERROR(CheckWeightsFit(model));
  RETURN_IF_ERROR(CheckReplaceable(path));
  ASSIGN_OR_RETURN(std::string bytes,
                   At(path.native(), SerializeProgram(model.program(), FormatForPath(path))));
  const Blob program(std::move(bytes));

  ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Take(FolderOf(path)));
  RETURN_IF_ERROR(CheckNotInterrupted(path));
  ASSIGN_OR_RETURN(SavePlan plan, PlanSave(model, path, options));
  RETURN_IF_ERROR(
      ReplaceModelFiles(path, program, plan.companions, plan.obsolete, options.progress));

  plan.report.written.push_back({path, program.size()});
  for (const NewFile& file : plan.companions)
    plan.report.written.push_back({path.parent_path() / file.name, TotalSize(file.pieces)});
  for (const std::string& name : plan.obsolete)
    plan.report.removed.push_back(path.parent_path() / name);
  return std::move(plan.report);
}

absl::StatusOr<std::string> SerializeWeights(const Model& model) {
  RETURN_IF_ERROR(model.weights().status());
  RETURN_IF_ERROR(CheckWeightsFit(model));
  ASSIGN_OR_RETURN(const std::vector<Blob> pieces, CombinedPieces(*model.weights()));
  std::string bytes(TotalSize(pieces), '\0');
  char* next = bytes.data();
  for (const Blob& piece : pieces) {
    RETURN_IF_ERROR(piece.Read(0, {next, piece.size()}));
    next += piece.size();
  }
  return bytes;
}

absl::StatusOr<std::vector<std::string>> ExportWeights(const Model& model, const Path& path,
                                                       const ExportOptions& options) {
  RETURN_IF_ERROR(model.weights().status());
  RETURN_IF_ERROR(CheckWeightsFit(model));
  if (SameFile(path, model.origin().program) || SameFile(path, model.origin().weights)) {
    return At(path.native(), Refused("that file is a part of the model"));
  }
  return SaveSafetensors(*model.weights(), path, options);
}

}  // namespace pdesc
