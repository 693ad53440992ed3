#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/desc/program_desc.h"
#include "pdesc/io/program_io.h"
#include "pdesc/io/weight.h"

namespace pdesc {

// Old name to new name. All apply at once, so two names can be swapped.
using Renames = std::map<std::string, std::string, std::less<>>;

// Where a model was loaded from. Paths are spelled as they were given, and are empty for a model
// that was not loaded.
struct Origin {
  std::filesystem::path program;
  Format format = Format::kBinary;
  uint64_t program_bytes = 0;
  // The combined file, or the folder of one file per variable. Set even if they were not read.
  std::filesystem::path weights;
  // inference.yml and the like, which travel with the model.
  std::vector<std::filesystem::path> side_files;
};

// The content of each side file, by name. STEM.pdiparams.info is under ".pdiparams.info".
using SideFiles = std::map<std::string, Blob>;

struct Belongings;
struct DeclaredWeight;

// A program with its weights, by name.
//
// A model does not change: edits make a new one, and share what they can. It holds either a tensor
// for each weight that the program declares and no other, or none at all. Copies are cheap, and
// everything may be called from many threads at once.
class Model {
 public:
  // A program without its weights, which is ordinary.
  explicit Model(ProgramDesc program);
  static absl::StatusOr<Model> Create(ProgramDesc program, const Weights& weights);

  const ProgramDesc& program() const { return *program_; }
  const Origin& origin() const { return origin_; }

  // The weights, or why there are none. It is OK and empty if the program declares none.
  const absl::StatusOr<Weights>& weights() const { return *weights_; }
  // Weights were found, and are damaged or belong to another program.
  bool HasUnusableWeights() const { return unusable_; }

  // This model with an edited program. Weights that it no longer declares go, and the rest follow
  // `renames`. Fails if it declares one that this model lacks.
  absl::StatusOr<Model> WithProgram(ProgramDesc program, const Renames& renames = {}) const;

  // This model with some weights replaced, or with all of them if it had none. Fails, listing
  // every fault, unless each name, data type and shape fits the program.
  absl::StatusOr<Model> WithWeights(const Weights& replacements) const;

  // The files that a save puts beside it: each as it is now, or, if it has gone, as it was when the
  // model was loaded.
  absl::StatusOr<SideFiles> ReadSideFiles() const;
  // This model with these in the place of its own. Fails for a name that no side file has.
  absl::StatusOr<Model> WithSideFiles(const SideFiles& files) const;

 private:
  friend class ModelAccess;
  friend class WeightEditor;

  std::shared_ptr<const ProgramDesc> program_;
  std::shared_ptr<const std::vector<DeclaredWeight>> declared_;
  std::shared_ptr<const absl::StatusOr<Weights>> weights_;
  Origin origin_;
  std::shared_ptr<const Belongings> belongings_;
  bool unusable_ = false;
  bool is_edited_ = false;  // Since loading, as is the next.
  bool weight_names_changed_ = false;
};

// Model::WithWeights for many calls in a row, each of which costs only as much as it replaces.
class WeightEditor {
 public:
  explicit WeightEditor(Model model);

  // Replaces all of these or none.
  absl::Status Replace(const Weights& replacements);
  // As it is now. Null if there is none.
  const Weight* Find(std::string_view name) const;
  // The model so far.
  Model Finish() const;

 private:
  Model model_;
  std::map<std::string, const VarDesc*> declared_;
  absl::StatusOr<Weights> weights_;
};

}  // namespace pdesc
