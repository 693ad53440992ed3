#include "pdesc/desc/attribute.h"

#include <array>
#include <charconv>
#include <ostream>

#include "desc/attribute_storage.h"
#include "pdesc/desc/repeated.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using Attr = proto::OpDesc::Attr;

Scalar ScalarFromProto(const proto::Scalar& scalar) {
  switch (scalar.type()) {
    case proto::Scalar::LONG:
      return Scalar(scalar.i());
    case proto::Scalar::FLOAT64:
      return Scalar(scalar.r());
    case proto::Scalar::COMPLEX128:
      return Scalar(std::complex<double>(scalar.c().r(), scalar.c().i()));
    default:
      return Scalar(scalar.b());
  }
}

void StoreScalar(const Scalar& scalar, proto::Scalar& out) {
  if (const auto* boolean = std::get_if<bool>(&scalar.value)) {
    out.set_type(proto::Scalar::BOOLEAN);
    out.set_b(*boolean);
  } else if (const auto* integer = std::get_if<int64_t>(&scalar.value)) {
    out.set_type(proto::Scalar::LONG);
    out.set_i(*integer);
  } else if (const auto* real = std::get_if<double>(&scalar.value)) {
    out.set_type(proto::Scalar::FLOAT64);
    out.set_r(*real);
  } else {
    const auto& complex = std::get<std::complex<double>>(scalar.value);
    out.set_type(proto::Scalar::COMPLEX128);
    out.mutable_c()->set_r(complex.real());
    out.mutable_c()->set_i(complex.imag());
  }
}

template <typename T, typename Field>
std::vector<T> Wrapped(const Field& field) {
  std::vector<T> out;
  out.reserve(static_cast<size_t>(field.size()));
  for (const auto& item : field) {
    if constexpr (std::is_same_v<T, Scalar>) {
      out.push_back(ScalarFromProto(item));
    } else {
      out.push_back(T{item});
    }
  }
  return out;
}

struct Storer {
  Attr& attr;

  void operator()(std::monostate) const {}
  void operator()(int32_t v) const { attr.set_i(v); }
  void operator()(int64_t v) const { attr.set_l(v); }
  void operator()(float v) const { attr.set_f(v); }
  void operator()(double v) const { attr.set_float64(v); }
  void operator()(bool v) const { attr.set_b(v); }
  void operator()(const std::string& v) const { attr.set_s(v); }
  void operator()(BlockRef v) const { attr.set_block_idx(v.index); }
  void operator()(const VarRef& v) const { attr.set_var_name(v.name); }
  void operator()(const Scalar& v) const { StoreScalar(v, *attr.mutable_scalar()); }
  template <typename T>
  void operator()(const std::vector<T>& list) const {
    for (const auto& item : list) Add(item);
  }

  void Add(int32_t v) const { attr.add_ints(v); }
  void Add(int64_t v) const { attr.add_longs(v); }
  void Add(float v) const { attr.add_floats(v); }
  void Add(double v) const { attr.add_float64s(v); }
  void Add(bool v) const { attr.add_bools(v); }
  void Add(const std::string& v) const { attr.add_strings(v); }
  void Add(BlockRef v) const { attr.add_blocks_idx(v.index); }
  void Add(const VarRef& v) const { attr.add_vars_name(v.name); }
  void Add(const Scalar& v) const { StoreScalar(v, *attr.add_scalars()); }
};

struct Printer {
  std::string operator()(std::monostate) const { return "none"; }
  std::string operator()(bool v) const { return v ? "true" : "false"; }
  std::string operator()(const std::string& v) const { return Cat("\"", Printable(v), "\""); }
  std::string operator()(BlockRef v) const { return Cat("block ", v.index); }
  std::string operator()(const VarRef& v) const { return Printable(v.name); }
  std::string operator()(const Scalar& v) const { return std::visit(*this, v.value); }
  std::string operator()(std::complex<double> v) const {
    return Cat("(", (*this)(v.real()), ", ", (*this)(v.imag()), ")");
  }
  template <typename T>
    requires std::is_arithmetic_v<T>
  std::string operator()(T number) const {
    std::array<char, 32> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
  }
  template <typename T>
  std::string operator()(const std::vector<T>& list) const {
    std::string out;
    for (const T& item : list) out += (out.empty() ? "" : ", ") + (*this)(item);
    return "[" + out + "]";
  }
};

}  // namespace

std::optional<proto::AttrType> AttrTypeOf(const Attribute& value) {
  if (value.index() == 0) return std::nullopt;
  return static_cast<proto::AttrType>(value.index() - 1);
}

Attribute AttributeFromProto(const Attr& attr) {
  if (!attr.has_type()) return {};
  switch (attr.type()) {
    case proto::INT:
      return attr.i();
    case proto::FLOAT:
      return attr.f();
    case proto::STRING:
      return attr.s();
    case proto::INTS:
      return RepeatedToVector(attr.ints());
    case proto::FLOATS:
      return RepeatedToVector(attr.floats());
    case proto::STRINGS:
      return RepeatedToVector(attr.strings());
    case proto::BOOLEAN:
      return attr.b();
    case proto::BOOLEANS:
      return RepeatedToVector(attr.bools());
    case proto::BLOCK:
      return BlockRef{attr.block_idx()};
    case proto::LONG:
      return attr.l();
    case proto::BLOCKS:
      return Wrapped<BlockRef>(attr.blocks_idx());
    case proto::LONGS:
      return RepeatedToVector(attr.longs());
    case proto::FLOAT64S:
      return RepeatedToVector(attr.float64s());
    case proto::VAR:
      return VarRef{attr.var_name()};
    case proto::VARS:
      return Wrapped<VarRef>(attr.vars_name());
    case proto::FLOAT64:
      return attr.float64();
    case proto::SCALAR:
      return ScalarFromProto(attr.scalar());
    case proto::SCALARS:
      return Wrapped<Scalar>(attr.scalars());
    default:
      return {};
  }
}

void StoreAttribute(const Attribute& value, Attr& attr) {
  std::string name = attr.name();
  std::optional<proto::PirSpelling> spelling;
  if (attr.has_pir()) spelling = attr.pir();
  if (spelling && attr.type() != AttrTypeOf(value)) spelling->clear_kind();
  attr.Clear();
  attr.set_name(std::move(name));
  if (spelling) *attr.mutable_pir() = *spelling;
  attr.set_type(AttrTypeOf(value).value_or(proto::INT));
  std::visit(Storer{attr}, value);
}

std::string ToString(const Attribute& value) { return std::visit(Printer{}, value); }

std::ostream& operator<<(std::ostream& out, const Attribute& value) {
  return out << ToString(value);
}

}  // namespace pdesc
