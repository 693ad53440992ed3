#include "analysis/draw/fold.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "model/match_weights.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using Folds = std::vector<Fold>;

constexpr size_t kMostParts = 20;
constexpr size_t kFewestBoxesInAFold = 3;
constexpr size_t kLongestRepeat = 64;
constexpr ptrdiff_t kLongestBlock = 40;
constexpr size_t kDeepestPath = 32;

// One level of where an op is. Two loops have the same title, and other owners.
struct PathStep {
  const void* owner;
  std::string title;
  friend bool operator==(const PathStep&, const PathStep&) = default;
};
using BoxPath = std::vector<PathStep>;

// The loops and branches around it, each in its own scope, and then the rest of its scope.
BoxPath NestOf(const Node& node) {
  std::vector<const Node*> nest = {&node};
  while (nest.back()->region->owner) nest.push_back(nest.back()->region->owner);
  BoxPath path;
  std::vector<std::string> outer;
  for (size_t i = nest.size(); i-- > 0 && path.size() < kDeepestPath;) {
    const Node& level = *nest[i];
    if (const std::vector<std::string> scope = ScopeParts(*level.op); !scope.empty()) {
      for (auto part = std::ranges::mismatch(scope, outer).in1; part != scope.end(); ++part)
        path.push_back({nullptr, *part});
      outer = scope;
    }
    if (!level.regions.empty()) path.push_back({&level, std::string(ShortType(*level.op))});
    if (i > 0 && level.regions.size() > 1) {
      const Region* inner = nest[i - 1]->region;
      const bool is_first = inner == level.regions[0];
      path.push_back({inner, level.role == Role::kBranch ? (is_first ? "then" : "else")
                                                         : Cat("block ", inner->block->ID())});
    }
  }
  path.resize(std::min(path.size(), kDeepestPath));
  return path;
}

class Folder {
 public:
  Folder(const Sketch& sketch, const std::map<std::string, std::string>& keys)
      : boxes_(sketch.boxes), crossing_(boxes_.size() + 1) {
    absl::flat_hash_map<const Value*, std::pair<int, int>> spans;
    for (int i = 0; i < std::ssize(boxes_); ++i) {
      paths_.push_back(NestOf(*boxes_[i].node));
      if (StartsALayer(boxes_[i])) {
        const std::string name = NameOfWeight(*boxes_[i].weights[0]);
        const auto key = keys.find(name);
        const std::string& known = key == keys.end() ? name : key->second;
        if (!absl::StrContains(known, ".w_") && !absl::StrContains(known, "tmp_") &&
            !absl::StrContains(known, "generated_"))
          layers_[i] = known;
      }
      std::string look = boxes_[i].node->op->Type();
      for (const Value* weight : boxes_[i].weights)
        look += absl::StrJoin(weight->var->Dims(), ",") + ";";
      hashes_.push_back(hashes_.back() + std::hash<std::string>()(look));
      for (const Wire& wire : boxes_[i].inputs) {
        if (wire.from != kFromOutside && wire.from < i) spans[wire.value] = {wire.from, i};
      }
    }
    for (const auto& [value, span] : spans)
      ++crossing_[span.first + 1], --crossing_[span.second + 1];
    std::partial_sum(crossing_.begin(), crossing_.end(), crossing_.begin());
  }

  Fold Run() const {
    const int count = static_cast<int>(boxes_.size());
    return {0, count, "", ByPath(0, count, 0)};
  }

 private:
  Folds ByPath(int first, int end, size_t depth) const {
    Folds parts;
    while (first < end) {
      if (paths_[first].size() <= depth) {
        parts.push_back({first, first + 1});
        ++first;
        continue;
      }
      const PathStep& step = paths_[first][depth];
      int stop = first + 1;
      while (stop < end && paths_[stop].size() > depth && paths_[stop][depth] == step) ++stop;
      // A loop's or a branch's own box is never folded with what it runs.
      const bool ends_with_owner = boxes_[stop - 1].node == step.owner;
      Folds inner = ByPath(first, stop - int{ends_with_owner}, depth + 1);
      if (ends_with_owner) inner.push_back({stop - 1, stop});
      if (inner.size() == 1 && !inner[0].is_box())
        inner[0].title = Cat(step.title, "/", inner[0].title);
      if (inner.size() == 1 || (!step.owner && std::cmp_less(stop - first, kFewestBoxesInAFold))) {
        std::ranges::move(inner, std::back_inserter(parts));
      } else {
        parts.push_back({first, stop, step.title, std::move(inner)});
      }
      first = stop;
    }
    return Thinned(std::move(parts));
  }

