// Writing what was inferred back into the declarations.

#include "desc/pir_names.h"
#include "desc/ports.h"
#include "desc/var_type.h"
#include "graph/infer.h"

namespace pdesc {
namespace {

// A declaration cannot say that the rank is unknown, so it keeps the one that it had.
Ints ToDeclare(const Fact& fact, const proto::VarType::TensorDesc& old, Keep keep) {
  Ints dims = fact.dims ? Declared(*fact.dims) : Ints(old.dims().size(), -1);
  if (keep == Keep::kAll && old.dims_size() > 0 && old.dims_size() != std::ssize(dims))
    return RepeatedToVector(old.dims());
  const bool holds = keep == Keep::kAll || (keep == Keep::kAfterUnknownOps && fact.is_guess);
  for (int i = 0; holds && std::ssize(dims) == old.dims_size() && i < old.dims_size(); ++i) {
    if (dims[i] < 0) dims[i] = std::max<int64_t>(old.dims(i), -1);
  }
  return dims;
}

// Paddle refuses a PIR loop or branch unless each value that it passes on is declared with the same
// rank at both ends. Where they would differ, all go back to what the export declared.
void KeepRanksThroughRegions(const Graph& graph, Shapes& shapes) {
  absl::flat_hash_map<const Value*, std::vector<const Value*>> joined;
  std::vector<const Value*> stack;
  const auto rank = [&](const Value* value) { return shapes[value->declared].size(); };
  for (const Value& value : graph.values()) {
    if (!value.producer || value.producer->regions.empty() || !shapes.contains(value.declared))
      continue;
    for (const Value* source : value.sources) {
      if (!shapes.contains(source->declared)) continue;
      joined[&value].push_back(source);
      joined[source].push_back(&value);
      if (rank(source) != rank(&value)) stack.push_back(&value);
    }
  }
  while (!stack.empty()) {
    const auto entry = joined.extract(stack.back());
    stack.pop_back();
    if (entry.empty()) continue;
    const auto old_rank = static_cast<size_t>(TensorOf(*entry.key()->declared)->dims_size());
    if (rank(entry.key()) != old_rank || !entry.key()->sources.empty())
      shapes[entry.key()->declared].assign(old_rank, -1);
    stack.insert(stack.end(), entry.mapped().begin(), entry.mapped().end());
  }
}

}  // namespace

Shapes ShapesOf(const Graph& graph, Keep keep) {
  Shapes shapes;
  shapes.reserve(graph.values().size());
  const size_t end = graph.nodes().empty() ? 0 : graph.nodes().back()->order;
  for (const Value& value : graph.values()) {
    const proto::VarType::TensorDesc* old = TensorOf(*value.declared);
    const bool runs = value.order <= end || (value.producer && value.producer->order <= end);
    const bool is_stored = value.var && value.var->Persistable() &&
                           (!value.producer || value.producer->role != Role::kOutput);
    if (!old || !old->has_data_type() || value.kind == Value::kOutside || is_stored || !runs)
      continue;
    // Before its first write in a loop, a variable holds nothing.
    if (value.kind == Value::kArgument && value.index < 0) continue;
    Ints dims = ToDeclare(value.fact, *old, keep);
    const auto [entry, fresh] = shapes.try_emplace(value.declared, dims);
    // A name that is used again for a tensor of another rank is declared as the last.
    for (size_t i = 0; !fresh && entry->second.size() == dims.size() && i < dims.size(); ++i)
      dims[i] = dims[i] == entry->second[i] ? dims[i] : -1;
    entry->second = std::move(dims);
  }
  if (!graph.program().IsPir()) return shapes;
  KeepRanksThroughRegions(graph, shapes);
  // These repeat the types of other values.
  for (const Node* node : graph.nodes()) {
    const auto repeat = [&](const proto::VarType& type, const Value& of) {
      if (const auto found = shapes.find(of.declared); found != shapes.end() && TensorOf(type)) {
        const Ints dims = found->second;
        shapes[&type] = dims;
      }
    };
    for (const Use& use : node->results) {
      if (!use.value || use.kind != Use::kNamed) continue;
      const auto& types = use.value->declared->pir_elements();
      for (int i = 0;
           node->role == Role::kPack && i < types.size() && i < std::ssize(use.value->elements);
           ++i)
        repeat(types[i], *use.value->elements[i]);
      if (node->regions.empty() && use.value->sources.size() == 1)
        repeat(*use.value->declared, *use.value->sources[0]);
    }
  }
  return shapes;
}

void Redeclare(ProgramDesc& program, const Shapes& shapes) {
  for (const auto& [type, dims] : shapes)
    VectorToRepeated(dims, MutableTensorOf(const_cast<proto::VarType&>(*type))->mutable_dims());
  BlockDesc& root = *program.MutableBlock(0);
  for (const Port& port : Ports(program, Side::kInput)) {
    const VarDesc* var = root.FindVar(port.variable);
    if (root.Op(port.op)->Type() == kPirData && var && var->Tensor())
      root.Op(port.op)->SetAttr("shape", var->GetShape());
  }
}

}  // namespace pdesc
