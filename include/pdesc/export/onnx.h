#pragma once

#include <filesystem>
#include <string>

#include <absl/status/statusor.h>

#include "pdesc/model/model_io.h"
#include "pdesc/passes/convert.h"

namespace pdesc {

struct OnnxOptions {
  int opset = 17;
  // If the ops need a higher one, or it is below the lowest, it rises in place of a refusal.
  bool opset_is_floor = false;
  // A file of one character to a line, for the metadata in place of the list in inference.yml.
  std::filesystem::path characters = {};
  // Convolutions, matrix products and the harmless ops between them compute in half precision.
  // Inputs, outputs and all other ops stay float32.
  bool float16 = false;
  // Past this size, the weights go into a second file, whose name ends in .data.
  uint64_t max_file_bytes = (uint64_t{1} << 31) - 1;
  bool overwrite = false;
  Progress progress = {};
};

// Whether the name ends in .onnx, in any case.
bool IsOnnxPath(const std::filesystem::path& path);

// Writes the model as ONNX, with its constants folded and its batch norms fused. Inputs and outputs
// keep their names and their order. Fails with a list of every obstacle, and then writes nothing.
absl::StatusOr<SaveReport> SaveOnnx(const Model& model, const std::filesystem::path& path,
                                    const OnnxOptions& options = {}, Report* report = nullptr);

// The content of that file, if it is one.
absl::StatusOr<std::string> SerializeOnnx(const Model& model, const OnnxOptions& options = {},
                                          Report* report = nullptr);

}  // namespace pdesc