  Folds Thinned(Folds parts) const {
    if (parts.size() <= kMostParts) return parts;
    // Among named folds, the ops between two are one more.
    const bool has_names = !std::ranges::all_of(parts, &Fold::is_box);
    const auto is_loose = [&](const Fold& part) { return part.is_box() && !IsPort(part); };
    Folds units;
    for (size_t first = 0, end = 0; first < parts.size(); first = end) {
      for (end = first + 1; end < parts.size() && is_loose(parts[first]) && is_loose(parts[end]);)
        ++end;
      Folds run = Taken(parts, first, end);
      if (run.size() >= kFewestBoxesInAFold && has_names) {
        units.push_back(Joined(std::move(run)));
      } else {
        std::ranges::move(InBlocks(std::move(run)), std::back_inserter(units));
      }
    }
    return AroundPorts(WithRepeats(std::move(units)));
  }

  bool IsPort(const Fold& part) const { return part.is_box() && boxes_[part.first].is_port; }

  // The model's inputs and outputs stay in sight, unless they are too many themselves.
  Folds AroundPorts(Folds parts) const {
    const auto is_port = [&](const Fold& part) { return IsPort(part); };
    const auto front =
        static_cast<size_t>(std::ranges::find_if_not(parts, is_port) - parts.begin());
    const auto back = static_cast<size_t>(std::find_if_not(parts.rbegin(), parts.rend(), is_port) -
                                          parts.rbegin());
    if (front + back > std::min(kMostParts, parts.size())) return InPieces(std::move(parts));
    Folds kept = Taken(parts, 0, front);
    std::ranges::move(InPieces(Taken(parts, front, parts.size() - back)), std::back_inserter(kept));
    std::ranges::move(Taken(parts, parts.size() - back, parts.size()), std::back_inserter(kept));
    return kept;
  }

  // A layer with what follows it, or a block up to where its branches have met again.
  Folds InBlocks(Folds ops) const {
    const auto starts_one = [&](int box) {
      const auto at = crossing_.begin() + box;
      const auto is_lower = [&](int other) { return other < *at; };
      const auto first =
          std::max(at - std::min<ptrdiff_t>(box, kLongestBlock), crossing_.begin() + ops[0].first);
      const auto end = at + std::min<ptrdiff_t>(ops.back().end - box, kLongestBlock) + 1;
      const bool is_in_a_block = std::any_of(first, at, is_lower) && std::any_of(at, end, is_lower);
      return !is_in_a_block && (StartsALayer(boxes_[box]) || at[1] > *at);
    };
    std::vector<size_t> ends;
    for (size_t i = 1; i < ops.size(); ++i) {
      if (starts_one(ops[i].first)) ends.push_back(i);
    }
    if (ends.empty()) return ops;
    ends.push_back(ops.size());
    Folds blocks;
    size_t done = 0;
    for (const size_t end : ends) {
      Folds block = Taken(ops, std::exchange(done, end), end);
      blocks.push_back(Whole(WithRepeats(std::move(block))));
    }
    return blocks;
  }

  struct Repeat {
    size_t start = 0;
    size_t period = 0;
    size_t slack = 0;  // How much later it could start.
    size_t times = 0;
    size_t length() const { return period * times; }
  };

