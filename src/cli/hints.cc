#include "cli/hints.h"

#include "pdesc/analysis/finding_hint.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

std::string WordsFor(Hint hint, std::string_view subject) {
  switch (hint) {
    case Hint::kOverwrite:
      return "--force";
    case Hint::kSplitParams:
      return "--split-params";
    case Hint::kChooseWeights:
      return "--params or --no-params";
    case Hint::kCustomOps:
      return "--custom-ops";
    case Hint::kListOps:
      return "`pdesc inspect --ops`";
    case Hint::kCheck:
      return "`pdesc check`";
    case Hint::kCheckForTarget:
      return "`pdesc check --target`";
    case Hint::kConvertForTarget:
      return Cat("`pdesc convert --target ", Printable(subject), "`");
    case Hint::kExtract:
      return "`pdesc extract`";
    case Hint::kNameOutputs:
      return "`pdesc extract --outputs`";
    case Hint::kRename:
      return "`pdesc rename`";
    case Hint::kReshape:
      return "`pdesc reshape`";
    case Hint::kStrip:
      return "`pdesc strip`";
    case Hint::kSave:
      return "`pdesc convert MODEL -o OUT`";
    case Hint::kDraw:
      return "`pdesc draw MODEL -o OUT`";
    case Hint::kExportWeights:
      return "`pdesc weights export MODEL -o OUT`";
    case Hint::kImportWeights:
      return "`pdesc weights import`";
    case Hint::kSetBatch:
      return "`pdesc reshape --batch`";
    case Hint::kOpenLite:
      return "`pdesc inspect` shows it";
    case Hint::kChoosePrefix:
      return "--prefix";
    case Hint::kRecover:
      return Cat("`pdesc recover ", Printable(subject), "`");
  }
  return "";
}

std::string WithHint(std::string_view text, std::optional<Hint> hint, std::string_view subject) {
  return hint ? Cat(text, " (", WordsFor(*hint, subject), ")") : std::string(text);
}

}  // namespace

std::string Worded(const absl::Status& status) {
  return WithHint(MessageOf(status), HintOf(status), HintSubjectOf(status));
}

std::string WordedAdvice(const Finding& finding, std::string_view target) {
  return WithHint(finding.advice, HintOf(finding), target);
}

std::string_view Worded(Verdict verdict) {
  return verdict == Verdict::kIncompatible ? "incompatible"
         : verdict == Verdict::kUnknown    ? "unknown"
                                           : "no known obstacle";
}

}  // namespace pdesc::cli
