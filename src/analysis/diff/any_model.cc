// Comparing checkpoints and Paddle-Lite models.

#include <absl/strings/str_join.h>

#include "analysis/diff/weights.h"
#include "model/match_weights.h"
#include "support/status.h"

namespace pdesc {
namespace {

using Differences = std::vector<Difference>;

absl::Status AddIfDifferent(const std::string& label, const Weight& a, const Weight& b,
                            Differences& found) {
  ASSIGN_OR_RETURN(const std::optional<Difference> difference, DiffWeight(label, a, b));
  if (difference) found.push_back(*difference);
  return absl::OkStatus();
}

void AddIfChanged(Difference::Kind kind, std::string_view what, const std::string& a,
                  const std::string& b, Differences& found) {
  if (a != b) found.push_back({kind, Cat(what, ": ", Printable(a), " -> ", Printable(b))});
}

absl::StatusOr<Differences> DiffCheckpoints(const TrainingCheckpoint& a,
                                            const TrainingCheckpoint& b) {
  Differences found;
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const auto& [key, value] : a.values) values[key] = {value, "absent"};
  for (const auto& [key, value] : b.values)
    values.try_emplace(key, "absent", "").first->second.second = value;
  for (const auto& [key, pair] : values)
    AddIfChanged(Difference::Kind::kAttribute, Quote(key), pair.first, pair.second, found);
  for (const auto& [key, tensor] : a.tensors) {
    if (const auto other = b.tensors.find(key); other != b.tensors.end()) {
      RETURN_IF_ERROR(AddIfDifferent(Quote(key), tensor, other->second, found));
    } else {
      found.push_back({Difference::Kind::kWeight, "removed weight " + Quote(key)});
    }
  }
  for (const auto& [key, tensor] : b.tensors) {
    if (!a.tensors.contains(key))
      found.push_back({Difference::Kind::kWeight, "added weight " + Quote(key)});
  }
  return found;
}

absl::StatusOr<Differences> DiffWithCheckpoint(const Model& model,
                                               const TrainingCheckpoint& checkpoint,
                                               bool model_is_first, std::string_view prefix) {
  RETURN_IF_ERROR(At(model.origin().program, model.weights().status()));
  ASSIGN_OR_RETURN(const WeightMatch match,
                   At(checkpoint.path, MatchWeights(model, checkpoint, prefix)));
  Differences found;
  for (const auto& [name, key] : match.keys) {
    const size_t before = found.size();
    const Weight& ours = model.weights()->at(name);
    const Weight& theirs = checkpoint.tensors.at(key);
    RETURN_IF_ERROR(
        AddIfDifferent(name == key ? Quote(name) : Cat(Quote(name), " (", Quote(key), ")"),
                       model_is_first ? ours : theirs, model_is_first ? theirs : ours, found));
    if (model_is_first && found.size() > before) found.back().weight = name;
  }
  for (const std::string& name : match.unmatched)
    found.push_back({Difference::Kind::kWeight,
                     Cat(model_is_first ? "removed" : "added", " weight ", Quote(name))});
  return found;
}

absl::StatusOr<Model> AsComparable(const AnyModel& any) {
  const auto* lite = std::get_if<LiteModel>(&any);
  if (!lite) return std::get<Model>(any);
  if (absl::IsNotFound(lite->weights.status())) return Model(lite->program);
  RETURN_IF_ERROR(lite->weights.status());
  return At(lite->path, Model::Create(lite->program, *lite->weights));
}

void DiffBuilds(const LiteModel& a, const LiteModel& b, Differences& found) {
  constexpr auto kKind = Difference::Kind::kInterface;
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  AddIfChanged(kKind, "opt version", or_none(a.opt_version), or_none(b.opt_version), found);
  AddIfChanged(kKind, "meta version", a.meta_version ? Cat(*a.meta_version) : "none",
               b.meta_version ? Cat(*b.meta_version) : "none", found);
  AddIfChanged(kKind, "device", or_none(absl::StrJoin(a.devices, ", ")),
               or_none(absl::StrJoin(b.devices, ", ")), found);
}

absl::StatusOr<Differences> DiffUnsorted(const AnyModel& a, const AnyModel& b,
                                         std::string_view prefix) {
  const auto* first = std::get_if<TrainingCheckpoint>(&a);
  const auto* second = std::get_if<TrainingCheckpoint>(&b);
  if (!prefix.empty() && !first == !second)
    return Invalid("a prefix is for comparing a model with a checkpoint");
  if (first && second) return DiffCheckpoints(*first, *second);
  if (first || second) {
    ASSIGN_OR_RETURN(const Model model, AsComparable(first ? b : a));
    return DiffWithCheckpoint(model, first ? *first : *second, !first, prefix);
  }
  ASSIGN_OR_RETURN(const Model before, AsComparable(a));
  ASSIGN_OR_RETURN(const Model after, AsComparable(b));
  ASSIGN_OR_RETURN(Differences found, Diff(before, after));
  if (std::holds_alternative<LiteModel>(a) && std::holds_alternative<LiteModel>(b))
    DiffBuilds(std::get<LiteModel>(a), std::get<LiteModel>(b), found);
  return found;
}

}  // namespace

absl::StatusOr<std::vector<Difference>> Diff(const AnyModel& a, const AnyModel& b,
                                             std::string_view prefix) {
  ASSIGN_OR_RETURN(Differences found, DiffUnsorted(a, b, prefix));
  SortDifferences(found);
  return found;
}

}  // namespace pdesc
