#pragma once

#include <atomic>
#include <concepts>
#include <iosfwd>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

#include "pdesc/desc/attribute.h"
#include "pdesc/desc/error.h"
#include "pdesc/desc/repeated.h"
#include "pdesc/framework.pb.h"

namespace pdesc {

class BlockDesc;
class VarDesc;

// Slot name to the names of the variables in it.
using VariableNameMap = std::map<std::string, std::vector<std::string>, std::less<>>;

// An argument that stands for no variable.
inline constexpr std::string_view kEmptyVarName = "@EMPTY@";

// A map as an op held it at one moment.
template <typename Map>
struct Snapshot : Map {
  // The ends of all snapshots are equal, so a loop that asks the op for end() each time may edit
  // it.
  class const_iterator : public Map::const_iterator {
    using Base = typename Map::const_iterator;

   public:
    const_iterator() = default;
    const_iterator(Base at) : Base(at) {}
    const_iterator(typename Map::iterator at) : Base(at) {}
    const_iterator(Base at, const Map& map) : Base(at), map_(&map) {}
    const_iterator& operator++() { return Base::operator++(), *this; }
    const_iterator& operator--() { return Base::operator--(), *this; }
    const_iterator operator++(int) { return std::exchange(*this, std::next(*this)); }
    const_iterator operator--(int) { return std::exchange(*this, std::prev(*this)); }
    bool operator==(const std::same_as<const_iterator> auto& other) const {
      return base() == other.base() || (AtEnd() && other.AtEnd());
    }

   private:
    const Base& base() const { return *this; }
    bool AtEnd() const { return map_ && base() == map_->end(); }

    const Map* map_ = nullptr;
  };

  using Map::Map;
  Snapshot() = default;
  Snapshot(Map map) : Map(std::move(map)) {}
  using Map::operator=;
  using Map::operator[];
  // Empty for a key that is missing.
  const typename Map::mapped_type& operator[](std::string_view key) const {
    static const typename Map::mapped_type missing;
    return this->contains(key) ? this->find(key)->second : missing;
  }

  const_iterator begin() const { return {Map::begin(), *this}; }
  const_iterator end() const { return {Map::end(), *this}; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  const_iterator find(std::string_view key) const { return {Map::find(key), *this}; }
  const_iterator lower_bound(std::string_view key) const { return {Map::lower_bound(key), *this}; }
  const_iterator upper_bound(std::string_view key) const { return {Map::upper_bound(key), *this}; }
  // A copy is an ordinary map.
  auto begin() { return Map::begin(); }
  auto end() { return Map::end(); }
  auto find(std::string_view key) { return Map::find(key); }
  auto lower_bound(std::string_view key) { return Map::lower_bound(key); }
  auto upper_bound(std::string_view key) { return Map::upper_bound(key); }
};

// How Paddle spells the value of a BLOCK, BLOCKS, VAR or VARS attribute.
template <typename T>
concept DescPointers = std::same_as<T, BlockDesc*> || std::same_as<T, std::vector<BlockDesc*>> ||
                       std::same_as<T, VarDesc*> || std::same_as<T, std::vector<VarDesc*>>;

// One operation: a type, slots of input and output variables, and attributes. Where a file repeats
// a slot or an attribute, the last one counts, as in Paddle.
//
// A reference from a getter is valid for as long as the op is, whatever is done to the op. One to a
// slot's names follows later edits of that slot. One to the type or to a whole map keeps the value
// that it had.
//
// Copying, moving and threads are as for VarDesc.
class OpDesc {
 public:
  OpDesc();
  explicit OpDesc(std::string_view type, const VariableNameMap& inputs = {},
                  const VariableNameMap& outputs = {}, const AttributeMap& attrs = {});
  explicit OpDesc(const proto::OpDesc& message);
  // These stand alone too, but look up variables and blocks as an op of `block` would.
  explicit OpDesc(BlockDesc* block) : OpDesc() { block_ = block; }
  OpDesc(const OpDesc& other, BlockDesc* block) : OpDesc(other) { block_ = block; }
  OpDesc(const proto::OpDesc& message, BlockDesc* block) : OpDesc(message) { block_ = block; }

  OpDesc(const OpDesc& other);
  OpDesc(OpDesc&& other) noexcept;
  OpDesc& operator=(const OpDesc& other);
  OpDesc& operator=(OpDesc&& other) noexcept;
  ~OpDesc();
  void CopyFrom(const OpDesc& other) { *this = other; }

  const proto::OpDesc* Proto() const { return message_; }
  proto::OpDesc* Proto();
  void Flush() const {}  // The message is always current.

  // Null for an op that was removed, or was made without a block.
  const BlockDesc* Block() const { return block_; }
  BlockDesc* Block() { return block_; }

  const std::string& Type() const { return message_->type(); }
  void SetType(std::string type);
  bool IsTarget() const { return message_->is_target(); }
  void SetIsTarget(bool value) { message_->set_is_target(value); }

