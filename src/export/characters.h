#pragma once

#include <optional>

#include "io/file.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"
#include "tensor/dim.h"

namespace pdesc {

// The characters that a text recogniser's classes stand for, one to a line, as RapidOCR reads them.
// They are those of `file`, or else of the model's inference.yml. `classes` are the last sizes
// of its outputs.
absl::StatusOr<std::optional<std::string>> CharacterLines(const Model& model, const Path& file,
                                                          const Ints& classes, Report* report);

}  // namespace pdesc
