#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "io/json.h"
#include "pdesc/framework.pb.h"
#include "support/status.h"

// Small JSON files that people write: reading them into plain containers.

namespace pdesc {

// Decodes and parses `bytes`, and shows `read` the root.
absl::Status ReadJsonData(std::string_view bytes, absl::FunctionRef<absl::Status(Json)> read);
absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path);

// Calls `read` for each member of an object. An error names the key.
absl::Status ForEachMember(Json json, absl::FunctionRef<absl::Status(std::string_view, Json)> read);

absl::Status FromJson(Json json, bool& out);
absl::Status FromJson(Json json, int32_t& out);
absl::Status FromJson(Json json, int64_t& out);
absl::Status FromJson(Json json, double& out);
absl::Status FromJson(Json json, std::string& out);
absl::Status FromJson(Json json, proto::AttrType& out);
absl::Status FromJson(Json json, std::set<std::string, std::less<>>& out);

template <typename T, typename Less>
absl::Status FromJson(Json json, std::map<std::string, T, Less>& out);

template <typename T>
absl::Status FromJson(Json json, std::vector<T>& out) {
  simdjson::dom::array items;
  if (json.get(items)) return Invalid("expected a list");
  for (const Json item : items) RETURN_IF_ERROR(FromJson(item, out.emplace_back()));
  return absl::OkStatus();
}

template <typename T, typename Less>
absl::Status FromJson(Json json, std::map<std::string, T, Less>& out) {
  return ForEachMember(json, [&](std::string_view key, Json value) {
    return FromJson(value, out[std::string(key)]);
  });
}

// The keys that an object may have, and where each goes.
class JsonFields {
 public:
  template <typename T>
  JsonFields& Add(const char* key, T& out) {
    return AddReader(key, [&out](Json json) { return FromJson(json, out); });
  }
  JsonFields& AddReader(std::string key, std::function<absl::Status(Json)> read);

  // Another key is an error, which names the nearest.
  absl::Status Read(Json json) const;

 private:
  std::map<std::string, std::function<absl::Status(Json)>, std::less<>> readers_;
};

}  // namespace pdesc
