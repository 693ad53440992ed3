#include "model/load_model.h"

#include <glog/logging.h>

#include "io/endings.h"
#include "io/read_program.h"
#include "io/replace_file.h"
#include "io/replace_model_files.h"
#include "io/weight_files.h"
#include "io/wrong_kind.h"
#include "model/model_access.h"

namespace pdesc {
namespace {

// Once parsing has failed, a file of some other kind is the better explanation.
absl::Status Explain(const Blob& bytes, const absl::Status& failure) {
  const FileKind kind = Identify(bytes).value_or(FileKind::kUnknown);
  return kind == FileKind::kWeights || kind == FileKind::kUnknown
             ? failure
             : WrongKind(kind, "inference weights");
}

absl::Status ExplainSurplus(Blob rest, size_t declared) {
  size_t stored = declared;
  for (; rest.size() > 0; ++stored) {
    const absl::StatusOr<Weight> extra = Weight::Parse(rest, proto::VarType::LOD_TENSOR);
    if (!extra.ok())
      return Damaged(Counted(rest.size(), "stray byte"), " after the last of ",
                     Counted(stored, "tensor"));
    rest = rest.Slice(extra->record_size(), rest.size());
  }
  return Invalid("the program declares ", Counted(declared, "weight"), " but the file holds ",
                 Counted(stored, "tensor"), "; they are not from the same export");
}

absl::StatusOr<Weights> IndexCombined(const Blob& bytes,
                                      const std::vector<DeclaredWeight>& declared) {
  Weights weights;
  uint64_t offset = 0;
  for (const auto& [name, var] : declared) {
    if (offset == bytes.size()) {
      return Invalid(
          "the program declares ", Counted(declared.size(), "weight"), " but the file holds ",
          Counted(weights.size(), "tensor"), ", and ", Quote(name),
          " is the first without a record; the file is cut short or from another export");
    }
    ASSIGN_OR_RETURN(Weight weight,
                     At(Cat("weight ", Quote(name), " at byte ", offset),
                        Weight::Parse(bytes.Slice(offset, bytes.size()), StoredKind(*var))));
    offset += weight.record_size();
    weights.emplace_hint(weights.end(), name, std::move(weight));
  }
  if (offset < bytes.size())
    return ExplainSurplus(bytes.Slice(offset, bytes.size()), declared.size());
  return weights;
}

absl::StatusOr<Weights> ReadCombined(const Blob& bytes,
                                     const std::vector<DeclaredWeight>& declared) {
  absl::StatusOr<Weights> weights = IndexCombined(bytes, declared);
  if (!weights.ok()) return Explain(bytes, weights.status());
  return weights;
}

absl::StatusOr<Weights> ReadSplit(const Storage& storage, const Path& folder,
                                  const std::vector<DeclaredWeight>& declared, bool map) {
  Weights weights;
  std::vector<std::string> missing;
  DistinctNames names;
  for (const DeclaredWeight& weight : declared) {
    ASSIGN_OR_RETURN(const Path path, At(folder, VariableFile(folder, weight.name)));
    if (!storage.IsInArchive(path)) RETURN_IF_ERROR(At(folder, AddFileName(names, weight.name)));
    if (!storage.Exists(path)) {
      RETURN_IF_ERROR(CheckReachable(path));
      missing.push_back(weight.name);
      continue;
    }
    ASSIGN_OR_RETURN(const Blob file, storage.OpenFile(path, Hold::kReopen, map));
    ASSIGN_OR_RETURN(Weights one, At(path, ReadCombined(file, {weight})));
    weights.merge(one);
  }
  if (missing.empty()) return weights;
  return At(folder, Invalid("there is no file for ", missing.size(), " of the ",
                            Counted(declared.size(), "weight"), ": ", QuoteList(missing)));
}

absl::StatusOr<Weights> ReadWeights(const Storage& storage, const Path& path,
                                    const std::vector<DeclaredWeight>& declared, bool map) {
  if (storage.IsFolder(path)) return ReadSplit(storage, path, declared, map);
  ASSIGN_OR_RETURN(const Blob file, storage.OpenFile(path, Hold::kOpen, map));
  return At(path, ReadCombined(file, declared));
}

Path WeightsPath(const Storage& storage, const Path& path, const ProgramDesc& program) {
  const WeightFiles found = LocateWeights(path, program, storage);
  if (!found.files.empty()) return found.split ? FolderOf(path) : found.files[0];
  // A training checkpoint. Reading it will say so.
  const Path checkpoint = WithEnding(path, ".pdparams");
  return storage.IsFile(checkpoint) && !DeclaredWeights(program).empty() ? checkpoint : Path();
}

Format FormatOf(FileKind kind) {
  return kind == FileKind::kPirProgram    ? Format::kPir
         : kind == FileKind::kTextProgram ? Format::kText
                                          : Format::kBinary;
}

}  // namespace

absl::StatusOr<Model> LoadModel(const Path& path, const LoadOptions& options) {
  ASSIGN_OR_RETURN(const Located program,
                   Locate(path, Sought::kAny, options.read.limits, options.map_weights));
  return ReadModel(program, options);
}

absl::StatusOr<Model> ReadModel(const Located& found, const LoadOptions& options) {
  const Storage& storage = found.storage;
  const std::optional<FileStamp> stamp = StampOf(found.path);
  ASSIGN_OR_RETURN(const Blob file, storage.OpenFile(found.path));
  ASSIGN_OR_RETURN(ProgramDesc program, ReadProgram(file, found.path, options.read));
  Model model(std::move(program));
  Origin origin = {.program = found.path,
                   .format = FormatOf(found.kind),
                   .program_bytes = file.size(),
                   .weights = options.params.empty()
                                  ? WeightsPath(storage, found.path, model.program())
                                  : options.params,
                   .side_files = LocateSideFiles(found.path, storage)};
  ModelAccess::SetBelongings(model, GatherBelongings(origin, storage));
  VLOG(1) << "weights of " << Printable(origin.program) << ": " << Printable(origin.weights);
  if (!origin.weights.empty() && !options.ignore_weights) {
    ASSIGN_OR_RETURN(const Storage of_weights,
                     storage.IsInArchive(origin.weights)
                         ? storage
                         : StorageAround(origin.weights, options.read.limits, options.map_weights));
    ModelAccess::SetWeights(model, ReadWeights(of_weights, origin.weights,
                                               ModelAccess::Declared(model), options.map_weights));
  }
  // A save takes the program away before it touches the weights.
  if (StampOf(origin.program) != stamp) {
    return At(origin.program,
              absl::AbortedError("the model was replaced while it was being opened; try again"));
  }
  ModelAccess::SetOrigin(model, std::move(origin));
  return model;
}

absl::StatusOr<Model> ParseModel(std::string_view program, const std::optional<Blob>& params,
                                 const ReadOptions& options) {
  ASSIGN_OR_RETURN(ProgramDesc parsed, ParseProgram(program, options));
  Model model(std::move(parsed));
  if (params) ModelAccess::SetWeights(model, ReadCombined(*params, ModelAccess::Declared(model)));
  ModelAccess::SetOrigin(model,
                         {.format = FormatOf(Identify(program)), .program_bytes = program.size()});
  return model;
}

absl::StatusOr<std::vector<Path>> RecoverModel(const Path& path, std::vector<Path>* leftovers) {
  RETURN_IF_ERROR(CheckReachable(path));
  const Path folder = IsFolder(path) ? path : FolderOf(path);
  if (!IsFolder(folder)) return At(path, absl::NotFoundError("no such file or folder"));
  RETURN_IF_ERROR(ReadFolder(folder).status());
  ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Take(folder));
  std::vector<Path> undone;
  std::vector<Path> removed = RemoveStaleTemporaries(folder);
  for (const Path& aside : ListFolder(folder)) {
    const Path file = Path(aside).replace_extension();
    if (aside.extension() != sys::kAsideEnding || Exists(file)) continue;
    RETURN_IF_ERROR(RenameFile(aside, file));
    undone.push_back(file);
  }
  for (const Path& program : StagedPrograms(folder)) {
    if (CheckNotInterrupted(program).ok()) {
      removed.push_back(ToPath(Cat(ToText(program), kStagingEnding)));
    } else if (IsFolder(path) || SameName(program, path) || SameName(program.stem(), path)) {
      undone.push_back(program);
    } else {
      continue;
    }
    RETURN_IF_ERROR(RollBack(program));
  }
  // The listing leaves out a program with a hidden name.
  if (!IsFolder(path)) RETURN_IF_ERROR(RollBack(path));
  if (leftovers) *leftovers = std::move(removed);
  return undone;
}

}  // namespace pdesc
