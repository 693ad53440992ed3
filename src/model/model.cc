#include "pdesc/model/model.h"

#include <absl/strings/str_join.h>

#include "io/weight_files.h"
#include "model/model_access.h"
#include "model/weight_fit.h"
#include "support/status.h"

namespace pdesc {
namespace {

using SharedWeights = std::shared_ptr<const absl::StatusOr<Weights>>;

SharedWeights Share(absl::StatusOr<Weights> weights) {
  return std::make_shared<absl::StatusOr<Weights>>(std::move(weights));
}

// The tensors that `model` declares, out of `available`.
absl::StatusOr<Weights> Select(const Model& model, const Weights& available) {
  Weights selected;
  std::vector<std::string> missing;
  for (const auto& [name, var] : ModelAccess::Declared(model)) {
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

void CopyAllButBlocks(const proto::ProgramDesc& from, proto::ProgramDesc& to) {
  if (from.has_old_version()) *to.mutable_old_version() = from.old_version();
  if (from.has_op_compatible_map()) *to.mutable_op_compatible_map() = from.op_compatible_map();
  if (from.has_version()) *to.mutable_version() = from.version();
  if (from.has_op_version_map()) *to.mutable_op_version_map() = from.op_version_map();
  if (from.has_pir()) *to.mutable_pir() = from.pir();
  to.mutable_unknown_fields()->MergeFrom(from.unknown_fields());
}

void CopyAllButOps(const proto::BlockDesc& from, proto::BlockDesc& to) {
  if (from.has_idx()) to.set_idx(from.idx());
  if (from.has_parent_idx()) to.set_parent_idx(from.parent_idx());
  if (from.has_forward_block_idx()) to.set_forward_block_idx(from.forward_block_idx());
  *to.mutable_vars() = from.vars();
  *to.mutable_pir_arguments() = from.pir_arguments();
  *to.mutable_pir_keyword_arguments() = from.pir_keyword_arguments();
  to.mutable_unknown_fields()->MergeFrom(from.unknown_fields());
}

}  // namespace

Model ModelAccess::WithoutWeights(const Model& source, ProgramDesc program) {
  Model model(std::move(program));
  model.origin_ = source.origin_;
  model.belongings_ = source.belongings_;
  model.is_edited_ = true;
  model.weight_names_changed_ = source.weight_names_changed_ ||
                                !std::ranges::equal(*source.declared_, *model.declared_, {},
                                                    &DeclaredWeight::name, &DeclaredWeight::name);
  return model;
}

ProgramDesc ModelAccess::ProgramSharingOps(const Model& model,
                                           absl::FunctionRef<bool(const OpDesc&)> is_edited) {
  // It may share ops itself, and a chain of edits must not keep every program alive.
  if (model.is_edited_) return model.program();
  const auto fill = [&](proto::ProgramDesc& copy) {
    copy.GetArena()->Own(new auto(model.program_));
    CopyAllButBlocks(*model.program().Proto(), copy);
    for (const BlockDesc& block : model.program().Blocks()) {
      proto::BlockDesc& twin = *copy.add_blocks();
      CopyAllButOps(*block.Proto(), twin);
      twin.mutable_ops()->Reserve(block.Proto()->ops_size());
      for (const OpDesc& op : block.Ops()) {
        if (is_edited(op)) {
          *twin.add_ops() = *op.Proto();
        } else {
          twin.mutable_ops()->UnsafeArenaAddAllocated(const_cast<proto::OpDesc*>(op.Proto()));
        }
      }
    }
    return absl::OkStatus();
  };
  absl::StatusOr<ProgramDesc> program = ProgramDesc::Build(fill);
  if (!program.ok()) return model.program();  // It is no program at all, which the pass will say.
  return *std::move(program);
}

absl::StatusOr<Model> ModelAccess::Derive(const Model& source, ProgramDesc program,
                                          const absl::StatusOr<Weights>& weights) {
  const Model model = WithoutWeights(source, std::move(program));
  return weights.ok() ? model.WithWeights(*weights) : model;
}

Model::Model(ProgramDesc program)
    : program_(std::make_shared<ProgramDesc>(std::move(program))),
      declared_(std::make_shared<std::vector<DeclaredWeight>>(DeclaredWeights(*program_))),
      belongings_(std::make_shared<Belongings>()) {
  weights_ = declared_->empty() ? Share(Weights())
                                : Share(absl::NotFoundError("the model has no weights"));
}

absl::StatusOr<Model> Model::Create(ProgramDesc program, const Weights& weights) {
  return Model(std::move(program)).WithWeights(weights);
}

absl::StatusOr<Model> Model::WithProgram(ProgramDesc program, const Renames& renames) const {
  Model edited = ModelAccess::WithoutWeights(*this, std::move(program));
  Weights renamed;
  for (const auto& [name, var] : *declared_) {
    const auto rename = renames.find(name);
    const std::string& new_name = rename == renames.end() ? name : rename->second;
    edited.weight_names_changed_ |= new_name != name;
    if (weights().ok() && !renamed.emplace(new_name, weights()->at(name)).second) {
      return Invalid("two weights would be called ", Quote(new_name));
    }
  }
  if (weights().ok()) {
    ASSIGN_OR_RETURN(Weights selected, Select(edited, renamed));
    edited.weights_ = Share(std::move(selected));
  } else if (!edited.weights().ok() || unusable_) {
    edited.weights_ = weights_;
    edited.unusable_ = unusable_;
  }
  return edited;
}

absl::StatusOr<Model> Model::WithWeights(const Weights& replacements) const {
  WeightEditor editor(*this);
  RETURN_IF_ERROR(editor.Replace(replacements));
  return editor.Finish();
}

WeightEditor::WeightEditor(Model model) : model_(std::move(model)), weights_(model_.weights()) {
  for (const auto& [name, var] : *model_.declared_) declared_[name] = var;
}

absl::Status WeightEditor::Replace(const Weights& replacements) {
  constexpr size_t kFaultsShown = 10;
  Weights admitted;
  std::vector<std::string> faults;
  for (const auto& [name, offered] : replacements) {
    const auto var = declared_.find(name);
    if (var == declared_.end()) {
      faults.push_back(Cat("the model has no weight ", Quote(name),
                           faults.size() < kFaultsShown
                               ? DidYouMean(name, DeclaredWeightNames(model_.program()))
                               : ""));
      continue;
    }
    const absl::StatusOr<Weight> weight = Admit(name, *var->second, Find(name), offered);
    if (!weight.ok()) faults.emplace_back(MessageOf(weight.status()));
    admitted.emplace(name, weight.value_or(offered));
  }
  if (const size_t count = faults.size(); count > kFaultsShown) {
    faults.resize(kFaultsShown);
    faults.push_back(Cat("and ", WithCommas(count - kFaultsShown), " more"));
  }
  if (!weights_.ok()) {
    const absl::Status complete = Select(model_, admitted).status();
    if (!complete.ok()) faults.emplace_back(MessageOf(complete));
  }
  if (!faults.empty()) return Invalid(absl::StrJoin(faults, "\n  "));
  if (!weights_.ok()) weights_ = Weights();
  for (auto& [name, weight] : admitted) weights_->insert_or_assign(name, std::move(weight));
  return absl::OkStatus();
}

const Weight* WeightEditor::Find(std::string_view name) const {
  if (!weights_.ok()) return nullptr;
  const auto found = weights_->find(name);
  return found == weights_->end() ? nullptr : &found->second;
}

Model WeightEditor::Finish() const {
  Model edited = model_;
  edited.weights_ = Share(weights_);
  edited.is_edited_ = true;
  edited.unusable_ = model_.unusable_ && !weights_.ok();
  return edited;
}

}  // namespace pdesc