  // Input and Output throw for a missing slot; the OrEmpty forms take it for an empty one.
  // Lists are sorted by slot name, and numbered slots by number.
  bool HasInput(std::string_view slot) const;
  const std::vector<std::string>& Input(std::string_view slot) const;
  const std::vector<std::string>& InputOrEmpty(std::string_view slot) const;
  void SetInput(std::string_view slot, const std::vector<std::string>& names);
  void RemoveInput(std::string_view slot);
  const Snapshot<VariableNameMap>& Inputs() const&;
  Snapshot<VariableNameMap> Inputs() const&& { return Inputs(); }
  std::vector<std::string> InputNames() const;
  // `with_attr_var` adds the variables of VAR and VARS attributes.
  std::vector<std::string> InputArgumentNames(bool with_attr_var = false) const;

  bool HasOutput(std::string_view slot) const;
  const std::vector<std::string>& Output(std::string_view slot) const;
  const std::vector<std::string>& OutputOrEmpty(std::string_view slot) const;
  void SetOutput(std::string_view slot, const std::vector<std::string>& names);
  void RemoveOutput(std::string_view slot);
  const Snapshot<VariableNameMap>& Outputs() const&;
  Snapshot<VariableNameMap> Outputs() const&& { return Outputs(); }
  std::vector<std::string> OutputNames() const;
  std::vector<std::string> OutputArgumentNames() const;

  // For a missing attribute FindAttr gives null, GetNullableAttr "none" and GetAttrIfExists T();
  // the other getters throw. So does a getter of the wrong type: nothing is converted.
  bool HasAttr(std::string_view name) const { return FindAttr(name) != nullptr; }
  const proto::OpDesc::Attr* FindAttr(std::string_view name) const;
  std::vector<std::string> AttrNames() const;  // Sorted.
  proto::AttrType GetAttrType(std::string_view name) const;
  Attribute GetAttr(std::string_view name) const;
  Attribute GetNullableAttr(std::string_view name) const;
  template <typename T>
  T GetAttr(std::string_view name) const {
    Attribute value = GetAttr(name);
    if (T* typed = std::get_if<T>(&value)) return std::move(*typed);
    ThrowWrongType(name, T());
  }
  // These are looked up through Block(), and throw if they are not found.
  template <DescPointers T>
  T GetAttr(std::string_view name) const;
  template <typename T>
  T GetAttrIfExists(std::string_view name) const {
    return HasAttr(name) ? GetAttr<T>(name) : T();
  }

  // Setting "none" removes the attribute.
  void SetAttr(std::string_view name, const Attribute& value);
  template <DescPointers T>
  void SetAttr(std::string_view name, const T& value);
  template <typename T>
  void SetPlainAttr(std::string_view name, const T& value) {
    SetAttr(name, value);
  }
  void RemoveAttr(std::string_view name);
  const Snapshot<AttributeMap>& GetAttrMap() const&;
  Snapshot<AttributeMap> GetAttrMap() const&& { return GetAttrMap(); }
  void SetAttrMap(const AttributeMap& attrs);

  void SetBlockAttr(std::string_view name, const BlockDesc* block);
  void SetBlocksAttr(std::string_view name, const std::vector<BlockDesc*>& blocks);
  int GetBlockAttrId(std::string_view name) const { return GetAttr<BlockRef>(name).index; }
  std::vector<int> GetBlocksAttrIds(std::string_view name) const;
  // The blocks of every BLOCK and BLOCKS attribute, whatever its name.
  std::vector<int> SubBlockIds() const;

  void SetVarAttr(std::string_view name, const VarDesc* var);
  void SetVarsAttr(std::string_view name, const std::vector<VarDesc*>& vars);

  // These replace the name of a variable, not of a slot. Rename also reaches every attribute that
  // holds variable names; RenameInput and RenameOutput reach those that belong to their side.
  void Rename(const std::string& old_name, const std::string& new_name);
  void RenameInput(const std::string& old_name, const std::string& new_name);
  void RenameOutput(const std::string& old_name, const std::string& new_name);
  // Shows `edit` every name that Rename would look at, once each.
  void EditVarNames(absl::FunctionRef<void(std::string&)> edit);

  // "Out=y = scale(X=x) {bias=0, scale=2}", without bookkeeping such as the call stack.
  std::string ToString() const;

  // By meaning: the order of slots and attributes does not count, an empty slot equals a missing
  // one, and NaN equals NaN.
  friend bool operator==(const OpDesc& a, const OpDesc& b);
  friend std::ostream& operator<<(std::ostream& out, const OpDesc& op);
  template <typename H>
  friend H AbslHashValue(H state, const OpDesc& op) {
    return H::combine(std::move(state), op.Type(), op.OutputArgumentNames());
  }

 private:
  friend class BlockDesc;

  class Loans;

  OpDesc(BlockDesc* block, proto::OpDesc* in_block) : message_(in_block), block_(block) {}
  Loans& loans() const;
  void Edited();
  [[noreturn]] void ThrowWrongType(std::string_view name, const Attribute& wanted) const;

  std::unique_ptr<proto::OpDesc> owned_;  // Null in a block.
  proto::OpDesc* message_;
  BlockDesc* block_ = nullptr;
  mutable std::atomic<Loans*> loans_ = nullptr;  // What getters have referred to, if anything.
};

}  // namespace pdesc
