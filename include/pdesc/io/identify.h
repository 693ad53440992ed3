#pragma once

#include <filesystem>
#include <string_view>

#include <absl/status/statusor.h>

#include "pdesc/io/blob.h"

namespace pdesc {

enum class FileKind {
  kUnknown,
  kEmpty,
  kBinaryProgram,
  kTextProgram,
  kPirProgram,
  kWeights,
  // What people mistake for the above:
  kMangledProgram,
  kPickle,
  kSafetensors,
  kGitLfsPointer,
  kLinkText,
  kTar,
  kPaxHeader,
  kZip,
  kGzip,
  kPaddleLite,
  kOnnx,
  kPaddleJs,
  kOtherJson,
  kHtml,
  kOtherArchive,
};

// What a file is, going by its first bytes and never by its name. The rest may still be damaged.
FileKind Identify(std::string_view bytes);
absl::StatusOr<FileKind> Identify(const Blob& bytes);
absl::StatusOr<FileKind> IdentifyFile(const std::filesystem::path& path);

bool IsProgram(FileKind kind);

// A phrase that follows "the file is": "a Git LFS pointer".
std::string_view Describe(FileKind kind);
// What to do on finding such a file where a program or weights should be. May be empty.
std::string_view Advice(FileKind kind);

}  // namespace pdesc
