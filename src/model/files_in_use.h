#pragma once

#include "io/file.h"
#include "pdesc/model/model.h"

namespace pdesc {

// The files that a loader reads with the program stored at `path`, or would if they were there.
// `weights` is a file or a folder as in Origin, or empty for Paddle's conventions.
std::vector<Path> WeightFilesReadWith(const Path& path, const Path& weights = {});

// Refuses an output that would take the place of the weights or a side file of the model's source,
// or of a program in the output's folder.
absl::Status CheckNotInUse(const Model& model, const Path& output);

}  // namespace pdesc
