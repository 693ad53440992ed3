#pragma once

#include <cstdint>
#include <forward_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/types/span.h>

#include "pdesc/desc/attribute.h"
#include "pdesc/desc/data_type.h"
#include "pdesc/desc/error.h"
#include "pdesc/desc/repeated.h"
#include "pdesc/framework.pb.h"

namespace pdesc {

class NameIndex;

// The declaration of a variable: either free-standing, or a part of a block.
//
// What can be asked depends on the kind. The rest throws Error, as in Paddle:
//
//                                      shape, data type   LoD level   plural forms
//   LOD_TENSOR, LOD_TENSOR_ARRAY             yes             yes
//   SELECTED_ROWS, STRING, STRINGS,
//   VOCAB, SPARSE_COO, SPARSE_CSR            yes
//   READER                                                                yes
//
// Const methods may be called from many threads at once.
class VarDesc {
 public:
  // A LOD_TENSOR. It needs a data type before it can be saved.
  explicit VarDesc(std::string_view name);
  explicit VarDesc(const proto::VarDesc& message);

  // A copy is deep and free-standing. Moving from a variable that sits in a block copies it, and
  // assigning to one leaves it in its block.
  VarDesc(const VarDesc& other);
  VarDesc(VarDesc&& other) noexcept;
  VarDesc& operator=(const VarDesc& other);
  VarDesc& operator=(VarDesc&& other) noexcept;
  ~VarDesc();

  // The variable's only storage. The mutable pointer may be kept and written through at any time;
  // the price is that the block looks this variable up by scanning from then on.
  const proto::VarDesc* Proto() const { return message_; }
  proto::VarDesc* Proto();

  // The reference keeps its value through a later rename, as Paddle's copy does.
  const std::string& Name() const { return message_->name(); }
  // Leaves the ops that use the variable alone; BlockDesc::RenameVar does not.
  void SetName(std::string name);

  VarKind GetType() const { return message_->type().type(); }
  void SetType(VarKind kind) { message_->mutable_type()->set_type(kind); }

  // Unset, they read as no dimensions, BOOL and 0.
  std::vector<int64_t> GetShape() const;
  void SetShape(const std::vector<int64_t>& dims);
  DataType GetDataType() const;
  void SetDataType(DataType type);
  int32_t GetLoDLevel() const;
  void SetLoDLevel(int32_t level);
  size_t ElementSize() const;

  // These never throw and never copy. Tensor() is null for a kind without a shape.
  const proto::VarType::TensorDesc* Tensor() const;
  absl::Span<const int64_t> Dims() const;
  std::optional<DataType> TryGetDataType() const;
  std::optional<int32_t> TryGetLoDLevel() const;
  // Nothing if a dimension or the data type is unknown, or the size does not fit.
  std::optional<int64_t> ByteSize() const;

  // The tensors of a reader. SetTensorDescNum starts again with empty ones. The other setters
  // grow or shrink the list to the count given, and keep what else is known of each tensor.
  size_t GetTensorDescNum() const;
  void SetTensorDescNum(size_t count);
  std::vector<std::vector<int64_t>> GetShapes() const;
  void SetShapes(const std::vector<std::vector<int64_t>>& shapes);
  std::vector<DataType> GetDataTypes() const;
  void SetDataTypes(const std::vector<DataType>& types);
  std::vector<int32_t> GetLoDLevels() const;
  void SetLoDLevels(const std::vector<int32_t>& levels);

  // Paddle 3's names for the LoD accessors.
  int32_t GetLegacyLoDLevel() const { return GetLoDLevel(); }
  void SetLegacyLoDLevel(int32_t level) { SetLoDLevel(level); }
  std::vector<int32_t> GetLegacyLoDLevels() const { return GetLoDLevels(); }
  void SetLegacyLoDLevels(const std::vector<int32_t>& levels) { SetLoDLevels(levels); }

  bool Persistable() const { return message_->persistable(); }
  void SetPersistable(bool value) { message_->set_persistable(value); }
  bool NeedCheckFeed() const { return message_->need_check_feed(); }
  void SetNeedCheckFeed(bool value) { message_->set_need_check_feed(value); }

  bool IsParameter() const { return message_->is_parameter(); }
  void SetIsParameter(bool value) { message_->set_is_parameter(value); }
  bool HasIsParameter() const { return message_->has_is_parameter(); }
  void ClearIsParameter() { message_->clear_is_parameter(); }

  bool StopGradient() const { return message_->stop_gradient(); }
  void SetStopGradient(bool value) { message_->set_stop_gradient(value); }
  bool HasStopGradient() const { return message_->has_stop_gradient(); }
  void ClearStopGradient() { message_->clear_stop_gradient(); }

  // A variable's attributes are INT, STRING or INTS. Setting another type throws, and so does
  // GetAttr of a missing name, where GetNullableAttr gives "none".
  bool HasAttr(std::string_view name) const;
  std::vector<std::string> AttrNames() const;  // Sorted.
  Attribute GetAttr(std::string_view name) const;
  Attribute GetNullableAttr(std::string_view name) const;
  void SetAttr(std::string_view name, const Attribute& value);
  void RemoveAttr(std::string_view name);

  // "w: float32 [3, 4] persistable".
  std::string ToString() const;

  // By meaning: an absent field equals its default, the order of attributes does not count, and
  // neither does what an earlier kind left behind.
  friend bool operator==(const VarDesc& a, const VarDesc& b);
  friend std::ostream& operator<<(std::ostream& out, const VarDesc& var);
  template <typename H>
  friend H AbslHashValue(H state, const VarDesc& var) {
    return H::combine(std::move(state), var.Name(), var.GetType(), var.Dims(), var.Persistable());
  }

 private:
  friend class BlockDesc;
  friend class NameIndex;

  explicit VarDesc(proto::VarDesc* in_block) : message_(in_block) {}

  std::unique_ptr<proto::VarDesc> owned_;  // Null in a block.
  proto::VarDesc* message_;
  std::forward_list<std::unique_ptr<google::protobuf::Message>> old_names_;  // Empty in a block.
  NameIndex* index_ = nullptr;  // The block's, for as long as it must hear of a new name.
  uint64_t serial_ = 0;         // Rises in order of declaration.
};

}  // namespace pdesc
