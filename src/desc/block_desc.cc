#include "pdesc/desc/block_desc.h"

#include <algorithm>
#include <ostream>

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include "desc/name_index.h"
#include "pdesc/desc/program_desc.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using google::protobuf::Arena;

// A wrapper that sits in a block owns nothing, so the arena need not destroy it.
template <typename Wrapper>
void* RoomFor(Arena* arena) {
  static_assert(alignof(Wrapper) <= alignof(uint64_t));
  return Arena::CreateArray<uint64_t>(arena, (sizeof(Wrapper) + 7) / 8);
}

// Takes the picked wrappers and their messages out of the two lists. Both live on in the arena.
template <typename Wrapper, typename Messages, typename Doomed>
std::vector<Wrapper*> Detach(std::vector<Wrapper*>& wrappers, Messages& messages, Doomed doomed) {
  // Ask first: the predicate may look at the block.
  std::vector<bool> picked;
  picked.reserve(wrappers.size());
  for (const Wrapper* wrapper : wrappers) picked.push_back(doomed(*wrapper));
  std::vector<Wrapper*> detached;
  size_t kept = 0;
  for (size_t i = 0; i < wrappers.size(); ++i) {
    if (picked[i]) {
      detached.push_back(wrappers[i]);
    } else {
      messages.SwapElements(static_cast<int>(i), static_cast<int>(kept));
      wrappers[kept++] = wrappers[i];
    }
  }
  wrappers.resize(kept);
  while (static_cast<size_t>(messages.size()) > kept) messages.UnsafeArenaReleaseLast();
  return detached;
}

void RequireIndex(const BlockDesc& block, size_t index, size_t end) {
  if (index >= end) {
    throw Error(Cat("op index ", index, " is out of range: block ", block.ID(), " has ",
                    Counted(block.OpSize(), "op")));
  }
}

const BlockDesc* BlockAt(const ProgramDesc& program, int32_t index) {
  return index < 0 || static_cast<size_t>(index) >= program.Size()
             ? nullptr
             : &program.Blocks()[static_cast<size_t>(index)];
}

bool Mentions(BlockDesc& block, const std::string& name) {
  bool found = false;
  for (OpDesc& op : block.Ops())
    op.EditVarNames([&](const std::string& used) { found |= used == name; });
  return found;
}

}  // namespace

BlockDesc::BlockDesc(ProgramDesc* program, proto::BlockDesc* message)
    : program_(program), message_(message), index_(std::make_unique<NameIndex>()) {
  vars_.reserve(static_cast<size_t>(message->vars_size()));
  index_->Reserve(vars_.capacity());
  for (proto::VarDesc& var : *message->mutable_vars()) WrapVar(&var);
  ops_.reserve(static_cast<size_t>(message->ops_size()));
  for (proto::OpDesc& op : *message->mutable_ops()) ops_.push_back(WrapOp(&op));
}

BlockDesc::~BlockDesc() = default;

VarDesc* BlockDesc::WrapVar(proto::VarDesc* message) {
  auto* var = new (RoomFor<VarDesc>(program_->arena_.get())) VarDesc(message);
  vars_.push_back(var);
  index_->Add(var);
  return var;
}

OpDesc* BlockDesc::WrapOp(proto::OpDesc* message) {
  return new (RoomFor<OpDesc>(program_->arena_.get())) OpDesc(this, message);
}

const BlockDesc* BlockDesc::ParentBlock() const { return BlockAt(*program_, Parent()); }
BlockDesc* BlockDesc::ParentBlock() { return const_cast<BlockDesc*>(BlockAt(*program_, Parent())); }
const BlockDesc* BlockDesc::ForwardBlock() const { return BlockAt(*program_, ForwardBlockID()); }
BlockDesc* BlockDesc::ForwardBlock() {
  return const_cast<BlockDesc*>(BlockAt(*program_, ForwardBlockID()));
}

