#include "pdesc/analysis/cost.h"

#include "analysis/graph.h"
#include "analysis/shape_inference.h"
#include "desc/pir_names.h"
#include "desc/ports.h"
#include "io/weight_files.h"

namespace pdesc {

Costs CountCosts(const ProgramDesc& program, const CustomOps& custom_ops) {
  Costs costs;
  const Uses uses(program);
  for (const auto& [name, var] : DeclaredWeights(program)) {
    if (uses.Readers(*var).empty()) continue;
    // In PIR a weight may reach its op through a vector, or a reshape that lines a bias up.
    const OpDesc* reader = uses.Readers(*var)[0];
    if (reader->Type() == kPirCombine || reader->Type() == "pd_op.reshape") {
      const std::vector<const VarDesc*> results = OwnAccessesOf(*reader).writes;
      if (!results.empty() && !uses.Readers(*results[0]).empty())
        reader = uses.Readers(*results[0])[0];
    }
    Cost& cost = costs.by_op_type[reader->Type()];
    cost.parameters += static_cast<uint64_t>(ElementCount(var->Dims()).value_or(0));
    cost.weight_bytes += static_cast<uint64_t>(var->ByteSize().value_or(0));
  }

  absl::flat_hash_map<const VarDesc*, ops::Dims> inputs;
  for (const Port& port : Ports(program, Side::kInput)) {
    const VarDesc* var = program.Block(0).FindVar(port.variable);
    if (!var || var->Dims().empty() || var->Dims()[0] >= 0) continue;
    for (const int64_t dim : var->Dims())
      inputs[var].push_back(
          inputs[var].empty() ? 1 : std::clamp<int64_t>(dim, ops::kUnknown, INT32_MAX));
  }
  Inference inference = InferShapes(program, inputs, custom_ops);
  costs.assumes_batch_of_one = !inputs.empty();
  costs.without_rule = std::move(inference.ops_without_rule);
  for (const auto& [op, count] : inference.costs) {
    if (count == ops::kUnknown) {
      ++costs.of_unknown_size[op->Type()];
    } else {
      costs.by_op_type[op->Type()].multiply_accumulates += static_cast<uint64_t>(count);
      costs.multiply_accumulates += static_cast<uint64_t>(count);
    }
  }
  return costs;
}

}  // namespace pdesc
