#include "pdesc/desc/var_desc.h"

#include <ostream>

#include "desc/attribute_storage.h"
#include "desc/name_index.h"
#include "desc/retire.h"
#include "desc/var_type.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using proto::VarType;
using ReaderTensors = google::protobuf::RepeatedPtrField<VarType::LoDTensorDesc>;

[[noreturn]] void ThrowHasNo(const proto::VarDesc& var, std::string_view what) {
  throw Error(Cat("variable ", Quote(var.name()), " is a ", VarType::Type_Name(var.type().type()),
                  ", which has no ", what));
}

const VarType::TensorDesc& RequireTensor(const proto::VarDesc& var) {
  const VarType::TensorDesc* tensor = TensorOf(var.type());
  if (!tensor) ThrowHasNo(var, "single shape or data type");
  return *tensor;
}

VarType::TensorDesc& RequireMutableTensor(proto::VarDesc& var) {
  RequireTensor(var);
  return *MutableTensorOf(*var.mutable_type());
}

const ReaderTensors& RequireReader(const proto::VarDesc& var) {
  if (var.type().type() != VarType::READER) ThrowHasNo(var, "list of tensors");
  return var.type().reader().lod_tensor();
}

ReaderTensors& ResizeReader(proto::VarDesc& var, size_t count) {
  RequireReader(var);
  ReaderTensors& tensors = *var.mutable_type()->mutable_reader()->mutable_lod_tensor();
  while (static_cast<size_t>(tensors.size()) > count) tensors.RemoveLast();
  while (static_cast<size_t>(tensors.size()) < count) tensors.Add();
  return tensors;
}

}  // namespace

VarDesc::VarDesc(std::string_view name) : VarDesc(proto::VarDesc::default_instance()) {
  message_->set_name(std::string(name));
  SetType(VarType::LOD_TENSOR);
}

VarDesc::VarDesc(const proto::VarDesc& message)
    : owned_(std::make_unique<proto::VarDesc>(message)), message_(owned_.get()) {}

VarDesc::VarDesc(const VarDesc& other) : VarDesc(*other.Proto()) {}

VarDesc::VarDesc(VarDesc&& other) noexcept : VarDesc(proto::VarDesc::default_instance()) {
  *this = std::move(other);
}

VarDesc::~VarDesc() = default;

VarDesc& VarDesc::operator=(const VarDesc& other) {
  if (this == &other) return *this;
  NameIndex* index = index_;
  if (index) index->Erase(this);
  if (Name() != other.Name()) Retire(*message_, Name(), "name", old_names_);
  *message_ = *other.message_;
  if (index) index->Insert(this);
  return *this;
}

VarDesc& VarDesc::operator=(VarDesc&& other) noexcept {
  if (!owned_ || !other.owned_ || this == &other) return *this = std::as_const(other);
  SetName(other.Name());
  if (!other.message_->has_name()) message_->clear_name();
  SwapAllBut("name", *message_, *other.message_);
  return *this;
}

proto::VarDesc* VarDesc::Proto() {
  if (index_) index_->StopTrusting(this);
  return message_;
}

void VarDesc::SetName(std::string name) {
  if (message_->has_name() && name == Name()) return;
  NameIndex* index = index_;
  if (index) index->Erase(this);
  Retire(*message_, Name(), "name", old_names_);
  message_->set_name(std::move(name));
  if (index) index->Insert(this);
}

std::vector<int64_t> VarDesc::GetShape() const {
  return RepeatedToVector(RequireTensor(*message_).dims());
}

void VarDesc::SetShape(const std::vector<int64_t>& dims) {
  VectorToRepeated(dims, RequireMutableTensor(*message_).mutable_dims());
}

DataType VarDesc::GetDataType() const { return RequireTensor(*message_).data_type(); }

void VarDesc::SetDataType(DataType type) { RequireMutableTensor(*message_).set_data_type(type); }

int32_t VarDesc::GetLoDLevel() const {
  const std::optional<int32_t> level = TryGetLoDLevel();
  if (!level) ThrowHasNo(*message_, "single LoD level");
  return *level;
}

void VarDesc::SetLoDLevel(int32_t level) {
  if (GetType() == VarType::LOD_TENSOR) {
    message_->mutable_type()->mutable_lod_tensor()->set_lod_level(level);
  } else if (GetType() == VarType::LOD_TENSOR_ARRAY) {
    message_->mutable_type()->mutable_tensor_array()->set_lod_level(level);
  } else {
    ThrowHasNo(*message_, "single LoD level");
  }
}

size_t VarDesc::ElementSize() const {
  const std::optional<size_t> size = pdesc::ElementSize(GetDataType());
  if (!size) throw Error(Cat(DataTypeName(GetDataType()), " has no fixed element size"));
  return *size;
}

const VarType::TensorDesc* VarDesc::Tensor() const { return TensorOf(message_->type()); }

absl::Span<const int64_t> VarDesc::Dims() const {
  const VarType::TensorDesc* tensor = Tensor();
  return tensor ? absl::Span<const int64_t>(tensor->dims()) : absl::Span<const int64_t>();
}

std::optional<DataType> VarDesc::TryGetDataType() const {
  const VarType::TensorDesc* tensor = Tensor();
  if (!tensor || !tensor->has_data_type()) return std::nullopt;
  return tensor->data_type();
}