  // The longest that do not overlap, by where they start.
  std::map<size_t, Repeat> RepeatsIn(const Folds& parts) const {
    std::vector<size_t> looks;
    for (const Fold& part : parts) looks.push_back(hashes_[part.end] - hashes_[part.first]);
    std::vector<Repeat> found;
    for (size_t period = 1; period <= std::min(kLongestRepeat, parts.size() / 2); ++period) {
      for (size_t start = 0, at = 0; at + period <= parts.size(); ++at) {
        if (at + period < parts.size() && looks[at] == looks[at + period]) continue;
        const size_t length = at - start + period;
        const auto boxes = static_cast<size_t>(parts[at + period - 1].end - parts[start].first);
        if (length >= 2 * period && boxes >= 2 * kFewestBoxesInAFold)
          found.push_back({start, period, length % period, length / period});
        start = at + 1;
      }
    }
    std::ranges::stable_sort(found, std::greater(), &Repeat::length);
    std::map<size_t, Repeat> chosen;
    for (Repeat repeat : found) {
      repeat.start = BestCut(parts, repeat.start, repeat.start + repeat.slack + 1);
      const auto after = chosen.lower_bound(repeat.start);
      const bool is_free =
          (after == chosen.end() || after->first >= repeat.start + repeat.length()) &&
          (after == chosen.begin() ||
           std::prev(after)->first + std::prev(after)->second.length() <= repeat.start);
      if (is_free) chosen.emplace(repeat.start, repeat);
    }
    return chosen;
  }

  Folds WithRepeats(Folds parts) const {
    if (parts.size() <= kMostParts / 2) return parts;
    Folds result;
    size_t done = 0;
    for (const auto& [start, repeat] : RepeatsIn(parts)) {
      std::ranges::move(Taken(parts, done, start), std::back_inserter(result));
      Folds turns;
      for (done = start; done < start + repeat.length(); done += repeat.period)
        turns.push_back(Whole(Taken(parts, done, done + repeat.period)));
      Fold& all = result.emplace_back(Whole(std::move(turns)));
      all.title = Cat(repeat.times, " × ", all.title);
      all.is_repeat = true;
    }
    std::ranges::move(Taken(parts, done, parts.size()), std::back_inserter(result));
    return result;
  }

  // Into at most kMostParts of about one size.
  Folds InPieces(Folds parts) const {
    if (parts.size() <= kMostParts) return parts;
    const size_t count = std::min(kMostParts / 2, static_cast<size_t>(std::sqrt(parts.size())));
    const size_t reach = parts.size() / count / 3;
    Folds pieces;
    for (size_t i = 1, done = 0; i <= count; ++i) {
      const size_t even = parts.size() * i / count;
      const size_t cut = i == count ? even : BestCut(parts, even - reach, even + reach + 1);
      pieces.push_back(Whole(Taken(parts, std::exchange(done, cut), cut)));
    }
    return pieces;
  }

  // Before the part that the fewest tensors cross, and that starts a layer.
  size_t BestCut(const Folds& parts, size_t first, size_t end) const {
    const auto cost = [&](size_t i) {
      return std::pair(crossing_[parts[i].first],
                       parts[i].is_box() && !StartsALayer(boxes_[parts[i].first]));
    };
    size_t best = first;
    for (size_t i = first + 1; i < end; ++i) best = cost(i) < cost(best) ? i : best;
    return best;
  }

  static bool StartsALayer(const Box& box) {
    return std::ranges::any_of(box.weights,
                               [](const Value* weight) { return weight->var->Dims().size() > 1; });
  }

  static Folds Taken(Folds& parts, size_t first, size_t end) {
    const absl::Span<Fold> run = absl::MakeSpan(parts).subspan(first, end - first);
    return {std::make_move_iterator(run.begin()), std::make_move_iterator(run.end())};
  }

  Fold Joined(Folds ops) const { return Whole(Thinned(std::move(ops))); }

  Fold Whole(Folds parts) const {
    if (parts.size() == 1) return std::move(parts[0]);
    Fold fold = {parts[0].first, parts.back().end, "", InPieces(std::move(parts))};
    fold.title = TitleOf(fold);
    return fold;
  }

