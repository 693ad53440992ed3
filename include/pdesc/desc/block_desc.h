#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "pdesc/desc/op_desc.h"
#include "pdesc/desc/pointer_range.h"
#include "pdesc/desc/var_desc.h"
#include "pdesc/framework.pb.h"

namespace pdesc {

class ProgramDesc;

inline constexpr int32_t kNoneBlockIndex = -1;

// The types in which a const block gives its ops. compat/paddle.h overloads these with mutable
// ones.
template <typename Op>
const Op* AsConstBlockGives(Op*);
template <typename Op>
std::vector<const Op*> AsConstBlockGives(std::vector<Op*>);

// A scope of variables and a sequence of ops. Only a ProgramDesc makes one.
//
// A pointer to a variable or an op stays valid for as long as the program does, even once the
// thing is removed; it then stands alone. Const methods may be called from many threads at once.
class BlockDesc {
 public:
  BlockDesc(const BlockDesc&) = delete;
  BlockDesc& operator=(const BlockDesc&) = delete;
  ~BlockDesc();

  const proto::BlockDesc* Proto() const { return message_; }
  void Flush() const {}  // The message is always current.
  const ProgramDesc* Program() const { return program_; }
  ProgramDesc* Program() { return program_; }

  int32_t ID() const { return message_->idx(); }
  int32_t Parent() const { return message_->parent_idx(); }
  void SetParent(int32_t index) { message_->set_parent_idx(index); }
  // For a gradient block: the block whose variables it reads.
  int32_t ForwardBlockID() const { return message_->forward_block_idx(); }
  void SetForwardBlockID(int32_t index) { message_->set_forward_block_idx(index); }
  // Null where there is no such block.
  const BlockDesc* ParentBlock() const;
  BlockDesc* ParentBlock();
  const BlockDesc* ForwardBlock() const;
  BlockDesc* ForwardBlock();

  // The variables of this block alone, in order of declaration. Var declares a missing one.
  // Where a name is declared twice, look-up gives the last.
  VarDesc* Var(std::string_view name);
  const VarDesc* FindVar(std::string_view name) const;
  VarDesc* FindVar(std::string_view name);
  bool HasVar(std::string_view name) const { return FindVar(name) != nullptr; }
  PointerRange<const VarDesc> Vars() const { return PointerRange<const VarDesc>(vars_); }
  PointerRange<VarDesc> Vars() { return PointerRange<VarDesc>(vars_); }
  std::vector<const VarDesc*> AllVars() const { return {vars_.begin(), vars_.end()}; }
  std::vector<VarDesc*> AllVars() { return vars_; }
  std::set<std::string> LocalVarNames() const;

  // Looks outwards, breadth first, trying a forward block before a parent. Cycles do no harm.
  const VarDesc* FindVarRecursive(std::string_view name) const;
  VarDesc* FindVarRecursive(std::string_view name);
  bool HasVarRecursive(std::string_view name) const { return FindVarRecursive(name) != nullptr; }
  VarDesc& FindRecursiveOrCreateVar(std::string_view name);

  // Renames a variable of this block in every op that sees it, in any block. Null if there is no
  // such variable. Throws, changing nothing, if the new name would clash with another variable.
  VarDesc* RenameVar(const std::string& old_name, const std::string& new_name);
  // Drops declarations; ops that name them are left alone.
  void RemoveVar(std::string_view name);
  void RemoveVarsIf(absl::FunctionRef<bool(const VarDesc&)> doomed);

  // An index or a range that is out of bounds throws.
  size_t OpSize() const { return ops_.size(); }
  template <typename T = OpDesc*, typename Given = decltype(AsConstBlockGives(T()))>
  Given Op(size_t index) const {
    return const_cast<BlockDesc*>(this)->Op(index);
  }
  OpDesc* Op(size_t index);
  PointerRange<const OpDesc> Ops() const { return PointerRange<const OpDesc>(ops_); }
  PointerRange<OpDesc> Ops() { return PointerRange<OpDesc>(ops_); }
  template <typename T = std::vector<OpDesc*>, typename Given = decltype(AsConstBlockGives(T()))>
  Given AllOps() const {
    return Given(ops_.begin(), ops_.end());
  }
  std::vector<OpDesc*> AllOps() { return ops_; }

  // Each adds a copy of `op`, and returns it.
  OpDesc* AppendOp(const OpDesc& op = {}) { return InsertOp(OpSize(), op); }
  OpDesc* PrependOp(const OpDesc& op = {}) { return InsertOp(0, op); }
  OpDesc* InsertOp(size_t index, const OpDesc& op = {});
  // Each takes over a free-standing op, which keeps its address.
  void AppendAllocatedOp(std::unique_ptr<OpDesc> op) { Adopt(OpSize(), std::move(op)); }
  void PrependAllocatedOp(std::unique_ptr<OpDesc> op) { Adopt(0, std::move(op)); }

  // Removes the ops in [begin, end). Variables stay.
  void RemoveOp(size_t begin, size_t end);
  void RemoveOpInternal(const OpDesc* op);
  void RemoveOpsIf(absl::FunctionRef<bool(const OpDesc&)> doomed);

  // Takes the variables of `other` that this block lacks, and its ops in place of this block's.
  // `other` is left empty.
  void MoveFrom(BlockDesc* other);

  std::string ToString() const;

  // The order of ops counts; the order of variables does not.
  friend bool operator==(const BlockDesc& a, const BlockDesc& b);
  friend std::ostream& operator<<(std::ostream& out, const BlockDesc& block);

 private:
  friend class BlockAccess;
  friend class ProgramDesc;

  BlockDesc(ProgramDesc* program, proto::BlockDesc* message);
  VarDesc* WrapVar(proto::VarDesc* message);
  OpDesc* WrapOp(proto::OpDesc* message);
  OpDesc* PlaceLastOp(size_t index, OpDesc* op);
  void Adopt(size_t index, std::unique_ptr<OpDesc> op);
  void Arrange(const std::vector<OpDesc*>& order);

  ProgramDesc* program_;
  proto::BlockDesc* message_;
  std::vector<VarDesc*> vars_;  // In the program's arena, parallel to the message's lists.
  std::vector<OpDesc*> ops_;
  std::unique_ptr<NameIndex> index_;
};

}  // namespace pdesc
