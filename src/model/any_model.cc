#include "pdesc/model/any_model.h"

#include "io/lite/lite.h"
#include "model/load_model.h"
#include "support/status.h"

namespace pdesc {
namespace {

absl::StatusOr<TrainingCheckpoint> ReadCheckpoint(const Located& found, const Limits& limits) {
  ASSIGN_OR_RETURN(const Blob file, found.storage.OpenFile(found.path));
  ASSIGN_OR_RETURN(TrainingCheckpoint checkpoint, At(found.path, ParseCheckpoint(file, limits)));
  checkpoint.path = found.path;
  return checkpoint;
}

std::string NoteOnQuantised(const Weights& weights) {
  std::vector<std::string> names;
  for (const auto& [name, weight] : weights) {
    if (weight.type() == proto::VarType::INT8 || weight.type() == proto::VarType::INT16)
      names.push_back(name);
  }
  if (names.empty()) return "";
  return Cat("quantised, and written as integers whose scales are attributes of the ops: ",
             QuoteList(names));
}

}  // namespace

absl::StatusOr<TrainingCheckpoint> LoadCheckpoint(const Path& path, const Limits& limits) {
  ASSIGN_OR_RETURN(const Located found, Locate(path, Sought::kCheckpoint, limits));
  return ReadCheckpoint(found, limits);
}

absl::StatusOr<LiteModel> LoadLiteModel(const Path& path, const Limits& limits) {
  ASSIGN_OR_RETURN(const Located found, Locate(path, Sought::kLite, limits));
  return ReadLiteModel(found.storage, found.path, limits);
}

absl::StatusOr<AnyModel> LoadAnyModel(const Path& path, const LoadOptions& options) {
  const Limits& limits = options.read.limits;
  ASSIGN_OR_RETURN(const Located found, Locate(path, Sought::kAny, limits, options.map_weights));
  const bool is_lite = found.kind == FileKind::kPaddleLite;
  if (!is_lite && found.kind != FileKind::kPickle && found.kind != FileKind::kSafetensors)
    return ReadModel(found, options);
  if (!options.params.empty()) {
    return At(found.path,
              Invalid("the file is ", Describe(found.kind), ", which takes no other weights"));
  }
  if (!is_lite) return ReadCheckpoint(found, limits);
  ASSIGN_OR_RETURN(LiteModel lite, ReadLiteModel(found.storage, found.path, limits));
  if (options.ignore_weights) lite.weights = LiteModel().weights;
  return lite;
}

absl::StatusOr<const ProgramDesc*> ProgramOf(const AnyModel& model) {
  if (const auto* checkpoint = std::get_if<TrainingCheckpoint>(&model))
    return At(checkpoint->path, Invalid("a checkpoint holds tensors, and no graph"));
  const auto* lite = std::get_if<LiteModel>(&model);
  return lite ? &lite->program : &std::get<Model>(model).program();
}

absl::StatusOr<const Weights*> WeightsOf(const AnyModel& model) {
  if (const auto* checkpoint = std::get_if<TrainingCheckpoint>(&model)) return &checkpoint->tensors;
  const auto* lite = std::get_if<LiteModel>(&model);
  const absl::StatusOr<Weights>& weights = lite ? lite->weights : std::get<Model>(model).weights();
  RETURN_IF_ERROR(weights.status());
  return &*weights;
}

absl::StatusOr<std::vector<std::string>> ExportWeights(const AnyModel& model, const Path& path,
                                                       const ExportOptions& options) {
  if (const auto* usual = std::get_if<Model>(&model)) return ExportWeights(*usual, path, options);
  const auto* lite = std::get_if<LiteModel>(&model);
  if (SameFile(path, lite ? lite->path : std::get<TrainingCheckpoint>(model).path))
    return At(path, Refused("that file is the source"));
  ASSIGN_OR_RETURN(const Weights* weights, WeightsOf(model));
  ASSIGN_OR_RETURN(std::vector<std::string> notes, SaveSafetensors(*weights, path, options));
  if (!lite) return notes;
  notes.emplace_back(
      "these have other ops fused into them, so they do not fit the model that opt was given");
  if (std::string note = NoteOnQuantised(*weights); !note.empty()) notes.push_back(std::move(note));
  return notes;
}

}  // namespace pdesc
