#include "pdesc/desc/op_desc.h"

#include <ostream>

#include <absl/strings/str_join.h>

#include "desc/attribute_storage.h"
#include "desc/pir_names.h"
#include "pdesc/desc/block_desc.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using Attr = proto::OpDesc::Attr;

const Attr& RequireAttr(const OpDesc& op, std::string_view name) {
  const Attr* attr = op.FindAttr(name);
  if (!attr) throw Error(Cat("op ", Quote(op.Type()), " has no attribute ", Quote(name)));
  return *attr;
}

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

OpDesc::~OpDesc() = default;

OpDesc& OpDesc::operator=(const OpDesc& other) {
  if (this != &other) *message_ = *other.message_;
  return *this;
}

OpDesc& OpDesc::operator=(OpDesc&& other) noexcept {
  if (owned_ && other.owned_) {
    message_->Swap(other.message_);
  } else {
    *this = std::as_const(other);
  }
  return *this;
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
  } else {
    RemoveAttr(name);
  }
}

void OpDesc::RemoveAttr(std::string_view name) {
  EraseMessagesIf(*message_->mutable_attrs(), [&](const Attr& a) { return a.name() == name; });
}

AttributeMap OpDesc::GetAttrMap() const {
  AttributeMap attrs;
  for (const Attr& attr : message_->attrs()) attrs[attr.name()] = AttributeFromProto(attr);
  return attrs;
}

void OpDesc::SetAttrMap(const AttributeMap& attrs) {
  EraseMessagesIf(*message_->mutable_attrs(),
                  [&](const Attr& a) { return !attrs.contains(a.name()); });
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

std::string OpDesc::ToString() const {
  std::vector<std::string> attrs;
  for (const auto& [name, value] : GetAttrMap()) {
    if (!IsBookkeeping(*FindAttr(name)))
      attrs.push_back(Cat(Printable(name), "=", pdesc::ToString(value)));
  }
  const std::string outputs = SlotsToString(Outputs());
  return Cat(outputs, outputs.empty() ? "" : " = ", Printable(Type()), "(", SlotsToString(Inputs()),
             ")", attrs.empty() ? "" : " {" + absl::StrJoin(attrs, ", ") + "}");
}

bool operator==(const OpDesc& a, const OpDesc& b) {
  return a.Type() == b.Type() && a.IsTarget() == b.IsTarget() &&
         Filled(a.Inputs()) == Filled(b.Inputs()) && Filled(a.Outputs()) == Filled(b.Outputs()) &&
         CanonicalAttrs(*a.message_) == CanonicalAttrs(*b.message_);
}

std::ostream& operator<<(std::ostream& out, const OpDesc& op) { return out << op.ToString(); }

}  // namespace pdesc
