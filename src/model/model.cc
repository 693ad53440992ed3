#include "pdesc/model/model.h"

#include <absl/strings/str_join.h>

#include "io/weight_files.h"
#include "model/weight_fit.h"
#include "support/status.h"

namespace pdesc {
namespace {

using SharedWeights = std::shared_ptr<const absl::StatusOr<Weights>>;

SharedWeights Share(absl::StatusOr<Weights> weights) {
  return std::make_shared<absl::StatusOr<Weights>>(std::move(weights));
}

// The tensors that `program` declares, out of `available`.
absl::StatusOr<Weights> Select(const ProgramDesc& program, const Weights& available) {
  Weights selected;
  std::vector<std::string> missing;
  for (const auto& [name, var] : DeclaredWeights(program)) {
    const auto found = available.find(name);
    if (found == available.end()) {
      missing.push_back(name);
    } else {
      selected.insert(selected.end(), *found);
    }
  }
  if (!missing.empty())
    return Invalid("there is no data for ", Counted(missing.size(), "weight"), ": ",
                   QuoteList(missing));
  return selected;
}

// `offered` in the place of `current`, which is null if the model has no weights.
absl::StatusOr<Weight> Admit(const std::string& name, const VarDesc& var, const Weight* current,
                             const Weight& offered) {
  const bool as_stored =
      current && current->type() == offered.type() && current->shape() == offered.shape();
  // A plain tensor, as safetensors gives, takes over the LoD or the row indices that were there.
  if (as_stored && offered.kind() == proto::VarType::LOD_TENSOR && !Misfit(name, var, *current)) {
    ASSIGN_OR_RETURN(const LoD lod, offered.ReadLoD());
    if (lod.empty()) return At("weight " + Quote(name), current->WithData(offered.data()));
  }
  if (offered.kind() == var.GetType() && Misfit(name, var, offered)) {
    return Invalid("weight ", Quote(name), " must have shape ", Shape(var.Dims()).ToString(),
                   ", not ", offered.shape().ToString());
  }
  if (const auto misfit = Misfit(name, var, offered)) return Invalid(*misfit);
  const DataType declared = var.TryGetDataType().value_or(offered.type());
  if (offered.kind() != proto::VarType::VOCAB && offered.type() != declared &&
      (!current || offered.type() != current->type())) {
    return Invalid("weight ", Quote(name), " must be ", DataTypeName(declared), ", not ",
                   DataTypeName(offered.type()));
  }
  return offered;
}

}  // namespace

Model::Model(ProgramDesc program) : program_(std::make_shared<ProgramDesc>(std::move(program))) {
  weights_ = DeclaredWeights(*program_).empty()
                 ? Share(Weights())
                 : Share(absl::NotFoundError("the model has no weights"));
}

absl::StatusOr<Model> Model::Create(ProgramDesc program, const Weights& weights) {
  return Model(std::move(program)).WithWeights(weights);
}

absl::StatusOr<Model> Model::WithProgram(ProgramDesc program, const Renames& renames) const {
  const std::vector<std::string> old_names = DeclaredWeightNames(*program_);
  Model edited(std::move(program));
  edited.origin_ = origin_;
  edited.weight_names_changed_ =
      weight_names_changed_ || old_names != DeclaredWeightNames(edited.program());
  Weights renamed;
  for (const std::string& name : old_names) {
    const auto rename = renames.find(name);
    const std::string& new_name = rename == renames.end() ? name : rename->second;
    edited.weight_names_changed_ |= new_name != name;
    if (weights().ok() && !renamed.emplace(new_name, weights()->at(name)).second) {
      return Invalid("two weights would be called ", Quote(new_name));
    }
  }
  if (weights().ok()) {
    ASSIGN_OR_RETURN(Weights selected, Select(edited.program(), renamed));
    edited.weights_ = Share(std::move(selected));
  } else if (!edited.weights().ok() || unusable_) {
    edited.weights_ = weights_;
    edited.unusable_ = unusable_;
  }
  return edited;
}

absl::StatusOr<Model> Model::WithWeights(const Weights& replacements) const {
  constexpr size_t kFaultsShown = 10;
  std::map<std::string, const VarDesc*> declared;
  for (const auto& [name, var] : DeclaredWeights(program())) declared[name] = var;
  Weights merged = weights().value_or(Weights());
  std::vector<std::string> faults;
  for (const auto& [name, offered] : replacements) {
    const auto var = declared.find(name);
    if (var == declared.end()) {
      faults.push_back(Cat(
          "the model has no weight ", Quote(name),
          faults.size() < kFaultsShown ? DidYouMean(name, DeclaredWeightNames(program())) : ""));
      continue;
    }
    const auto current = merged.find(name);
    const absl::StatusOr<Weight> admitted =
        Admit(name, *var->second, current == merged.end() ? nullptr : &current->second, offered);
    if (!admitted.ok()) faults.emplace_back(MessageOf(admitted.status()));
    merged.insert_or_assign(name, admitted.value_or(offered));
  }
  if (const size_t count = faults.size(); count > kFaultsShown) {
    faults.resize(kFaultsShown);
    faults.push_back(Cat("and ", WithCommas(count - kFaultsShown), " more"));
  }
  const absl::StatusOr<Weights> complete = Select(program(), merged);
  if (!complete.ok()) faults.emplace_back(MessageOf(complete.status()));
  if (!faults.empty()) return Invalid(absl::StrJoin(faults, "\n  "));
  Model edited = *this;
  edited.weights_ = Share(complete);
  edited.unusable_ = false;
  return edited;
}

}  // namespace pdesc
