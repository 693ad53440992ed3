// The slot accessors of OpDesc, and renaming.

#include <algorithm>
#include <functional>
#include <tuple>

#include "desc/attribute_storage.h"
#include "desc/op_loans.h"
#include "desc/pir_names.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using Edit = absl::FunctionRef<void(std::string&)>;

// Bytewise, as in Paddle, except that "2" goes before "10".
bool SlotBefore(std::string_view a, std::string_view b) {
  const auto key = [](std::string_view name) {
    const bool number =
        std::all_of(name.begin(), name.end(), [](char c) { return c >= '0' && c <= '9'; });
    return std::tuple(!number, number ? name.size() : 0, name);
  };
  return key(a) < key(b);
}

[[noreturn]] void ThrowNoSlot(const OpDesc& op, std::string_view side, std::string_view name) {
  throw Error(Cat("op ", Quote(op.Type()), " has no ", side, " slot ", Quote(name)));
}

void Set(Slots& slots, std::string_view name, const std::vector<std::string>& arguments) {
  auto* slot = const_cast<Slot*>(FindSlot(slots, name));
  if (slot) {
    EraseMessagesIf(slots, [&](const Slot& s) { return &s != slot && s.parameter() == name; });
  } else {
    slot = slots.Add();
    slot->set_parameter(std::string(name));
    for (int i = slots.size() - 1; i > 0 && SlotBefore(name, slots[i - 1].parameter()); --i) {
      slots.SwapElements(i, i - 1);
    }
  }
  VectorToRepeated(arguments, slot->mutable_arguments());
}

void Remove(Slots& slots, std::string_view name) {
  EraseMessagesIf(slots, [&](const Slot& slot) { return slot.parameter() == name; });
}

std::vector<std::string> SlotNames(const Slots& slots) {
  std::vector<std::string> names;
  for (const Slot* slot : SortedSlots(slots)) names.push_back(slot->parameter());
  return names;
}

std::vector<std::string> Arguments(const Slots& slots) {
  std::vector<std::string> names;
  names.reserve(static_cast<size_t>(slots.size()));
  for (const Slot* slot : SortedSlots(slots))
    names.insert(names.end(), slot->arguments().begin(), slot->arguments().end());
  return names;
}

void EditAll(NameList& names, Edit edit) {
  for (std::string& name : names) edit(name);
}

void EditInputs(proto::OpDesc& op, Edit edit) {
  for (Slot& slot : *op.mutable_inputs()) EditAll(*slot.mutable_arguments(), edit);
  for (auto& attr : *op.mutable_attrs()) {
    if (attr.type() == proto::VAR) edit(*attr.mutable_var_name());
    if (attr.type() == proto::VARS) EditAll(*attr.mutable_vars_name(), edit);
  }
}

void EditOutputs(proto::OpDesc& op, Edit edit) {
  for (Slot& slot : *op.mutable_outputs()) EditAll(*slot.mutable_arguments(), edit);
}

void EditNameLists(proto::OpDesc& op, Edit edit) {
  for (auto& attr : *op.mutable_attrs()) {
    if (ListsVariables(attr)) EditAll(*attr.mutable_strings(), edit);
  }
}

// Holds copies: either argument may be one of the names being replaced.
auto Replacing(const std::string& old_name, const std::string& new_name) {
  return [old_name, new_name](std::string& name) {
    if (name == old_name) name = new_name;
  };
}

}  // namespace

absl::InlinedVector<const Slot*, 8> SortedSlots(const Slots& slots) {
  absl::InlinedVector<const Slot*, 8> sorted(slots.pointer_begin(), slots.pointer_end());
  const auto before = [](const Slot* a, const Slot* b) {
    return SlotBefore(a->parameter(), b->parameter());
  };
  if (std::adjacent_find(sorted.begin(), sorted.end(), std::not_fn(before)) == sorted.end())
    return sorted;
  std::reverse(sorted.begin(), sorted.end());  // So that `unique` keeps the last of a name.
  std::stable_sort(sorted.begin(), sorted.end(), before);
  const auto same = [](const Slot* a, const Slot* b) { return a->parameter() == b->parameter(); };
  sorted.erase(std::unique(sorted.begin(), sorted.end(), same), sorted.end());
  return sorted;
}

