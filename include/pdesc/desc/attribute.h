#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pdesc/framework.pb.h"

namespace pdesc {

// A block of the same program, by index.
struct BlockRef {
  int32_t index = 0;
  friend bool operator==(const BlockRef&, const BlockRef&) = default;
};

// A variable, by name. The op reads it, as it does an input.
struct VarRef {
  std::string name;
  friend bool operator==(const VarRef&, const VarRef&) = default;
};

// A number that carries its own type.
struct Scalar {
  Scalar() = default;
  explicit Scalar(bool boolean) : value(boolean) {}
  explicit Scalar(std::integral auto integer) : value(static_cast<int64_t>(integer)) {}
  explicit Scalar(double real) : value(real) {}
  explicit Scalar(std::complex<double> complex) : value(complex) {}
  friend bool operator==(const Scalar&, const Scalar&) = default;

  // As a real number of type T. A complex one gives its real part.
  template <typename T>
  T to() const {
    if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<T>(*integer);
    return std::visit([](auto held) { return static_cast<T>(std::real(held)); }, value);
  }

  std::variant<bool, int64_t, double, std::complex<double>> value;
};

// The value of an attribute. After "none", the alternatives are in the order of proto::AttrType.
// The C++ type picks the stored one: 1 is INT, int64_t{1} LONG, 1.0f FLOAT and 1.0 FLOAT64.
using Attribute = std::variant<std::monostate,            // none
                               int32_t,                   // INT
                               float,                     // FLOAT
                               std::string,               // STRING
                               std::vector<int32_t>,      // INTS
                               std::vector<float>,        // FLOATS
                               std::vector<std::string>,  // STRINGS
                               bool,                      // BOOLEAN
                               std::vector<bool>,         // BOOLEANS
                               BlockRef,                  // BLOCK
                               int64_t,                   // LONG
                               std::vector<BlockRef>,     // BLOCKS
                               std::vector<int64_t>,      // LONGS
                               std::vector<double>,       // FLOAT64S
                               VarRef,                    // VAR
                               std::vector<VarRef>,       // VARS
                               double,                    // FLOAT64
                               Scalar,                    // SCALAR
                               std::vector<Scalar>>;      // SCALARS

using AttributeMap = std::map<std::string, Attribute, std::less<>>;

// Nothing for "none".
std::optional<proto::AttrType> AttrTypeOf(const Attribute& value);

// The value that a message holds; "none" if its type is missing or newer than this library.
Attribute AttributeFromProto(const proto::OpDesc::Attr& attr);

// For people: `[1, 1]`, `"NCHW"`, `block 1`.
std::string ToString(const Attribute& value);

std::ostream& operator<<(std::ostream& out, const Attribute& value);

}  // namespace pdesc
