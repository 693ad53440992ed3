#include "model/match_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "io/checkpoint/info.h"
#include "io/weight_files.h"
#include "model/locate.h"
#include "model/merged_weights.h"
#include "model/weight_fit.h"
#include "support/status.h"

namespace pdesc {
namespace {

using NameMap = std::map<std::string, std::string>;

constexpr size_t kLongestWrapper = 64;
constexpr size_t kFewestTellingElements = 32;
constexpr size_t kRivalsOnEachSide = 64;

// Each copy of a layer adds "_deepcopy_N" to its names. This takes the last one away.
bool DropCopyMark(std::string& name) {
  constexpr std::string_view kMark = "_deepcopy_";
  const size_t end = name.find_last_not_of("0123456789") + 1;
  if (!std::string_view(name).substr(0, end).ends_with(kMark)) return false;
  name.resize(end - kMark.size());
  return true;
}

std::string WithoutCopyMarks(std::string name) {
  while (DropCopyMark(name)) {
  }
  return name;
}

// A tensor that is no parameter is counted with every other that the process makes.
bool IsBuffer(std::string_view family) {
  return family == "generated_tensor_" || family == "eager_tmp_" || family == "_generated_var_";
}

// "conv2d_.w_0" for "conv2d_10.w_0". Empty for a name that the network's author gave.
std::string FamilyOf(const std::string& own_name) {
  const std::string name = WithoutCopyMarks(own_name);
  if (std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1); IsBuffer(stem))
    return stem;
  const size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot == 0) return "";
  const size_t bar = name.find_last_not_of("0123456789", dot - 1);
  if (bar == std::string::npos || bar == dot - 1 || name[bar] != '_') return "";
  return name.substr(0, bar + 1) + name.substr(dot);
}

// Its first elements, with a mean of 0 and a length of 1. Empty if they would tell nothing.
std::vector<double> FingerprintOf(const Weight& weight) {
  const std::vector<float> first = SampleOf(weight).value_or(std::vector<float>());
  if (first.size() < kFewestTellingElements) return {};
  std::vector<double> print(first.begin(), first.end());
  const double mean = std::reduce(print.begin(), print.end()) / static_cast<double>(print.size());
  for (double& value : print) value -= mean;
  const double length =
      std::sqrt(std::inner_product(print.begin(), print.end(), print.begin(), 0.0));
  if (!std::isnormal(length)) return {};
  for (double& value : print) value /= length;
  return print;
}

double Correlation(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() ? std::inner_product(a.begin(), a.end(), b.begin(), 0.0) : 0;
}

absl::StatusOr<bool> SameData(const Weight& a, const Weight& b) {
  uint64_t offset = 0;
  bool same = a.shape() == b.shape() && a.type() == b.type();
  RETURN_IF_ERROR(a.data().ForEachChunk([&](std::string_view chunk) -> absl::Status {
    if (!same) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string other, b.data().Slice(offset, chunk.size()).ReadAll());
    offset += chunk.size();
    same = chunk == other;
    return absl::OkStatus();
  }));
  return same;
}

template <typename... Pieces>
absl::Status Ambiguous(const Pieces&... why) {
  return Hinted(Refused("the match is ambiguous: ", why..., "; choose by how the keys start"),
                Hint::kChoosePrefix);
}

template <typename... Pieces>
absl::Status CountersDiffer(const Pieces&... sign) {
  return Refused("the match is ambiguous: ", sign...,
                 ". Such names are counters, and training and export seem to have made the layers "
                 "in different orders. The model has no .pdiparams.info that would settle it, so "
                 "export it again from this checkpoint");
}

class WeightMatcher {
 public:
  WeightMatcher(const Model& model, const TrainingCheckpoint& checkpoint, std::string_view prefix)
      : model_(model),
        checkpoint_(checkpoint),
        prefix_(prefix),
        weights_(DeclaredWeightNames(model.program())) {
    for (const auto& [key, tensor] : checkpoint.tensors) {
      if (key.starts_with(prefix)) keys_.push_back(key);
    }
    // "Student" is not the start of "Student2.".
    const auto goes_on = [&](char mark) {
      return std::ranges::any_of(keys_,
                                 [&](const auto& key) { return key.starts_with(prefix_ + mark); });
    };
    if (!prefix_.empty() && (goes_on('.') || goes_on('/'))) prefix_ += goes_on('.') ? '.' : '/';
    std::erase_if(keys_, [&](const std::string& key) { return !key.starts_with(prefix_); });
  }

