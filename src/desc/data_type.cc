#include "pdesc/desc/data_type.h"

#include <algorithm>
#include <array>

#include "support/arithmetic.h"

namespace pdesc {
namespace {

using proto::VarType;

struct Entry {
  DataType type;
  std::string_view name;
  size_t size;
};

constexpr auto kDataTypes = std::to_array<Entry>({
    {VarType::FP32, "float32", 4},
    {VarType::INT64, "int64", 8},
    {VarType::INT32, "int32", 4},
    {VarType::BOOL, "bool", 1},
    {VarType::FP16, "float16", 2},
    {VarType::FP64, "float64", 8},
    {VarType::BF16, "bfloat16", 2},
    {VarType::INT8, "int8", 1},
    {VarType::INT16, "int16", 2},
    {VarType::UINT8, "uint8", 1},
    {VarType::UINT16, "uint16", 2},
    {VarType::UINT32, "uint32", 4},
    {VarType::UINT64, "uint64", 8},
    {VarType::SIZE_T, "size_t", 8},
    {VarType::COMPLEX64, "complex64", 8},
    {VarType::COMPLEX128, "complex128", 16},
    {VarType::FP8_E4M3FN, "float8_e4m3fn", 1},
    {VarType::FP8_E5M2, "float8_e5m2", 1},
    {VarType::PSTRING, "pstring", 0},
});

const Entry* FindEntry(DataType type) {
  for (const Entry& entry : kDataTypes) {
    if (entry.type == type) return &entry;
  }
  return nullptr;
}

}  // namespace

bool IsDataType(VarType::Type type) { return FindEntry(type) != nullptr; }

std::string_view DataTypeName(DataType type) {
  const Entry* entry = FindEntry(type);
  return entry ? entry->name : VarType::Type_Name(type);
}

std::optional<DataType> DataTypeFromName(std::string_view name) {
  for (const Entry& entry : kDataTypes) {
    if (entry.name == name) return entry.type;
  }
  // Last, since the first use of the schema's names costs as much as parsing a small program.
  for (const Entry& entry : kDataTypes) {
    if (VarType::Type_Name(entry.type) == name) return entry.type;
  }
  return std::nullopt;
}

std::optional<size_t> ElementSize(DataType type) {
  const Entry* entry = FindEntry(type);
  if (!entry || entry->size == 0) return std::nullopt;
  return entry->size;
}

std::optional<int64_t> ElementCount(absl::Span<const int64_t> dims) {
  if (std::any_of(dims.begin(), dims.end(), [](int64_t dim) { return dim < 0; })) {
    return std::nullopt;
  }
  if (std::find(dims.begin(), dims.end(), 0) != dims.end()) return 0;
  std::optional<int64_t> count = 1;
  for (const int64_t dim : dims) count = count ? CheckedProduct(*count, dim) : count;
  return count;
}

std::optional<int64_t> ByteSize(DataType type, absl::Span<const int64_t> dims) {
  const std::optional<int64_t> count = ElementCount(dims);
  const std::optional<size_t> size = ElementSize(type);
  return count && size ? CheckedProduct(*count, static_cast<int64_t>(*size)) : std::nullopt;
}

}  // namespace pdesc
