#include "pdesc/desc/op_desc.h"

#include <ostream>

#include <absl/strings/str_join.h>

#include "desc/attribute_storage.h"
#include "desc/op_loans.h"
#include "desc/pir_names.h"
#include "desc/slots.h"
#include "pdesc/desc/program_desc.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using Attr = proto::OpDesc::Attr;

const Attr& RequireAttr(const OpDesc& op, std::string_view name) {
  const Attr* attr = op.FindAttr(name);
  if (!attr) throw Error(Cat("op ", Quote(op.Type()), " has no attribute ", Quote(name)));
  return *attr;
}

BlockDesc* LookUp(BlockDesc& from, BlockRef ref) {
  const auto index = static_cast<size_t>(ref.index);
  return index < from.Program()->Size() ? from.Program()->MutableBlock(index) : nullptr;
}

VarDesc* LookUp(BlockDesc& from, const VarRef& ref) { return from.FindVarRecursive(ref.name); }

VariableNameMap Filled(VariableNameMap slots) {
  std::erase_if(slots, [](const auto& slot) { return slot.second.empty(); });
  return slots;
}

std::string SlotsToString(const VariableNameMap& slots) {
  std::vector<std::string> parts;
  for (const auto& [slot, names] : Filled(slots)) {
    const std::string joined = absl::StrJoin(names, ", ");
    parts.push_back(Printable(Cat(slot, "=", names.size() == 1 ? joined : "[" + joined + "]")));
  }
  return absl::StrJoin(parts, ", ");
}

// Bytes that two attributes share exactly when they mean the same.
std::map<std::string_view, std::string> CanonicalAttrs(const proto::OpDesc& op) {
  std::map<std::string_view, std::string> canonical;
  Attr clean;
  for (const Attr& attr : op.attrs()) {
    const Attribute value = AttributeFromProto(attr);
    if (AttrTypeOf(value)) StoreAttribute(value, clean);
    clean.mutable_pir()->set_kind(attr.pir().kind());
    canonical[attr.name()] = (AttrTypeOf(value) ? clean : attr).SerializePartialAsString();
  }
  return canonical;
}

}  // namespace

OpDesc::OpDesc() : OpDesc(proto::OpDesc::default_instance()) {}

OpDesc::OpDesc(std::string_view type, const VariableNameMap& inputs, const VariableNameMap& outputs,
               const AttributeMap& attrs)
    : OpDesc() {
  SetType(std::string(type));
  for (const auto& [slot, names] : inputs) SetInput(slot, names);
  for (const auto& [slot, names] : outputs) SetOutput(slot, names);
  SetAttrMap(attrs);
}

OpDesc::OpDesc(const proto::OpDesc& message)
    : owned_(std::make_unique<proto::OpDesc>(message)), message_(owned_.get()) {}

OpDesc::OpDesc(const OpDesc& other) : OpDesc(*other.Proto()) {}

OpDesc::OpDesc(OpDesc&& other) noexcept : OpDesc() { *this = std::move(other); }

OpDesc::~OpDesc() { delete loans_.load(); }

OpDesc& OpDesc::operator=(const OpDesc& other) {
  if (this == &other) return *this;
  SetType(other.Type());
  *message_ = *other.message_;
  Edited();
  return *this;
}

OpDesc& OpDesc::operator=(OpDesc&& other) noexcept {
  if (!owned_ || !other.owned_ || this == &other) return *this = std::as_const(other);
  SetType(other.Type());
  if (!other.message_->has_type()) message_->clear_type();
  SwapAllBut("type", *message_, *other.message_);
  Edited();
  other.Edited();
  return *this;
}

proto::OpDesc* OpDesc::Proto() {
  loans().StopTrusting();
  return message_;
}

void OpDesc::SetType(std::string type) {
  if (message_->has_type() && type == Type()) return;
  if (!Type().empty()) loans().RetireType(*message_);
  message_->set_type(std::move(type));
}

const Attr* OpDesc::FindAttr(std::string_view name) const {
  return FindLastNamed(message_->attrs(), name);
}

std::vector<std::string> OpDesc::AttrNames() const { return SortedNames(message_->attrs()); }

proto::AttrType OpDesc::GetAttrType(std::string_view name) const {
  return RequireAttr(*this, name).type();
}

Attribute OpDesc::GetAttr(std::string_view name) const {
  Attribute value = AttributeFromProto(RequireAttr(*this, name));
  if (!AttrTypeOf(value)) {
    throw Error(Cat("attribute ", Quote(name), " of op ", Quote(Type()),
                    " has a type that pdesc does not know"));
  }
  return value;
}

Attribute OpDesc::GetNullableAttr(std::string_view name) const {
  const Attr* attr = FindAttr(name);
  return attr ? AttributeFromProto(*attr) : Attribute();
}

void OpDesc::ThrowWrongType(std::string_view name, const Attribute& wanted) const {
  throw Error(Cat("attribute ", Quote(name), " of op ", Quote(Type()), " is ",
                  proto::AttrType_Name(GetAttrType(name)), ", not ",
                  proto::AttrType_Name(AttrTypeOf(wanted).value_or(proto::INT))));
}

void OpDesc::SetAttr(std::string_view name, const Attribute& value) {
  if (AttrTypeOf(value)) {
    StoreAttribute(value, SoleNamed(*message_->mutable_attrs(), name));
    Edited();
  } else {
    RemoveAttr(name);
  }
}

void OpDesc::RemoveAttr(std::string_view name) {
  EraseMessagesIf(*message_->mutable_attrs(), [&](const Attr& a) { return a.name() == name; });
  Edited();
}

