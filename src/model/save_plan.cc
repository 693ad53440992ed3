#include "model/save_plan.h"

#include <algorithm>
#include <set>

#include "io/replace_file.h"
#include "io/weight_files.h"
#include "model/files_in_use.h"
#include "model/locate.h"
#include "model/model_access.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr ReadOptions kQuickRead = {.keep_call_stacks = false};

class Planner {
 public:
  Planner(const Model& model, const Destination& destination, const SaveOptions& options)
      : model_(model),
        source_(ModelAccess::BelongingsOf(model)),
        path_(destination.program),
        options_(options),
        candidates_(CombinedCandidates(path_)),
        split_(options.split_params),
        combined_(candidates_[0]) {
    for (const Path& program : ProgramsIn(FolderOf(path_))) {
      if (!SameName(program, path_)) neighbours_.push_back(program);
    }
    if (destination.is_in_folder) TakeSourceLayout();
  }

  absl::StatusOr<SavePlan> Plan() && {
    if (!RepairsSwap()) RETURN_IF_ERROR(CheckNotInUse(model_, path_));
    if (Exists(path_) && !options_.overwrite) return AlreadyThere(path_);
    ASSIGN_OR_RETURN(side_files_, model_.ReadSideFiles());
    const auto info = side_files_.extract(std::string(kInfoEnding));
    if (model_.weights().ok()) {
      RETURN_IF_ERROR(split_ ? PlanSplit() : PlanCombined());
      RETURN_IF_ERROR(PlanObsolete());
      for (const Path& neighbour : neighbours_) RETURN_IF_ERROR(Spare(neighbour));
      RETURN_IF_ERROR(SpareSource());
      RETURN_IF_ERROR(CheckOverwrites());
      RETURN_IF_ERROR(PlanInfoFile(info && !split_ ? &info.mapped() : nullptr));
    } else {
      RETURN_IF_ERROR(CheckNoStrangeWeights());
    }
    for (const auto& [name, content] : side_files_) RETURN_IF_ERROR(PlanSideFile(name, content));
    return std::move(plan_);
  }

 private:
  Path Beside(const std::string& name) const { return path_.parent_path() / ToPath(name); }

  void TakeSourceLayout() {
    split_ = split_ || source_.names.split ||
             (model_.weights().ok() && !CombinedPieces(*model_.weights()).ok());
    // Under any other name a loader would not find them.
    for (const Path& candidate : candidates_) {
      if (candidate.filename() == ToPath(source_.names.weights)) combined_ = candidate;
    }
  }

