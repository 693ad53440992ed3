#include "analysis/evidence.h"

#include <algorithm>
#include <mutex>

#include <absl/strings/str_join.h>

#include "analysis/data_files.h"
#include "analysis/traits.h"

namespace pdesc {
namespace {

constexpr size_t kMostTraitsShown = 4;

std::string PathOf(std::string_view name) { return Cat("evidence/", name, ".json"); }

bool IsAmong(std::string_view value, std::string_view values) {
  constexpr std::string_view kBar = " | ";
  for (size_t at = values.find(value); at != values.npos; at = values.find(value, at + 1)) {
    const std::string_view rest = values.substr(at + value.size());
    if ((at == 0 || values.substr(0, at).ends_with(kBar)) &&
        (rest.empty() || rest.starts_with(kBar)))
      return true;
  }
  return false;
}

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
    if (trait.is_context) continue;
    const auto values = op.seen.find(trait.subject);
    if (values == op.seen.end() || !IsAmong(trait.value, values->second))
      unseen.push_back(trait.ToString());
  }
  if (!unseen.empty()) return Cat("was not seen to run this ", Quote(type), InBrackets(unseen));
  const auto has = [&](std::string_view text) {
    return std::ranges::any_of(traits, [&](const Trait& trait) { return trait.Is(text); });
  };
  for (const std::vector<std::string>& failed : op.failed) {
    if (std::ranges::all_of(failed, has))
      return Cat("was seen to fail on such a ", Quote(type), InBrackets(failed));
  }
  return "";
}

}  // namespace pdesc
