#pragma once

#include <filesystem>
#include <variant>

#include "pdesc/io/checkpoint.h"
#include "pdesc/io/lite.h"
#include "pdesc/model/model_io.h"

// Loading what people hold in the place of a model. As for LoadModel, `path` may also be a prefix,
// a folder or an archive.

namespace pdesc {

absl::StatusOr<TrainingCheckpoint> LoadCheckpoint(const std::filesystem::path& path,
                                                  const Limits& limits = {});
absl::StatusOr<LiteModel> LoadLiteModel(const std::filesystem::path& path,
                                        const Limits& limits = {});

using AnyModel = std::variant<Model, LiteModel, TrainingCheckpoint>;

// Whichever `path` is, or else the first of the three that it holds.
absl::StatusOr<AnyModel> LoadAnyModel(const std::filesystem::path& path,
                                      const LoadOptions& options = {});

// Each lasts as long as `model` does. A checkpoint has no program.
absl::StatusOr<const ProgramDesc*> ProgramOf(const AnyModel& model);
absl::StatusOr<const Weights*> WeightsOf(const AnyModel& model);

// As for a Model. Quantised weights are written as the integers that they are, with a note.
absl::StatusOr<std::vector<std::string>> ExportWeights(const AnyModel& model,
                                                       const std::filesystem::path& path,
                                                       const ExportOptions& options = {});

}  // namespace pdesc
