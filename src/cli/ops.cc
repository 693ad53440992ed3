#include <absl/strings/str_join.h>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "ops/op_def.h"
#include "pdesc/passes/convert.h"
#include "support/strings.h"

namespace pdesc::cli {
namespace {

Json DefaultJson(const ops::Param& param) {
  Json items = param.fallback.words;
  for (const Number& number : param.fallback.numbers) {
    if (param.type == proto::BOOLEAN) {
      items.push_back(number.real() != 0);
    } else if (IsRealType(param.type)) {
      items.push_back(number.real());
    } else {
      items.push_back(*number.exact());
    }
  }
  return IsListType(param.type) || items.size() != 1 ? items : items[0];
}

bool IsOffered(const ops::Param& param) {
  return !param.Is(ops::Param::kInternal | ops::Param::kPirOnly);
}

Json ParamJson(const ops::Param& param) {
  Json json = {{"name", param.name},
               {"type", !param.is_tensor()            ? proto::AttrType_Name(param.type)
                        : param.Is(ops::Param::kList) ? "TENSORS"
                                                      : "TENSOR"},
               {"optional", param.Is(ops::Param::kOptional) || param.fallback.is_given()}};
  if (param.fallback.is_given()) json["default"] = DefaultJson(param);
  if (!param.words.empty()) json["words"] = param.words;
  for (const std::string_view slot : {param.tensor_slot, param.list_slot}) {
    if (!slot.empty()) json["slots"].push_back(slot);
  }
  return json;
}

Json OpJson(const ops::OpDef& def) {
  Json json = {{"pir", Json::array()},
               {"arguments", Json::array()},
               {"results", Json::array()},
               {"dtypes", ops::TypeNames(def.types)},
               {"buildable", !def.is_hidden}};
  for (const ops::Spelling& spelling : def.pir) json["pir"].push_back(spelling.name);
  for (const ops::Param& param : def.params) {
    if (IsOffered(param)) json["arguments"].push_back(ParamJson(param));
  }
  for (const ops::Result& result : def.results) json["results"].push_back(result.name);
  return json;
}

// "X*" for a list, "Bias?" for what may be left out, and "axis=0" for what has a default.
std::string Written(const ops::Param& param) {
  if (param.fallback.is_given()) return Cat(param.name, "=", DefaultJson(param).dump());
  return Cat(param.name, param.Is(ops::Param::kList) ? "*" : "",
             param.Is(ops::Param::kOptional) ? "?" : "");
}

}  // namespace

Outcome RunOps(const Arguments& arguments) {
  std::map<std::string, const ops::OpDef*> defs;
  for (const ops::OpDef& def : ops::AllOps()) defs.emplace(def.name, &def);
  Json lowering = Json::object();
  std::map<std::string, std::vector<std::string>> in_pir;
  for (const LoweringRule& rule : LoweringRules()) {
    lowering[rule.pir] = rule.legacy;
    in_pir[rule.legacy].push_back(rule.pir);
  }
  if (arguments.json) {
    PrintJson({{"lowering", lowering},
               {"ops", JsonObject(defs, [](const ops::OpDef* def) { return OpJson(*def); })}});
    return 0;
  }
  for (const auto& entry : defs) in_pir.try_emplace(entry.first);
  for (const auto& [name, spellings] : in_pir) {
    std::vector<std::string> params;
    if (const auto def = defs.find(name); def != defs.end()) {
      for (const ops::Param& param : def->second->params) {
        if (IsOffered(param)) params.push_back(Written(param));
      }
    }
    Print(Cat(Styled(Style::kBold, name), "(", absl::StrJoin(params, ", "), ")"));
    if (!spellings.empty()) Print("  PIR: " + absl::StrJoin(spellings, ", "));
  }
  return 0;
}

}  // namespace pdesc::cli