VarDesc* BlockDesc::Var(std::string_view name) {
  if (VarDesc* found = FindVar(name)) return found;
  proto::VarDesc* message = message_->add_vars();
  message->set_name(std::string(name));
  message->mutable_type()->set_type(proto::VarType::LOD_TENSOR);
  return WrapVar(message);
}

const VarDesc* BlockDesc::FindVar(std::string_view name) const { return index_->Find(name); }
VarDesc* BlockDesc::FindVar(std::string_view name) { return index_->Find(name); }

std::set<std::string> BlockDesc::LocalVarNames() const {
  std::set<std::string> names;
  for (const VarDesc* var : vars_) names.insert(var->Name());
  return names;
}

const VarDesc* BlockDesc::FindVarRecursive(std::string_view name) const {
  if (name == kEmptyVarName) return nullptr;
  if (const VarDesc* own = FindVar(name)) return own;  // Nearly always, and it needs no queue.
  absl::InlinedVector<const BlockDesc*, 8> queue = {this};
  absl::flat_hash_set<const BlockDesc*> queued;
  for (size_t i = 0; i < queue.size(); ++i) {
    const BlockDesc* block = queue[i];
    for (const BlockDesc* next : {block->ForwardBlock(), block->ParentBlock()}) {
      if (!next || !queued.insert(next).second) continue;
      if (const VarDesc* found = next->FindVar(name)) return found;
      queue.push_back(next);
    }
  }
  return nullptr;
}

VarDesc* BlockDesc::FindVarRecursive(std::string_view name) {
  return const_cast<VarDesc*>(std::as_const(*this).FindVarRecursive(name));
}

VarDesc& BlockDesc::FindRecursiveOrCreateVar(std::string_view name) {
  VarDesc* found = FindVarRecursive(name);
  return found ? *found : *Var(name);
}

VarDesc* BlockDesc::RenameVar(const std::string& old_name, const std::string& new_name) {
  VarDesc* var = FindVar(old_name);
  if (!var || old_name == new_name) return var;
  // Copies, since the arguments may be names that are about to change.
  const std::array<std::string, 2> names = {old_name, new_name};
  const auto& [from, to] = names;
  std::vector<BlockDesc*> scope;
  for (BlockDesc& block : program_->Blocks()) {
    if (&block != this && block.FindVarRecursive(from) != var) continue;
    if (block.HasVarRecursive(to) || Mentions(block, to)) {
      throw Error(Cat("cannot rename ", Quote(from), " to ", Quote(to), ": block ", block.ID(),
                      " already uses that name"));
    }
    scope.push_back(&block);
  }
  for (BlockDesc* block : scope) {
    for (OpDesc& op : block->Ops()) op.Rename(from, to);
  }
  for (auto* arguments :
       {message_->mutable_pir_arguments(), message_->mutable_pir_keyword_arguments()}) {
    for (proto::PirArgument& argument : *arguments) {
      if (argument.name() == from) argument.set_name(to);
    }
  }
  while (VarDesc* declaration = FindVar(from)) declaration->SetName(to);
  return var;
}

void BlockDesc::RemoveVar(std::string_view name) {
  RemoveVarsIf([&](const VarDesc& var) { return var.Name() == name; });
}

void BlockDesc::RemoveVarsIf(absl::FunctionRef<bool(const VarDesc&)> doomed) {
  for (VarDesc* var : Detach(vars_, *message_->mutable_vars(), doomed)) index_->Erase(var);
}

OpDesc* BlockDesc::Op(size_t index) {
  RequireIndex(*this, index, OpSize());
  return ops_[index];
}

OpDesc* BlockDesc::InsertOp(size_t index, const OpDesc& op) {
  RequireIndex(*this, index, OpSize() + 1);
  OpDesc* added = WrapOp(message_->add_ops());
  *added = op;
  return PlaceLastOp(index, added);
}

void BlockDesc::Adopt(size_t index, std::unique_ptr<OpDesc> op) {
  // The message stays on the heap with its wrapper, and the arena deletes both.
  OpDesc* adopted = op.release();
  program_->arena_->Own(adopted);
  program_->arena_->Own(adopted->owned_.release());
  adopted->block_ = this;
  message_->mutable_ops()->UnsafeArenaAddAllocated(adopted->message_);
  PlaceLastOp(index, adopted);
}

