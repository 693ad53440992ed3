#include "pdesc/export/onnx.h"

#include <absl/strings/match.h>

#include "analysis/sound.h"
#include "export/characters.h"
#include "export/write.h"
#include "io/deferred_signals.h"
#include "io/endings.h"
#include "io/replace_file.h"
#include "io/replace_model_files.h"
#include "model/files_in_use.h"
#include "model/model_access.h"
#include "onnx/half_precision.h"
#include "passes/for_onnx.h"
#include "passes/reporting.h"

namespace pdesc {
namespace {

uint64_t NodeCount(const onnx::Body& body) {
  uint64_t count = body.operations.size();
  for (const onnx::Operation* operation : body.operations) {
    for (const onnx::Body* inner : operation->bodies) count += NodeCount(*inner);
  }
  return count;
}

Ints LastSizes(const onnx::Tensors& outputs) {
  Ints sizes;
  for (const onnx::Tensor* output : outputs) {
    const Dims& dims = ops::Call::DimsOf(output);
    if (!dims.empty()) sizes.push_back(dims.back().declared());
  }
  return sizes;
}

absl::Status ReportFindings(Findings findings, Report& report) {
  std::string stuck;
  for (const Finding& finding : std::move(findings).Take()) {
    const std::string line =
        finding.message + (finding.count > 1 ? Cat(" (", finding.count, " times)") : "");
    finding.severity == Severity::kError ? void(stuck += "\n  " + line) : Warn(&report, line);
  }
  return stuck.empty() ? absl::OkStatus() : Unsupported("the model cannot be exported:", stuck);
}

void ComputeInHalf(onnx::Model& model, Report& report) {
  const onnx::Halving halving = onnx::ComputeInHalf(model);
  Changed(&report, Cat("made ", Counted(halving.halved, "node"), " compute in float16"));
  for (const auto& [name, why] : halving.unfit) {
    Warn(&report, Cat(name.empty() ? "a constant" : "weight " + Quote(name), " ", why,
                      ", so it stays float32 with the nodes that read it"));
  }
}

// `data_file` is used only if the model is too large without it.
absl::StatusOr<onnx::Files> Export(const Model& source, const OnnxOptions& options,
                                   std::string_view data_file, Report& report) try {
  const int opset =
      options.opset_is_floor ? std::max(options.opset, Target::kLowestOpset) : options.opset;
  ASSIGN_OR_RETURN(const Target target, Target::Onnx(opset));
  RETURN_IF_ERROR(At("ONNX needs the weights", source.weights().status()));
  OnnxRoute route(source);
  const std::vector<Finding> faults = CheckWith(route.graph(), source, {});
  if (HasErrors(faults)) return Faulty("the model cannot be exported", faults[0]);
  Findings findings;
  Savings savings;
  onnx::Model& model = route.Translate(target, {&savings, options.opset_is_floor}, findings);
  savings.Tell(&report);
  RETURN_IF_ERROR(ReportFindings(std::move(findings), report));

  if (options.float16) ComputeInHalf(model, report);
  ASSIGN_OR_RETURN(
      const std::optional<std::string> characters,
      CharacterLines(source, options.characters, LastSizes(model.root.outputs), &report));
  std::map<std::string, std::string> metadata;
  if (characters) metadata["character"] = *characters;
  Changed(&report,
          Cat("exported ", Counted(NodeCount(model.root), "node"), " of opset ", model.opset));
  onnx::Files files = onnx::Write(model, metadata, "");
  if (TotalSize(files.model) <= options.max_file_bytes) return files;
  if (data_file.empty())
    return Refused(
        "the model is larger than one ONNX file can be; save it, and its weights go into a second");
  return onnx::Write(model, metadata, data_file);
} catch (const Unreadable& failure) {
  return failure.status;
}

absl::Status CheckOutput(const Model& model, const Path& path, bool overwrite) {
  RETURN_IF_ERROR(CheckReplaceable(path));
  if (SameFile(path, ModelAccess::BelongingsOf(model).program))
    return At(path, Refused("that file is a part of the model"));
  RETURN_IF_ERROR(CheckNotInUse(model, path));
  return Exists(path) && !overwrite ? AlreadyThere(path) : absl::OkStatus();
}

}  // namespace

bool IsOnnxPath(const Path& path) { return absl::EndsWithIgnoreCase(ToText(path), ".onnx"); }

absl::StatusOr<SaveReport> SaveOnnx(const Model& model, const Path& path,
                                    const OnnxOptions& options, Report* report) {
  if (path.empty()) return Invalid("the path to write is empty");
  RETURN_IF_ERROR(CheckEnding(Content::kOnnx, path));
  RETURN_IF_ERROR(CheckOutput(model, path, options.overwrite));
  const Path data = ToPath(Cat(ToText(path), ".data"));
  Report steps;
  absl::StatusOr<onnx::Files> files = Export(model, options, ToText(data.filename()), steps);
  if (!files.ok())
    return model.origin().program.empty() ? files.status()
                                          : At(model.origin().program, files.status());
  SaveReport saved = {.written = {{path, TotalSize(files->model)}}};
  std::vector<NewFile> companions;
  if (!files->data.empty()) {
    RETURN_IF_ERROR(CheckOutput(model, data, options.overwrite));
    saved.written.push_back({data, TotalSize(files->data)});
    companions.push_back({ToText(data.filename()), std::move(files->data)});
  } else if (Exists(data)) {
    saved.notes.push_back(Cat(Printable(data), " is no part of the new model"));
  }
  std::optional<DeferredSignals> deferred;
  ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Take(FolderOf(path)));
  if (Exists(path) && !options.overwrite) return AlreadyThere(path);
  deferred.emplace();
  RETURN_IF_ERROR(ReplaceModelFiles(path, files->model, companions, {}, options.progress));
  AddTo(report, std::move(steps));
  return saved;
}

absl::StatusOr<std::string> SerializeOnnx(const Model& model, const OnnxOptions& options,
                                          Report* report) {
  Report steps;
  ASSIGN_OR_RETURN(const onnx::Files files, Export(model, options, "", steps));
  AddTo(report, std::move(steps));
  return ReadPieces(files.model);
}

}  // namespace pdesc
