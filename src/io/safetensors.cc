#include "pdesc/io/safetensors.h"

#include <algorithm>
#include <array>

#include "io/endings.h"
#include "io/json.h"
#include "io/replace_file.h"
#include "io/wrong_kind.h"
#include "support/json_writer.h"

namespace pdesc {
namespace {

using proto::VarType;

constexpr uint64_t kLongestHeader = 100'000'000;  // The format's own limit.
constexpr std::string_view kMetadata = "__metadata__";

constexpr auto kTypeNames = std::to_array<std::pair<DataType, std::string_view>>({
    {VarType::BOOL, "BOOL"},
    {VarType::UINT8, "U8"},
    {VarType::INT8, "I8"},
    {VarType::INT16, "I16"},
    {VarType::UINT16, "U16"},
    {VarType::INT32, "I32"},
    {VarType::UINT32, "U32"},
    {VarType::INT64, "I64"},
    {VarType::UINT64, "U64"},
    {VarType::SIZE_T, "U64"},
    {VarType::FP16, "F16"},
    {VarType::BF16, "BF16"},
    {VarType::FP32, "F32"},
    {VarType::FP64, "F64"},
    {VarType::COMPLEX64, "C64"},
    {VarType::FP8_E4M3FN, "F8_E4M3"},
    {VarType::FP8_E5M2, "F8_E5M2"},
});

using Extent = std::pair<uint64_t, uint64_t>;

absl::StatusOr<Weight> ParseEntry(Json entry, const Blob& data, Extent& span) {
  std::string_view type_name;
  simdjson::dom::array dims;
  simdjson::dom::array offsets;
  if (entry["dtype"].get(type_name) || entry["shape"].get(dims) ||
      entry["data_offsets"].get(offsets) || offsets.size() != 2 || offsets.at(0).get(span.first) ||
      offsets.at(1).get(span.second) || span.first > span.second) {
    return Damaged("it needs a dtype, a shape and two rising data_offsets");
  }
  if (span.second > data.size())
    return Damaged("the file is cut short by ", Counted(span.second - data.size(), "byte"),
                   " or more");
  std::vector<int64_t> shape;
  for (const Json dim : dims) {
    if (dim.get(shape.emplace_back())) return Damaged("its shape is not a list of integers");
  }
  for (const auto& [type, name] : kTypeNames) {
    if (name == type_name)
      return Weight::Dense(type, Shape(shape), data.Slice(span.first, span.second - span.first));
  }
  return Unsupported("Paddle has no data type ", Quote(type_name));
}

absl::Status CheckCoverage(std::vector<Extent> spans, uint64_t size) {
  std::sort(spans.begin(), spans.end());
  spans.emplace_back(size, size);
  uint64_t covered = 0;
  for (const auto& [begin, end] : spans) {
    if (begin != covered)
      return Damaged("the tensors overlap or leave a gap at byte ", covered, " of the data");
    covered = end;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> WhatIsLost(const Weight& weight) {
  if (weight.kind() == VarType::VOCAB) return "is a vocabulary, and was left out";
  if (weight.kind() == VarType::SELECTED_ROWS) return "was written without its row indices";
  ASSIGN_OR_RETURN(const LoD lod, weight.ReadLoD());
  return lod.empty() ? "" : "was written without its LoD";
}

}  // namespace

absl::StatusOr<Weights> ParseSafetensors(const Blob& bytes) {
  ASSIGN_OR_RETURN(const FileKind kind, Identify(bytes));
  if (kind != FileKind::kSafetensors) return WrongKind(kind, "a safetensors file");
  uint64_t header_size = 0;
  RETURN_IF_ERROR(bytes.Read(0, {reinterpret_cast<char*>(&header_size), sizeof(header_size)}));
  if (header_size > bytes.size() - 8) return Damaged("the file is cut short inside its header");
  if (header_size > kLongestHeader)
    return absl::ResourceExhaustedError("the header is past the format's limit of 100 MB");
  ASSIGN_OR_RETURN(const std::string header, bytes.Slice(8, header_size).ReadAll());
  simdjson::dom::parser parser;
  ASSIGN_OR_RETURN(const Json root, At("header", ParseJson(header, 8, parser)));
  simdjson::dom::object entries;
  if (root.get(entries)) return Damaged("the header is not a JSON object");

  const Blob data = bytes.Slice(8 + header_size, bytes.size());
  Weights weights;
  std::vector<Extent> spans;
  for (const auto [name, entry] : entries) {
    if (name == kMetadata) continue;
    ASSIGN_OR_RETURN(Weight weight,
                     At("tensor " + Quote(name), ParseEntry(entry, data, spans.emplace_back())));
    if (!weights.emplace(name, std::move(weight)).second)
      return Damaged("tensor ", Quote(name), " is there twice");
  }
  RETURN_IF_ERROR(CheckCoverage(std::move(spans), data.size()));
  return weights;
}

absl::StatusOr<Weights> LoadSafetensors(const Path& path) {
  ASSIGN_OR_RETURN(const Blob file, OpenFile(path));
  return At(path, ParseSafetensors(file));
}

absl::StatusOr<std::vector<std::string>> SaveSafetensors(const Weights& weights, const Path& path,
                                                         const ExportOptions& options) {
  RETURN_IF_ERROR(CheckReplaceable(path));
  RETURN_IF_ERROR(CheckEnding(Content::kSafetensors, path));
  if (Exists(path) && !options.overwrite) return AlreadyThere(path);
  std::vector<std::string> notes;
  std::vector<const Weights::value_type*> order;
  for (const auto& entry : weights) {
    ASSIGN_OR_RETURN(const std::string loss, WhatIsLost(entry.second));
    if (!loss.empty()) notes.push_back(Cat(Quote(entry.first), " ", loss));
    if (entry.second.kind() != VarType::VOCAB) order.push_back(&entry);
  }
  // Widest first, so that every tensor is aligned without padding, which the format forbids.
  std::stable_sort(order.begin(), order.end(), [](const auto* a, const auto* b) {
    return ElementSize(a->second.type()) > ElementSize(b->second.type());
  });

  JsonWriter json;
  json.Open('{');
  std::vector<Blob> pieces(1);
  uint64_t offset = 0;
  for (const auto* entry : order) {
    const Weight& weight = entry->second;
    const auto* type = std::find_if(kTypeNames.begin(), kTypeNames.end(), [&](const auto& known) {
      return known.first == weight.type();
    });
    if (type == kTypeNames.end() || entry->first == kMetadata || !IsUtf8(entry->first)) {
      return At(path,
                Unsupported("safetensors cannot hold the ",
                            type == kTypeNames.end() ? Cat(DataTypeName(weight.type()), " weight ")
                                                     : "name ",
                            Quote(entry->first)));
    }
    json.Key(entry->first)
        .Open('{')
        .Key("dtype")
        .String(type->second)
        .Key("shape")
        .Ints(weight.shape().dims());
    json.Key("data_offsets")
        .Open('[')
        .Unsigned(offset)
        .Unsigned(offset + weight.data().size())
        .Close(']')
        .Close('}');
    offset += weight.data().size();
    pieces.push_back(weight.data());
  }
  std::string header = json.Close('}').text();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t size = header.size();
  pieces[0] = Blob(std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + header);
  RETURN_IF_ERROR(ReplaceOneFile(path, pieces, options.progress));
  return notes;
}

}  // namespace pdesc
