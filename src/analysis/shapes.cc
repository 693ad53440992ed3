#include "analysis/shapes.h"

#include "graph/arrays.h"
#include "support/status.h"

namespace pdesc {
namespace {

void ApplyCustom(const Node& node, const CustomOp& custom) {
  for (const Use& result : node.results) {
    const auto output = custom.outputs.find(std::string(result.slot));
    if (!result.value) continue;
    Fact& fact = result.value->fact = {};
    if (output == custom.outputs.end()) continue;
    const auto source = std::ranges::find(node.operands, output->second.follows, &Use::slot);
    if (source != node.operands.end() && source->value) fact.dims = source->value->fact.dims;
    const std::vector<std::optional<int64_t>>& shape = output->second.shape;
    if (shape.empty()) continue;
    Dims dims =
        Part(Joined(fact.dims.value_or(Dims()), UnknownSizes(shape.size())), 0, shape.size());
    for (size_t i = 0; i < shape.size(); ++i) {
      if (const std::optional<int64_t> size = shape[i]) dims[i] = *size < 0 ? Dim::Size() : *size;
    }
    fact.dims = std::move(dims);
  }
}

bool IsInBranch(const Node& node) {
  for (const Node* owner = node.region->owner; owner; owner = owner->region->owner) {
    if (owner->role != Role::kLoop) return true;
  }
  return false;
}

}  // namespace

Inference InferShapes(Graph& graph, const CustomOps& custom_ops,
                      absl::flat_hash_map<const VarDesc*, Ints> inputs) {
  InferOptions options{std::move(inputs)};
  TensorArrays arrays(graph);
  options.custom_rule = [&](const Node& node) {
    const CustomOp* custom =
        custom_ops.empty() ? nullptr : FindCustomOp(custom_ops, node.op->Type());
    if (custom) ApplyCustom(node, *custom);
    return custom != nullptr || arrays.InferRead(node);
  };
  Infer(graph, options);
  Inference inference;
  for (const Node* node : graph.nodes()) {
    if (node->lacks_rule && !UsesAnArray(*node)) ++inference.ops_without_rule[node->op->Type()];
    if (node->mismatch.empty() || !inference.mismatch.ok() || IsInBranch(*node)) continue;
    inference.mismatch =
        Invalid("op ", node->position, " (", Printable(node->op->Type()), ") of block ",
                node->region->block->ID(), " ", DescribeMismatch(*node));
  }
  return inference;
}

}  // namespace pdesc
