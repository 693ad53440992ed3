#include "passes/simplify/work.h"

#include "graph/dead_code.h"
#include "model/model_access.h"
#include "ops/fold.h"
#include "pdesc/io/program_io.h"

namespace pdesc {
namespace {

// The graph is this round's own.
Value& Editable(const ops::Operand& value) {
  return const_cast<Value&>(static_cast<const Value&>(value));
}

bool IsInUnknownRegion(const Value& value) {
  for (const Node* owner = value.region->owner; owner; owner = owner->region->owner) {
    if (owner->role == Role::kUnknownRegions) return true;
  }
  return false;
}

bool HasNoOtherEffect(const Node& node) {
  if (node.role != Role::kCompute)
    return node.role == Role::kConstant || node.role == Role::kPack || node.role == Role::kUnpack;
  return node.def && !node.results.empty() && !OverwrittenBy(*node.op);
}

}  // namespace

bool IsCalibrated(const Node& node) {
  return std::ranges::any_of(node.op->Proto()->attrs(), [](const proto::OpDesc::Attr& attr) {
    return attr.name() == "out_threshold" || attr.name() == "quantization_type" ||
           attr.name() == "weight_scale";
  });
}

Simplification::Simplification(Graph& source, const Weights* stored, Savings& counts)
    : graph(source), weights(stored), savings(counts) {
  writes_.reserve(graph.values().size());
  for (const Value& value : graph.values()) {
    writes_[value.var].push_back(&value);
    if (!value.producer || value.producer->role != Role::kOutput)
      passed_on_.insert(value.sources.begin(), value.sources.end());
    if (IsInUnknownRegion(value)) passed_on_.insert(&value);
  }
  for (const Node* node : graph.nodes()) {
    for (const Use& use : node->operands) {
      if (node->role == Role::kOutput) outputs_.insert(use.value);
      if (node->role >= Role::kYield && use.kind != Use::kListed) passed_on_.insert(use.value);
    }
  }
  for (const BlockDesc& block : graph.program().Blocks()) {
    const BlockDesc* outer = block.ID() > 0 ? block.ParentBlock() : nullptr;
    if (!outer) continue;
    for (const VarDesc& var : block.Vars()) {
      if (outer->HasVarRecursive(var.Name())) shadowed_.insert(var.Name());
    }
  }
}

bool Simplification::IsPlain(const Value& value) const {
  // Paddle 2's jit.load finds an output of such a name only by the scale op that writes it.
  if (outputs_.contains(&value) && value.var->Name().starts_with("save_infer_model/scale_") &&
      value.producer && value.producer->op->Type() == "scale")
    return false;
  return value.var && value.var->GetType() == proto::VarType::LOD_TENSOR &&
         writes_.at(value.var).size() == 1 && !IsPassedOn(value) && !value.is_undefined() &&
         !shadowed_.contains(value.var->Name());
}

bool Simplification::IsStillRead(const Value& value) const {
  return std::ranges::any_of(value.users,
                             [&](const Node* user) { return StillReads(*user, value); });
}

bool Simplification::Lasts(const Value& value, const Node& reader,
                           absl::Span<const Node* const> skipped) const {
  if (!value.var) return false;
  const std::vector<const Value*>& writes = writes_.at(value.var);
  for (auto next = std::ranges::upper_bound(writes, value.order, {}, &Value::order);
       next != writes.end() && (*next)->order < reader.order; ++next) {
    if (!std::ranges::binary_search(skipped, (*next)->producer->order, {}, &Node::order))
      return false;
  }
  return true;
}

bool Simplification::CanForward(const Value& old, const Value& other) const {
  if (!IsPlain(old) || !IsPlain(other) || old.fact.type != other.fact.type ||
      (old.var->Persistable() && !old.is_weight()))
    return false;
  return !outputs_.contains(&old) ||
         (!outputs_.contains(&other) && other.producer && other.producer->role == Role::kCompute &&
          !other.var->Persistable() && old.var->Name() != other.var->Name());
}

void Simplification::Forward(const Value& old, const Value& other) {
  editor();
  if (outputs_.contains(&old)) {
    outputs_.insert(&other);
    renames_[other.var->Name()] = old.var->Name();
  } else {
    renames_[old.var->Name()] = other.var->Name();
  }
  Value* value = &Editable(other);
  for (const Node* user : old.users) {
    if (!StillReads(*user, old)) continue;
    for (Use& use : const_cast<Node*>(user)->operands)
      use.value = use.value == &old ? value : use.value;
    if (user->role == Role::kPack && user->results[0].value)
      std::ranges::replace(user->results[0].value->elements, &Editable(old), value);
    AddReader(*user, value);
  }
  Editable(old).users.clear();
}

void Simplification::AddReader(const Node& node, const ops::Operand* tensor) {
  Value& value = Editable(*tensor);
  no_longer_read_.erase({&node, &value});
  // One that is listed twice only makes a rule more careful.
  if (value.users.empty() || value.users.back() != &node) value.users.push_back(&node);
  value.is_read = true;
}

void Simplification::Store(const Value& constant) {
  renames_[constant.var->Name()] = AddWeight(constant, ops::ArrayOf(&constant))->var->Name();
  if (constant.producer) Remove(*constant.producer);
}

const ops::Operand* Simplification::AddWeight(const Value& named_after, Array array) {
  const ops::Operand* weight =
      editor().AddWeight(named_after.var->Name(), Fact::Of(array.type, array.dims));
  absl::StatusOr<Weight> record =
      Weight::Dense(array.type, Shape(array.dims), std::move(array.data));
  if (!record.ok()) throw Unreadable{record.status()};
  added_.emplace(weight->var->Name(), *std::move(record));
  return weight;
}

void Simplification::Reread(const Node& node, const Value& old, const ops::Operand* other) {
  // The op still has the name that it read before any was forwarded.
  for (const Use& use : node.operands) {
    if (use.value == &old)
      editor().OpFor(node).RenameInput(std::string(use.name), other->var->Name());
  }
  no_longer_read_.emplace(&node, &old);
  if (writes_.contains(other->var)) AddReader(node, other);
}

bool Simplification::Replace(const Node& node, const ops::Operands& reads, Rewrite rewrite) {
  const bool had_changes = has_changes();
  if (editor().Replace(node, rewrite)) {
    if (!had_changes) editor_.reset();
    return false;
  }
  replaced_.insert(&node);
  for (const Use& use : node.operands) no_longer_read_.emplace(&node, use.value);
  for (const ops::Operand* tensor : reads) {
    if (std::ranges::count(node.operands, tensor, &Use::value) == 0) AddReader(node, tensor);
    no_longer_read_.erase({&node, &Editable(*tensor)});
  }
  return true;
}

bool Simplification::RemoveIfUnread(const Node& node) {
  bool is_read = false;
  for (const Use& use : node.results) {
    if (!use.value) continue;
    auto& users = use.value->users;
    users.erase(std::remove_if(users.begin(), users.end(),
                               [&](const Node* user) { return !StillReads(*user, *use.value); }),
                users.end());
    is_read |= !users.empty() || IsPassedOn(*use.value);
  }
  if (is_read || IsRemoved(node) || !HasNoOtherEffect(node)) return false;
  Remove(node);
  return true;
}

absl::StatusOr<Model> Simplification::Finish(const Model& source) && {
  editor().Commit();
  for (auto& [from, to] : renames_) {
    for (auto next = renames_.find(to); next != renames_.end(); next = renames_.find(to))
      to = next->second;
  }
  editor().RenameUses(renames_);
  editor().ListCaptures();
  ProgramDesc& program = editor().program();
  RemoveDead(program, Dead::kAll);
  if (!weights) return source.WithProgram(std::move(program));
  Weights kept;
  for (const std::string& name : DeclaredWeightNames(program)) {
    const auto added = added_.find(name);
    kept.emplace(name, added != added_.end() ? added->second : weights->at(name));
  }
  return ModelAccess::Derive(source, std::move(program), kept);
}

}  // namespace pdesc
