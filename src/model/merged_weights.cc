#include "model/merged_weights.h"

#include <algorithm>
#include <set>

#include <absl/strings/match.h>

#include "support/status.h"

namespace pdesc {
namespace {

// "stem.conv" for "stem.conv.weight", and "" for "weight".
std::string LayerOf(const std::string& key) {
  const size_t dot = key.rfind('.');
  return dot == std::string::npos ? "" : key.substr(0, dot);
}

bool IsOfANormalisedWeight(const std::string& key) {
  return key.ends_with("weight_g") || key.ends_with("weight_v") || key.ends_with("weight_orig");
}

bool CouldBeMergedInto(const Shape& branch, const Shape& filter) {
  return filter.rank() > 2 && branch.rank() == filter.rank() &&
         branch.dims()[0] == filter.dims()[0] && branch.dims()[1] == filter.dims()[1] &&
         std::ranges::equal(branch.dims(), filter.dims(), std::less_equal());
}

absl::Status Merged(const std::string& sources, const std::string& weight) {
  return Refused("the export merged ", sources, " into ", Quote(weight),
                 "; only the training code can do that again");
}

absl::Status CheckWhatIsLacking(const std::map<std::string, std::string>& structured,
                                const WeightMatch& match) {
  const auto normalised = std::ranges::find_if(match.unused, IsOfANormalisedWeight);
  for (const std::string& weight : match.unmatched) {
    if (EndsInDotAndNumber(weight) && !match.unused.empty()) {
      return Refused("weight ", Quote(weight),
                     " was made by an edit, such as simplifying; import into the model as it "
                     "was exported, and then edit that again");
    }
    const auto name = structured.find(weight);
    if (name != structured.end() && absl::StrContains(name->second, "reparam"))
      return Merged("several branches", name->second);
    if (normalised != match.unused.end()) return Merged(Quote(*normalised), weight);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckNoneWasMerged(const TrainingCheckpoint& checkpoint,
                                const std::map<std::string, std::string>& structured,
                                WeightMatch& match) {
  RETURN_IF_ERROR(CheckWhatIsLacking(structured, match));
  const auto spare_under = [&](const std::string& start) {
    constexpr size_t kMostLookedAt = 64;
    const auto first = std::ranges::lower_bound(match.unused, start);
    const auto rest =
        absl::MakeConstSpan(match.unused).subspan(first - match.unused.begin(), kMostLookedAt);
    return rest.first(
        std::ranges::count_if(rest, [&](const auto& key) { return key.starts_with(start); }));
  };
  std::set<std::string> suspects;
  for (const auto& [weight, key] : match.keys) {
    const std::string layer = LayerOf(key);
    const auto could_be_a_branch =
        [&, own = checkpoint.tensors.at(key).shape()](const std::string& spare) {
          return CouldBeMergedInto(checkpoint.tensors.at(spare).shape(), own);
        };
    // PP-LCNetV2 trains `dw_conv_list`, and saves `dw_conv` untrained beside it.
    if (std::ranges::any_of(spare_under(layer + "_list."), could_be_a_branch))
      return Merged(Quote(layer + "_list"), key);
    for (const std::string& spare : spare_under(layer + ".")) {
      if (LayerOf(spare) == layer) suspects.insert(spare);
    }
    for (const std::string& spare : spare_under(LayerOf(layer) + ".")) {
      if (could_be_a_branch(spare)) suspects.insert(spare);
    }
  }
  if (!suspects.empty()) {
    match.cautions.push_back(Cat("the model uses the layers around ",
                                 QuoteList({suspects.begin(), suspects.end()}, 20),
                                 ", but not those; if an export or an edit merged them into other "
                                 "weights, the result is wrong"));
  }
  return absl::OkStatus();
}

}  // namespace pdesc
