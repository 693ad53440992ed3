// For a runtime that cannot load a weight of bool, it is stored as float32, and cast where it is
// read. A complex weight keeps its bytes, as pairs of reals.

#include "desc/block_access.h"
#include "io/weight_files.h"
#include "model/model_access.h"
#include "passes/adapt/adaptation.h"
#include "support/status.h"

namespace pdesc {
namespace {

bool IsDeclaredAsReals(const Weight& weight, const VarDesc& var) {
  if (IsComplex(weight.type())) return var.TryGetDataType() == PartOf(weight.type());
  return weight.type() == proto::VarType::BOOL && var.TryGetDataType() == proto::VarType::FP32;
}

absl::StatusOr<Weight> AsReals(const Weight& weight) {
  if (IsComplex(weight.type())) {
    Ints dims(weight.shape().dims().begin(), weight.shape().dims().end());
    dims.push_back(2);
    return Weight::Dense(PartOf(weight.type()), Shape(dims), weight.data());
  }
  ASSIGN_OR_RETURN(const std::string truths, weight.data().ReadAll());
  std::vector<float> numbers;
  for (const char truth : truths) numbers.push_back(truth == 0 ? 0 : 1);
  return Weight::Floats(weight.shape(), numbers);
}

}  // namespace

bool WidenBoolWeights(Adaptation& adaptation) {
  if (!adaptation.target.lacks_bool_weights) return true;
  absl::flat_hash_map<std::string, std::string> casts;
  std::optional<Editor> editor;
  for (const auto& [name, declared] : DeclaredWeights(adaptation.program)) {
    if (declared->TryGetDataType() != proto::VarType::BOOL ||
        !adaptation.program.Block(0).HasVar(name))
      continue;
    if (!editor) editor.emplace(adaptation.program);
    VarDesc& var = *editor->block().FindVar(name);
    var.SetDataType(proto::VarType::FP32);
    casts[name] = editor->Cast(editor->Of(var), proto::VarType::BOOL)->var->Name();
    adaptation.Mended("target-type", {.block = 0, .variable = name},
                      "cannot load a weight of bool");
  }
  if (!editor) return true;
  absl::flat_hash_map<const OpDesc*, Place> origins;
  for (const BlockDesc& block : adaptation.program.Blocks()) {
    int position = 0;
    for (const OpDesc& old : block.Ops()) {
      OpDesc& op = *editor->program().MutableBlock(block.ID())->Op(position);
      origins[&op] = adaptation.PlaceOf(old, position++);
      op.EditVarNames([&](std::string& name) {
        if (const auto found = casts.find(name); found != casts.end()) name = found->second;
      });
    }
  }
  BlockAccess::MoveToFront(editor->block(), casts.size());
  adaptation.origins = std::move(origins);
  adaptation.program = std::move(editor->program());
  return false;
}

absl::StatusOr<Model> WithAdapted(const Model& model, ProgramDesc program) {
  if (!model.weights().ok()) return model.WithProgram(std::move(program));
  std::optional<Weights> weights;
  for (const auto& [name, var] : DeclaredWeights(program)) {
    const auto own = model.weights()->find(name);
    if (own == model.weights()->end() || !IsDeclaredAsReals(own->second, *var)) continue;
    if (!weights) weights = *model.weights();
    ASSIGN_OR_RETURN(weights->at(name), AsReals(own->second));
  }
  return weights ? ModelAccess::Derive(model, std::move(program), *weights)
                 : model.WithProgram(std::move(program));
}

}  // namespace pdesc
