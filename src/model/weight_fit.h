#pragma once

#include <optional>
#include <string>

#include "pdesc/model/model.h"

namespace pdesc {

// Why `weight` cannot be the value of `var`. Another data type is no reason: saving may narrow it.
std::optional<std::string> Misfit(const std::string& name, const VarDesc& var,
                                  const Weight& weight);

// The first 256 elements of a matrix or a filter of float32, which tell what sort of values it
// holds. None for any other weight.
absl::StatusOr<std::vector<float>> SampleOf(const Weight& weight);

// Fails if the model has weights and any of them does not fit.
absl::Status CheckWeightsFit(const Model& model);

}  // namespace pdesc
