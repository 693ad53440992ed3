#pragma once

#include <optional>
#include <vector>

#include "pdesc/desc/data_type.h"
#include "pdesc/desc/op_desc.h"

// Attributes as numbers, whatever their width: files differ in that from version to version.

namespace pdesc::ops {

using Dims = std::vector<int64_t>;
using Numbers = std::vector<double>;

// Nothing for an attribute that is not numeric. A PIR data type gives its legacy number.
std::optional<Numbers> NumbersOf(const proto::OpDesc::Attr& attr);

// Each gives the fallback for an attribute that is missing or of another kind.
Numbers NumbersAttr(const OpDesc& op, std::string_view name);
double NumberAttr(const OpDesc& op, std::string_view name, double fallback = 0);
int64_t IntAttr(const OpDesc& op, std::string_view name, int64_t fallback = 0);
Dims IntsAttr(const OpDesc& op, std::string_view name);
DataType DataTypeAttr(const OpDesc& op, DataType fallback = proto::VarType::BOOL);  // "dtype".
std::string StringAttr(const OpDesc& op, std::string_view name, std::string_view fallback = "");

// `numbers` as an attribute of `type`; nothing if their count or their range does not fit.
std::optional<Attribute> AttributeOf(const Numbers& numbers, proto::AttrType type);
// The same, and exact for 64-bit integers. A string stays a string.
std::optional<Attribute> Retyped(const proto::OpDesc::Attr& attr, proto::AttrType type);

// Saturating, and 0 for NaN.
int64_t ToInteger(double number);
Dims ToIntegers(const Numbers& numbers);
std::vector<int32_t> Narrowed(const Dims& integers);

bool IsIntegral(DataType type);
bool IsListType(proto::AttrType type);

// What a tensor of `type` holds when it is filled with `number`.
double AsStored(double number, DataType type);

}  // namespace pdesc::ops
