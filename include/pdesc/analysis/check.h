#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pdesc/analysis/custom_ops.h"
#include "pdesc/model/model.h"

namespace pdesc {

enum class Severity {
  kError,    // Paddle would refuse the model, or compute nonsense.
  kWarning,  // Anything else worth knowing.
};

struct Finding {
  Severity severity = Severity::kError;
  std::string code;  // Stable; docs/check.md lists them.
  std::string message;
  std::string advice = {};
  // The place, where there is one. `op` is a position in `block`.
  std::optional<int> block = {};
  std::optional<int> op = {};
  std::optional<std::string> variable = {};
  // How often the same thing was found. The place is that of the first.
  int64_t count = 1;
  // Only for an obstacle to a target: whether ConvertForTarget removes it.
  std::optional<bool> mendable = {};
  // Every op at which it was found, each as its block and its position there.
  std::vector<std::pair<int, int>> ops = {};
};

// Every finding, errors first.
std::vector<Finding> Check(const ProgramDesc& program, const CustomOps& custom_ops = {});
std::vector<Finding> Check(const Model& model, const CustomOps& custom_ops = {});

bool HasErrors(const std::vector<Finding>& findings);

}  // namespace pdesc
