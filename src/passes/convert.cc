#include "pdesc/passes/convert.h"

#include <algorithm>

#include "analysis/sound.h"
#include "desc/ports.h"
#include "graph/programs.h"
#include "graph/raise.h"
#include "io/endings.h"
#include "model/model_access.h"
#include "passes/adapt/adaptation.h"
#include "passes/for_onnx.h"
#include "passes/reporting.h"
#include "pdesc/desc/version.h"
#include "support/status.h"

namespace pdesc {
namespace {

Rewritten LowerAndStamp(Graph& graph) {
  Rewritten lowered = Lower(graph);
  FactsOfEntries().Stamp(lowered.program);
  return lowered;
}

std::string DescribeRewriting(const ProgramDesc& from, const ProgramDesc& to) {
  const auto ops = [](const ProgramDesc& program) {
    return Counted(CountOps(program), program.IsPir() ? "PIR op" : "legacy op");
  };
  return Cat(from.IsPir() ? "lowered " : "raised ", ops(from), " to ", ops(to));
}

// Checking for a target and converting for it are this one function.
struct Attempt {
  std::vector<Finding> faults;     // Those of Check.
  std::vector<Finding> obstacles;  // The rest, mended or not.
  ProgramDesc program;             // Of no use while an error is left.
  std::vector<std::string> changes;
};

// Gives whether there is a program in the other dialect to go on with.
bool Adopt(Rewritten rewritten, const ProgramDesc& source, Adaptation& adaptation,
           Attempt& attempt) {
  const bool reads_pir = adaptation.target.pir_version.has_value();
  const std::string need = !source.IsPir() ? "needs PIR ops in this format"
                           : reads_pir     ? "needs legacy ops in this format"
                                           : "cannot read PIR";
  for (const auto& [what, count] : rewritten.refusals) {
    adaptation.Stuck(
        "target-format", {},
        Cat(need, ", and ", Printable(what.first),
            source.IsPir() ? " cannot be lowered: " : " cannot be raised: ", what.second),
        "cut it off");
  }
  if (!rewritten.refusals.empty()) return false;
  if (!reads_pir) adaptation.Mended("target-format", {}, "cannot read PIR JSON");
  attempt.changes.push_back(DescribeRewriting(source, rewritten.program));
  adaptation.program = std::move(rewritten.program);
  // A place in that program is none in the model.
  const auto origins = OriginsIn(source, adaptation.program);
  adaptation.origins.clear();
  adaptation.ForEachOp([&](OpDesc& op, const Place&) {
    const auto origin = origins.find(&op);
    adaptation.origins[&op] =
        origin == origins.end() ? Place() : Place{origin->second.first, origin->second.second};
  });
  return true;
}

// First makes the ops of the adaptation's program mean the same to every Paddle 3.
Rewritten MendAndRaise(Adaptation& adaptation) {
  MendQuirks(QuirksOfRaising(), adaptation, nullptr);
  for (const Port& port : Ports(adaptation.program, Side::kOutput)) {
    const VarDesc* var = adaptation.program.Block(0).FindVar(port.variable);
    if (var && var->GetType() == proto::VarType::LOD_TENSOR && var->GetLoDLevel() > 0)
      adaptation.Unsure("target-form", {.block = 0, .variable = port.name},
                        Cat("gives no LoD in this format, so the rows of ", Quote(port.name),
                            " are not divided among the samples of a batch"));
  }
  Graph graph(adaptation.program);
  return Raise(graph);
}

Attempt Try(const Model& model, const TargetFacts& target, Format format,
            const CustomOps& custom_ops) {
  Graph graph(model.program());
  Attempt attempt{CheckWith(graph, model, custom_ops)};
  // Faults in the weights or in one op do not stop it.
  if (HasErrors(attempt.faults) && !RequireSound(graph, "").ok()) return attempt;
  Adaptation adaptation{target, ProgramDesc()};
  const bool lowers = model.program().IsPir() && format != Format::kPir;
  const bool raises = !model.program().IsPir() && format == Format::kPir;
  if (model.origin().format == Format::kText)
    adaptation.Mended("target-format", {}, "cannot read protobuf text");
  if (!lowers) adaptation.program = model.program();
  if (graph.cut_short()) {
    adaptation.Stuck("target-form", {}, Cat("cannot be checked: ", kCutShort), kExportAgain);
  } else if (format == Format::kPir && !target.pir_version) {
    adaptation.Stuck("target-format", {}, "cannot read PIR JSON", "write a .pdmodel");
  } else if ((!lowers && !raises) || Adopt(lowers ? LowerAndStamp(graph) : MendAndRaise(adaptation),
                                           model.program(), adaptation, attempt)) {
    const int64_t version = adaptation.program.Version();
    Graph* same = lowers || raises ? nullptr : &graph;
    const bool is_legacy = !adaptation.program.IsPir();
    if (!AvoidComplexNumbers(adaptation)) same = nullptr;
    if (!DefineWhatIsLacking(adaptation, same)) same = nullptr;
    if (is_legacy && !WidenBoolWeights(adaptation)) same = nullptr;
    if (is_legacy && !AvoidRank0(adaptation, same)) same = nullptr;
    std::vector<Quirk> quirks = target.quirks;
    quirks.insert(quirks.end(), adaptation.lacked().begin(), adaptation.lacked().end());
    MendQuirks(quirks, adaptation, same);
    if (!is_legacy) MendQuirks(target.pir_quirks, adaptation, nullptr);
    is_legacy ? AdaptLegacy(adaptation) : AdaptPir(adaptation);
    if (adaptation.program.Version() != version)
      attempt.changes.push_back("stamped it as from Paddle " +
                                Version(adaptation.program.Version()).ToString());
    // What was written must be as sound as what was read.
    const std::vector<Finding> after = HasErrors(attempt.faults) || adaptation.origins.empty()
                                           ? std::vector<Finding>()
                                           : Check(adaptation.program, custom_ops);
    if (HasErrors(after))
      adaptation.Stuck("target-form", {}, "would get a faulty program: " + after[0].message,
                       kExportAgain);
    RaiseDoubts(adaptation);
  }
  attempt.obstacles = std::move(adaptation.findings).Take();
  for (Finding& finding : attempt.obstacles) {
    if (lowers && !finding.op) finding.block.reset();
  }
  attempt.program = std::move(adaptation.program);
  return attempt;
}

Attempt TryOnnx(const Model& model, const Target& target, const CustomOps& custom_ops) {
  OnnxRoute route(model);
  Attempt attempt{CheckWith(route.graph(), model, custom_ops)};
  if (HasErrors(attempt.faults) && !RequireSound(route.graph(), "").ok()) return attempt;
  Findings findings;
  try {
    route.Translate(target, {}, findings);
  } catch (const Unreadable& failure) {
    findings.Error("target-form", {}, Cat("it cannot be checked: ", MessageOf(failure.status)),
                   kExportAgain);
  }
  attempt.obstacles = std::move(findings).Take();
  if (HasErrors(attempt.obstacles))
    std::erase_if(attempt.obstacles,
                  [](const Finding& one) { return one.code == "target-untried"; });
  return attempt;
}

// Reports what was done, unless an obstacle is left.
absl::Status Tell(std::vector<std::string> changes, const std::vector<Finding>& obstacles,
                  Report* report) {
  Report steps{.changes = std::move(changes)};
  std::string stuck;
  for (const Finding& finding : obstacles) {
    const std::string line =
        finding.message + (finding.count > 1 ? Cat(" (", finding.count, " times)") : "");
    if (finding.mendable == true) {
      if (finding.code != "target-format") Changed(&steps, "mended: " + line);
    } else if (finding.severity == Severity::kError) {
      stuck += "\n  " + line;
    } else {
      Warn(&steps, line);
    }
  }
  if (!stuck.empty()) return Unsupported("these obstacles cannot be mended:", stuck);
  AddTo(report, std::move(steps));
  return absl::OkStatus();
}

// So that it no longer counts as text, and saving into a folder gives files that the target reads.
void NameFilesFor(const TargetFacts& target, Model& model) {
  Belongings belongings = ModelAccess::BelongingsOf(model);
  FileNames& names = belongings.names;
  if (!target.program_ending.empty()) {
    names = {ToText(WithEnding(ToPath(names.program), target.program_ending))};
  } else if (FormatForPath(ToPath(names.program)) == Format::kText) {
    names.program = ToText(WithEnding(ToPath(names.program), UsualEnding(Format::kBinary)));
  }
  ModelAccess::SetBelongings(model, std::move(belongings));
  Origin origin = model.origin();
  if (origin.format == Format::kText) origin.format = Format::kBinary;
  ModelAccess::SetOrigin(model, std::move(origin));
}

}  // namespace

absl::StatusOr<Model> LowerPir(const Model& model, Report* report) {
  if (!model.program().IsPir()) return model;
  Graph graph(model.program());
  RETURN_IF_ERROR(RequireSound(graph, "the program cannot be lowered"));
  Rewritten lowered = LowerAndStamp(graph);
  RETURN_IF_ERROR(lowered.status());
  RETURN_IF_ERROR(RequireSound(lowered.program, "the lowered program would be faulty"));
  Changed(report, DescribeRewriting(model.program(), lowered.program));
  return model.WithProgram(std::move(lowered.program));
}

absl::StatusOr<Model> RaiseToPir(const Model& model, Report* report) {
  if (model.program().IsPir()) return model;
  const Graph graph(model.program());
  RETURN_IF_ERROR(RequireSound(graph, "the program cannot be written as PIR"));
  if (graph.cut_short()) return Refused(kCutShort);
  TargetFacts any_version;
  any_version.runtime = "Paddle 3";
  Adaptation adaptation{any_version, model.program()};
  Rewritten raised = MendAndRaise(adaptation);
  RETURN_IF_ERROR(raised.status());
  RETURN_IF_ERROR(RequireSound(raised.program, "the PIR program would be faulty"));
  RETURN_IF_ERROR(Tell({DescribeRewriting(model.program(), raised.program)},
                       std::move(adaptation.findings).Take(), report));
  return model.WithProgram(std::move(raised.program));
}

std::vector<LoweringRule> LoweringRules() {
  std::vector<LoweringRule> rules = {{"data", "feed"},
                                     {"fetch", "fetch"},
                                     {"if", "conditional_block"},
                                     {"while", "while"},
                                     {"create_array", "write_to_array"},
                                     {"array_write", "write_to_array"},
                                     {"array_read", "read_from_array"},
                                     {"slice_array_dense", "read_from_array"},
                                     {"array_length", "lod_array_length"},
                                     {"array_to_tensor", "tensor_array_to_tensor"}};
  for (const ops::OpDef& def : ops::AllOps()) {
    for (const ops::Spelling& spelling : def.pir)
      rules.push_back({std::string(spelling.name), std::string(def.name)});
  }
  std::ranges::sort(rules, {}, &LoweringRule::pir);
  return rules;
}

TargetReport CheckForTarget(const Model& model, const Target& target, const CustomOps& custom_ops,
                            std::optional<Format> format) {
  const TargetFacts& facts = FactsOf(target);
  const Format usual = facts.pir_version ? OwnFormat(model.program()) : Format::kBinary;
  const Attempt attempt = facts.opset > 0 ? TryOnnx(model, target, custom_ops)
                                          : Try(model, facts, format.value_or(usual), custom_ops);
  TargetReport report{.findings = attempt.obstacles};
  report.findings.insert(report.findings.end(), attempt.faults.begin(), attempt.faults.end());
  std::ranges::stable_partition(
      report.findings, [](const Finding& finding) { return finding.severity == Severity::kError; });
  report.verdict = HasErrors(report.findings)  ? Verdict::kIncompatible
                   : attempt.obstacles.empty() ? Verdict::kNoKnownObstacle
                                               : Verdict::kUnknown;
  return report;
}

absl::StatusOr<Model> ConvertForTarget(const Model& model, const Target& target, Format format,
                                       Report* report) {
  const TargetFacts& facts = FactsOf(target);
  if (facts.opset > 0)
    return Invalid("ONNX is not a Paddle model; save the model under a name that ends in .onnx");
  if (format == Format::kPir && !facts.pir_version)
    return Invalid(facts.runtime, " cannot read PIR JSON; write a .pdmodel");

  Attempt attempt = Try(model, facts, format, {});
  if (HasErrors(attempt.faults)) return Faulty("the model cannot be converted", attempt.faults[0]);
  RETURN_IF_ERROR(Tell(std::move(attempt.changes), attempt.obstacles, report));
  ASSIGN_OR_RETURN(Model converted, WithAdapted(model, std::move(attempt.program)));
  NameFilesFor(facts, converted);
  return converted;
}

}  // namespace pdesc
