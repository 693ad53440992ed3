#include "graph/constants.h"

#include <absl/container/flat_hash_set.h>

#include "desc/pir_names.h"
#include "tensor/array.h"

namespace pdesc {
namespace {

// The rules of such ops look out for training mode.
bool IsWrittenOnlyInTraining(const Value& value) {
  const ops::OpDef* def = value.producer->def;
  return def && def->leaves_weights && value.slot != def->results[0].name;
}

}  // namespace

void AttachWeights(Graph& graph, const Weights* weights) {
  for (Value& value : graph.values()) {
    value.array = nullptr;
    if (!weights || !value.is_weight() || !value.fact.dims) continue;
    const auto found =
        weights->find(value.producer ? PirNameOf(*value.producer->op) : value.var->Name());
    if (found == weights->end()) continue;
    const Weight& weight = found->second;
    const Ints declared = Declared(*value.fact.dims);
    // A scalar may be stored with either rank.
    if (weight.kind() == proto::VarType::LOD_TENSOR && weight.type() == value.fact.type &&
        ElementCount(declared) == ElementCount(weight.shape().dims()))
      value.array = std::make_shared<Array>(Array{weight.type(), declared, weight.data()});
  }
}

std::vector<const Node*> WritersOfWeights(const Graph& graph) {
  absl::flat_hash_set<const VarDesc*> read;
  for (const Value& value : graph.values()) {
    if (value.is_weight() && value.is_read) read.insert(value.var);
  }
  std::vector<const Node*> writers;
  for (const Value& value : graph.values()) {
    if (value.producer && value.producer->role == Role::kCompute && read.contains(value.var) &&
        !IsWrittenOnlyInTraining(value))
      writers.push_back(value.producer);
  }
  return writers;
}

}  // namespace pdesc
