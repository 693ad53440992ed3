#include "pdesc/analysis/custom_ops.h"

#include <algorithm>
#include <array>

#include "analysis/custom_op_source.h"
#include "io/endings.h"
#include "io/json_data.h"

namespace pdesc {
namespace {

absl::Status ReadOutput(Json json, CustomOp::Output& output) {
  if (json.is_string()) return FromJson(json, output.follows);
  const auto read_shape = [&](Json shape) {
    simdjson::dom::array dims;
    if (shape.get(dims)) return Invalid("expected a list");
    for (const Json dim : dims) {
      std::optional<int64_t>& size = output.shape.emplace_back();
      if (!dim.is_null() && (dim.get(size.emplace()) || *size < -1 || *size > INT32_MAX))
        return Invalid("a dimension is a size, -1 or null");
    }
    return absl::OkStatus();
  };
  return JsonFields().Add("follows", output.follows).AddReader("shape", read_shape).Read(json);
}

absl::Status ReadCustomOp(Json json, CustomOp& op) {
  const auto read_outputs = [&](Json outputs) {
    return ForEachMember(outputs, [&](std::string_view slot, Json output) {
      return ReadOutput(output, op.outputs[std::string(slot)]);
    });
  };
  RETURN_IF_ERROR(JsonFields()
                      .Add("inputs", op.inputs)
                      .AddReader("outputs", read_outputs)
                      .Add("attributes", op.attributes)
                      .Read(json));
  if (op.outputs.empty()) return Invalid("it needs \"outputs\"");
  for (const auto& [slot, output] : op.outputs) {
    if (!output.follows.empty() &&
        std::find(op.inputs.begin(), op.inputs.end(), output.follows) == op.inputs.end()) {
      return Invalid("output ", Quote(slot), " follows ", Quote(output.follows),
                     ", which is not one of its inputs");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CustomOps> ParseCustomOps(std::string_view json) {
  CustomOps ops;
  RETURN_IF_ERROR(ReadJsonData(json, [&](Json root) {
    return ForEachMember(root, [&](std::string_view type, Json op) {
      return ReadCustomOp(op, ops[std::string(type)]);
    });
  }));
  return ops;
}

absl::StatusOr<CustomOps> LoadCustomOps(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  constexpr std::array kOfSource = {".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp"};
  const bool is_source = std::ranges::count(kOfSource, EndingOf(path)) > 0;
  return At(path, is_source ? ParseCustomOpSource(text) : ParseCustomOps(text));
}

const CustomOp* FindCustomOp(const CustomOps& ops, std::string_view type) {
  auto found = ops.find(type);
  if (found == ops.end() && type.starts_with("custom_op."))
    found = ops.find(type.substr(type.find('.') + 1));
  return found == ops.end() ? nullptr : &found->second;
}

}  // namespace pdesc
