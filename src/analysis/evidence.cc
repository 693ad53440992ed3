#include "analysis/evidence.h"

#include <algorithm>
#include <mutex>

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "analysis/data_files.h"
#include "analysis/traits.h"

namespace pdesc {
namespace {

constexpr size_t kMostTraitsShown = 4;

std::string PathOf(std::string_view name) { return Cat("evidence/", name, ".json"); }

std::string InBrackets(std::vector<std::string> traits) {
  if (traits.size() > kMostTraitsShown) {
    traits.resize(kMostTraitsShown);
    traits.emplace_back("and more");
  }
  return " (" + Printable(absl::StrJoin(traits, "; ")) + ")";
}

}  // namespace

bool Evidence::Exists(std::string_view name) { return HasBuiltIn(PathOf(name)); }

const Evidence& Evidence::Named(const std::string& name) {
  static std::mutex mutex;
  static auto* const all = new std::map<std::string, Evidence>;
  const std::lock_guard lock(mutex);
  if (const auto found = all->find(name); found != all->end()) return found->second;
  Evidence& evidence = (*all)[name];
  ReadBuiltIn(PathOf(name), [&](Json root) {
    return ForEachMember(root, [&](std::string_view type, Json json) {
      OfOp& op = evidence.ops_[std::string(type)];
      return JsonFields().Add("seen", op.seen).Add("failed", op.failed).Read(json);
    });
  });
  return evidence;
}

std::string Evidence::DoubtAbout(const Node& node) const {
  const std::vector<Trait> traits = TraitsOf(node);
  if (traits.empty()) return "";
  const std::string_view type = TypeOutOfPlace(*node.op);
  const auto found = ops_.find(type);
  if (found == ops_.end()) return Cat("was not seen to run ", Quote(type));
  const OfOp& op = found->second;
  std::vector<std::string> unseen;
  for (const Trait& trait : traits) {
    const auto values = op.seen.find(trait.subject);
    const bool is_seen =
        trait.is_context ||
        (values != op.seen.end() &&
         absl::c_linear_search(absl::StrSplit(values->second, " | "), trait.value));
    if (!is_seen) unseen.push_back(trait.ToString());
  }
  if (!unseen.empty()) return Cat("was not seen to run this ", Quote(type), InBrackets(unseen));
  std::vector<std::string> all(op.failed.empty() ? 0 : traits.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = traits[i].ToString();
  for (const std::vector<std::string>& failed : op.failed) {
    if (std::ranges::all_of(failed,
                            [&](const auto& one) { return absl::c_linear_search(all, one); }))
      return Cat("was seen to fail on such a ", Quote(type), InBrackets(failed));
  }
  return "";
}

}  // namespace pdesc
