#include "io/json_data.h"

#include <absl/strings/ascii.h>

#include "io/file.h"
#include "io/text_encoding.h"

namespace pdesc {

absl::Status ReadJsonData(std::string_view bytes, absl::FunctionRef<absl::Status(Json)> read) {
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view text, DecodeText(bytes, storage));
  simdjson::dom::parser parser;
  ASSIGN_OR_RETURN(const Json root, ParseJson(text, 16, parser));
  return read(root);
}

absl::StatusOr<std::string> ReadSmallFile(const Path& path) {
  ASSIGN_OR_RETURN(const Blob file, OpenFile(path));
  if (file.size() > 16 << 20)
    return At(path, absl::ResourceExhaustedError("it is past the limit of 16 MiB for a data file"));
  return file.ReadAll();
}

absl::Status ForEachMember(Json json,
                           absl::FunctionRef<absl::Status(std::string_view, Json)> read) {
  simdjson::dom::object members;
  if (json.get(members)) return Invalid("expected an object");
  for (const auto [key, value] : members) RETURN_IF_ERROR(At(key, read(key, value)));
  return absl::OkStatus();
}

absl::Status FromJson(Json json, bool& out) {
  return json.get(out) ? Invalid("expected true or false") : absl::OkStatus();
}

absl::Status FromJson(Json json, int64_t& out) {
  return json.get(out) ? Invalid("expected an integer") : absl::OkStatus();
}

absl::Status FromJson(Json json, double& out) {
  return json.get(out) ? Invalid("expected a number") : absl::OkStatus();
}

absl::Status FromJson(Json json, int32_t& out) {
  int64_t wide = 0;
  if (json.get(wide) || !std::in_range<int32_t>(wide)) return Invalid("expected a 32-bit integer");
  out = static_cast<int32_t>(wide);
  return absl::OkStatus();
}

absl::Status FromJson(Json json, std::string& out) {
  std::string_view text;
  if (json.get(text)) return Invalid("expected a string");
  out = text;
  return absl::OkStatus();
}

absl::Status FromJson(Json json, proto::AttrType& out) {
  std::string name;
  RETURN_IF_ERROR(FromJson(json, name));
  if (proto::AttrType_Parse(name, &out)) return absl::OkStatus();
  std::vector<std::string> known;
  known.reserve(proto::SCALARS + 1);
  for (int type = 0; type <= proto::SCALARS; ++type)
    known.push_back(proto::AttrType_Name(static_cast<proto::AttrType>(type)));
  return Invalid("there is no attribute type ", Quote(name),
                 DidYouMean(absl::AsciiStrToUpper(name), known));
}

absl::Status FromJson(Json json, std::set<std::string, std::less<>>& out) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(FromJson(json, names));
  out.insert(names.begin(), names.end());
  return absl::OkStatus();
}

JsonFields& JsonFields::AddReader(std::string key, std::function<absl::Status(Json)> read) {
  readers_.emplace(std::move(key), std::move(read));
  return *this;
}

absl::Status JsonFields::Read(Json json) const {
  return ForEachMember(json, [&](std::string_view key, Json value) {
    if (const auto reader = readers_.find(key); reader != readers_.end())
      return reader->second(value);
    std::vector<std::string> known;
    known.reserve(readers_.size());
    for (const auto& entry : readers_) known.push_back(entry.first);
    return Invalid("unknown key", DidYouMeanOrList(key, known, "keys"));
  });
}

}  // namespace pdesc
