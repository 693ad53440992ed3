#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/io/safetensors.h"
#include "pdesc/model/model.h"

namespace pdesc {

struct LoadOptions {
  ReadOptions read = {};
  // A combined file, or a folder of one file per variable, in place of Paddle's conventions.
  std::filesystem::path params = {};
  bool ignore_weights = false;
  // Gives each weight's data an Address. Touching it kills the process if the file has shrunk.
  bool map_weights = false;
};

// `path` is a program, a folder or an archive that holds one, or a prefix such as "out/inference".
// A path may go on into an archive, as in "models.tar/det". Only the
// headers of the weights are read. Weights that are missing or unusable are no failure:
// Model::weights() tells.
absl::StatusOr<Model> LoadModel(const std::filesystem::path& path, const LoadOptions& options = {});

// From memory. `params` is the content of a combined file.
absl::StatusOr<Model> ParseModel(std::string_view program, const std::optional<Blob>& params = {},
                                 const ReadOptions& options = {});

// The content of a combined file.
absl::StatusOr<std::string> SerializeWeights(const Model& model);

struct SaveOptions {
  bool overwrite = false;
  // One file per variable, in place of STEM.pdiparams.
  bool split_params = false;
  Progress progress = {};
  // A name with no ending, other than "__model__", gets that of the model's format, as in Paddle's
  // Python functions.
  bool path_is_prefix = false;
};

struct Destination {
  std::filesystem::path program;
  bool is_in_folder = false;  // The path named a folder, and not the program.
  std::string warning;        // Set if a PIR model must be lowered only for want of an ending.
};

// Where SaveModel would write the program. A PIR model must be lowered first unless FormatForPath
// of that is kPir.
//
// A folder, which ends in a slash or exists, takes the source's file names: those of the program
// and of the weights, or one file per weight. A model that was lowered takes STEM.pdmodel, and one
// with no origin "inference". An ending that promises another format, such as .nb, is refused.
// SaveOnnx writes .onnx.
absl::StatusOr<Destination> DestinationOf(const Model& model, const std::filesystem::path& path,
                                          const SaveOptions& options = {});

struct SaveReport {
  struct File {
    std::filesystem::path path;
    uint64_t bytes = 0;
  };
  std::vector<File> written;  // The program first.
  // Files that already held the right bytes.
  std::vector<std::filesystem::path> unchanged;
  // Weights of the replaced model that would have been taken for the new one's.
  std::vector<std::filesystem::path> removed;
  std::vector<std::string> notes;
};

// Writes the program to DestinationOf(model, path), with its weights and side files beside it.
// Whatever happens, even a kill, no program is left beside weights that are not its own, and the
// weights of the source and of another program in the folder are never changed.
absl::StatusOr<SaveReport> SaveModel(const Model& model, const std::filesystem::path& path,
                                     const SaveOptions& options = {});

// Undoes a save that was killed half way. `path` is the program or its folder. The result lists
// the programs whose saves were undone. `leftovers` gets the temporary files and staging folders
// of other killed saves in that folder, which are removed.
absl::StatusOr<std::vector<std::filesystem::path>> RecoverModel(
    const std::filesystem::path& path, std::vector<std::filesystem::path>* leftovers = nullptr);

// Model::weights() as a safetensors file; see SaveSafetensors. Refuses weights that do not fit the
// program, since their names cannot then be trusted.
absl::StatusOr<std::vector<std::string>> ExportWeights(const Model& model,
                                                       const std::filesystem::path& path,
                                                       const ExportOptions& options = {});

}  // namespace pdesc
