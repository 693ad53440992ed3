// What graph.h offers beyond building the graph.

#include <set>

#include <absl/container/flat_hash_set.h>

#include "desc/pir_names.h"
#include "desc/ports.h"
#include "graph/graph.h"
#include "support/status.h"

namespace pdesc {

std::string NameOfWeight(const Value& weight) {
  const bool is_named = weight.producer && weight.producer->role == Role::kWeight;
  return is_named ? PirNameOf(*weight.producer->op) : weight.var->Name();
}

bool Value::is_weight() const {
  return var && var->Persistable() && (!producer || producer->role == Role::kWeight);
}

bool Node::HasType(std::string_view type) const {
  return op->Type() == type || ShortType(*op) == type ||
         (spelling && (spelling->name == type || def->name == type));
}

const Node& Node::outermost() const {
  const Node* node = this;
  while (node->region->owner) node = node->region->owner;
  return *node;
}

std::vector<const Node*> WritersOf(const Value& value) {
  if (value.sources.empty() && value.kind == Value::kResult) return {value.producer};
  std::vector<const Node*> writers;
  std::vector<const Value*> stack = {&value};
  absl::flat_hash_set<const Value*> seen = {&value};
  while (!stack.empty()) {
    const Value* next = stack.back();
    stack.pop_back();
    const auto names = [&](const Use& use) {
      return use.value == next && use.kind != Use::kImplied;
    };
    if (next->kind == Value::kOverwrite ||
        (next->kind == Value::kResult && std::ranges::any_of(next->producer->results, names)))
      writers.push_back(next->producer);
    for (const Value* source : next->sources) {
      if (source->var == value.var && seen.insert(source).second) stack.push_back(source);
    }
  }
  std::ranges::sort(writers, {}, &Node::order);
  return writers;
}

absl::Span<Value* const> TensorsOf(const Use& use) {
  if (!use.value) return {};
  if (use.value->declared->type() == proto::VarType::TUPLE) return use.value->elements;
  return {&use.value, 1};
}

TensorFinder::TensorFinder(const ProgramDesc& program) : program_(program) {
  for (Port& port : Ports(program, Side::kOutput))
    outputs_.try_emplace(std::move(port.name), std::move(port.variable));
}

absl::StatusOr<const VarDesc*> TensorFinder::Find(const std::string& name) const {
  const BlockDesc& root = program_.Block(0);
  const auto output = outputs_.find(name);
  if (const VarDesc* var = root.FindVar(output == outputs_.end() ? name : output->second)) {
    if (var->GetType() == proto::VarType::LOD_TENSOR || var->Name() != name) return var;
    return Invalid("variable ", Quote(name), " is a ", proto::VarType::Type_Name(var->GetType()),
                   ", not a tensor");
  }
  for (const BlockDesc& block : program_.Blocks()) {
    if (block.HasVar(name))
      return Invalid("variable ", Quote(name), " lives in block ", block.ID(),
                     ", inside a loop or a branch, so it has no one value");
  }
  const std::set<std::string> names = root.LocalVarNames();
  return absl::NotFoundError(
      Cat("there is no variable ", Quote(name), DidYouMean(name, {names.begin(), names.end()})));
}

absl::Status NoSuchOpType(const Graph& graph, std::string_view type) {
  std::set<std::string> types;
  for (const Node* node : graph.nodes()) types.emplace(ShortType(*node->op));
  return Hinted(absl::NotFoundError(Cat("there is no op of type ", Quote(type),
                                        DidYouMean(type, {types.begin(), types.end()}))),
                Hint::kListOps);
}

}  // namespace pdesc
