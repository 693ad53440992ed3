#include "pdesc/io/weight.h"

#include "io/cursor.h"

namespace pdesc {
namespace {

using proto::VarType;

constexpr int32_t kLongestTensorDesc = 4096;
constexpr uint64_t kMostLoDLevels = 64;

constexpr std::string_view kInsideHeader = "the file ends inside its header";

absl::Status SkipVersion(Cursor& in) {
  ASSIGN_OR_RETURN(const uint32_t version, in.Number<uint32_t>());
  return version == 0 ? absl::OkStatus() : Damaged("no tensor record starts there");
}

// The three walks fill `out` if there is one.

absl::Status WalkLoD(Cursor& in, LoD* out) {
  RETURN_IF_ERROR(SkipVersion(in));
  ASSIGN_OR_RETURN(const uint64_t levels, in.Number<uint64_t>());
  if (levels > kMostLoDLevels) return Damaged("its header claims ", levels, " levels of LoD");
  for (uint64_t level = 0; level < levels; ++level) {
    ASSIGN_OR_RETURN(const uint64_t size, in.Number<uint64_t>());
    if (size % sizeof(uint64_t) != 0) return Damaged("its LoD is not a whole number of offsets");
    RETURN_IF_ERROR(in.List(size / sizeof(uint64_t), out ? &out->emplace_back() : nullptr));
  }
  return absl::OkStatus();
}

absl::Status WalkRows(Cursor& in, Weight::Rows* out) {
  RETURN_IF_ERROR(SkipVersion(in));
  ASSIGN_OR_RETURN(const uint64_t count, in.Number<uint64_t>());
  RETURN_IF_ERROR(in.List(count, out ? &out->indices : nullptr));
  ASSIGN_OR_RETURN(const int64_t height, in.Number<int64_t>());
  if (out) out->height = height;
  return absl::OkStatus();
}

absl::StatusOr<int64_t> WalkVocabulary(Cursor& in, std::map<std::string, int32_t>* out) {
  ASSIGN_OR_RETURN(const uint64_t count, in.Number<uint64_t>());
  for (uint64_t i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const uint64_t length, in.Number<uint64_t>());
    std::vector<char> token;
    RETURN_IF_ERROR(in.List(length, out ? &token : nullptr));
    ASSIGN_OR_RETURN(const int32_t id, in.Number<int32_t>());
    if (out) (*out)[std::string(token.begin(), token.end())] = id;
  }
  return static_cast<int64_t>(count);
}

absl::StatusOr<VarType::TensorDesc> ReadTensorDesc(Cursor& in) {
  RETURN_IF_ERROR(SkipVersion(in));
  ASSIGN_OR_RETURN(const int32_t size, in.Number<int32_t>());
  if (size < 0 || size > kLongestTensorDesc) return Damaged("its header is corrupt");
  ASSIGN_OR_RETURN(const std::string_view bytes, in.Bytes(static_cast<uint64_t>(size)));
  VarType::TensorDesc desc;
  if (!desc.ParsePartialFromArray(bytes.data(), size) || !desc.has_data_type()) {
    return Damaged("its header is corrupt, or has a data type from a newer Paddle");
  }
  return desc;
}

absl::StatusOr<uint64_t> DataSize(DataType type, const Shape& shape) {
  if (!ElementSize(type))
    return Unsupported("its data type, ", DataTypeName(type), ", has no size that pdesc knows");
  const std::optional<int64_t> size = ByteSize(type, shape.dims());
  if (!size) return Invalid("no tensor can have its shape, ", shape.ToString());
  return static_cast<uint64_t>(*size);
}

template <typename T>
void Append(std::string& out, T number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof(T));
}

absl::Status RequireKind(const Weight& weight, VarKind kind) {
  if (weight.kind() == kind) return absl::OkStatus();
  return Invalid("the weight is a ", VarType::Type_Name(weight.kind()), ", not a ",
                 VarType::Type_Name(kind));
}

}  // namespace

