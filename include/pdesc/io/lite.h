#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/desc/program_desc.h"
#include "pdesc/io/limits.h"
#include "pdesc/io/weight.h"

namespace pdesc {

// What paddle_lite_opt wrote for a device. It is for looking at: the ops are Paddle-Lite's own, so
// no other runtime would compute them rightly.
struct LiteModel {
  // A weight is declared as it is stored. Inner variables have no type or shape, since Paddle-Lite
  // uses each for many tensors.
  ProgramDesc program;
  absl::StatusOr<Weights> weights = absl::NotFoundError("the model has no weights");

  // The form of the file. None for a __model__.nb, which has its weights beside it.
  std::optional<int> meta_version = {};
  std::string opt_version = {};  // A release such as "v2.13-rc", or a commit. May be empty.
  // Of the kernels that were picked, in opt's words: "arm", "opencl". "host" only if there is no
  // other.
  std::vector<std::string> devices = {};
  std::vector<std::string> precisions = {};  // Likewise: "float32", "int8".

  std::filesystem::path path = {};  // Empty unless it was loaded.
  uint64_t program_bytes = 0;
};

// LoadLiteModel is in model/any_model.h. Damage to the weights alone is no failure: `weights`
// tells. Meta versions 1 and 2 need the CMake option PDESC_WITH_FLATBUFFERS.
absl::StatusOr<LiteModel> ParseLiteModel(const Blob& bytes, const Limits& limits = {});

}  // namespace pdesc
