#include "passes/for_onnx.h"

#include "analysis/evidence.h"
#include "analysis/target_facts.h"
#include "graph/infer.h"

namespace pdesc {

void DoubtForOnnx(Graph& graph, const Target& target, Findings& findings) {
  const TargetFacts& facts = FactsOf(target);
  if (facts.evidence.empty()) return;
  Infer(graph);
  const Evidence& evidence = Evidence::Named(facts.evidence);
  for (const Node* node : graph.nodes()) {
    const std::string doubt = evidence.DoubtAbout(*node);
    if (doubt.empty()) continue;
    findings
        .Add(Severity::kWarning, "target-untried", PlaceOf(*node), Cat(facts.runtime, " ", doubt),
             "verify the exported model")
        .mendable = false;
  }
}

void RecordRemarks(const onnx::Translation& translation, Findings& findings) {
  for (const auto& [node, why, opset] : translation.obstacles) {
    const bool lacks_op = node && !node->def && node->role == Role::kCompute && opset == 0;
    findings
        .Add(Severity::kError,
             lacks_op    ? "target-op"
             : opset > 0 ? "target-opset"
                         : "target-form",
             node ? PlaceOf(*node) : Place(),
             Cat(node ? Quote(node->op->Type()) : "the program",
                 " cannot be exported to ONNX: ", why),
             opset > 0                       ? "ask for that opset"
             : lacks_op                      ? "cut it off"
             : why.ends_with("is not fixed") ? "fix the sizes of the inputs first"
                                             : "export the model without this form")
        .mendable = false;
  }
  for (const auto& [node, why, opset] : translation.warnings) {
    findings
        .Add(Severity::kWarning, "target-form", PlaceOf(*node),
             Cat(Quote(node->op->Type()), " differs in ONNX: ", why), "verify the exported model")
        .mendable = false;
  }
}

}  // namespace pdesc
