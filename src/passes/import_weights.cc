#include "pdesc/passes/import_weights.h"

#include <cmath>
#include <cstring>

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "analysis/elements.h"
#include "graph/graph.h"
#include "io/blobs.h"
#include "io/weight_files.h"
#include "model/locate.h"
#include "model/match_weights.h"
#include "model/model_access.h"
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
          std::ranges::any_of(ModelAccess::Declared(model), [&](const DeclaredWeight& weight) {
            return file.tensors.contains(weight.name);
          }));
}

// Training in mixed precision saves halves, and float32 holds each exactly.
absl::StatusOr<Weight> Widened(const Weight& half) {
  const auto widen = [half]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::string halves, half.data().ReadAll());
    const ElementLoader load = LoaderFor(half.type());
    std::string floats(2 * halves.size(), '\0');
    for (size_t at = 0; at < halves.size(); at += 2) {
      const auto value = static_cast<float>(load(&halves[at]));
      std::memcpy(&floats[2 * at], &value, sizeof(value));
    }
    return floats;
  };
  return Weight::Dense(proto::VarType::FP32, half.shape(),
                       ComputedBlob(2 * half.data().size(), widen));
}

absl::StatusOr<Weights> MatchedTensors(const Model& model, const TrainingCheckpoint& checkpoint,
                                       const WeightMatch& match) {
  Weights tensors;
  std::vector<std::string> misfits;
  for (const auto& [name, var] : ModelAccess::Declared(model)) {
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
    if (var->TryGetDataType() == proto::VarType::FP32 &&
        (tensor.type() == proto::VarType::FP16 || tensor.type() == proto::VarType::BF16)) {
      ASSIGN_OR_RETURN(tensor, Widened(tensor));
    }
    if (var->TryGetDataType().value_or(proto::VarType::FP32) != proto::VarType::FP32 &&
        tensor.type() == proto::VarType::FP32) {
      return Refused("weight ", Quote(name), " is stored as ", DataTypeName(var->GetDataType()),
                     ", and ", Quote(key->second),
                     " is float32; import into the model before it is halved or quantised");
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

// A frozen quantised model keeps whole levels in float32, and scales them or their layer's result.
absl::Status CheckLevelsAreWhole(const Model& model, const Weights& tensors) {
  const Graph graph(model.program());
  const auto quantises = [](const Node& node) {
    return absl::StrContains(node.op->Type(), "quantize");
  };
  for (const Node* node : graph.nodes()) {
    const std::string& type = node->op->Type();
    if (!absl::StrContains(type, "dequantize") || absl::StrContains(type, "quantize_dequantize"))
      continue;
    std::vector<Use> uses(node->operands.begin(), node->operands.end());
    for (const Use& use : node->operands) {
      const Node* layer = use.value ? use.value->producer : nullptr;
      if (layer && !quantises(*layer))
        uses.insert(uses.end(), layer->operands.begin(), layer->operands.end());
    }
    for (const Use& use : uses) {
      const auto found = use.value && use.value->is_weight()
                             ? tensors.find(NameOfWeight(*use.value))
                             : tensors.end();
      if (found == tensors.end()) continue;
      ASSIGN_OR_RETURN(const std::vector<float> first, SampleOf(found->second));
      if (std::ranges::all_of(first, [](float value) { return value == std::round(value); }))
        continue;
      return Refused("weight ", Quote(found->first), " holds the whole levels that ",
                     Printable(type),
                     " scales, and the new values are not whole; import into the model before it "
                     "is quantised");
    }
  }
  return absl::OkStatus();
}

// Paddle-Lite's `opt` folds batch norms and scales into weights, which keep their names.
absl::Status CheckNotOptimised(const ProgramDesc& program) {
  for (const OpDesc& op : program.Block(0).Ops()) {
    if (op.HasAttr("__@kernel_type_attr@__"))
      return Refused(
          "Paddle-Lite has optimised this model, which merges weights; import into the "
          "model as it was exported, and optimise that again");
  }
  return absl::OkStatus();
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
  for (const std::string& caution : match.cautions) Warn(report, caution);
  if (!match.doubtful.empty()) {
    Warn(report,
         Cat("own names are counters, so this is right only if training and export made the "
             "layers in the same order; other tensors would fit ",
             QuoteList(match.doubtful, kLeftoversListed), " too"));
  }
}

}  // namespace

absl::StatusOr<Model> ImportWeights(const Model& model, const TrainingCheckpoint& checkpoint,
                                    std::string_view prefix, Report* report) {
  const auto imported = [&](size_t count) {
    return Cat("imported ", WithCommas(count), " of ",
               Counted(ModelAccess::Declared(model).size(), "weight"));
  };
  if (prefix.empty() && IsByWeightName(model, checkpoint)) {
    ASSIGN_OR_RETURN(Model edited, model.WithWeights(checkpoint.tensors));
    RETURN_IF_ERROR(CheckLevelsAreWhole(model, checkpoint.tensors));
    Changed(report, imported(checkpoint.tensors.size()));
    std::vector<std::string> kept = DeclaredWeightNames(model.program());
    std::erase_if(kept, [&](const std::string& name) { return checkpoint.tensors.contains(name); });
    if (!kept.empty())
      Changed(report, "these keep their values: " + QuoteList(kept, kLeftoversListed));
    return edited;
  }
  ASSIGN_OR_RETURN(const WeightMatch match, MatchWeights(model, checkpoint, prefix));
  RETURN_IF_ERROR(CheckNotOptimised(model.program()));
  ASSIGN_OR_RETURN(const Weights tensors, MatchedTensors(model, checkpoint, match));
  RETURN_IF_ERROR(CheckLevelsAreWhole(model, tensors));
  ASSIGN_OR_RETURN(Model edited, model.WithWeights(tensors));
  Changed(report, Cat(imported(tensors.size()), ", matched ", match.method));
  ReportLeftovers(match, report);
  return edited;
}

}  // namespace pdesc
