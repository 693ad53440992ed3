#include "pdesc/analysis/draw.h"

#include "cli/files.h"
#include "cli/hints.h"
#include "cli/terminal.h"
#include "cli/words.h"
#include "pdesc/analysis/page.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

absl::Status AddFindings(const AnyModel& any, const Arguments& arguments, PageOptions& page) {
  const auto* model = std::get_if<Model>(&any);
  if (!model) return Invalid("--target is not for a Paddle-Lite model");
  ASSIGN_OR_RETURN(const Target target, Target::Find(arguments.target));
  TargetReport report = CheckForTarget(*model, target, page.custom_ops);
  for (Finding& finding : report.findings) finding.advice = WordedAdvice(finding, arguments.target);
  page.findings = std::move(report.findings);
  page.findings_title = Cat("For ", target.name(), ": ", Worded(report.verdict));
  return absl::OkStatus();
}

absl::Status DrawPage(const AnyModel& any, const Selection& selection, const Arguments& arguments) {
  if (arguments.unfold) return Invalid("--unfold is for a picture; on a page, a click unfolds");
  PageOptions page = {.selection = selection, .params = ToPath(arguments.params)};
  ASSIGN_OR_RETURN(page.custom_ops, OpenCustomOps(arguments));
  if (!arguments.target.empty()) RETURN_IF_ERROR(AddFindings(any, arguments, page));
  if (!arguments.second_file.empty()) {
    ASSIGN_OR_RETURN(const AnyModel* other, OpenAny(OfOtherModel(arguments)));
    ASSIGN_OR_RETURN(page.differences, Diff(any, *other));
    page.differences_title = "Against " + arguments.second_file;
  }
  return SavePage(any, ToPath(arguments.output), page, arguments.force);
}

}  // namespace

Outcome RunDraw(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* any, OpenAny(arguments));
  ASSIGN_OR_RETURN(const ProgramDesc* program, ProgramOf(*any));
  Selection selection{.scope = arguments.scope, .unfolded = arguments.unfold};
  ASSIGN_OR_RETURN(selection.inputs, ParseTensorNames(arguments.inputs, *program));
  ASSIGN_OR_RETURN(selection.outputs, ParseTensorNames(arguments.outputs, *program));
  if (!arguments.role.empty())
    selection.role =
        arguments.role == "forward" ? Selection::Role::kForward : Selection::Role::kBackward;
  const bool is_page = IsPagePath(ToPath(arguments.output));
  if (!is_page && (!arguments.target.empty() || !arguments.second_file.empty()))
    return Invalid("--target and --against are for an output that ends in .html");
  RETURN_IF_ERROR(
      is_page ? DrawPage(*any, selection, arguments)
              : SaveDrawingOfModel(*any, ToPath(arguments.output), selection, arguments.force));
  Say("wrote " + Printable(arguments.output));
  return 0;
}

}  // namespace pdesc::cli