std::optional<int32_t> VarDesc::TryGetLoDLevel() const {
  if (GetType() == VarType::LOD_TENSOR) return message_->type().lod_tensor().lod_level();
  if (GetType() == VarType::LOD_TENSOR_ARRAY) return message_->type().tensor_array().lod_level();
  return std::nullopt;
}

std::optional<int64_t> VarDesc::ByteSize() const {
  const std::optional<DataType> type = TryGetDataType();
  return type ? pdesc::ByteSize(*type, Dims()) : std::nullopt;
}

size_t VarDesc::GetTensorDescNum() const {
  return static_cast<size_t>(RequireReader(*message_).size());
}

void VarDesc::SetTensorDescNum(size_t count) {
  ResizeReader(*message_, 0);
  ResizeReader(*message_, count);
}

std::vector<std::vector<int64_t>> VarDesc::GetShapes() const {
  std::vector<std::vector<int64_t>> shapes;
  for (const auto& entry : RequireReader(*message_))
    shapes.push_back(RepeatedToVector(entry.tensor().dims()));
  return shapes;
}

void VarDesc::SetShapes(const std::vector<std::vector<int64_t>>& shapes) {
  auto entry = ResizeReader(*message_, shapes.size()).begin();
  for (const auto& dims : shapes)
    VectorToRepeated(dims, (entry++)->mutable_tensor()->mutable_dims());
}

std::vector<DataType> VarDesc::GetDataTypes() const {
  std::vector<DataType> types;
  for (const auto& entry : RequireReader(*message_)) types.push_back(entry.tensor().data_type());
  return types;
}

void VarDesc::SetDataTypes(const std::vector<DataType>& types) {
  auto entry = ResizeReader(*message_, types.size()).begin();
  for (const DataType type : types) (entry++)->mutable_tensor()->set_data_type(type);
}

std::vector<int32_t> VarDesc::GetLoDLevels() const {
  std::vector<int32_t> levels;
  for (const auto& entry : RequireReader(*message_)) levels.push_back(entry.lod_level());
  return levels;
}

void VarDesc::SetLoDLevels(const std::vector<int32_t>& levels) {
  auto entry = ResizeReader(*message_, levels.size()).begin();
  for (const int32_t level : levels) (entry++)->set_lod_level(level);
}

bool VarDesc::HasAttr(std::string_view name) const {
  return FindLastNamed(message_->attrs(), name) != nullptr;
}

std::vector<std::string> VarDesc::AttrNames() const { return SortedNames(message_->attrs()); }

Attribute VarDesc::GetAttr(std::string_view name) const {
  Attribute value = GetNullableAttr(name);
  if (!AttrTypeOf(value))
    throw Error(Cat("variable ", Quote(Name()), " has no readable attribute ", Quote(name)));
  return value;
}

Attribute VarDesc::GetNullableAttr(std::string_view name) const {
  const proto::VarDesc::Attr* attr = FindLastNamed(message_->attrs(), name);
  if (!attr || !attr->has_type()) return {};
  if (attr->type() == proto::INT) return attr->i();
  if (attr->type() == proto::STRING) return attr->s();
  if (attr->type() == proto::INTS) return RepeatedToVector(attr->ints());
  return {};
}

void VarDesc::SetAttr(std::string_view name, const Attribute& value) {
  proto::VarDesc::Attr attr;
  attr.set_name(std::string(name));
  if (const auto* integer = std::get_if<int32_t>(&value)) {
    attr.set_type(proto::INT);
    attr.set_i(*integer);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    attr.set_type(proto::STRING);
    attr.set_s(*text);
  } else if (const auto* list = std::get_if<std::vector<int32_t>>(&value)) {
    attr.set_type(proto::INTS);
    VectorToRepeated(*list, attr.mutable_ints());
  } else {
    throw Error(Cat("attribute ", Quote(name), " of a variable must be INT, STRING or INTS"));
  }
  SoleNamed(*message_->mutable_attrs(), attr.name()) = attr;
}

void VarDesc::RemoveAttr(std::string_view name) {
  EraseMessagesIf(*message_->mutable_attrs(), [&](const auto& a) { return a.name() == name; });
}

std::string VarDesc::ToString() const {
  std::string out = Cat(Printable(Name()), ": ", TypeToString(message_->type()));
  if (Persistable()) out += " persistable";
  if (NeedCheckFeed()) out += " need_check_feed";
  if (IsParameter()) out += " is_parameter";
  if (StopGradient()) out += " stop_gradient";
  for (const std::string& name : AttrNames()) {
    out += Cat(" ", Printable(name), "=", pdesc::ToString(GetNullableAttr(name)));
  }
  return out;
}

bool operator==(const VarDesc& a, const VarDesc& b) {
  if (a.Name() != b.Name() || !SameType(a.message_->type(), b.message_->type()) ||
      a.Persistable() != b.Persistable() || a.NeedCheckFeed() != b.NeedCheckFeed() ||
      a.IsParameter() != b.IsParameter() || a.StopGradient() != b.StopGradient()) {
    return false;
  }
  const std::vector<std::string> names = a.AttrNames();
  return names == b.AttrNames() && std::all_of(names.begin(), names.end(), [&](const auto& name) {
           return a.GetNullableAttr(name) == b.GetNullableAttr(name);
         });
}

std::ostream& operator<<(std::ostream& out, const VarDesc& var) { return out << var.ToString(); }

}  // namespace pdesc
