#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "pdesc/io/limits.h"
#include "pdesc/io/weight.h"

namespace pdesc {

// What paddle.save wrote, such as a .pdparams or a .pdopt. The keys of nested dicts and the
// positions in lists are joined with '/', as in "model/fc.weight". A lone tensor has the key "".
struct TrainingCheckpoint {
  Weights tensors;
  // The name that a key's tensor had in the process that saved it, such as "linear_0.w_0".
  std::map<std::string, std::string> own_names = {};
  // All that is not a tensor, such as an epoch or a learning rate, as text.
  std::map<std::string, std::string> values = {};
  int protocol = 0;                 // The pickle's, or 0 for safetensors.
  std::filesystem::path path = {};  // Empty unless it was loaded.
};

// From a pickle or from safetensors; LoadCheckpoint is in model/any_model.h. Nothing is executed:
// any opcode or global that paddle.save does not write is refused by name. The data stays in place.
absl::StatusOr<TrainingCheckpoint> ParseCheckpoint(const Blob& bytes, const Limits& limits = {});

}  // namespace pdesc