absl::StatusOr<Weight> Weight::Dense(DataType type, const Shape& shape, Blob data, const LoD& lod) {
  ASSIGN_OR_RETURN(const uint64_t size, DataSize(type, shape));
  if (size != data.size()) {
    return Invalid(DataTypeName(type), " ", shape.ToString(), " takes ", Counted(size, "byte"),
                   ", not ", WithCommas(data.size()));
  }
  VarType::TensorDesc desc;
  desc.set_data_type(type);
  desc.mutable_dims()->Add(shape.dims().begin(), shape.dims().end());
  if (lod.size() > kMostLoDLevels || desc.ByteSizeLong() > kLongestTensorDesc)
    return Invalid("too many dimensions or levels of LoD");
  std::string header;
  Append<uint32_t>(header, 0);
  Append<uint64_t>(header, lod.size());
  for (const std::vector<uint64_t>& level : lod) {
    Append<uint64_t>(header, level.size() * sizeof(uint64_t));
    for (const uint64_t offset : level) Append(header, offset);
  }
  Append<uint32_t>(header, 0);
  Append(header, static_cast<int32_t>(desc.ByteSizeLong()));
  Weight weight;
  weight.type_ = type;
  weight.shape_ = shape;
  weight.header_ = Blob(header + desc.SerializeAsString());
  weight.data_ = std::move(data);
  return weight;
}

absl::StatusOr<Weight> Weight::Floats(const Shape& shape, absl::Span<const float> values) {
  const auto* bytes = reinterpret_cast<const char*>(values.data());
  return Dense(VarType::FP32, shape,
               Blob(std::string(bytes, bytes + values.size() * sizeof(float))));
}

absl::StatusOr<Weight> Weight::Parse(const Blob& bytes, VarKind kind) {
  Cursor in(bytes, kInsideHeader);
  Weight weight;
  weight.kind_ = kind;
  if (kind == VarType::VOCAB) {
    ASSIGN_OR_RETURN(const int64_t entries, WalkVocabulary(in, nullptr));
    weight.type_ = VarType::INT32;
    weight.shape_ = {entries};
    weight.data_ = bytes.Slice(0, in.offset());
    return weight;
  }
  if (kind != VarType::SELECTED_ROWS) RETURN_IF_ERROR(RequireKind(weight, VarType::LOD_TENSOR));
  RETURN_IF_ERROR(kind == VarType::SELECTED_ROWS ? WalkRows(in, nullptr) : WalkLoD(in, nullptr));
  ASSIGN_OR_RETURN(const VarType::TensorDesc desc, ReadTensorDesc(in));
  weight.type_ = desc.data_type();
  weight.shape_ = Shape(desc.dims());
  ASSIGN_OR_RETURN(const uint64_t size, DataSize(weight.type_, weight.shape_));
  weight.header_ = bytes.Slice(0, in.offset());
  weight.data_ = bytes.Slice(in.offset(), size);
  if (const uint64_t missing = size - weight.data_.size(); missing > 0) {
    return Damaged("the file is cut short: ", Counted(missing, "byte"),
                   missing == 1 ? " is" : " are", " missing");
  }
  return weight;
}

absl::StatusOr<Weight> Weight::WithData(Blob data) const {
  if (kind_ == VarType::VOCAB) return Invalid("a vocabulary has no elements to replace");
  if (data.size() != data_.size())
    return Invalid("the data must be ", Counted(data_.size(), "byte"), " long");
  Weight weight = *this;
  weight.data_ = std::move(data);
  return weight;
}

absl::StatusOr<LoD> Weight::ReadLoD() const {
  RETURN_IF_ERROR(RequireKind(*this, VarType::LOD_TENSOR));
  Cursor in(header_, kInsideHeader);
  LoD lod;
  RETURN_IF_ERROR(WalkLoD(in, &lod));
  return lod;
}

absl::StatusOr<Weight::Rows> Weight::ReadRows() const {
  RETURN_IF_ERROR(RequireKind(*this, VarType::SELECTED_ROWS));
  Cursor in(header_, kInsideHeader);
  Rows rows;
  RETURN_IF_ERROR(WalkRows(in, &rows));
  return rows;
}

absl::StatusOr<std::map<std::string, int32_t>> Weight::ReadVocabulary() const {
  RETURN_IF_ERROR(RequireKind(*this, VarType::VOCAB));
  Cursor in(data_, kInsideHeader);
  std::map<std::string, int32_t> vocabulary;
  RETURN_IF_ERROR(WalkVocabulary(in, &vocabulary).status());
  return vocabulary;
}

}  // namespace pdesc
