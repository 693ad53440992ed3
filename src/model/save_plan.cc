#include "model/save_plan.h"

#include <algorithm>
#include <set>

#include "io/replace_file.h"
#include "io/weight_files.h"
#include "model/locate.h"
#include "model/model_access.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr ReadOptions kQuickRead = {.keep_call_stacks = false};

class Planner {
 public:
  Planner(const Model& model, const Path& path, const SaveOptions& options)
      : model_(model), path_(path), options_(options) {
    for (const Path& program : ProgramsIn(FolderOf(path))) {
      if (program.filename() != path.filename()) neighbours_.push_back(program);
    }
  }

  absl::StatusOr<SavePlan> Plan() && {
    if (Exists(path_) && !options_.overwrite) return AlreadyThere(path_);
    if (path_.extension() == ".pdiparams")
      return At(path_.native(),
                Invalid("that is the name of a weights file; name the program to write"));
    if (model_.weights().ok()) {
      RETURN_IF_ERROR(options_.split_params ? PlanSplit() : PlanCombined());
      RETURN_IF_ERROR(PlanObsolete());
      for (const Path& neighbour : neighbours_) RETURN_IF_ERROR(Spare(neighbour));
      RETURN_IF_ERROR(CheckOverwrites());
      RETURN_IF_ERROR(PlanInfoFile());
    } else {
      RETURN_IF_ERROR(CheckNoStrangeWeights());
    }
    for (const Path& file : model_.origin().side_files)
      RETURN_IF_ERROR(PlanSideFile(file, file.filename()));
    return std::move(plan_);
  }

 private:
  Path Beside(const std::string& name) const { return path_.parent_path() / name; }

  absl::Status Want(const std::string& name, std::vector<Blob> pieces) {
    wanted_.insert(name);
    ASSIGN_OR_RETURN(const bool already, FileHolds(Beside(name), pieces));
    if (already) {
      plan_.report.unchanged.push_back(Beside(name));
    } else {
      changed_.insert(name);
      plan_.companions.push_back({name, std::move(pieces)});
    }
    return absl::OkStatus();
  }

  void Retire(const std::string& name) {
    if (!wanted_.contains(name) && changed_.insert(name).second) plan_.obsolete.push_back(name);
  }