const Snapshot<AttributeMap>& OpDesc::GetAttrMap() const& { return loans().Attrs(*message_); }

void OpDesc::SetAttrMap(const AttributeMap& attrs) {
  EraseMessagesIf(*message_->mutable_attrs(),
                  [&](const Attr& a) { return !attrs.contains(a.name()); });
  Edited();
  for (const auto& [name, value] : attrs) {
    // GetAttrMap gives "none" for a type from the future, which must survive the trip.
    if (AttrTypeOf(value) || AttrTypeOf(GetNullableAttr(name))) SetAttr(name, value);
  }
}

void OpDesc::SetBlockAttr(std::string_view name, const BlockDesc* block) {
  SetAttr(name, BlockRef{block->ID()});
}

void OpDesc::SetBlocksAttr(std::string_view name, const std::vector<BlockDesc*>& blocks) {
  std::vector<BlockRef> refs;
  refs.reserve(blocks.size());
  for (const BlockDesc* block : blocks) refs.push_back({block->ID()});
  SetAttr(name, refs);
}

std::vector<int> OpDesc::GetBlocksAttrIds(std::string_view name) const {
  if (GetAttrType(name) != proto::BLOCKS) ThrowWrongType(name, std::vector<BlockRef>());
  return RepeatedToVector(FindAttr(name)->blocks_idx());
}

std::vector<int> OpDesc::SubBlockIds() const {
  std::vector<int> ids;
  for (const Attr& attr : message_->attrs()) {
    if (attr.type() == proto::BLOCK) ids.push_back(attr.block_idx());
    if (attr.type() == proto::BLOCKS)
      ids.insert(ids.end(), attr.blocks_idx().begin(), attr.blocks_idx().end());
  }
  return ids;
}

void OpDesc::SetVarAttr(std::string_view name, const VarDesc* var) {
  SetAttr(name, VarRef{var->Name()});
}

void OpDesc::SetVarsAttr(std::string_view name, const std::vector<VarDesc*>& vars) {
  std::vector<VarRef> refs;
  refs.reserve(vars.size());
  for (const VarDesc* var : vars) refs.push_back({var->Name()});
  SetAttr(name, refs);
}

template <DescPointers T>
void OpDesc::SetAttr(std::string_view name, const T& value) {
  if constexpr (std::is_same_v<T, BlockDesc*>) SetBlockAttr(name, value);
  if constexpr (std::is_same_v<T, std::vector<BlockDesc*>>) SetBlocksAttr(name, value);
  if constexpr (std::is_same_v<T, VarDesc*>) SetVarAttr(name, value);
  if constexpr (std::is_same_v<T, std::vector<VarDesc*>>) SetVarsAttr(name, value);
}

template <DescPointers T>
T OpDesc::GetAttr(std::string_view name) const {
  const auto find = [&](const auto& ref) {
    auto* found = block_ ? LookUp(*block_, ref) : nullptr;
    if (found) return found;
    throw Error(Cat("attribute ", Quote(name), " of op ", Quote(Type()), " names ",
                    pdesc::ToString(ref), ", which ",
                    block_ ? "its block cannot see" : "only an op with a block can look up"));
  };
  using Ref = std::conditional_t<std::is_same_v<T, BlockDesc*> ||
                                     std::is_same_v<T, std::vector<BlockDesc*>>,
                                 BlockRef, VarRef>;
  if constexpr (std::is_pointer_v<T>) {
    return find(GetAttr<Ref>(name));
  } else {
    T all;
    for (const Ref& ref : GetAttr<std::vector<Ref>>(name)) all.push_back(find(ref));
    return all;
  }
}

template void OpDesc::SetAttr(std::string_view, BlockDesc* const&);
template void OpDesc::SetAttr(std::string_view, VarDesc* const&);
template void OpDesc::SetAttr(std::string_view, const std::vector<BlockDesc*>&);
template void OpDesc::SetAttr(std::string_view, const std::vector<VarDesc*>&);
template BlockDesc* OpDesc::GetAttr<BlockDesc*>(std::string_view) const;
template VarDesc* OpDesc::GetAttr<VarDesc*>(std::string_view) const;
template std::vector<BlockDesc*> OpDesc::GetAttr<std::vector<BlockDesc*>>(std::string_view) const;
template std::vector<VarDesc*> OpDesc::GetAttr<std::vector<VarDesc*>>(std::string_view) const;

std::string OpDesc::ToString() const {
  std::vector<std::string> attrs;
  for (const auto& [name, value] : AttrMapOf(*message_)) {
    if (!IsBookkeeping(*FindAttr(name)))
      attrs.push_back(Cat(Printable(name), "=", pdesc::ToString(value)));
  }
  const std::string outputs = SlotsToString(SlotMapOf(message_->outputs()));
  return Cat(outputs, outputs.empty() ? "" : " = ", Printable(Type()), "(",
             SlotsToString(SlotMapOf(message_->inputs())), ")",
             attrs.empty() ? "" : " {" + absl::StrJoin(attrs, ", ") + "}");
}

bool operator==(const OpDesc& a, const OpDesc& b) {
  const auto same = [](const Slots& x, const Slots& y) {
    return Filled(SlotMapOf(x)) == Filled(SlotMapOf(y));
  };
  return a.Type() == b.Type() && a.IsTarget() == b.IsTarget() &&
         same(a.message_->inputs(), b.message_->inputs()) &&
         same(a.message_->outputs(), b.message_->outputs()) &&
         CanonicalAttrs(*a.message_) == CanonicalAttrs(*b.message_);
}

std::ostream& operator<<(std::ostream& out, const OpDesc& op) { return out << op.ToString(); }

}  // namespace pdesc