  // For a fold that is no scope: the scopes inside it, what its layers' names share, or its ops.
  std::string TitleOf(const Fold& fold) const {
    std::vector<std::string> inside;
    size_t depth = kDeepestPath;  // That of the scope around it.
    for (int i = fold.first; i < fold.end; ++i) {
      const auto other = std::ranges::mismatch(paths_[i], paths_[fold.first]).in1;
      depth = std::min(depth, static_cast<size_t>(other - paths_[i].begin()));
    }
    for (int i = fold.first; i < fold.end; ++i) {
      if (paths_[i].size() > depth && (inside.empty() || inside.back() != paths_[i][depth].title))
        inside.push_back(paths_[i][depth].title);
    }
    if (inside.size() == 1) return inside[0] + ", …";
    if (!inside.empty()) return Cat(inside[0], inside.size() > 2 ? " … " : ", ", inside.back());
    const std::string shared = SharedName(fold);
    return shared.empty() ? CommonestOps(fold) : shared;
  }

  // "res3a", or "backbone.stage2 … stage4". Empty if its layers have only counters for names.
  std::string SharedName(const Fold& fold) const {
    const auto first = layers_.lower_bound(fold.first);
    const auto end = layers_.lower_bound(fold.end);
    if (first == end) return "";
    const std::string& a = first->second;
    const std::string& b = std::prev(end)->second;
    const char mark = a.find('.') == std::string::npos ? '_' : '.';
    const auto alike = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    const std::string shared = a.substr(0, a.substr(0, alike).rfind(mark) + 1);
    const bool goes_on =
        (first != layers_.begin() && std::prev(first)->second.starts_with(shared)) ||
        (end != layers_.end() && end->second.starts_with(shared));
    if (a == b || (!shared.empty() && !goes_on)) return shared.substr(0, shared.size() - 1);
    const auto next_part = [&](const std::string& name) {
      return name.substr(shared.size(), name.find(mark, shared.size()) - shared.size());
    };
    return Cat(shared, next_part(a), " … ", next_part(b));
  }

  // Those that start layers come first.
  std::string CommonestOps(const Fold& fold) const {
    std::map<std::string_view, std::pair<bool, int>> counts;
    for (int i = fold.first; i < fold.end; ++i) {
      auto& [starts_a_layer, count] = counts[ShortType(*boxes_[i].node->op)];
      starts_a_layer |= StartsALayer(boxes_[i]);
      ++count;
    }
    std::vector<std::string_view> types;
    types.reserve(counts.size());
    for (const auto& entry : counts) types.push_back(entry.first);
    std::ranges::stable_sort(types, std::greater(),
                             [&](std::string_view type) { return counts[type]; });
    return Cat(types[0], types.size() > 1 ? Cat(", ", types[1]) : "",
               types.size() > 2 ? ", …" : "");
  }

  const std::vector<Box>& boxes_;
  std::map<int, std::string> layers_;  // By box, those whose weights have names of their own.
  std::vector<BoxPath> paths_;
  std::vector<int> crossing_;  // For each box, the tensors that pass from before it.
  std::vector<size_t> hashes_ = {
      0};  // The sums of those of the types and weights' shapes before each box.
};

}  // namespace

std::map<std::string, std::string> KeysOfWeights(const AnyModel& model) {
  const auto* whole = std::get_if<Model>(&model);
  const std::map<std::string, std::string> none;
  return whole ? StructuredNamesOf(*whole).value_or(none) : none;
}

Fold FoldOf(const Sketch& sketch, size_t boxes_shown,
            const std::map<std::string, std::string>& keys) {
  Fold root = Folder(sketch, keys).Run();
  const bool all_fit = sketch.boxes.size() <= boxes_shown;
  size_t shown = 1;
  // Level by level. A repeat shows little more when open, and a small fold only its ops.
  for (std::vector<Fold*> level = {&root}; !level.empty();) {
    std::ranges::stable_sort(level, std::greater(),
                             [](const Fold* fold) { return fold->end - fold->first; });
    for (Fold* fold : std::exchange(level, {})) {
      const bool is_large = (fold->end - fold->first) * boxes_shown >= 4 * sketch.boxes.size();
      const bool tells = (is_large && !fold->is_repeat) || shown < boxes_shown / 6;
      if (!all_fit && fold != &root && (!tells || shown + fold->parts.size() - 1 > boxes_shown))
        continue;
      shown += fold->parts.size() - 1;
      fold->is_open = true;
      for (Fold& part : fold->parts) {
        if (!part.is_box()) level.push_back(&part);
      }
    }
  }
  return root;
}

}  // namespace pdesc
