#include <algorithm>

#include "io/endings.h"
#include "model/model_access.h"
#include "passes/adapt/adaptation.h"
#include "passes/lower/lower.h"
#include "passes/sound.h"
#include "pdesc/desc/version.h"
#include "pdesc/passes/convert.h"

namespace pdesc {
namespace {

std::vector<Finding> Adapt(Adaptation& adaptation) {
  adaptation.program.IsPir() ? AdaptPir(adaptation) : AdaptProgram(adaptation);
  return std::move(adaptation.findings).Take();
}

// Lists what stands between a PIR program and a target that reads only legacy ones.
std::vector<Finding> ObstaclesOfPir(const Model& model, const TargetFacts& target) {
  Adaptation format{target, ProgramDesc()};
  const absl::StatusOr<Model> lowered = LowerPir(model);
  if (!lowered.ok()) {
    const auto refusals = LowerProgram(model.program()).refusals;
    for (const auto& [what, count] : refusals) {
      format.Stuck(
          "target-format", {},
          Cat("cannot read PIR, and ", Printable(what.first), " cannot be lowered: ", what.second),
          "cut it off with `pdesc extract`");
    }
    if (refusals.empty())
      format.Stuck("target-format", {}, Cat("cannot read PIR, and ", MessageOf(lowered.status())),
                   kExportAgain);
    return std::move(format.findings).Take();
  }
  format.Mended("target-format", {}, "cannot read PIR JSON");
  std::vector<Finding> findings = std::move(format.findings).Take();
  Adaptation adaptation{target, lowered->program()};
  for (Finding& finding : Adapt(adaptation)) {
    finding.block = finding.op = std::nullopt;  // They are places in the lowered program.
    findings.push_back(std::move(finding));
  }
  return findings;
}

// So that saving into a folder gives files that the target reads.
void NameFilesFor(const TargetFacts& target, Model& model) {
  Belongings belongings = ModelAccess::BelongingsOf(model);
  FileNames& names = belongings.names;
  if (!target.program_ending.empty()) {
    names = {WithEnding(names.program, target.program_ending)};
  } else if (FormatForPath(names.program) == Format::kText) {
    names.program = WithEnding(names.program, UsualEnding(Format::kBinary));
  }
  ModelAccess::SetBelongings(model, std::move(belongings));
}

}  // namespace

TargetReport CheckForTarget(const Model& model, const Target& target, const CustomOps& custom_ops) {
  TargetReport report{.findings = Check(model, custom_ops)};
  std::vector<Finding> obstacles;
  // Faults in the weights or in a custom op do not stop the dry run.
  if (!HasErrors(report.findings) || !HasErrors(Check(model.program()))) {
    Adaptation adaptation{FactsOf(target), model.program()};
    if (model.origin().format == Format::kText)
      adaptation.Mended("target-format", {}, "cannot read protobuf text");
    obstacles = model.program().IsPir() && !FactsOf(target).pir_version
                    ? ObstaclesOfPir(model, FactsOf(target))
                    : Adapt(adaptation);
  }
  report.findings.insert(report.findings.begin(), obstacles.begin(), obstacles.end());
  std::stable_partition(report.findings.begin(), report.findings.end(), [](const Finding& finding) {
    return finding.severity == Severity::kError;
  });
  report.verdict = HasErrors(report.findings) ? Verdict::kIncompatible
                   : obstacles.empty()        ? Verdict::kNoKnownObstacle
                                              : Verdict::kUnknown;
  return report;
}

absl::StatusOr<Model> ConvertForTarget(const Model& model, const Target& target, Format format,
                                       Report* report) {
  const TargetFacts& facts = FactsOf(target);
  if (format == Format::kPir && !facts.pir_version)
    return Invalid(facts.runtime, " cannot read PIR JSON; write a .pdmodel");
  RETURN_IF_ERROR(RequireSound(model.program(), "the program cannot be converted"));
  Report steps;
  ASSIGN_OR_RETURN(const Model source, format == Format::kPir ? model : LowerPir(model, &steps));
  Adaptation adaptation{facts, source.program()};
  std::string stuck;
  for (const Finding& finding : Adapt(adaptation)) {
    const std::string line =
        finding.message + (finding.count > 1 ? Cat(" (", finding.count, " times)") : "");
    if (finding.mendable == true) {
      Changed(&steps, "mended: " + line);
    } else if (finding.severity == Severity::kError) {
      stuck += "\n  " + line;
    } else {
      Warn(&steps, line);
    }
  }
  if (!stuck.empty()) return Unsupported("these obstacles cannot be mended:", stuck);
  RETURN_IF_ERROR(RequireSound(adaptation.program, "the converted program would be faulty"));
  if (adaptation.program.Version() != source.program().Version())
    Changed(&steps,
            "stamped it as from Paddle " + Version(adaptation.program.Version()).ToString());
  for (std::string& change : steps.changes) Changed(report, std::move(change));
  for (std::string& warning : steps.warnings) Warn(report, std::move(warning));
  ASSIGN_OR_RETURN(Model converted, source.WithProgram(std::move(adaptation.program)));
  NameFilesFor(facts, converted);
  return converted;
}

}  // namespace pdesc
