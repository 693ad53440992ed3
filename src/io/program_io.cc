#include "pdesc/io/program_io.h"

#include <algorithm>

#include <climits>
#include <glog/logging.h>

#include "desc/missing_fields.h"
#include "io/binary_program.h"
#include "io/endings.h"
#include "io/pir/pir.h"
#include "io/read_program.h"
#include "io/replace_file.h"
#include "io/text_encoding.h"
#include "io/text_program.h"
#include "io/weight_files.h"
#include "io/wrong_kind.h"

namespace pdesc {
namespace {

bool IsJson(FileKind kind) { return kind == FileKind::kPirProgram || kind == FileKind::kOtherJson; }

// Refuses what can be refused by the first bytes and the size alone.
absl::Status Admit(FileKind kind, uint64_t size, const Limits& limits) {
  // JSON that is broken near its start looks like no program, and deserves the position.
  if (!IsProgram(kind) && kind != FileKind::kUnknown && kind != FileKind::kOtherJson)
    return WrongKind(kind, "a Paddle program");
  const uint64_t limit = IsJson(kind) ? limits.max_json_bytes : limits.max_program_bytes;
  return CheckProgramSize(size, limit);
}

absl::Status Parse(FileKind kind, std::string_view bytes, const ReadOptions& options,
                   proto::ProgramDesc& out) {
  if (kind == FileKind::kBinaryProgram || kind == FileKind::kUnknown)
    return ParseBinary(bytes, options, out);
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view text, DecodeText(bytes, storage));
  if (IsJson(kind)) return ParsePir(text, options.limits, out);
  return ParseText(text, options.limits, out);
}

// A combined file pairs tensors with names by order alone, so another set of names misreads it.
absl::Status CheckWeightsStillFit(const ProgramDesc& program, const Path& path) {
  const std::optional<Path> weights = FindCombined(path);
  if (!weights) return absl::OkStatus();
  const absl::StatusOr<ProgramDesc> old = LoadProgram(path, {.keep_call_stacks = false});
  if (!old.ok() || DeclaredWeightNames(*old) == DeclaredWeightNames(program))
    return absl::OkStatus();
  return Refused("the new program has other weights than ", Printable(*weights),
                 " holds; save the two together with SaveModel");
}

}  // namespace

absl::Status CheckProgramSize(uint64_t size, uint64_t limit) {
  if (size <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(Cat("at ", WithCommas(size),
                                          " bytes, it is past the limit of ", HumanBytes(limit),
                                          " for a program"));
}

absl::Status CheckNesting(const ProgramDesc& program, const Limits& limits) {
  const size_t limit = std::min(limits.max_enclosing_blocks, Limits::kEnclosingBlocksCeiling);
  std::vector<const BlockDesc*> seen_by(program.Size());
  std::vector<const BlockDesc*> queue;
  for (const BlockDesc& block : program.Blocks()) {
    queue = {&block};
    for (size_t i = 0; i < queue.size(); ++i) {
      for (const BlockDesc* next : {queue[i]->ForwardBlock(), queue[i]->ParentBlock()}) {
        if (next && std::exchange(seen_by[static_cast<size_t>(next->ID())], &block) != &block)
          queue.push_back(next);
      }
      if (queue.size() - 1 > limit) {
        return absl::ResourceExhaustedError(
            Cat("block ", block.ID(), " is nested deeper than the limit of ", limit));
      }
    }
  }
  return absl::OkStatus();
}

Format FormatForPath(const Path& path) {
  const std::string ending = EndingOf(path);
  return ending == ".json" ? Format::kPir : ending == ".pbtxt" ? Format::kText : Format::kBinary;
}

absl::StatusOr<ProgramDesc> ParseProgram(std::string_view bytes, const ReadOptions& options) {
  const FileKind kind = Identify(bytes);
  RETURN_IF_ERROR(Admit(kind, bytes.size(), options.limits));
  absl::StatusOr<ProgramDesc> program =
      ProgramDesc::Build([&](proto::ProgramDesc& out) { return Parse(kind, bytes, options, out); });
  // An unusual encoding of a program got its chance. Anything else should not be called damaged.
  if (!program.ok() && kind == FileKind::kUnknown && !bytes.starts_with('\n'))
    return WrongKind(kind, "a Paddle program");
  if (program.ok() && program->IsPir() && !IsJson(kind))
    return Invalid("the program holds PIR ops that were never lowered");
  if (program.ok()) RETURN_IF_ERROR(CheckNesting(*program, options.limits));
  return program;
}

absl::StatusOr<ProgramDesc> LoadProgram(const Path& path, const ReadOptions& options) {
  ASSIGN_OR_RETURN(const Blob file, OpenFile(path));
  return ReadProgram(file, path, options);
}

absl::StatusOr<ProgramDesc> ReadProgram(const Blob& file, const Path& path,
                                        const ReadOptions& options) {
  ASSIGN_OR_RETURN(const FileKind kind, Identify(file));
  VLOG(1) << Printable(path) << " is " << Describe(kind) << " of " << file.size() << " bytes";
  RETURN_IF_ERROR(At(path, Admit(kind, file.size(), options.limits)));
  ASSIGN_OR_RETURN(const std::string bytes, file.ReadAll());
  return At(path, ParseProgram(bytes, options));
}

absl::StatusOr<std::string> SerializeProgram(const ProgramDesc& program, Format format,
                                             const WriteOptions& options) {
  const proto::ProgramDesc& message = *program.Proto();
  RETURN_IF_ERROR(CheckStructure(message));
  if (program.IsPir()) {
    // Paddle's parser would take the lifted bytes, and then fail on every op.
    return format == Format::kPir
               ? PrintPir(program)
               : Refused(
                     "a PIR program must be lowered, with LowerPir, to be saved in this format");
  }
  if (format == Format::kPir)
    return Unsupported("a legacy program must be raised, with RaiseToPir, to be saved as PIR JSON");
  if (!options.allow_incomplete) {
    for (const MissingField& missing : MissingFields(message, 1))
      return Refused(missing.message, ", so Paddle would refuse the file");
  }
  if (format == Format::kText) return PrintText(message);
  const size_t size = message.ByteSizeLong();
  if (size > INT_MAX)
    return absl::ResourceExhaustedError("the program is past protobuf's limit of 2 GiB");
  std::string bytes(size, '\0');
  auto* begin = reinterpret_cast<uint8_t*>(bytes.data());
  const uint8_t* end = message.SerializeWithCachedSizesToArray(begin);  // Sizes are counted once.
  CHECK(end == begin + size);
  return bytes;
}

absl::Status SaveProgram(const ProgramDesc& program, const Path& path,
                         const WriteOptions& options) {
  RETURN_IF_ERROR(CheckEnding(Content::kProgram, path));
  ASSIGN_OR_RETURN(std::string bytes,
                   At(path, SerializeProgram(program, FormatForPath(path), options)));
  if (!options.allow_stale_weights) RETURN_IF_ERROR(At(path, CheckWeightsStillFit(program, path)));
  return ReplaceOneFile(path, {Blob(std::move(bytes))});
}

}  // namespace pdesc
