#include "pdesc/analysis/check.h"

#include <map>

#include <absl/strings/str_join.h>

#include "analysis/target_facts.h"
#include "cli/files.h"
#include "cli/hints.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "pdesc/passes/convert.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

constexpr int kShownPerCode = 5;

std::string_view NameOf(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

Json FindingsJson(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& json = list.emplace_back(Json{{"severity", NameOf(finding.severity)},
                                        {"code", finding.code},
                                        {"message", finding.message},
                                        {"advice", finding.advice},
                                        {"count", finding.count}});
    if (finding.mendable) json["mendable"] = *finding.mendable;
    if (finding.block) json["block"] = *finding.block;
    if (finding.op) json["op"] = *finding.op;
    if (finding.variable) json["variable"] = *finding.variable;
  }
  return list;
}

std::string PlaceOf(const Finding& finding) {
  std::vector<std::string> parts;
  if (finding.count > 1)
    parts.push_back(WithCommas(static_cast<uint64_t>(finding.count)) + " times");
  if (finding.block)
    parts.push_back(Cat(finding.count > 1 ? "first at " : "", "block ", *finding.block));
  if (finding.op) parts.push_back(Cat("op ", *finding.op));
  return parts.empty() ? "" : " (" + absl::StrJoin(parts, ", ") + ")";
}

void PrintGroup(const std::vector<const Finding*>& group) {
  const size_t shown = std::min<size_t>(group.size(), kShownPerCode);
  for (size_t i = 0; i < shown; ++i) {
    const Finding& finding = *group[i];
    Print(Cat(Styled(finding.severity == Severity::kError ? Style::kRed : Style::kYellow,
                     NameOf(finding.severity)),
              " [", finding.code, "] ", finding.message, Styled(Style::kDim, PlaceOf(finding))));
    if (i + 1 == shown && group.size() > shown)
      Print(Cat("  and ", WithCommas(group.size() - shown), " more like it; --json lists all"));
    if (i + 1 == shown || group[i + 1]->advice != finding.advice) Print("  -> " + finding.advice);
  }
}

void PrintPlain(const Model& model, const std::vector<Finding>& findings) {
  std::vector<std::vector<const Finding*>> groups;
  std::map<std::pair<Severity, std::string>, size_t> positions;
  uint64_t errors = 0;
  for (const Finding& finding : findings) {
    const auto [position, fresh] =
        positions.try_emplace({finding.severity, finding.code}, groups.size());
    if (fresh) groups.emplace_back();
    groups[position->second].push_back(&finding);
    errors += finding.severity == Severity::kError;
  }
  for (const auto& group : groups) PrintGroup(group);
  const bool unchecked = !model.weights().ok() && !model.HasUnusableWeights();
  Print(Cat(Printable(model.origin().program), ": ",
            Styled(errors > 0 ? Style::kRed : Style::kGreen,
                   errors > 0 ? Counted(errors, "error") : "no errors"),
            ", ", Counted(findings.size() - errors, "warning"),
            unchecked ? " (no weights were checked)" : ""));
}

}  // namespace

Outcome RunCheck(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Model model, Open(arguments));
  std::vector<Finding> findings;
  std::string_view verdict;
  ASSIGN_OR_RETURN(const CustomOps custom_ops, OpenCustomOps(arguments));
  std::string target_name;
  if (arguments.target.empty()) {
    findings = Check(model, custom_ops);
  } else {
    ASSIGN_OR_RETURN(Target target, Target::Find(arguments.target));
    if (arguments.opset && target.name() != "onnx")
      return Invalid("--opset is only for --target onnx");
    if (arguments.opset) {
      ASSIGN_OR_RETURN(target, Target::Onnx(*arguments.opset));
    }
    target_name = target.name();
    if (FactsOf(target).opset > 0 && !arguments.format.empty())
      return Invalid("--format is not for ONNX");
    std::optional<Format> format;
    if (!arguments.format.empty())
      format = arguments.format == "pir" ? Format::kPir : Format::kBinary;
    TargetReport report = CheckForTarget(model, target, custom_ops, format);
    findings = std::move(report.findings);
    verdict = Worded(report.verdict);
  }
  for (Finding& finding : findings) finding.advice = WordedAdvice(finding, arguments.target);
  if (arguments.json) {
    Json json = {{"findings", FindingsJson(findings)}};
    if (!verdict.empty()) json.update({{"target", target_name}, {"verdict", verdict}});
    PrintJson(json);
  } else {
    PrintPlain(model, findings);
    if (!verdict.empty())
      Print(Cat("for ", Printable(target_name), ": ", Styled(Style::kBold, verdict)));
  }
  return HasErrors(findings) ? 1 : 0;
}

}  // namespace pdesc::cli