  absl::StatusOr<WeightMatch> Run() && {
    if (keys_.empty()) {
      return Invalid(prefix_.empty() ? "the checkpoint holds no tensor"
                                     : "no key of the checkpoint starts with " + Quote(prefix_));
    }
    ASSIGN_OR_RETURN(structured_, StructuredNamesOf(model_));
    if (!structured_.empty()) RETURN_IF_ERROR(ByStructuredNames());
    // A static checkpoint has no other keys than own names.
    const bool by_own_names =
        match_.keys.empty() && (structured_.empty() || checkpoint_.own_names.empty());
    if (by_own_names) RETURN_IF_ERROR(ByOwnNames());
    ListTheRest();
    RETURN_IF_ERROR(CheckNoneWasMerged(checkpoint_, structured_, match_));
    if (match_.keys.empty()) return NothingMatches();
    if (by_own_names) RETURN_IF_ERROR(CheckCounters());
    return std::move(match_);
  }

 private:
  // With `start` before each structured name.
  NameMap Pairs(const std::string& start) const {
    NameMap pairs;
    for (const auto& [weight, name] : structured_) {
      const std::string key = Cat(prefix_, start, name);
      if (checkpoint_.tensors.contains(key)) pairs[weight] = key;
    }
    return pairs;
  }

  // Each start of a key after which comes a structured name, with how many do; most first.
  std::vector<std::pair<size_t, std::string>> Starts() const {
    std::set<std::string_view> wanted;
    for (const auto& [weight, name] : structured_) wanted.insert(name);
    std::map<std::string, size_t> counts;
    for (const std::string& whole : keys_) {
      const std::string_view key = std::string_view(whole).substr(prefix_.size());
      for (size_t at = 0; at < key.size(); ++at) {
        if ((at == 0 || key[at - 1] == '.' || key[at - 1] == '/') &&
            wanted.contains(key.substr(at)))
          ++counts[std::string(key.substr(0, at))];
      }
    }
    std::vector<std::pair<size_t, std::string>> starts;
    starts.reserve(counts.size());
    for (const auto& [start, count] : counts) starts.emplace_back(count, start);
    std::ranges::stable_sort(starts, std::greater(), &decltype(starts)::value_type::first);
    return starts;
  }

  absl::Status ByStructuredNames() {
    const NameMap whole = structured_;
    std::string wrapper;
    auto starts = Starts();
    while (starts.empty() && DropWrapper(wrapper)) {
      starts = Starts();
      // What is left of a name, such as "weight", may end any key.
      std::erase_if(starts, [&](const auto& start) {
        return start.second.ends_with('.') || 2 * start.first <= structured_.size();
      });
    }
    if (starts.empty()) return structured_ = whole, absl::OkStatus();
    const auto& [most, best] = starts[0];
    match_.keys = Pairs(best);
    match_.method = Cat("through the model's .pdiparams.info",
                        wrapper.empty() ? "" : ", without its " + Quote(wrapper),
                        best.empty() ? "" : ", under " + Quote(prefix_ + best));
    std::vector<std::string> rivals;
    for (const auto& [count, start] : starts) {
      if (best.empty() ? count == most && !start.empty() : 2 * count > most)
        rivals.push_back(prefix_ + start);
    }
    if (best.empty() && !rivals.empty())
      match_.cautions.push_back("the keys at the top were taken, but all are under " +
                                QuoteList(rivals) + " too");
    if (best.empty()) return absl::OkStatus();
    if (rivals.size() > 1)
      return Ambiguous("the model's weights are under each of ", QuoteList(rivals));
    // "block1.conv.weight" is not "conv.weight" unless all the rest is there too.
    if (best.ends_with('.') && match_.keys.size() < structured_.size())
      return Ambiguous("only some of the model's weights are under ", Quote(prefix_ + best));
    return absl::OkStatus();
  }

