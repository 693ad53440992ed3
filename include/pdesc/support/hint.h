#pragma once

#include <optional>
#include <string>

#include <absl/status/status.h>

namespace pdesc {

// The step that a message advises. Messages say it in plain words; a front end adds its own way to
// take it, such as a flag or an argument.
enum class Hint {
  kOverwrite,
  kSplitParams,
  kChooseWeights,  // Name other weights, or ignore them.
  kCustomOps,
  kListOps,
  kCheck,
  kCheckForTarget,
  kConvertForTarget,
  kExtract,
  kNameOutputs,
  kRename,
  kReshape,
  kStrip,
  kSave,
  kDraw,
  kExportWeights,
  kImportWeights,
  kRecover,
  kSetBatch,
  kOpenLite,
  kChoosePrefix,
};

// Empty for most failures.
std::optional<Hint> HintOf(const absl::Status& status);

// What the step is to be taken on: for kRecover, the program's path. Otherwise empty.
std::string HintSubjectOf(const absl::Status& status);

}  // namespace pdesc
