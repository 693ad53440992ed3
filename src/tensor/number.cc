#include "tensor/number.h"

#include <algorithm>
#include <cmath>

namespace pdesc {
namespace {

template <typename Field>
Numbers AllOf(const Field& field) {
  return {field.begin(), field.end()};
}

template <typename Scalars>
std::optional<Numbers> RealScalars(const Scalars& scalars) {
  Numbers numbers;
  for (const proto::Scalar& scalar : scalars) {
    if (scalar.type() == proto::Scalar::COMPLEX128) return std::nullopt;
    numbers.push_back(scalar.type() == proto::Scalar::BOOLEAN ? Number(scalar.b())
                      : scalar.type() == proto::Scalar::LONG  ? Number(scalar.i())
                                                              : Number(scalar.r()));
  }
  return numbers;
}

template <typename T>
std::optional<Attribute> Stored(const Numbers& numbers, bool as_list) {
  std::vector<T> items;
  for (const Number& number : numbers) {
    if (!number.is_known()) return std::nullopt;
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, bool>) {
      items.push_back(static_cast<T>(number.real()));
    } else {
      const std::optional<int64_t> integer = number.exact();
      if (!integer || !std::in_range<T>(*integer)) return std::nullopt;
      items.push_back(static_cast<T>(*integer));
    }
  }
  if (as_list) return items;
  return items.size() == 1 ? std::optional<Attribute>(T{items[0]}) : std::nullopt;
}

}  // namespace

double Number::real() const {
  if (is_real()) return std::get<double>(value_);
  const std::optional<int64_t> integer = whole().fixed();
  return integer ? static_cast<double>(*integer) : NAN;
}

Dim Number::whole() const {
  if (!is_real()) return std::get<Dim>(value_);
  if (std::isnan(real())) return Dim::Integer();
  return real() >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(std::max(real(), -0x1p63));
}

std::optional<int64_t> Number::exact() const {
  const bool inexact = is_real() && (std::trunc(real()) != real() || std::abs(real()) > 0x1p63);
  return inexact ? std::nullopt : whole().fixed();
}

Number Number::As(DataType type) const {
  using proto::VarType;
  if (type == VarType::INT64) return whole();
  if (type == VarType::INT32) return std::abs(real()) >= 0x1p31 ? Unknown() : whole();
  if (!is_known()) return type == VarType::FP32 || type == VarType::FP64 ? *this : Unknown();
  if (type == VarType::BOOL) return real() != 0;
  if (type == VarType::FP32) return static_cast<float>(real());
  if (type == VarType::FP64) return real();
  // Every other type holds a small whole number as it is.
  return exact() && real() >= 0 && real() <= 16 ? *this : Unknown();
}

bool operator==(const Number& a, const Number& b) {
  if (!a.is_real() && !b.is_real()) return a.whole() == b.whole();
  if (a.is_real() != b.is_real()) return a.exact() && a.exact() == b.exact();
  return a.real() == b.real() || (std::isnan(a.real()) && std::isnan(b.real()));
}

bool IsIntegral(DataType type) {
  const std::string_view name = DataTypeName(type);
  return name.starts_with("int") || name.starts_with("uint");
}

bool IsComplex(DataType type) { return PartOf(type) != type; }

DataType PartOf(DataType type) {
  if (type == proto::VarType::COMPLEX64) return proto::VarType::FP32;
  return type == proto::VarType::COMPLEX128 ? proto::VarType::FP64 : type;
}

bool AreAlike(DataType a, DataType b) {
  const auto is_index = [](DataType type) {
    return type == proto::VarType::INT32 || type == proto::VarType::INT64;
  };
  return a == b || (is_index(a) && is_index(b));
}

bool IsListType(proto::AttrType type) {
  using namespace proto;  // NOLINT(google-build-using-namespace)
  return type == INTS || type == LONGS || type == FLOATS || type == FLOAT64S || type == STRINGS ||
         type == BOOLEANS || type == SCALARS || type == BLOCKS || type == VARS;
}

bool IsRealType(proto::AttrType type) {
  return type == proto::FLOAT || type == proto::FLOATS || type == proto::FLOAT64 ||
         type == proto::FLOAT64S;
}

std::optional<Numbers> NumbersOf(const proto::OpDesc::Attr& attr) {
  if (attr.pir().kind() == proto::PirSpelling::DATA_TYPE) {
    if (attr.s().starts_with("Undefined")) return Numbers{-1};
    const std::optional<DataType> type = DataTypeFromName(attr.s());
    return type ? std::optional(Numbers{static_cast<int>(*type)}) : std::nullopt;
  }
  switch (attr.type()) {
    case proto::BOOLEAN:
      return Numbers{attr.b()};
    case proto::INT:
      return Numbers{attr.i()};
    case proto::LONG:
      return Numbers{attr.l()};
    case proto::FLOAT:
      return Numbers{attr.f()};
    case proto::FLOAT64:
      return Numbers{attr.float64()};
    case proto::BOOLEANS:
      return AllOf(attr.bools());
    case proto::INTS:
      return AllOf(attr.ints());
    case proto::LONGS:
      return AllOf(attr.longs());
    case proto::FLOATS:
      return AllOf(attr.floats());
    case proto::FLOAT64S:
      return AllOf(attr.float64s());
    case proto::SCALAR:
      return RealScalars(absl::MakeSpan(&attr.scalar(), 1));
    case proto::SCALARS:
      return RealScalars(attr.scalars());
    default:
      return std::nullopt;
  }
}

std::optional<Attribute> AttributeOf(const Numbers& numbers, proto::AttrType type) {
  const bool list = IsListType(type);
  if (type == proto::BOOLEAN) return Stored<bool>(numbers, list);
  if (type == proto::INT || type == proto::INTS) return Stored<int32_t>(numbers, list);
  if (type == proto::LONG || type == proto::LONGS) return Stored<int64_t>(numbers, list);
  if (type == proto::FLOAT || type == proto::FLOATS) return Stored<float>(numbers, list);
  if (type == proto::FLOAT64 || type == proto::FLOAT64S) return Stored<double>(numbers, list);
  if (type == proto::SCALARS && std::ranges::all_of(numbers, &Number::is_known)) {
    std::vector<Scalar> scalars;
    for (const Number& number : numbers)
      scalars.push_back(number.is_real() ? Scalar(number.real())
                                         : Scalar(number.whole().declared()));
    return scalars;
  }
  if (type == proto::STRINGS && numbers.empty()) return std::vector<std::string>();
  return std::nullopt;
}

}  // namespace pdesc
