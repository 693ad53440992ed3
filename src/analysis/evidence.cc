#include "analysis/evidence.h"

#include <algorithm>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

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

bool Evidence::Exists(std::string_view name) { return !BuiltIn(PathOf(name)).empty(); }

const Evidence& Evidence::Named(const std::string& name) {
  static std::mutex mutex;
  static auto* const all = new std::map<std::string, Evidence>;
  const std::lock_guard lock(mutex);
  if (const auto found = all->find(name); found != all->end()) return found->second;
  Evidence& evidence = (*all)[name];
  for (const absl::string_view text : absl::StrSplit(ForAbseil(BuiltIn(PathOf(name))), '\n')) {
    const std::string_view line(text.data(), text.size() - (!text.empty() && text.back() == ','));
    if (const size_t end = line.find("\": "); end != line.npos)
      evidence.lines_.emplace(line.substr(1, end - 1), line.substr(end + 3));
  }
  return evidence;
}

std::optional<Json> Evidence::Of(std::string_view op_type) const {
  const auto line = lines_.find(op_type);
  if (line == lines_.end()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = parsed_.try_emplace(line->first);
  auto& [parser, facts] = place->second;
  if (is_new) facts = ParseJson(line->second, 16, parser).value();
  return facts;
}

std::string Evidence::DoubtAbout(const Node& node) const {
  const std::vector<Trait> traits = TraitsOf(node);
  if (traits.empty()) return "";
  const std::string_view type = TypeOutOfPlace(*node.op);
  const std::optional<Json> found = Of(type);
  if (!found) return Cat("was not seen to run ", Quote(type));
  const Json seen = (*found)["seen"];
  std::vector<std::string> unseen;
  for (const Trait& trait : traits) {
    if (trait.is_context) continue;
    if (std::string_view values; seen[trait.subject].get(values) || !IsAmong(trait.value, values))
      unseen.push_back(trait.ToString());
  }
  if (!unseen.empty()) return Cat("was not seen to run this ", Quote(type), InBrackets(unseen));
  const auto has = [&](std::string_view text) {
    return std::ranges::any_of(traits, [&](const Trait& trait) { return trait.Is(text); });
  };
  simdjson::dom::array failures;
  if ((*found)["failed"].get(failures)) return "";
  for (const simdjson::dom::array failed : failures) {
    std::vector<std::string> shared;
    for (const std::string_view trait : failed) {
      if (!has(trait)) break;
      shared.emplace_back(trait);
    }
    if (shared.size() == failed.size())
      return Cat("was seen to fail on such a ", Quote(type), InBrackets(shared));
  }
  return "";
}

}  // namespace pdesc