  absl::Status PlanCombined() {
    if (model_.weights()->empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(std::vector<Blob> pieces,
                     At(path_.native(), CombinedPieces(*model_.weights())));
    return Want(CombinedCandidates(path_)[0].filename(), std::move(pieces));
  }

  absl::Status PlanSplit() {
    std::set<std::string> taken = {path_.filename(), path_.filename().native() + ".pdesc-save",
                                   InfoFileOf(path_).filename()};
    for (const auto& files : {CombinedCandidates(path_), model_.origin().side_files, neighbours_}) {
      for (const Path& file : files) taken.insert(file.filename());
    }
    for (const auto& [name, weight] : *model_.weights()) {
      RETURN_IF_ERROR(At(path_.native(), VariableFile(FolderOf(path_), name).status()));
      if (taken.contains(name.substr(0, name.find('/')))) {
        return At(path_.native(),
                  Refused("weight ", Quote(name),
                          " cannot have a file of its own: that name means something else there"));
      }
      RETURN_IF_ERROR(Want(name, {weight.header(), weight.data()}));
    }
    return absl::OkStatus();
  }

  // Files that this or another loader would take for the new program's weights, wrongly.
  absl::Status PlanObsolete() {
    if (options_.split_params || model_.weights()->empty()) {
      for (const Path& candidate : CombinedCandidates(path_)) {
        const bool harmless = model_.weights()->empty() && FileHolds(candidate, {}).value_or(false);
        if (Exists(candidate) && !IsFolder(candidate) && !harmless) Retire(candidate.filename());
      }
    }
    const absl::StatusOr<Model> old =
        IsFile(path_) ? LoadModel(path_, {.read = kQuickRead}) : absl::NotFoundError("");
    if (!old.ok() || !old->weights().ok()) return absl::OkStatus();
    const WeightFiles files = LocateWeights(path_, old->program());
    for (const Path& file : files.files) {
      const std::string name = file.lexically_relative(path_.parent_path());
      if (wanted_.contains(name)) continue;
      const absl::StatusOr<std::vector<Blob>> pieces = PiecesFor(name, files.split);
      // A file that is right for the new program, or that it has no use for, may stay.
      if (pieces.ok() && !FileHolds(file, *pieces).value_or(false)) Retire(name);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Blob>> PiecesFor(const std::string& name, bool split) const {
    if (!split) return CombinedPieces(*model_.weights()).value_or(std::vector<Blob>());
    const auto weight = model_.weights()->find(name);
    if (weight == model_.weights()->end()) return absl::NotFoundError("");
    return std::vector<Blob>{weight->second.header(), weight->second.data()};
  }

  // The name of the changed file that `file` is, or links to; empty if none.
  std::string ChangedAs(const Path& file) const {
    std::error_code ignored;
    const Path folder = std::filesystem::weakly_canonical(FolderOf(path_), ignored);
    for (const Path& name :
         {file.lexically_relative(FolderOf(path_)),
          std::filesystem::weakly_canonical(file, ignored).lexically_relative(folder)}) {
      if (changed_.contains(name)) return name;
    }
    return "";
  }

  // Refuses to change the weights of another program, or to give it some that are not its own.
  absl::Status Spare(const Path& neighbour) const {
    std::vector<Path> exposed;
    for (const Path& candidate : CombinedCandidates(neighbour)) {
      exposed.push_back(candidate);
      if (Exists(candidate)) break;
    }
    const bool touches_variable_files = options_.split_params || !plan_.obsolete.empty();
    const auto changed = [&](const Path& file) { return !ChangedAs(file).empty(); };
    if (!touches_variable_files && std::none_of(exposed.begin(), exposed.end(), changed))
      return absl::OkStatus();

    const ProgramDesc program = LoadProgram(neighbour, kQuickRead).value_or(ProgramDesc());
    const std::vector<std::string> names = DeclaredWeightNames(program);
    const bool has_weights = !LocateWeights(neighbour, program).files.empty();
    // A weightless twin, such as the JSON that the model was converted from, may gain them.
    if (!has_weights && !ModelAccess::WeightNamesChanged(model_) &&
        names == DeclaredWeightNames(model_.program()))
      return absl::OkStatus();
    if (!FindCombined(neighbour)) {
      for (const std::string& name : names)
        exposed.push_back(VariableFile(FolderOf(path_), name).value_or(Path()));
    }
    const auto victim = std::find_if(exposed.begin(), exposed.end(), changed);
    if (victim == exposed.end()) return absl::OkStatus();
    return At(
        Beside(ChangedAs(*victim)).native(),
        Refused("saving would change these weights, which ",
                Printable(neighbour.filename().native()), has_weights ? " uses" : " would then use",
                "; write to another folder or under another name"));
  }

  absl::Status CheckOverwrites() const {
    for (const std::string& name : changed_) {
      if (options_.overwrite || !Exists(Beside(name))) continue;
      if (wanted_.contains(name)) return AlreadyThere(Beside(name));
      return At(
          Beside(name).native(),
          absl::AlreadyExistsError(
              "the file would be taken for the new model's weights; use --force to remove it"));
    }
    return absl::OkStatus();
  }

  absl::Status CheckNoStrangeWeights() const {
    const WeightFiles found = LocateWeights(path_, model_.program());
    if (found.files.empty()) return absl::OkStatus();
    const Path location = found.split ? FolderOf(path_) : found.files[0];
    if (SameFile(location, model_.origin().weights) && !ModelAccess::WeightNamesChanged(model_))
      return absl::OkStatus();
    return At(found.files[0].native(),
              Refused("the model is being saved without weights, and this file would be taken for "
                      "them; write to another folder"));
  }

  // paddle.jit.load pairs tensors with the names in this file, so it must not outlive them.
  absl::Status PlanInfoFile() {
    const Path target = InfoFileOf(path_);
    const Path source =
        model_.origin().program.empty() ? Path() : InfoFileOf(model_.origin().program);
    const bool travels =
        IsFile(source) && !ModelAccess::WeightNamesChanged(model_) && !options_.split_params;
    if (changed_.empty()) return absl::OkStatus();
    if (travels && (options_.overwrite || !Exists(target))) {
      ASSIGN_OR_RETURN(const Blob content, OpenFile(source));
      return Want(target.filename(), {content});
    }
    if (IsFile(target) && options_.overwrite && changed_.contains(target.stem()))
      Retire(target.filename());
    return absl::OkStatus();
  }

  absl::Status PlanSideFile(const Path& source, const std::string& name) {
    if (SameFile(source, Beside(name)) || name == path_.filename()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Blob content, OpenFile(source));
    ASSIGN_OR_RETURN(const bool already, FileHolds(Beside(name), {content}));
    if (!already && Exists(Beside(name))) {
      if (!neighbours_.empty()) {
        plan_.report.notes.push_back(
            Cat(Printable(Beside(name).native()),
                " may belong to another program there, so this model's was not copied"));
        return absl::OkStatus();
      }
      if (!options_.overwrite) return AlreadyThere(Beside(name));
    }
    return Want(name, {content});
  }

  const Model& model_;
  const Path& path_;
  const SaveOptions& options_;
  std::vector<Path> neighbours_;
  std::set<std::string> wanted_;   // Files that the new model has.
  std::set<std::string> changed_;  // Files that will be written or removed.
  SavePlan plan_;
};

}  // namespace

absl::StatusOr<std::vector<Blob>> CombinedPieces(const Weights& weights) {
  std::vector<Blob> pieces;
  for (const auto& [name, weight] : weights) {
    if (weight.kind() == proto::VarType::SELECTED_ROWS ||
        weight.kind() != weights.begin()->second.kind()) {
      return Refused("Paddle cannot read the ", proto::VarType::Type_Name(weight.kind()),
                     " weight ", Quote(name),
                     " from a combined file with the others; use --split-params");
    }
    pieces.push_back(weight.header());
    pieces.push_back(weight.data());
  }
  return pieces;
}

absl::StatusOr<SavePlan> PlanSave(const Model& model, const Path& path,
                                  const SaveOptions& options) {
  return Planner(model, path, options).Plan();
}

}  // namespace pdesc