  // A network that was put inside another for export has most of its names start alike.
  bool DropWrapper(std::string& dropped) {
    std::map<std::string, size_t> counts;
    for (const auto& [weight, name] : structured_) ++counts[name.substr(0, name.find('.') + 1)];
    const auto& [wrapper, count] =
        *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (wrapper.empty() || 2 * count <= structured_.size() || dropped.size() > kLongestWrapper)
      return false;
    for (auto& [weight, name] : structured_)
      name.erase(0, name.starts_with(wrapper) ? wrapper.size() : 0);
    dropped += wrapper;
    return true;
  }

  std::string OwnName(const std::string& key) const {
    const auto found = checkpoint_.own_names.find(key);
    return found == checkpoint_.own_names.end() ? key.substr(prefix_.size()) : found->second;
  }

  absl::Status ByOwnNames() {
    match_.method = "by the tensors' own names";
    std::map<std::string, std::vector<std::string>> keys_of;
    for (const std::string& key : keys_) keys_of[OwnName(key)].push_back(key);
    // The network may have been copied for saving, as an average of weights is.
    std::map<std::string, std::vector<std::string>> of_copies;
    for (const std::string& key : keys_) of_copies[WithoutCopyMarks(OwnName(key))].push_back(key);
    keys_of.merge(of_copies);
    NameMap taken;
    for (const std::string& weight : weights_) {
      std::string name = weight;  // Or for export.
      while (!keys_of.contains(name) && DropCopyMark(name)) {
      }
      if (!keys_of.contains(name)) continue;
      if (const auto [first, is_free] = taken.emplace(name, weight); !is_free)
        return CountersDiffer(Quote(first->second), " and ", Quote(weight), " are both copies of ",
                              Quote(name));
      // A shared layer is stored under each of its keys.
      const std::vector<std::string>& keys = keys_of[name];
      for (const std::string& other : absl::MakeSpan(keys).subspan(1)) {
        ASSIGN_OR_RETURN(const bool same, SameData(Tensor(keys[0]), Tensor(other)));
        if (!same)
          return Ambiguous(Quote(keys[0]), " and ", Quote(other), " differ, and both are ",
                           Quote(name));
      }
      match_.keys[weight] = keys[0];
    }
    return absl::OkStatus();
  }

  void ListTheRest() {
    std::set<std::string> used;
    for (const auto& [weight, key] : match_.keys) used.insert(OwnName(key));
    for (const std::string& key : keys_) {
      if (!used.contains(OwnName(key))) match_.unused.push_back(key);
    }
    for (const std::string& weight : weights_) {
      if (!match_.keys.contains(weight)) match_.unmatched.push_back(weight);
    }
  }

  absl::Status NothingMatches() const {
    const bool has_info = !structured_.empty();
    return Refused(
        "none of its ", Counted(keys_.size(), "tensor"), " is a weight of the model: it has ",
        Quote(has_info ? keys_[0] : OwnName(keys_[0])), " and the like, and the model ",
        weights_.empty()
            ? "has none"
            : Cat("wants ", Quote(has_info ? structured_.begin()->second : weights_[0])));
  }

  // The family and the shape, which tensors must share to be mistaken for each other.
  std::string LookOf(const std::string& key) const {
    const std::string family = FamilyOf(OwnName(key));
    return family.empty() ? "" : family + Tensor(key).shape().ToString();
  }

  absl::Status CheckCounters() {
    NameMap spare_of_family;
    std::map<std::string, int64_t> spare_of_look;
    for (const std::string& key : match_.unused) {
      spare_of_family.emplace(FamilyOf(OwnName(key)), key);
      ++spare_of_look[LookOf(key)];
    }
    for (const std::string& weight : match_.unmatched) {
      const auto spare = spare_of_family.find(FamilyOf(weight));
      // Most buffers are in only one of the two.
      if (spare == spare_of_family.end() || spare->first.empty() || IsBuffer(spare->first))
        continue;
      return CountersDiffer("the checkpoint lacks ", Quote(weight), " but has ",
                            Quote(OwnName(spare->second)), " to spare");
    }
    std::map<std::string, std::vector<std::string>> alike;
    std::set<std::string> seen;
    for (const std::string& key : keys_) {
      if (seen.insert(OwnName(key)).second) alike[LookOf(key)].push_back(key);
    }
    size_t counted = 0;
    size_t doubled = 0;
    for (const auto& [weight, key] : match_.keys) {
      const std::string look = LookOf(key);
      if (look.empty()) continue;
      if (IsBuffer(FamilyOf(OwnName(key)))) {
        RETURN_IF_ERROR(CheckBuffer(weight, key, alike[look]));
        continue;
      }
      ++counted;
      doubled += spare_of_look[look]-- > 0;
      if (alike[look].size() < 2) continue;
      RETURN_IF_ERROR(CheckValues(weight, key, alike[look]));
      match_.doubtful.push_back(weight);
    }
    if (counted == 0 || doubled < counted) return absl::OkStatus();
    return Ambiguous(
        "the checkpoint has a second set of tensors that would fit, such as a teacher's");
  }

