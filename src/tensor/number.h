#pragma once

#include <concepts>
#include <optional>
#include <variant>
#include <vector>

#include "pdesc/desc/attribute.h"
#include "pdesc/desc/data_type.h"
#include "tensor/dim.h"

namespace pdesc {

// An element of a tensor or of an attribute. An integer stays exact, and may be symbolic, which is
// how a size reaches `reshape` from `shape`.
class Number {
 public:
  Number(Dim integer = 0) : value_(std::move(integer)) {}
  Number(std::integral auto integer) : value_(Dim(static_cast<int64_t>(integer))) {}
  Number(std::floating_point auto real) : value_(static_cast<double>(real)) {}
  static Number Unknown() { return Dim::Integer(); }

  bool is_known() const { return is_real() || whole().fixed(); }
  bool is_real() const { return std::holds_alternative<double>(value_); }
  // NaN unless it is known.
  double real() const;
  // Without its fraction, and within 64 bits.
  Dim whole() const;
  // Nothing if it is unknown, has a fraction or is too large.
  std::optional<int64_t> exact() const;
  // What a tensor of `type` holds when it is filled with this.
  Number As(DataType type) const;

  // By value: 2 equals 2.0, and NaN equals NaN.
  friend bool operator==(const Number& a, const Number& b);

 private:
  std::variant<Dim, double> value_;
};

using Numbers = std::vector<Number>;

bool IsIntegral(DataType type);
bool IsComplex(DataType type);
// That of the real part, for a complex type. Any other is its own.
DataType PartOf(DataType type);
// The same, or the two types of an index.
bool AreAlike(DataType a, DataType b);
bool IsListType(proto::AttrType type);
bool IsRealType(proto::AttrType type);

// Attributes as numbers, whatever their width: files differ in that from version to version.

// Nothing for one that is not numeric. A PIR data type gives its legacy number.
std::optional<Numbers> NumbersOf(const proto::OpDesc::Attr& attr);
// Nothing if their count or their range does not fit the type.
std::optional<Attribute> AttributeOf(const Numbers& numbers, proto::AttrType type);

}  // namespace pdesc