bool OpDesc::HasInput(std::string_view slot) const {
  return FindSlot(message_->inputs(), slot) != nullptr;
}
const std::vector<std::string>& OpDesc::Input(std::string_view slot) const {
  if (!HasInput(slot)) ThrowNoSlot(*this, "input", slot);
  return InputOrEmpty(slot);
}
const std::vector<std::string>& OpDesc::InputOrEmpty(std::string_view slot) const {
  return loans().NamesIn(*message_, Side::kInput, slot);
}
void OpDesc::SetInput(std::string_view slot, const std::vector<std::string>& names) {
  Set(*message_->mutable_inputs(), slot, names);
  Edited();
}
void OpDesc::RemoveInput(std::string_view slot) {
  Remove(*message_->mutable_inputs(), slot);
  Edited();
}
const Snapshot<VariableNameMap>& OpDesc::Inputs() const& {
  return loans().SlotMap(*message_, Side::kInput);
}
std::vector<std::string> OpDesc::InputNames() const { return SlotNames(message_->inputs()); }

std::vector<std::string> OpDesc::InputArgumentNames(bool with_attr_var) const {
  std::vector<std::string> names = Arguments(message_->inputs());
  if (!with_attr_var) return names;
  for (const auto& attr : message_->attrs()) {
    if (attr.type() == proto::VAR) names.push_back(attr.var_name());
    if (attr.type() == proto::VARS)
      names.insert(names.end(), attr.vars_name().begin(), attr.vars_name().end());
  }
  return names;
}

bool OpDesc::HasOutput(std::string_view slot) const {
  return FindSlot(message_->outputs(), slot) != nullptr;
}
const std::vector<std::string>& OpDesc::Output(std::string_view slot) const {
  if (!HasOutput(slot)) ThrowNoSlot(*this, "output", slot);
  return OutputOrEmpty(slot);
}
const std::vector<std::string>& OpDesc::OutputOrEmpty(std::string_view slot) const {
  return loans().NamesIn(*message_, Side::kOutput, slot);
}
void OpDesc::SetOutput(std::string_view slot, const std::vector<std::string>& names) {
  Set(*message_->mutable_outputs(), slot, names);
  Edited();
}
void OpDesc::RemoveOutput(std::string_view slot) {
  Remove(*message_->mutable_outputs(), slot);
  Edited();
}
const Snapshot<VariableNameMap>& OpDesc::Outputs() const& {
  return loans().SlotMap(*message_, Side::kOutput);
}
std::vector<std::string> OpDesc::OutputNames() const { return SlotNames(message_->outputs()); }
std::vector<std::string> OpDesc::OutputArgumentNames() const {
  return Arguments(message_->outputs());
}

void OpDesc::EditVarNames(Edit edit) {
  EditInputs(*message_, edit);
  EditOutputs(*message_, edit);
  EditNameLists(*message_, edit);
  for (auto& attr : *message_->mutable_attrs()) {
    if (attr.type() == proto::STRING && attr.name() == PirNameAttr(Type()) && !attr.name().empty())
      edit(*attr.mutable_s());
  }
  Edited();
}

void OpDesc::Rename(const std::string& old_name, const std::string& new_name) {
  EditVarNames(Replacing(old_name, new_name));
}

void OpDesc::RenameInput(const std::string& old_name, const std::string& new_name) {
  const auto replace = Replacing(old_name, new_name);
  EditInputs(*message_, replace);
  EditNameLists(*message_, replace);
  Edited();
}

void OpDesc::RenameOutput(const std::string& old_name, const std::string& new_name) {
  const auto replace = Replacing(old_name, new_name);
  EditOutputs(*message_, replace);
  EditNameLists(*message_, replace);
  Edited();
}

}  // namespace pdesc