  // Training leaves most buffers as they were.
  absl::Status CheckBuffer(const std::string& weight, const std::string& key,
                           absl::Span<const std::string> alike) {
    if (model_.weights().ok()) {
      const Weight& old = model_.weights()->at(weight);
      ASSIGN_OR_RETURN(const bool is_unchanged, SameData(old, Tensor(key)));
      if (is_unchanged) return absl::OkStatus();
      for (const std::string& other : Around(alike, key)) {
        ASSIGN_OR_RETURN(const bool same, SameData(old, Tensor(other)));
        if (same)
          return CountersDiffer(Quote(weight), " has the name of ", Quote(key),
                                ", but the values of ", Quote(other));
      }
    }
    match_.doubtful.push_back(weight);
    return absl::OkStatus();
  }

  static absl::Span<const std::string> Around(absl::Span<const std::string> keys,
                                              const std::string& key) {
    const auto own = static_cast<size_t>(std::ranges::lower_bound(keys, key) - keys.begin());
    return keys.subspan(own - std::min(own, kRivalsOnEachSide), 2 * kRivalsOnEachSide);
  }

  // Fine-tuning leaves a tensor like the one that it started from.
  absl::Status CheckValues(const std::string& weight, const std::string& key,
                           const std::vector<std::string>& alike) {
    if (!model_.weights().ok()) return absl::OkStatus();
    const std::vector<double> old = FingerprintOf(model_.weights()->at(weight));
    if (old.empty() || Correlation(old, Fingerprint(key)) > 0.5) return absl::OkStatus();
    for (const std::string& other : Around(alike, key)) {
      if (Correlation(old, Fingerprint(other)) < 0.85) continue;
      return CountersDiffer(Quote(weight), " has the name of ", Quote(key),
                            ", but values like those of ", Quote(other));
    }
    return absl::OkStatus();
  }

  const std::vector<double>& Fingerprint(const std::string& key) {
    const auto [entry, is_new] = fingerprints_.try_emplace(key);
    if (is_new) entry->second = FingerprintOf(Tensor(key));
    return entry->second;
  }

  const Weight& Tensor(const std::string& key) const { return checkpoint_.tensors.at(key); }

  const Model& model_;
  const TrainingCheckpoint& checkpoint_;
  std::string prefix_;
  const std::vector<std::string> weights_;  // Sorted.
  std::vector<std::string> keys_;           // Sorted; those that start with the prefix.
  NameMap structured_;                      // Of the model's weights.
  std::map<std::string, std::vector<double>> fingerprints_;
  WeightMatch match_;
};

}  // namespace

absl::StatusOr<NameMap> StructuredNamesOf(const Model& model) {
  ASSIGN_OR_RETURN(const SideFiles files, model.ReadSideFiles());
  const auto info = files.find(std::string(kInfoEnding));
  if (info == files.end()) return NameMap();
  ASSIGN_OR_RETURN(NameMap names,
                   At("the model's .pdiparams.info", ParseStructuredNames(info->second)));
  const std::vector<std::string> weights = DeclaredWeightNames(model.program());
  std::erase_if(
      names, [&](const auto& entry) { return !std::ranges::binary_search(weights, entry.first); });
  return names;
}

absl::StatusOr<WeightMatch> MatchWeights(const Model& model, const TrainingCheckpoint& checkpoint,
                                         std::string_view prefix) {
  return WeightMatcher(model, checkpoint, prefix).Run();
}

}  // namespace pdesc
