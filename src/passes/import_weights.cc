#include "pdesc/passes/import_weights.h"

#include <absl/strings/str_join.h>

#include "io/weight_files.h"
#include "model/locate.h"
#include "model/match_weights.h"
#include "model/weight_fit.h"
#include "passes/reporting.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr size_t kLeftoversListed = 200;
constexpr size_t kMisfitsListed = 10;

// As `weights export` writes it, and not with a checkpoint's keys.
bool IsByWeightName(const Model& model, const TrainingCheckpoint& file) {
  const auto files = model.ReadSideFiles().value_or(SideFiles());
  return file.protocol == 0 && file.own_names.empty() &&
         (!files.contains(std::string(kInfoEnding)) ||
          std::ranges::any_of(DeclaredWeightNames(model.program()), [&](const std::string& name) {
            return file.tensors.contains(name);
          }));
}

absl::StatusOr<Weights> MatchedTensors(const Model& model, const TrainingCheckpoint& checkpoint,
                                       const WeightMatch& match) {
  Weights tensors;
  std::vector<std::string> misfits;
  for (const auto& [name, var] : DeclaredWeights(model.program())) {
    const auto key = match.keys.find(name);
    if (key == match.keys.end()) continue;
    Weight tensor = checkpoint.tensors.at(key->second);
    const Shape declared(var->Dims());
    if (Misfit(name, *var, tensor)) {
      misfits.push_back(Cat(Quote(key->second), " is ", tensor.shape().ToString(), ", but weight ",
                            Quote(name), " is ", declared.ToString()));
    } else if (declared.rank() + tensor.shape().rank() == 1) {  // Another Paddle's scalar.
      ASSIGN_OR_RETURN(tensor, Weight::Dense(tensor.type(), declared, tensor.data()));
    }
    tensors.emplace(name, std::move(tensor));
  }
  if (misfits.empty()) return tensors;
  const size_t count = misfits.size();
  misfits.resize(std::min(count, kMisfitsListed));
  return Invalid(Counted(count, "shape"), count == 1 ? " does" : " do",
                 " not fit the model, matched ", match.method, ":\n  ",
                 absl::StrJoin(misfits, "\n  "));
}

void ReportLeftovers(const WeightMatch& match, Report* report) {
  if (!match.unused.empty()) {
    Changed(report, Cat("the model has no use for ", Counted(match.unused.size(), "tensor"), ": ",
                        QuoteList(match.unused, kLeftoversListed)));
  }
  if (!match.unmatched.empty()) {
    Warn(report, Cat("the checkpoint has nothing for ", Counted(match.unmatched.size(), "weight"),
                     ", so the old values stay among the new: ",
                     QuoteList(match.unmatched, kLeftoversListed)));
  }
  if (!match.doubtful.empty()) {
    Warn(report,
         Cat("own names are counters, so this is right only if training and export made the "
             "layers in the same order; other tensors would fit ",
             QuoteList(match.doubtful), " too"));
  }
}

}  // namespace

absl::StatusOr<Model> ImportWeights(const Model& model, const TrainingCheckpoint& checkpoint,
                                    std::string_view prefix, Report* report) {
  const auto imported = [&](size_t count) {
    return Cat("imported ", WithCommas(count), " of ",
               Counted(DeclaredWeights(model.program()).size(), "weight"));
  };
  if (prefix.empty() && IsByWeightName(model, checkpoint)) {
    ASSIGN_OR_RETURN(Model edited, model.WithWeights(checkpoint.tensors));
    Changed(report, imported(checkpoint.tensors.size()));
    return edited;
  }
  ASSIGN_OR_RETURN(const WeightMatch match, MatchWeights(model, checkpoint, prefix));
  ASSIGN_OR_RETURN(const Weights tensors, MatchedTensors(model, checkpoint, match));
  ASSIGN_OR_RETURN(Model edited, model.WithWeights(tensors));
  Changed(report, Cat(imported(tensors.size()), ", matched ", match.method));
  ReportLeftovers(match, report);
  return edited;
}

}  // namespace pdesc