  // The source's program and weights had each other's names, and both are written again.
  bool RepairsSwap() const {
    return model_.weights().ok() && SameFile(path_, source_.weights) &&
           std::any_of(candidates_.begin(), candidates_.end(),
                       [&](const Path& file) { return SameFile(file, source_.program); });
  }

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
    ASSIGN_OR_RETURN(std::vector<Blob> pieces, At(path_, CombinedPieces(*model_.weights())));
    return Want(ToText(combined_.filename()), std::move(pieces));
  }

  absl::Status PlanSplit() {
    DistinctNames taken = {ToText(path_.filename()), Cat(ToText(path_.filename()), kStagingEnding),
                           ToText(InfoFileOf(path_).filename())};
    for (const auto& files : {candidates_, neighbours_}) {
      for (const Path& file : files) taken.insert(ToText(file.filename()));
    }
    for (const auto& entry : side_files_) taken.insert(entry.first);
    for (const Path& file : LocateSideFiles(path_)) taken.insert(ToText(file.filename()));
    for (const auto& [name, weight] : *model_.weights()) {
      RETURN_IF_ERROR(At(path_, VariableFile(FolderOf(path_), name).status()));
      RETURN_IF_ERROR(At(path_, AddFileName(wanted_, name)));
      if (taken.contains(name.substr(0, name.find('/')))) {
        return At(path_,
                  Refused("weight ", Quote(name),
                          " cannot have a file of its own: that name means something else there"));
      }
      RETURN_IF_ERROR(Want(name, {weight.header(), weight.data()}));
    }
    return absl::OkStatus();
  }

  // Files that this or another loader would take for the new program's weights, wrongly.
  absl::Status PlanObsolete() {
    for (const Path& candidate : candidates_) {
      if (candidate == combined_ && !split_ && !model_.weights()->empty()) break;
      const bool harmless = model_.weights()->empty() && FileHolds(candidate, {}).value_or(false);
      if (Exists(candidate) && !IsFolder(candidate) && !harmless)
        Retire(ToText(candidate.filename()));
    }
    const absl::StatusOr<Model> old =
        IsFile(path_) ? LoadModel(path_, {.read = kQuickRead}) : absl::NotFoundError("");
    if (!old.ok() || !old->weights().ok()) return absl::OkStatus();
    const WeightFiles files = LocateWeights(path_, old->program());
    for (const Path& file : files.files) {
      const std::string name = ToText(file.lexically_relative(path_.parent_path()));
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
    const Path folder = Resolved(FolderOf(path_));
    for (const Path& name :
         {file.lexically_relative(FolderOf(path_)), Resolved(file).lexically_relative(folder)}) {
      if (changed_.contains(ToText(name))) return ToText(name);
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
    const bool touches_variable_files = split_ || !plan_.obsolete.empty();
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
    exposed = WeightFilesReadWith(neighbour);
    const auto victim = std::find_if(exposed.begin(), exposed.end(), changed);
    if (victim == exposed.end()) return absl::OkStatus();
    return WouldChange(*victim, neighbour, has_weights ? " uses" : " would then use");
  }

  // Its weights may be linked to from another folder, or have been named on loading.
  absl::Status SpareSource() const {
    if (!IsFile(source_.program) || SameFile(source_.program, path_) || source_.weights.empty() ||
        RepairsSwap() ||
        std::none_of(changed_.begin(), changed_.end(),
                     [&](const std::string& name) { return Exists(Beside(name)); }))
      return absl::OkStatus();
    for (const Path& file : WeightFilesReadWith(source_.program, source_.weights)) {
      if (!ChangedAs(file).empty()) return WouldChange(file, source_.program, " uses");
    }
    return absl::OkStatus();
  }

  absl::Status WouldChange(const Path& file, const Path& program, std::string_view uses) const {
    return At(Beside(ChangedAs(file)),
              Refused("saving would change these weights, which ", Printable(program.filename()),
                      uses, "; write to another folder or under another name"));
  }

  absl::Status CheckOverwrites() const {
    for (const std::string& name : changed_) {
      if (options_.overwrite || !Exists(Beside(name))) continue;
      if (wanted_.contains(name)) return AlreadyThere(Beside(name));
      return At(Beside(name), Hinted(absl::AlreadyExistsError(
                                         "the file would be taken for the new model's weights; "
                                         "allow overwriting to remove it"),
                                     Hint::kOverwrite));
    }
    return absl::OkStatus();
  }

  absl::Status CheckNoStrangeWeights() const {
    const WeightFiles found = LocateWeights(path_, model_.program());
    if (found.files.empty()) return absl::OkStatus();
    const Path location = found.split ? FolderOf(path_) : found.files[0];
    if (SameFile(location, source_.weights) && !ModelAccess::WeightNamesChanged(model_))
      return absl::OkStatus();
    return At(found.files[0],
              Refused("the model is being saved without weights, and this file would be taken for "
                      "them; write to another folder"));
  }

  // `content` is null if the new model has none. An old one must not outlive its weights.
  absl::Status PlanInfoFile(const Blob* content) {
    const Path target = InfoFileOf(path_);
    if (changed_.empty()) return absl::OkStatus();
    if (content && (options_.overwrite || !Exists(target)))
      return Want(ToText(target.filename()), {*content});
    if (IsFile(target) && options_.overwrite && changed_.contains(ToText(target.stem())))
      Retire(ToText(target.filename()));
    return absl::OkStatus();
  }

  absl::Status PlanSideFile(const std::string& name, const Blob& content) {
    if (SameFile(source_.side_files.at(name).source, Beside(name)) || SameName(ToPath(name), path_))
      return absl::OkStatus();
    ASSIGN_OR_RETURN(const bool already, FileHolds(Beside(name), {content}));
    if (!already && Exists(Beside(name))) {
      if (!neighbours_.empty()) {
        plan_.report.notes.push_back(
            Cat(Printable(Beside(name)),
                " may belong to another program there, so this model's was not copied"));
        return absl::OkStatus();
      }
      if (!options_.overwrite) return AlreadyThere(Beside(name));
    }
    return Want(name, {content});
  }

  const Model& model_;
  const Belongings& source_;
  const Path& path_;
  const SaveOptions& options_;
  const std::vector<Path> candidates_;
  bool split_;
  Path combined_;  // The candidate that gets the weights, unless they are split.
  SideFiles side_files_;
  std::vector<Path> neighbours_;
  DistinctNames wanted_;   // Files that the new model has.
  DistinctNames changed_;  // Files that will be written or removed.
  SavePlan plan_;
};

}  // namespace

absl::StatusOr<std::vector<Blob>> CombinedPieces(const Weights& weights) {
  std::vector<Blob> pieces;
  for (const auto& [name, weight] : weights) {
    if (weight.kind() == proto::VarType::SELECTED_ROWS ||
        weight.kind() != weights.begin()->second.kind()) {
      return Hinted(
          Refused("Paddle cannot read the ", proto::VarType::Type_Name(weight.kind()), " weight ",
                  Quote(name), " from a combined file with the others; write one file per weight"),
          Hint::kSplitParams);
    }
    pieces.push_back(weight.header());
    pieces.push_back(weight.data());
  }
  return pieces;
}

absl::StatusOr<SavePlan> PlanSave(const Model& model, const Destination& destination,
                                  const SaveOptions& options) {
  return Planner(model, destination, options).Plan();
}

}  // namespace pdesc
