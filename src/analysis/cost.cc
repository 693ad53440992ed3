#include "analysis/cost.h"

#include "analysis/shapes.h"
#include "io/weight_files.h"

namespace pdesc {
namespace {

// A legacy loop lists what its body reads. In PIR a weight may reach its op through a vector, or a
// reshape that lines a bias up.
const Node& ReaderOf(const Value& weight) {
  const auto inner = std::ranges::find_if(weight.users, [](auto* n) { return n->regions.empty(); });
  const Node& first = inner == weight.users.end() ? *weight.users[0] : **inner;
  const bool passes_on =
      first.role == Role::kPack || (first.spelling && first.def->name == "reshape2");
  const Value* result = passes_on && !first.results.empty() ? first.results[0].value : nullptr;
  return result && !result->users.empty() ? *result->users[0] : first;
}

}  // namespace

Costs CountCosts(const ProgramDesc& program, const CustomOps& custom_ops) {
  Graph graph(program);
  return CountCosts(graph, custom_ops);
}

Costs CountCosts(Graph& graph, const CustomOps& custom_ops) {
  Costs costs;
  absl::flat_hash_map<const VarDesc*, const Value*> first_read;
  absl::flat_hash_map<const VarDesc*, Ints> inputs;
  for (const Value& value : graph.values()) {
    if (!value.var) continue;
    if (value.var->Persistable() && !value.users.empty()) first_read.try_emplace(value.var, &value);
    const absl::Span<const int64_t> dims = value.var->Dims();
    if (value.producer && value.producer->role == Role::kInput && !dims.empty() && dims[0] < 0)
      (inputs[value.var] = {dims.begin(), dims.end()})[0] = 1;
  }
  for (const auto& [name, var] : DeclaredWeights(graph.program())) {
    const auto read = first_read.find(var);
    if (read == first_read.end()) continue;
    Cost& cost = costs.by_op_type[ReaderOf(*read->second).op->Type()];
    cost.parameters += static_cast<uint64_t>(ElementCount(var->Dims()).value_or(0));
    cost.weight_bytes += static_cast<uint64_t>(var->ByteSize().value_or(0));
  }

  costs.assumes_batch_of_one = !inputs.empty();
  costs.without_rule = InferShapes(graph, custom_ops, std::move(inputs)).ops_without_rule;
  for (const Node* node : graph.nodes()) {
    if (!node->cost) continue;
    const int64_t count = *node->cost;
    if (count < 0) {
      ++costs.of_unknown_size[node->op->Type()];
    } else {
      costs.by_op_type[node->op->Type()].multiply_accumulates += static_cast<uint64_t>(count);
      costs.multiply_accumulates += static_cast<uint64_t>(count);
    }
  }
  return costs;
}

}  // namespace pdesc
