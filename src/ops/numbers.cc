#include "ops/numbers.h"

#include <algorithm>
#include <cmath>

namespace pdesc::ops {
namespace {

template <typename Field>
Numbers Widened(const Field& field) {
  return {field.begin(), field.end()};
}

double NumberOf(const proto::Scalar& scalar) {
  if (scalar.type() == proto::Scalar::BOOLEAN) return scalar.b();
  return scalar.type() == proto::Scalar::LONG ? static_cast<double>(scalar.i()) : scalar.r();
}

bool IsReal(const proto::Scalar& scalar) { return scalar.type() != proto::Scalar::COMPLEX128; }

bool IsWhole(double number) { return std::trunc(number) == number; }

// The integers of an attribute that may hold more bits than a double does.
std::optional<Dims> WideIntegersOf(const proto::OpDesc::Attr& attr) {
  if (attr.type() == proto::LONG) return Dims{attr.l()};
  if (attr.type() == proto::LONGS) return RepeatedToVector(attr.longs());
  if (attr.type() == proto::SCALAR && attr.scalar().type() == proto::Scalar::LONG)
    return Dims{attr.scalar().i()};
  if (attr.type() != proto::SCALARS) return std::nullopt;
  Dims integers;
  for (const proto::Scalar& scalar : attr.scalars()) {
    if (scalar.type() != proto::Scalar::LONG) return std::nullopt;
    integers.push_back(scalar.i());
  }
  return integers;
}

}  // namespace

std::optional<Numbers> NumbersOf(const proto::OpDesc::Attr& attr) {
  if (attr.pir().kind() == proto::PirSpelling::DATA_TYPE) {
    if (attr.s().starts_with("Undefined")) return Numbers{-1};
    const std::optional<DataType> type = DataTypeFromName(attr.s());
    return type ? std::optional(Numbers{static_cast<double>(*type)}) : std::nullopt;
  }
  switch (attr.type()) {
    case proto::BOOLEAN:
      return Numbers{attr.b() ? 1.0 : 0.0};
    case proto::INT:
      return Numbers{static_cast<double>(attr.i())};
    case proto::LONG:
      return Numbers{static_cast<double>(attr.l())};
    case proto::FLOAT:
      return Numbers{attr.f()};
    case proto::FLOAT64:
      return Numbers{attr.float64()};
    case proto::BOOLEANS:
      return Widened(attr.bools());
    case proto::INTS:
      return Widened(attr.ints());
    case proto::LONGS:
      return Widened(attr.longs());
    case proto::FLOATS:
      return Widened(attr.floats());
    case proto::FLOAT64S:
      return Widened(attr.float64s());
    case proto::SCALAR:
      return IsReal(attr.scalar()) ? std::optional(Numbers{NumberOf(attr.scalar())}) : std::nullopt;
    case proto::SCALARS:
      break;
    default:
      return std::nullopt;
  }
  if (!std::all_of(attr.scalars().begin(), attr.scalars().end(), IsReal)) return std::nullopt;
  Numbers numbers;
  for (const proto::Scalar& scalar : attr.scalars()) numbers.push_back(NumberOf(scalar));
  return numbers;
}

Numbers NumbersAttr(const OpDesc& op, std::string_view name) {
  const proto::OpDesc::Attr* attr = op.FindAttr(name);
  return attr ? NumbersOf(*attr).value_or(Numbers()) : Numbers();
}

double NumberAttr(const OpDesc& op, std::string_view name, double fallback) {
  const Numbers numbers = NumbersAttr(op, name);
  return numbers.size() == 1 ? numbers[0] : fallback;
}

int64_t IntAttr(const OpDesc& op, std::string_view name, int64_t fallback) {
  return ToInteger(NumberAttr(op, name, static_cast<double>(fallback)));
}

Dims IntsAttr(const OpDesc& op, std::string_view name) { return ToIntegers(NumbersAttr(op, name)); }

// The schema has a name for every value up to 63.
DataType DataTypeAttr(const OpDesc& op, DataType fallback) {
  return static_cast<DataType>(IntAttr(op, "dtype", fallback) & 63);
}

std::string StringAttr(const OpDesc& op, std::string_view name, std::string_view fallback) {
  const proto::OpDesc::Attr* attr = op.FindAttr(name);
  return attr && attr->type() == proto::STRING ? attr->s() : std::string(fallback);
}

std::optional<Attribute> AttributeOf(const Numbers& numbers, proto::AttrType type) {
  const bool one = numbers.size() == 1;
  const bool whole = std::all_of(numbers.begin(), numbers.end(), IsWhole);
  const Dims integers = ToIntegers(numbers);
  const std::vector<int32_t> narrow = Narrowed(integers);
  const bool fits = whole && std::equal(integers.begin(), integers.end(), narrow.begin());
  if (type == proto::BOOLEAN && one) return numbers[0] != 0;
  if (type == proto::INT && one && fits) return narrow[0];
  if (type == proto::LONG && one && whole) return integers[0];
  if (type == proto::FLOAT && one) return static_cast<float>(numbers[0]);
  if (type == proto::FLOAT64 && one) return numbers[0];
  if (type == proto::INTS && fits) return narrow;
  if (type == proto::LONGS && whole) return integers;
  if (type == proto::FLOATS) return std::vector<float>(numbers.begin(), numbers.end());
  if (type == proto::FLOAT64S) return numbers;
  return std::nullopt;
}

std::optional<Attribute> Retyped(const proto::OpDesc::Attr& attr, proto::AttrType type) {
  if (attr.type() == type && attr.pir().kind() != proto::PirSpelling::JSON)
    return AttributeFromProto(attr);
  if (const std::optional<Dims> wide = WideIntegersOf(attr)) {
    if (type == proto::LONGS) return *wide;
    if (type == proto::LONG && wide->size() == 1) return wide->front();
  }
  const std::optional<Numbers> numbers = NumbersOf(attr);
  return numbers ? AttributeOf(*numbers, type) : std::nullopt;
}

int64_t ToInteger(double number) {
  if (std::isnan(number)) return 0;
  return number >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(std::max(number, -0x1p63));
}

Dims ToIntegers(const Numbers& numbers) {
  Dims integers(numbers.size());
  std::transform(numbers.begin(), numbers.end(), integers.begin(), ToInteger);
  return integers;
}

std::vector<int32_t> Narrowed(const Dims& integers) {
  std::vector<int32_t> narrow;
  narrow.reserve(integers.size());
  for (const int64_t integer : integers)
    narrow.push_back(static_cast<int32_t>(std::clamp<int64_t>(integer, INT32_MIN, INT32_MAX)));
  return narrow;
}

bool IsIntegral(DataType type) {
  const std::string_view name = DataTypeName(type);
  return name.starts_with("int") || name.starts_with("uint");
}

bool IsListType(proto::AttrType type) { return proto::AttrType_Name(type).ends_with('S'); }

double AsStored(double number, DataType type) {
  if (type == proto::VarType::BOOL && !std::isnan(number)) return number != 0;
  if (type == proto::VarType::FP32) return static_cast<float>(number);
  return IsIntegral(type) ? std::trunc(number) : number;
}

}  // namespace pdesc::ops
