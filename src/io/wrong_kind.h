#pragma once

#include "pdesc/io/identify.h"
#include "support/status.h"

namespace pdesc {

// "the file is a zip archive, not a program; unpack it with `unzip`".
inline absl::Status WrongKind(FileKind found, std::string_view wanted) {
  std::optional<Hint> hint;
  if (found == FileKind::kSafetensors || found == FileKind::kPickle) hint = Hint::kImportWeights;
  if (found == FileKind::kPaddleLite) hint = Hint::kOpenLite;
  return Hinted(Invalid("the file is ", Describe(found), ", not ", wanted,
                        Advice(found).empty() ? "" : "; ", Advice(found)),
                hint);
}

}  // namespace pdesc
