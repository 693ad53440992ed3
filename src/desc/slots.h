#pragma once

#include <absl/container/inlined_vector.h>

#include "pdesc/desc/op_desc.h"

// An op's slots where they lie in its message, for the library's own walks. OpDesc's getters keep a
// copy for the caller to refer to; these cost nothing, and last until the op is edited.

namespace pdesc {

enum class Side { kInput, kOutput };

using Slot = proto::OpDesc::Var;
using Slots = google::protobuf::RepeatedPtrField<Slot>;
using NameList = google::protobuf::RepeatedPtrField<std::string>;

inline const Slots& SlotsOf(const proto::OpDesc& op, Side side) {
  return side == Side::kInput ? op.inputs() : op.outputs();
}

// The last with this name, or null.
inline const Slot* FindSlot(const Slots& slots, std::string_view name) {
  for (int i = slots.size(); i-- > 0;) {
    if (slots[i].parameter() == name) return &slots[i];
  }
  return nullptr;
}

// In the order of OpDesc::InputNames, each name once.
absl::InlinedVector<const Slot*, 8> SortedSlots(const Slots& slots);

// A missing slot is an empty one.
inline const NameList& NamesIn(const Slots& slots, std::string_view name) {
  const Slot* slot = FindSlot(slots, name);
  return (slot ? *slot : Slot::default_instance()).arguments();
}
inline const NameList& InputsOf(const OpDesc& op, std::string_view slot) {
  return NamesIn(op.Proto()->inputs(), slot);
}
inline const NameList& OutputsOf(const OpDesc& op, std::string_view slot) {
  return NamesIn(op.Proto()->outputs(), slot);
}

inline VariableNameMap SlotMapOf(const Slots& slots) {
  VariableNameMap map;
  for (const Slot& slot : slots) map[slot.parameter()] = RepeatedToVector(slot.arguments());
  return map;
}

}  // namespace pdesc
