#include "bindings/attributes.h"

namespace pdesc::python {
namespace {

// The part of an alternative of Attribute that Python sees.
template <typename T>
auto& Plain(T& held) {
  using Bare = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Bare, BlockRef>) {
    return held.index;
  } else if constexpr (std::is_same_v<Bare, VarRef>) {
    return held.name;
  } else if constexpr (std::is_same_v<Bare, Scalar>) {
    return held.value;
  } else {
    return held;
  }
}

nb::object Export(std::monostate /*none*/) { return nb::none(); }

template <typename T>
nb::object Export(const T& one) {
  return nb::cast(Plain(one));
}

template <typename T>
nb::object Export(const std::vector<T>& items) {
  nb::list list;
  for (const T& item : items) list.append(Export(item));
  return list;
}

template <typename T>
bool Import(nb::handle value, T& one) {
  return nb::try_cast(value, Plain(one));
}

template <typename T>
bool Import(nb::handle value, std::vector<T>& items) {
  if (!nb::isinstance<nb::list>(value)) return false;
  for (const nb::handle each : nb::tuple(value)) {
    T item{};
    if (!Import(each, item)) return false;
    items.push_back(std::move(item));
  }
  return true;
}

template <size_t kIndex = 1>
std::optional<Attribute> ImportAs(proto::AttrType type, nb::handle value) {
  if constexpr (kIndex < std::variant_size_v<Attribute>) {
    Attribute attribute(std::in_place_index<kIndex>);
    if (AttrTypeOf(attribute) != type) return ImportAs<kIndex + 1>(type, value);
    if (Import(value, std::get<kIndex>(attribute))) return attribute;
  }
  return std::nullopt;
}

}  // namespace

nb::object ToPython(const Attribute& attribute) {
  return std::visit([](const auto& held) { return Export(held); }, attribute);
}

Attribute FromPython(const std::string& type, nb::handle value) {
  proto::AttrType parsed = proto::INT;
  if (!proto::AttrType_Parse(type, &parsed)) throw Error("there is no attribute type " + type);
  std::optional<Attribute> attribute = ImportAs(parsed, value);
  if (!attribute)
    throw Error(nb::cast<std::string>(nb::repr(value)) + " is not a value of type " + type);
  return *std::move(attribute);
}

}  // namespace pdesc::python
