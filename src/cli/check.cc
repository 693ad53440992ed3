#include "pdesc/analysis/check.h"

#include <map>

#include <absl/strings/str_join.h>

#include "cli/files.h"
#include "cli/terminal.h"
#include "pdesc/passes/convert.h"
#include "support/json_writer.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

constexpr int kShownPerCode = 5;

std::string_view NameOf(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

void WriteFindings(const std::vector<Finding>& findings, JsonWriter& json) {
  json.Key("findings").Open('[');
  for (const Finding& finding : findings) {
    json.Open('{')
        .Key("severity")
        .String(NameOf(finding.severity))
        .Key("code")
        .String(finding.code);
    json.Key("message")
        .String(finding.message)
        .Key("advice")
        .String(finding.advice)
        .Key("count")
        .Int(finding.count);
    if (finding.mendable) json.Key("mendable").Bool(*finding.mendable);
    if (finding.block) json.Key("block").Int(*finding.block);
    if (finding.op) json.Key("op").Int(*finding.op);
    if (finding.variable) json.Key("variable").String(*finding.variable);
    json.Close('}');
  }
  json.Close(']');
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
  Print(Cat(Printable(model.origin().program.native()), ": ",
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
    ASSIGN_OR_RETURN(const Target target, Target::Find(arguments.target));
    target_name = target.name();
    TargetReport report = CheckForTarget(model, target, custom_ops);
    findings = std::move(report.findings);
    verdict = report.verdict == Verdict::kIncompatible ? "incompatible"
              : report.verdict == Verdict::kUnknown    ? "unknown"
                                                       : "no known obstacle";
  }
  if (arguments.json) {
    JsonWriter json;
    WriteFindings(findings, json.Open('{'));
    if (!verdict.empty()) json.Key("target").String(target_name).Key("verdict").String(verdict);
    Print(json.Close('}').text());
  } else {
    PrintPlain(model, findings);
    if (!verdict.empty())
      Print(Cat("for ", Printable(target_name), ": ", Styled(Style::kBold, verdict)));
  }
  return HasErrors(findings) ? 1 : 0;
}

}  // namespace pdesc::cli
