// What the target makes of a legacy program as a whole: its ops, its types and its version.

#include "desc/var_type.h"
#include "io/weight_files.h"
#include "ops/rewrites/rewrite.h"
#include "passes/adapt/adaptation.h"

namespace pdesc {
namespace {

bool IsRewritten(const TargetFacts& target, std::string_view op_type) {
  return std::any_of(target.rewrites.begin(), target.rewrites.end(), [&](const std::string& name) {
    const ops::Rewrite& rewrite = *ops::FindRewrite(name);
    return !rewrite.applies && rewrite.op_types[0] == op_type;
  });
}

void CheckOpsExist(Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  for (const BlockDesc& block : adaptation.program.Blocks()) {
    int index = 0;
    for (const OpDesc& op : block.Ops()) {
      const Place place{block.ID(), index++};
      if (target.ops.contains(op.Type()) || IsRewritten(target, op.Type())) continue;
      if (target.lists_every_op) {
        adaptation.LacksOp(place, op);
      } else {
        adaptation.Unsure("target-op", place,
                          Cat("is not known to have the op ", Quote(op.Type())));
      }
    }
  }
}

void CheckVariableTypes(Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  for (const BlockDesc& block : adaptation.program.Blocks()) {
    for (const VarDesc& var : block.Vars()) {
      const Place place{.block = block.ID(), .variable = var.Name()};
      for (const proto::VarType::Type type :
           {var.GetType(), var.TryGetDataType().value_or(proto::VarType::FP32)}) {
        const std::string& name = proto::VarType::Type_Name(type);
        if (IsPlaceholder(type) || target.lacks_types.contains(name)) {
          adaptation.Stuck("target-type", place, Cat("does not have the type ", name),
                           "export the model with another type");
        }
      }
      // Older exports leave the dimensions of scratch tensors out.
      const bool may_have_rank_0 =
          adaptation.program.Version() == 0 || adaptation.program.Version() >= 2'005'000;
      if (target.lacks_rank_0 && may_have_rank_0 && var.GetType() == proto::VarType::LOD_TENSOR &&
          var.Dims().empty()) {
        adaptation.Unsure("target-rank-0", place,
                          "has no tensors of rank 0, and may give this one the shape [1]");
      }
    }
  }
  for (const std::string& name : DeclaredWeightNames(adaptation.program)) {
    for (const std::string& ending : target.lost_weight_endings) {
      if (name.ends_with(ending))
        adaptation.Stuck("target-weight-name", {.variable = name},
                         Cat("skips the weight ", Quote(name), " for its name"),
                         "use `pdesc rename`");
    }
  }
}

void Stamp(Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  ProgramDesc& program = adaptation.program;
  if (program.Version() > 0 && program.Version() < target.oldest_version) {
    adaptation.Mended("target-version", {},
                      "refuses the version that the program is stamped with as too old");
    program.SetVersion(target.oldest_version);
  }
  // An older stamp stays: a loader goes by it to upgrade older forms.
  if (target.version > 0 && (program.Version() > target.version || adaptation.needs_stamp)) {
    program.SetVersion(target.version);
    program.SetOpVersionMap(target.op_versions);
  }
}

}  // namespace

void AdaptProgram(Adaptation& adaptation) {
  CheckOpsExist(adaptation);
  CheckVariableTypes(adaptation);
  AdaptAttributes(adaptation);
  ApplyRewrites(adaptation);
  Stamp(adaptation);
}

}  // namespace pdesc
