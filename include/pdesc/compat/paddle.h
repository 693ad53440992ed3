#pragma once

// For code written against Paddle's descriptors: include this in place of Paddle's headers and of
// any forward declarations. Do not include it beside the real ones.

#include <algorithm>
#include <any>

#include <glog/logging.h>

#include "pdesc/desc/program_desc.h"

namespace pdesc {

// Paddle's const block gives mutable ops. So does ours, wherever this header is included.
struct MutableOps : std::vector<OpDesc*> {
  using vector::vector;
  operator std::vector<const OpDesc*>() const { return {begin(), end()}; }
  bool operator==(const std::same_as<std::vector<const OpDesc*>> auto& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }
};
OpDesc* AsConstBlockGives(OpDesc*);
MutableOps AsConstBlockGives(std::vector<OpDesc*>);

// Paddle's code calls these without a namespace, so they stand in that of their arguments.
inline proto::AttrType AttrTypeID(const Attribute& value) {
  if (const std::optional<proto::AttrType> type = AttrTypeOf(value)) return *type;
  throw Error("the attribute has no value");
}

template <typename T>
proto::AttrType AttrTypeID() {
  if constexpr (std::is_same_v<T, BlockDesc*>)
    return proto::BLOCK;
  else if constexpr (std::is_same_v<T, std::vector<BlockDesc*>>)
    return proto::BLOCKS;
  else if constexpr (std::is_same_v<T, VarDesc*>)
    return proto::VAR;
  else if constexpr (std::is_same_v<T, std::vector<VarDesc*>>)
    return proto::VARS;
  else
    return AttrTypeID(T());
}

inline std::any GetAttrValue(const Attribute& value) {
  return std::visit([](const auto& held) { return std::any(held); }, value);
}

inline Attribute GetAttrValue(const proto::OpDesc::Attr& attr) { return AttributeFromProto(attr); }

inline Attribute GetAttrValue(const proto::VarDesc::Attr& attr) {
  proto::VarDesc holder;
  *holder.add_attrs() = attr;
  return VarDesc(holder).GetAttr(attr.name());
}

}  // namespace pdesc

namespace paddle {

using std::any;
using std::any_cast;
using std::get;
using std::get_if;
using std::holds_alternative;

namespace experimental {

using ::pdesc::Scalar;

template <typename T>
std::vector<Scalar> WrapAsScalars(const std::vector<T>& values) {
  std::vector<Scalar> scalars;
  scalars.reserve(values.size());
  for (const T value : values) scalars.emplace_back(value);
  return scalars;
}

}  // namespace experimental

namespace framework {

namespace proto = ::pdesc::proto;

using ::pdesc::Attribute;
using ::pdesc::AttributeMap;
using ::pdesc::AttrTypeID;
using ::pdesc::BlockDesc;
using ::pdesc::GetAttrValue;
using ::pdesc::kEmptyVarName;
using ::pdesc::kNoneBlockIndex;
using ::pdesc::OpDesc;
using ::pdesc::ProgramDesc;
using ::pdesc::RepeatedToVector;
using ::pdesc::Scalar;
using ::pdesc::VarDesc;
using ::pdesc::VariableNameMap;
using ::pdesc::VectorToRepeated;

inline proto::Scalar MakeScalarProto(const Scalar& scalar) {
  return OpDesc("", {}, {}, {{"value", scalar}}).FindAttr("value")->scalar();
}

inline Scalar MakeScalarFromProto(const proto::Scalar& scalar) {
  proto::OpDesc::Attr attr;
  attr.set_type(proto::SCALAR);
  *attr.mutable_scalar() = scalar;
  return std::get<Scalar>(GetAttrValue(attr));
}

inline Scalar MakeScalarFromAttribute(const Attribute& value) {
  return std::visit(
      []<typename T>(const T& held) -> Scalar {
        if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Scalar>) return Scalar(held);
        throw ::pdesc::Error("the attribute is not a number");
      },
      value);
}

inline std::vector<Scalar> MakeScalarsFromAttribute(const Attribute& value) {
  return std::visit(
      []<typename T>(const T& held) -> std::vector<Scalar> {
        if constexpr (!std::is_same_v<T, std::string> && requires { Scalar(held.at(0)); })
          return experimental::WrapAsScalars(held);
        throw ::pdesc::Error("the attribute is not a list of numbers");
      },
      value);
}

}  // namespace framework
}  // namespace paddle

namespace pdesc {

// A reference into an attribute that has a name, and a copy out of one that is about to go.
template <typename T, typename Held>
std::conditional_t<std::is_lvalue_reference_v<Held>, const T&, T> HeldAs(Held&& attribute) {
  return std::get<T>(std::forward<Held>(attribute));
}

}  // namespace pdesc

#ifndef PADDLE_GET_CONST
#define PADDLE_GET_CONST(T, ...) ::pdesc::HeldAs<T>(__VA_ARGS__)
#endif
