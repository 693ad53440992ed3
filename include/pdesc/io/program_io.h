#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "pdesc/desc/program_desc.h"
#include "pdesc/io/limits.h"

// A program alone, to and from a file or memory. For a program with its weights, see model.h.
// Nothing here throws, aborts or logs, whatever the input.

namespace pdesc {

enum class Format {
  kBinary,  // .pdmodel, __model__
  kText,    // Protobuf text.
  kPir,     // Paddle 3's JSON.
};

// .json is kPir, .pbtxt is kText, and anything else is kBinary.
Format FormatForPath(const std::filesystem::path& path);

struct ReadOptions {
  Limits limits = {};
  // Dropping `op_callstack`, most of a typical file, makes reading faster.
  bool keep_call_stacks = true;
};

// The format comes from the content. Reading is tolerant, so that a faulty program can be examined
// and repaired: it asks only for CheckStructure.
absl::StatusOr<ProgramDesc> LoadProgram(const std::filesystem::path& path,
                                        const ReadOptions& options = {});
absl::StatusOr<ProgramDesc> ParseProgram(std::string_view bytes, const ReadOptions& options = {});

struct WriteOptions {
  // Write even if a required field is unset, although Paddle will refuse the file.
  bool allow_incomplete = false;
  // Write even if the weights file beside the old program no longer fits the new one.
  bool allow_stale_weights = false;
};

// A program that was read and not edited gives the same bytes again.
absl::StatusOr<std::string> SerializeProgram(const ProgramDesc& program,
                                             Format format = Format::kBinary,
                                             const WriteOptions& options = {});

// Writes in FormatForPath(path), making missing folders. An existing file is replaced atomically.
// An ending that promises another format, such as .onnx, is refused.
absl::Status SaveProgram(const ProgramDesc& program, const std::filesystem::path& path,
                         const WriteOptions& options = {});

}  // namespace pdesc
