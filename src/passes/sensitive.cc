#include "passes/sensitive.h"

#include "graph/spelling.h"

namespace pdesc {
namespace {

bool IsAmong(const Node& node, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, node.def->name) > 0;
}

bool MagnifiesErrors(const Node& node, size_t operand) {
  if (IsAmong(node, {"elementwise_div", "grid_sampler", "roi_align"})) return operand == 1;
  if (node.def->name == "cast") return IsIntegral(CallOf(node).Type());
  return node.def->results[0].type == proto::VarType::BOOL || IsAmong(node, {"floor",
                                                                             "ceil",
                                                                             "round",
                                                                             "trunc",
                                                                             "sign",
                                                                             "elementwise_floordiv",
                                                                             "elementwise_mod",
                                                                             "range",
                                                                             "sin",
                                                                             "cos",
                                                                             "tan",
                                                                             "asin",
                                                                             "acos",
                                                                             "atanh",
                                                                             "log",
                                                                             "log2",
                                                                             "log10",
                                                                             "log1p",
                                                                             "logit",
                                                                             "sqrt",
                                                                             "rsqrt",
                                                                             "reciprocal",
                                                                             "pow",
                                                                             "elementwise_pow"});
}

// A product over one element is none, as that of places and frequencies.
bool IsALayer(const Node& node) {
  if (!node.def->name.starts_with("matmul"))
    return node.def->name.find("conv") != std::string::npos ||
           IsAmong(node, {"mul", "fc", "linear_v2", "rnn", "lstm", "gru", "lookup_table",
                          "lookup_table_v2", "shape"});
  const std::optional<Dims>& dims = CallOf(node).Tensor()->fact.dims;
  return !dims || dims->empty() || dims->back() != 1;
}

}  // namespace

absl::flat_hash_set<const Value*> SensitiveValues(const Graph& graph) {
  absl::flat_hash_set<const Value*> found;
  absl::flat_hash_set<const Node*> followed;
  std::vector<const Value*> left;
  const auto add = [&](const ops::Operand* tensor) {
    const auto* value = static_cast<const Value*>(tensor);
    if (found.insert(value).second) left.push_back(value);
  };
  for (const Node* node : graph.nodes()) {
    try {
      for (size_t i = 0; node->def && i < 2 && i < node->def->params.size(); ++i) {
        if (MagnifiesErrors(*node, i)) std::ranges::for_each(CallOf(*node).args[i].tensors, add);
      }
      if (node->def && IsALayer(*node)) followed.insert(node);
    } catch (const ops::Decline&) {
      continue;
    }
  }
  while (!left.empty()) {
    const Value* value = left.back();
    left.pop_back();
    std::ranges::for_each(value->sources, add);
    const Node* maker = value->producer;
    if (!maker || !maker->regions.empty() || !followed.insert(maker).second) continue;
    for (const Use& use : maker->operands) std::ranges::for_each(TensorsOf(use), add);
  }
  return found;
}

}  // namespace pdesc
