// Of the weights that hold the same, one stays.

#include <absl/hash/hash.h>

#include "analysis/diff/weights.h"
#include "passes/simplify/work.h"

namespace pdesc {
namespace {

using WeightGroups = std::vector<std::vector<const Value*>>;

// Splits each group by so many of its first bytes. One that is left alone is not read.
WeightGroups SplitByContent(const WeightGroups& groups, uint64_t bytes) {
  WeightGroups parts;
  for (const std::vector<const Value*>& group : groups) {
    absl::flat_hash_map<size_t, size_t> places;
    for (const Value* weight : group.size() > 1 ? group : absl::Span<const Value* const>()) {
      size_t hash = 0;
      const absl::Status read =
          weight->array->data.Slice(0, bytes).ForEachChunk([&](std::string_view chunk) {
            hash = absl::HashOf(hash, chunk);
            return absl::OkStatus();
          });
      if (!read.ok()) throw Unreadable{read};
      const auto [place, is_new] = places.try_emplace(hash, parts.size());
      (is_new ? parts.emplace_back() : parts[place->second]).push_back(weight);
    }
  }
  return parts;
}

}  // namespace

void MergeEqualWeights(Simplification& work) {
  WeightGroups groups;
  absl::flat_hash_map<std::pair<DataType, Ints>, size_t> places;
  for (const Value& value : work.graph.values()) {
    // A quantiser's ranges go by the names of weights.
    const auto is_calibrated = [](const Node* user) { return IsCalibrated(*user); };
    if (!value.is_weight() || !value.array || value.region != &work.graph.root() ||
        !work.IsPlain(value) || !work.IsStillRead(value) ||
        !work.weights->contains(value.var->Name()) ||
        std::ranges::any_of(value.users, is_calibrated))
      continue;
    const auto [place, is_new] =
        places.try_emplace({value.array->type, value.array->dims}, groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(&value);
  }
  const auto stored = [&](const Value* weight) { return work.weights->at(weight->var->Name()); };
  for (const auto& group : SplitByContent(SplitByContent(groups, 256), UINT64_MAX)) {
    const size_t before = work.savings.equal_weights;
    for (const Value* weight : absl::MakeSpan(group).subspan(1)) {
      const auto difference = DiffWeight("", stored(group[0]), stored(weight));
      if (!difference.ok()) throw Unreadable{difference.status()};
      if (*difference || !work.CanForward(*weight, *group[0])) continue;
      work.Forward(*weight, *group[0]);
      if (weight->producer) work.Remove(*weight->producer);
      ++work.savings.equal_weights;
    }
    // Under its old name, an import would give one layer's new values to all.
    if (work.savings.equal_weights > before) work.Store(*group[0]);
  }
}

}  // namespace pdesc
