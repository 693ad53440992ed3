#include "pdesc/analysis/target.h"

#include <algorithm>
#include <mutex>
#include <set>

#include <absl/strings/ascii.h>

#include "analysis/data_files.h"
#include "analysis/embedded_data.h"
#include "analysis/evidence.h"
#include "analysis/target_facts.h"
#include "io/file.h"
#include "io/json_data.h"
#include "support/lists.h"

namespace pdesc {
namespace {

absl::Status ReadDefaults(Json json, TargetFacts& facts) {
  return ForEachMember(json, [&](std::string_view op_type, Json attrs) {
    return ForEachMember(attrs, [&](std::string_view name, Json value) -> absl::Status {
      ASSIGN_OR_RETURN(facts.defaults[std::string(op_type)][std::string(name)], TypedValue(value));
      return absl::OkStatus();
    });
  });
}

absl::Status CheckOpset(int64_t opset) {
  if (opset >= Target::kLowestOpset && opset <= Target::kHighestOpset) return absl::OkStatus();
  return Invalid("the opset must be from ", Target::kLowestOpset, " to ", Target::kHighestOpset,
                 ", not ", opset);
}

void ListWhatIsLacked(TargetFacts& facts) {
  std::set<std::string_view> spellings;
  for (const std::string_view type : facts.pir_ops)
    spellings.insert(type.substr(type.find('.') + 1));
  for (const ops::OpDef& def : ops::AllOps()) {
    const auto covers = [&](const Quirk& quirk) {
      return quirk.applies_always() && quirk.op_type == def.name;
    };
    if (!def.define || std::ranges::any_of(facts.quirks, covers)) continue;
    if (facts.lists_every_op && !facts.ops.contains(def.name))
      facts.lacked.push_back(LackOf(def, def.name));
    if (facts.pir_version && !def.pir.empty() && !spellings.contains(def.pir[0].name))
      facts.pir_lacked.push_back(LackOf(def, def.pir[0].name));
  }
}

absl::Status ReadFacts(Json root, TargetFacts& facts) {
  std::string source;
  JsonFields fields;
  fields.Add("runtime", facts.runtime)
      .Add("source", source)
      .Add("opset", facts.opset)
      .Add("program_ending", facts.program_ending)
      .Add("version", facts.version)
      .Add("oldest_version", facts.oldest_version);
  fields.Add("op_versions", facts.op_versions)
      .Add("attribute_types", facts.attribute_types)
      .Add("lacks_types", facts.lacks_types);
  fields.Add("lacks_rank_0", facts.lacks_rank_0)
      .Add("takes_wide_operands", facts.takes_wide_operands)
      .Add("lost_weight_endings", facts.lost_weight_endings);
  fields.Add("ops", facts.ops)
      .Add("lists_every_op", facts.lists_every_op)
      .Add("required", facts.required);
  for (const char* key : {"quirks", "rewrites"})
    fields.AddReader(key, [&](Json json) { return ReadQuirks(json, facts.quirks); });
  fields.AddReader("pir_quirks", [&](Json json) { return ReadQuirks(json, facts.pir_quirks); });
  fields.Add("evidence", facts.evidence)
      .Add("has_rank_0_ends", facts.has_rank_0_ends)
      .Add("lacks_bool_weights", facts.lacks_bool_weights)
      .Add("lacks_half_weights", facts.lacks_half_weights)
      .Add("lacks_branch_weights", facts.lacks_branch_weights)
      .Add("lacks_wide_integers", facts.lacks_wide_integers)
      .Add("lacks_wide_floats", facts.lacks_wide_floats);
  fields.Add("pir_ops", facts.pir_ops)
      .Add("pir_attributes", facts.pir_attributes)
      .Add("pir_lacks", facts.pir_lacks);
  fields.AddReader("pir_version",
                   [&](Json json) { return FromJson(json, facts.pir_version.emplace()); });
  fields.AddReader("defaults", [&](Json json) { return ReadDefaults(json, facts); });
  RETURN_IF_ERROR(fields.Read(root));
  if (facts.opset != 0) RETURN_IF_ERROR(CheckOpset(facts.opset));
  if (facts.runtime.empty() || (facts.ops.empty() && facts.opset == 0))
    return Invalid("a target needs \"runtime\" and \"ops\"");
  if (!facts.evidence.empty() && !Evidence::Exists(facts.evidence))
    return Invalid("there is no evidence called ", Quote(facts.evidence));
  facts.runtime = Printable(facts.runtime);
  ListWhatIsLacked(facts);
  return absl::OkStatus();
}

absl::StatusOr<std::string> TargetText(std::string_view name) {
  for (const auto& [path, content] : EmbeddedData()) {
    if (path == Cat("targets/", name, ".json")) return std::string(content);
  }
  if (IsFile(ToPath(name)) || name.ends_with(".json")) return ReadSmallFile(ToPath(name));
  return absl::NotFoundError(
      Cat("unknown target ", Quote(name), DidYouMeanOrList(name, Target::Names(), "targets")));
}

// "Paddle_Lite" is "paddle-lite", unless there is a file of that name.
std::string UsualSpelling(std::string_view name) {
  const auto folded = [](std::string_view text) {
    std::string letters = absl::AsciiStrToLower(WithAsciiPunctuation(text));
    std::erase_if(letters, [](unsigned char c) { return absl::ascii_ispunct(c) || c == ' '; });
    return letters;
  };
  for (const std::string& known : Target::Names()) {
    if (folded(known) == folded(name) && !IsFile(ToPath(name))) return known;
  }
  return std::string(name);
}

}  // namespace

absl::StatusOr<Target> Target::Find(std::string_view name) {
  const std::string spelled = UsualSpelling(name);
  name = spelled;
  // The built-in ones are read once.
  static std::mutex mutex;
  static auto* const built_in = new std::map<std::string, Target, std::less<>>;
  const std::lock_guard lock(mutex);
  if (const auto found = built_in->find(name); found != built_in->end()) return found->second;

  ASSIGN_OR_RETURN(const std::string text, TargetText(name));
  auto facts = std::make_shared<TargetFacts>();
  facts->name = name;
  RETURN_IF_ERROR(At(name, ReadJsonData(text, [&](Json root) { return ReadFacts(root, *facts); })));
  const Target target(std::move(facts));
  if (const auto names = Names(); std::find(names.begin(), names.end(), name) != names.end())
    built_in->emplace(name, target);
  return target;
}

absl::StatusOr<Target> Target::Onnx(int opset) {
  RETURN_IF_ERROR(CheckOpset(opset));
  auto facts = std::make_shared<TargetFacts>(FactsOf(*Find("onnx")));
  facts->opset = opset;
  return Target(std::move(facts));
}

std::vector<std::string> Target::Names() {
  std::vector<std::string> names;
  for (const auto& [path, content] : EmbeddedData()) {
    if (path.starts_with("targets/")) names.push_back(ToText(ToPath(path).stem()));
  }
  return names;
}

const TargetFacts& FactsOf(const Target& target) { return *target.facts_; }

const TargetFacts& FactsOfEntries() { return FactsOf(*Target::Find("paddle-2.6")); }

const std::string& Target::name() const { return facts_->name; }

}  // namespace pdesc
