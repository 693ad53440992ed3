#pragma once

#include "model/match_weights.h"

namespace pdesc {

// An export or an edit may have made one weight of several of the checkpoint's tensors, which no
// import can do again. Refuses where that is plain, and adds a caution where it may be so.
// `structured` is StructuredNamesOf the model.
absl::Status CheckNoneWasMerged(const TrainingCheckpoint& checkpoint,
                                const std::map<std::string, std::string>& structured,
                                WeightMatch& match);

}  // namespace pdesc
