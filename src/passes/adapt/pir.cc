// Taking a PIR program down to the version that the target reads.

#include "passes/adapt/adaptation.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr int64_t kNewestKnownPirVersion = 4;

void DropNewerAttributes(OpDesc& op, const Place& place, Adaptation& adaptation) {
  const auto newer = adaptation.target.pir_lacks.find(op.Type());
  if (newer == adaptation.target.pir_lacks.end()) return;
  for (const auto& [name, harmless] : newer->second) {
    if (!op.HasAttr(name)) continue;
    const std::string problem = Cat("has no attribute ", Quote(name), " for ", Quote(op.Type()));
    if (NumbersOf(*op.FindAttr(name)) == Numbers{harmless}) {
      op.RemoveAttr(name);
      adaptation.Mended("target-attribute", place, problem);
    } else {
      adaptation.Stuck("target-attribute", place, problem + ", and it is not at its default",
                       "export the model without it");
    }
  }
}

}  // namespace

void AdaptPir(Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  const int64_t version = adaptation.program.Proto()->pir().version();
  const std::string reads =
      Cat("reads PIR version ", *target.pir_version, ", and this is version ", version);
  if (version > std::max(kNewestKnownPirVersion, *target.pir_version)) {
    return adaptation.Stuck("target-version", {}, reads + ", which pdesc does not know",
                            "write a .pdmodel instead");
  }
  if (version == 0) adaptation.Unsure("target-version", {}, reads + ", from a development build");
  adaptation.ForEachOp([&](OpDesc& op, const Place& place) {
    AdaptTypes(op, place, target.pir_attributes, adaptation);
    DropNewerAttributes(op, place, adaptation);
    if (!op.Type().starts_with("builtin.") && !op.Type().starts_with("cf.") &&
        !target.pir_ops.contains(op.Type()))
      adaptation.LacksOp(place, op);
  });
  if (version <= *target.pir_version) return;
  adaptation.Mended("target-version", {}, reads);
  proto::ProgramDesc message = *adaptation.program.Proto();
  message.mutable_pir()->set_version(*target.pir_version);
  adaptation.program.CopyFrom(message);
}

const std::vector<Quirk>& Adaptation::lacked() const {
  return program.IsPir() ? target.pir_lacked : target.lacked;
}

}  // namespace pdesc
