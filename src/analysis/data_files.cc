#include "analysis/data_files.h"

#include <glog/logging.h>

#include "analysis/embedded_data.h"
#include "ops/numbers.h"

namespace pdesc {

void ReadBuiltInOps(std::string_view path, const std::function<absl::Status(Json)>& read) {
  for (const auto& [name, content] : EmbeddedData()) {
    if (name != path) continue;
    std::string runtime;
    const absl::Status status = ReadJsonData(content, [&](Json root) {
      return JsonFields().Add("runtime", runtime).AddReader("ops", read).Read(root);
    });
    CHECK(status.ok()) << status;
  }
}

absl::StatusOr<Attribute> TypedValue(Json json) {
  Json type_name;
  Json value;
  if (json.at(0).get(type_name) || json.at(1).get(value))
    return Invalid("expected a type and a value");
  proto::AttrType type = proto::INT;
  RETURN_IF_ERROR(FromJson(type_name, type));
  if (std::string text; type == proto::STRING && FromJson(value, text).ok()) return Attribute(text);
  if (bool flag = false; type == proto::BOOLEAN && FromJson(value, flag).ok())
    return Attribute(flag);
  if (std::vector<std::string> texts; type == proto::STRINGS && FromJson(value, texts).ok())
    return Attribute(texts);
  ops::Numbers numbers;
  RETURN_IF_ERROR(value.is_array() ? FromJson(value, numbers)
                                   : FromJson(value, numbers.emplace_back()));
  const std::optional<Attribute> attribute = ops::AttributeOf(numbers, type);
  if (!attribute) return Invalid("the value does not fit its type");
  return *attribute;
}

}  // namespace pdesc
