#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/io/weight.h"

namespace pdesc {

// Reads the header and checks that the tensors cover the data exactly. The data stays in place.
absl::StatusOr<Weights> LoadSafetensors(const std::filesystem::path& path);
absl::StatusOr<Weights> ParseSafetensors(const Blob& bytes);

struct ExportOptions {
  bool overwrite = false;
  Progress progress = {};
};

// Streams the weights into a file, atomically. The format has no place for LoD, row indices or
// vocabularies: the result is a note for each that was left out.
absl::StatusOr<std::vector<std::string>> SaveSafetensors(const Weights& weights,
                                                         const std::filesystem::path& path,
                                                         const ExportOptions& options = {});

}  // namespace pdesc
