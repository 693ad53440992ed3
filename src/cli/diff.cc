#include "pdesc/analysis/diff.h"

#include <array>

#include "cli/files.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

constexpr size_t kShownPerKind = 12;
constexpr std::array kKindTitles = {"Interface", "Ops", "Attributes", "Shapes", "Weights"};

void PrintDiffJson(const std::vector<Difference>& differences, bool weights_compared) {
  Json list = Json::array();
  for (const Difference& difference : differences) {
    Json& json = list.emplace_back(Json{{"kind", pdesc::NameOf(difference.kind)},
                                        {"message", difference.message},
                                        {"count", difference.count}});
    if (difference.largest) json["largest"] = *difference.largest;
  }
  PrintJson({{"weights_compared", weights_compared}, {"differences", std::move(list)}});
}

void PrintDiff(const std::vector<Difference>& differences) {
  for (auto first = differences.begin(); first != differences.end();) {
    const auto last = std::find_if(first, differences.end(), [&](const Difference& other) {
      return other.kind != first->kind;
    });
    Print(Styled(Style::kBold, kKindTitles[static_cast<size_t>(first->kind)]));
    const auto count = static_cast<size_t>(last - first);
    for (const Difference& difference : absl::MakeSpan(&*first, std::min(count, kShownPerKind))) {
      Print(Cat("  ", difference.message,
                difference.count > 1
                    ? Styled(Style::kDim, Cat(" (and ", difference.count - 1, " more like it)"))
                    : ""));
    }
    if (count > kShownPerKind)
      Print(Cat("  and ", WithCommas(count - kShownPerKind), " more; --json lists all"));
    first = last;
  }
  if (differences.empty()) Print("no differences");
}

absl::StatusOr<const AnyModel*> OpenToCompare(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* any, OpenAny(arguments));
  if (const auto* model = std::get_if<Model>(any)) RETURN_IF_ERROR(RequireUsableWeights(*model));
  return any;
}

void NoteLowering(const AnyModel& ours, const AnyModel& theirs) {
  const auto* model = std::get_if<Model>(&ours);
  const auto* other = std::get_if<Model>(&theirs);
  if (!model || !model->program().IsPir() || std::holds_alternative<TrainingCheckpoint>(theirs) ||
      (other && other->program().IsPir()))
    return;
  Complain("note", Printable(model->origin().program) +
                       " is PIR, and is compared as it would be once lowered");
}

}  // namespace

Outcome RunDiff(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* a, OpenToCompare(arguments));
  ASSIGN_OR_RETURN(const AnyModel* b, OpenToCompare(OfOtherModel(arguments)));
  NoteLowering(*a, *b);
  NoteLowering(*b, *a);
  ASSIGN_OR_RETURN(const std::vector<Difference> differences, Diff(*a, *b, arguments.prefix));
  const bool weights_compared = WeightsOf(*a).ok() && WeightsOf(*b).ok();
  arguments.json ? PrintDiffJson(differences, weights_compared) : PrintDiff(differences);
  if (!weights_compared && !arguments.no_params)
    Complain("note", "a model has no weights, so their values were not compared");
  return differences.empty() ? 0 : 1;
}

}  // namespace pdesc::cli
