// The arguments of paddle2onnx, for scripts that call it.

#include "cli/paddle2onnx.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/json.h"
#include "io/file.h"
#include "pdesc/analysis/target.h"
#include "pdesc/passes/edit.h"
#include "support/lists.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

std::string AsWord(const std::string& value) {
  return value == "1" ? "true" : value == "0" ? "false" : absl::AsciiStrToLower(value);
}

// As Python prints it: {'x': [1, 3, 224, 224]}.
absl::StatusOr<std::map<std::string, Shape>> ParseShapeDict(std::string text) {
  absl::StrReplaceAll({{"'", "\""}, {"(", "["}, {",)", "]"}, {")", "]"}, {"None", "-1"}}, &text);
  const Json dict = Json::parse(text, nullptr, false);
  std::map<std::string, Shape> shapes;
  for (auto item = dict.begin(); dict.is_object() && item != dict.end(); ++item) {
    if (const auto sizes = item->is_array() ? ParseSizes(item->dump()) : std::nullopt)
      shapes[item.key()] = Shape(*sizes);
  }
  if (!dict.is_object() || shapes.size() != dict.size())
    return Invalid("--input_shape_dict takes the form {'x': [1, 3, 224, 224]}");
  return shapes;
}

}  // namespace

Outcome RunPaddle2Onnx(const Arguments& given) {
  for (const auto& [flag, value] : given.their_flags) {
    const std::string word = AsWord(value);
    const auto* const known = std::ranges::find(kTheirFlags, flag, &TheirFlag::name);
    if (!value.empty() &&
        !absl::c_linear_search(absl::StrSplit(ForAbseil(known->honoured), ' '), word))
      return Unsupported("pdesc cannot honour ", flag, " ", Quote(value), known->instead);
  }
  Arguments arguments = given;
  const Path folder = ToPath(given.model);
  if (!given.second_file.empty()) arguments.model = ToText(folder / ToPath(given.second_file));
  arguments.params = ToText(
      given.params.empty() || given.params == "None" ? Path() : folder / ToPath(given.params));
  arguments.force = true;
  arguments.opset = given.opset.value_or(Target::kLowestOpset);
  const std::string& may_rise = given.their_flags.at("--enable_auto_update_opset");
  arguments.opset_is_floor = AsWord(may_rise) != "false";
  arguments.float16 = AsWord(given.their_flags.at("--export_fp16_model")) == "true";
  ASSIGN_OR_RETURN(Model model, Open(arguments));
  Report report;
  if (AsWord(given.their_flags.at("--enable_onnx_checker")) == "true")
    report.changes.emplace_back(
        "checked the model by pdesc's own rules, and not by ONNX's checker");
  if (!given.shape_dict.empty() && given.shape_dict != "None") {
    ASSIGN_OR_RETURN(const auto shapes, ParseShapeDict(given.shape_dict));
    ASSIGN_OR_RETURN(model, At(model.origin().program, Reshape(model, shapes, {}, &report)));
  }
  return SaveAsOnnx(model, arguments, std::move(report));
}

}  // namespace pdesc::cli
