// What the target makes of a legacy program: its ops, its attributes, its types and its version.

#include "desc/var_type.h"
#include "io/weight_files.h"
#include "passes/adapt/adaptation.h"

namespace pdesc {
namespace {

void CheckOpExists(const OpDesc& op, const Place& place, Adaptation& adaptation) {
  if (adaptation.target.ops.contains(op.Type())) return;
  if (adaptation.target.lists_every_op) return adaptation.LacksOp(place, op);
  adaptation.Unsure("target-op", place, Cat("is not known to have the op ", Quote(op.Type())));
}

void CheckAttributeTypes(const OpDesc& op, const Place& place, Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  for (const auto& attr : op.Proto()->attrs()) {
    const std::string& type = proto::AttrType_Name(attr.type());
    if (target.attribute_types.empty() || target.attribute_types.contains(type)) continue;
    adaptation.Stuck(
        "target-attribute-type", place,
        Cat("cannot read the ", type, " attribute ", Quote(attr.name()), " of ", Quote(op.Type())),
        "export the model with an older Paddle");
  }
}

void AddMissing(OpDesc& op, const Place& place, Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  const auto problem = [&](std::string_view name) {
    return Cat("requires attribute ", Quote(name), " of ", Quote(op.Type()),
               ", which the export omits");
  };
  if (const auto defaults = target.defaults.find(op.Type()); defaults != target.defaults.end()) {
    for (const auto& [name, value] : defaults->second) {
      if (op.HasAttr(name)) continue;
      op.SetAttr(name, value);
      adaptation.Mended("target-missing-attribute", place, problem(name));
    }
  }
  if (const auto required = target.required.find(op.Type()); required != target.required.end()) {
    for (const std::string& name : required->second) {
      if (!op.HasAttr(name))
        adaptation.Stuck("target-missing-attribute", place, problem(name),
                         "it has no default, so export the model again");
    }
  }
}

void CheckVariableTypes(Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  for (const BlockDesc& block : adaptation.program.Blocks()) {
    for (const VarDesc& var : block.Vars()) {
      const auto place = [&] { return Place{.block = block.ID(), .variable = var.Name()}; };
      for (const proto::VarType::Type type :
           {var.GetType(), var.TryGetDataType().value_or(proto::VarType::FP32)}) {
        const std::string& name = proto::VarType::Type_Name(type);
        if (IsPlaceholder(type) || target.lacks_types.contains(name))
          adaptation.Stuck("target-type", place(), Cat("does not have the type ", name),
                           "export the model with another type");
      }
      if (target.lacks_half_weights && var.Persistable() &&
          var.TryGetDataType() == proto::VarType::FP16)
        adaptation.Stuck("target-type", place(), "cannot load a weight of float16",
                         "take the model of float32");
    }
  }
  for (const std::string& name : DeclaredWeightNames(adaptation.program)) {
    for (const std::string& ending : target.lost_weight_endings) {
      if (name.ends_with(ending))
        adaptation.Stuck("target-weight-name", {.variable = name},
                         Cat("skips the weight ", Quote(name), " for its name"), "rename it");
    }
  }
}

// The branch still reads them.
void UnlistWeights(OpDesc& op, const Place& place, Adaptation& adaptation) {
  if (!adaptation.target.lacks_branch_weights || op.Type() != "conditional_block" ||
      !op.HasInput("Input"))
    return;
  std::vector<std::string> names = op.Input("Input");
  const auto is_weight = [&](const std::string& name) {
    const VarDesc* var = adaptation.program.Block(0).FindVar(name);
    return var && var->Persistable();
  };
  if (std::erase_if(names, is_weight) == 0) return;
  op.SetInput("Input", names);
  adaptation.Mended("target-form", place, "cannot load a branch that lists a weight as its input");
}

void Restamp(Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  ProgramDesc& program = adaptation.program;
  if (program.Version() > 0 && program.Version() < target.oldest_version) {
    adaptation.Mended("target-version", {},
                      "refuses the version that the program is stamped with as too old");
    program.SetVersion(target.oldest_version);
  }
  // An older stamp stays: a loader goes by it to upgrade older forms.
  if (target.version > 0 && (program.Version() > target.version || adaptation.needs_stamp))
    target.Stamp(program);
}

}  // namespace

void AdaptLegacy(Adaptation& adaptation) {
  adaptation.ForEachOp([&](OpDesc& op, const Place& place) {
    CheckOpExists(op, place, adaptation);
    AdaptTypes(op, place, adaptation.target.ops, adaptation);
    CheckAttributeTypes(op, place, adaptation);
    AddMissing(op, place, adaptation);
    UnlistWeights(op, place, adaptation);
  });
  CheckVariableTypes(adaptation);
  Restamp(adaptation);
}

}  // namespace pdesc
