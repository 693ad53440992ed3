// Each op against its entry.

#include "analysis/findings.h"
#include "analysis/shapes.h"
#include "graph/spelling.h"

namespace pdesc {
namespace {

// A mismatch is sure only if the op runs, and the shapes that it is given are.
bool IsSure(const Node& node) {
  return !node.region->owner && std::ranges::none_of(node.operands, [](const Use& use) {
    return std::ranges::any_of(TensorsOf(use),
                               [](const Value* value) { return value->fact.is_guess; });
  });
}

}  // namespace

void CheckCalls(Graph& graph, const CustomOps& custom_ops, Findings& findings) {
  InferShapes(graph, custom_ops);
  const auto is_output = [](const Node* node) { return node->role == Role::kOutput; };
  const bool for_inference = std::ranges::any_of(graph.root().nodes, is_output);
  for (const Node* node : graph.nodes()) {
    const auto is_undeclared = [](const Use& use) {
      return !use.value && use.name != kEmptyVarName;
    };
    if (!node->def || FindCustomOp(custom_ops, node->op->Type()) ||
        std::ranges::any_of(node->operands, is_undeclared))
      continue;
    const auto add = [&](bool is_error, const char* code, std::string_view what,
                         const char* advice) {
      findings.Add(is_error ? Severity::kError : Severity::kWarning, code, PlaceOf(*node),
                   Cat(Quote(node->op->Type()), what), advice);
    };
    Departures departures;
    CallOf(*node, &departures);
    for (const auto& [kind, why] : departures) {
      if (kind == Departure::kMissingOperand)
        add(true, "missing-operand", ": " + why, kExportAgain);
      if (kind == Departure::kAttributeType) add(true, "attribute-type", ": " + why, kExportAgain);
      if (kind == Departure::kFused)
        add(false, "hidden-fusion", ": " + why, "export the model without oneDNN's passes");
      if (kind == Departure::kUnknownWord)
        add(false, "attribute-word", ": " + why,
            "Paddle stops on another word, or takes it for the default");
    }
    if (HidesAFusion(*node))
      add(false, "hidden-fusion",
          ": oneDNN has fused more into it, and Paddle 2.6 and 3 leave out its bias",
          "converting for a target takes it apart");
    if (node->mismatch.empty()) continue;
    const bool is_sure = for_inference && IsSure(*node);
    add(is_sure, "shape-mismatch", " " + DescribeMismatch(*node),
        is_sure ? "correct the op, or reshape the model if an input is declared wrongly"
                : "it is no fault if the op does not run at these sizes");
  }
}

}  // namespace pdesc