OpDesc* BlockDesc::PlaceLastOp(size_t index, OpDesc* op) {
  auto& messages = *message_->mutable_ops();
  const auto at = static_cast<std::ptrdiff_t>(index);
  std::rotate(messages.pointer_begin() + at, messages.pointer_end() - 1, messages.pointer_end());
  ops_.insert(ops_.begin() + at, op);
  return op;
}

void BlockDesc::Arrange(const std::vector<OpDesc*>& order) {
  auto& messages = *message_->mutable_ops();
  for (OpDesc* op : ops_) op->block_ = nullptr;
  while (!messages.empty()) messages.UnsafeArenaReleaseLast();
  ops_ = order;
  for (OpDesc* op : ops_) {
    op->block_ = this;
    messages.UnsafeArenaAddAllocated(op->message_);
  }
}

void BlockDesc::RemoveOp(size_t begin, size_t end) {
  RequireIndex(*this, end, OpSize() + 1);
  RequireIndex(*this, begin, end + 1);
  size_t index = 0;
  RemoveOpsIf([&](const OpDesc&) { return ++index > begin && index <= end; });
}

void BlockDesc::RemoveOpInternal(const OpDesc* op) {
  RemoveOpsIf([&](const OpDesc& candidate) { return &candidate == op; });
}

void BlockDesc::RemoveOpsIf(absl::FunctionRef<bool(const OpDesc&)> doomed) {
  for (OpDesc* op : Detach(ops_, *message_->mutable_ops(), doomed)) op->block_ = nullptr;
}

void BlockDesc::MoveFrom(BlockDesc* other) {
  if (other == this) return;
  for (const VarDesc* var : other->vars_) {
    if (!HasVar(var->Name())) *Var(var->Name()) = *other->FindVar(var->Name());
  }
  RemoveOp(0, OpSize());
  for (const OpDesc* op : other->ops_) AppendOp(*op);
  other->RemoveOp(0, other->OpSize());
  other->RemoveVarsIf([](const VarDesc&) { return true; });
}

std::string BlockDesc::ToString() const {
  std::string out = Cat("block ", ID());
  if (Parent() != kNoneBlockIndex) out += Cat(", parent ", Parent());
  if (ForwardBlockID() != kNoneBlockIndex) out += Cat(", forward ", ForwardBlockID());
  for (const auto& argument : message_->pir_arguments())
    out += ", takes " + Printable(argument.name());
  out += "\n";
  for (const VarDesc* var : vars_) out += Cat("  var ", var->ToString(), "\n");
  for (const OpDesc* op : ops_) out += Cat("  ", op->ToString(), "\n");
  return out;
}

bool operator==(const BlockDesc& a, const BlockDesc& b) {
  const auto declares_all = [](const BlockDesc& block, const BlockDesc& other) {
    return std::all_of(other.vars_.begin(), other.vars_.end(), [&](const VarDesc* var) {
      const VarDesc* twin = block.FindVar(var->Name());
      return twin && *twin == *other.FindVar(var->Name());
    });
  };
  const auto& arguments = a.message_->pir_arguments();
  const auto same_name = [](const auto& x, const auto& y) { return x.name() == y.name(); };
  return std::equal(arguments.begin(), arguments.end(), b.message_->pir_arguments().begin(),
                    b.message_->pir_arguments().end(), same_name) &&
         a.ID() == b.ID() && a.Parent() == b.Parent() && a.ForwardBlockID() == b.ForwardBlockID() &&
         declares_all(a, b) && declares_all(b, a) &&
         std::equal(a.Ops().begin(), a.Ops().end(), b.Ops().begin(), b.Ops().end());
}

std::ostream& operator<<(std::ostream& out, const BlockDesc& block) {
  return out << block.ToString();
}

}  // namespace pdesc
