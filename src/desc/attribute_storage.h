#pragma once

#include "pdesc/desc/attribute.h"

namespace pdesc {

// Gives `attr` the type and the value of `value`, which is not "none". Its name stays.
void StoreAttribute(const Attribute& value, proto::OpDesc::Attr& attr);

inline AttributeMap AttrMapOf(const proto::OpDesc& op) {
  AttributeMap attrs;
  for (const auto& attr : op.attrs()) attrs[attr.name()] = AttributeFromProto(attr);
  return attrs;
}

// A list of strings that are the names of variables.
inline bool ListsVariables(const proto::OpDesc::Attr& attr) {
  const std::string& name = attr.name();
  return attr.type() == proto::STRINGS &&
         (name == "op_role_var" || name == "skip_eager_deletion_vars" || name == "states" ||
          name == "ex_states");
}

// The last of the messages with this name, which is the one that Paddle keeps.
template <typename Attrs>
const typename Attrs::value_type* FindLastNamed(const Attrs& attrs, std::string_view name) {
  for (int i = attrs.size(); i-- > 0;) {
    if (attrs[i].name() == name) return &attrs[i];
  }
  return nullptr;
}

// Removes the messages that `doomed` picks, keeping the order of the rest.
template <typename Messages, typename Predicate>
void EraseMessagesIf(Messages& messages, Predicate doomed) {
  int kept = 0;
  for (int i = 0; i < messages.size(); ++i) {
    if (!doomed(messages.Get(i))) messages.SwapElements(i, kept++);
  }
  messages.DeleteSubrange(kept, messages.size() - kept);
}

// The one message with this name: the last that was there, or a new one at the end.
template <typename Attrs>
typename Attrs::value_type& SoleNamed(Attrs& attrs, std::string_view name) {
  auto* found = const_cast<typename Attrs::value_type*>(FindLastNamed(attrs, name));
  if (found) {
    EraseMessagesIf(attrs, [&](const auto& a) { return &a != found && a.name() == name; });
  } else {
    found = attrs.Add();
    found->set_name(std::string(name));
  }
  return *found;
}

template <typename Attrs>
std::vector<std::string> SortedNames(const Attrs& attrs) {
  std::vector<std::string> names;
  names.reserve(static_cast<size_t>(attrs.size()));
  for (const auto& attr : attrs) names.push_back(attr.name());
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace pdesc
