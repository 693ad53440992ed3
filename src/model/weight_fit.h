#pragma once

#include <optional>
#include <string>

#include "pdesc/model/model.h"

namespace pdesc {

// Why `weight` cannot be the value of `var`. Another data type is no reason: saving may narrow it.
std::optional<std::string> Misfit(const std::string& name, const VarDesc& var,
                                  const Weight& weight);

// Fails if the model has weights and any of them does not fit.
absl::Status CheckWeightsFit(const Model& model);

}  // namespace pdesc
