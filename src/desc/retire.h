#pragma once

#include <forward_list>
#include <memory>
#include <string>
#include <vector>

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

namespace pdesc {

using Retired = std::forward_list<std::unique_ptr<google::protobuf::Message>>;

// Takes `value`, a string field, out of `message` without moving it, so that references to it
// outlive the field's next value. It then belongs to the message's arena, or else to `retired`.
inline void Retire(google::protobuf::Message& message, const std::string& value, const char* field,
                   Retired& retired) {
  if (value.empty()) return;
  google::protobuf::Message* holder = message.New(message.GetArena());
  if (!message.GetArena()) retired.emplace_front(holder);
  message.GetReflection()->SwapFields(&message, holder,
                                      {message.GetDescriptor()->FindFieldByName(field)});
}

// Each message keeps the very string that is its `field`, since a getter may have referred to it.
// A type of message is always given the same field.
template <typename Message>
void SwapAllBut(const char* field, Message& a, Message& b) {
  static const std::vector kept = {Message::descriptor()->FindFieldByName(field)};
  a.Swap(&b);
  Message::GetReflection()->SwapFields(&a, &b, kept);
}

}  // namespace pdesc
