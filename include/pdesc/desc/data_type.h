#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <absl/types/span.h>

#include "pdesc/framework.pb.h"

namespace pdesc {

// Paddle has one enum for both.
using DataType = proto::VarType::Type;  // FP32, INT64, ...
using VarKind = proto::VarType::Type;   // LOD_TENSOR, READER, ...

bool IsDataType(proto::VarType::Type type);

// NumPy's spelling ("float32"); the enum's name for a value that is not a data type.
std::string_view DataTypeName(DataType type);

// Takes "float32" and "FP32".
std::optional<DataType> DataTypeFromName(std::string_view name);

// Bytes in one element; nothing for PSTRING and for a value that is not a data type.
std::optional<size_t> ElementSize(DataType type);

// Nothing if a dimension is unknown or the result does not fit. No dimensions is one element.
std::optional<int64_t> ElementCount(absl::Span<const int64_t> dims);
std::optional<int64_t> ByteSize(DataType type, absl::Span<const int64_t> dims);

}  // namespace pdesc
