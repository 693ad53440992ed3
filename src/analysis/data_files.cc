#include "analysis/data_files.h"

#include <glog/logging.h>

#include "analysis/embedded_data.h"
#include "tensor/number.h"

namespace pdesc {

std::string_view BuiltIn(std::string_view path) {
  for (const auto& [name, content] : EmbeddedData()) {
    if (name == path) return content;
  }
  return {};
}

void ReadBuiltIn(std::string_view path, absl::FunctionRef<absl::Status(Json)> read) {
  const absl::Status status = ReadJsonData(BuiltIn(path), read);
  CHECK(status.ok()) << path << ": " << status;
}

void ReadBuiltInOps(std::string_view path, const std::function<absl::Status(Json)>& read) {
  std::string runtime;
  ReadBuiltIn(path, [&](Json root) {
    return JsonFields().Add("runtime", runtime).AddReader("ops", read).Read(root);
  });
}

absl::Status FromJson(Json json, Numbers& out) {
  for (const Json item : OneOrMany(json)) {
    if (bool flag = false; !item.get(flag)) {
      out.emplace_back(flag);
    } else if (int64_t integer = 0; !item.get(integer)) {
      out.emplace_back(integer);
    } else {
      double real = 0;
      RETURN_IF_ERROR(FromJson(item, real));
      out.emplace_back(real);
    }
  }
  return absl::OkStatus();
}

std::vector<Json> OneOrMany(Json json) {
  simdjson::dom::array items;
  if (json.get(items)) return {json};
  std::vector<Json> all;
  for (const Json item : items) all.push_back(item);
  return all;
}

absl::StatusOr<Attribute> TypedValue(Json json) {
  Json type_name;
  Json value;
  if (json.at(0).get(type_name) || json.at(1).get(value))
    return Invalid("expected a type and a value");
  proto::AttrType type = proto::INT;
  RETURN_IF_ERROR(FromJson(type_name, type));
  if (std::string text; type == proto::STRING && FromJson(value, text).ok()) return Attribute(text);
  if (std::vector<std::string> texts; type == proto::STRINGS && FromJson(value, texts).ok())
    return Attribute(texts);
  Numbers numbers;
  RETURN_IF_ERROR(FromJson(value, numbers));
  const std::optional<Attribute> attribute = AttributeOf(numbers, type);
  if (!attribute) return Invalid("the value does not fit its type");
  return *attribute;
}

}  // namespace pdesc
