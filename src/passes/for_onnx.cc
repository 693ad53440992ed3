#include "passes/for_onnx.h"

#include "analysis/evidence.h"
#include "analysis/sound.h"
#include "analysis/target_facts.h"
#include "graph/dead_code.h"
#include "graph/infer.h"
#include "passes/adapt/adaptation.h"
#include "passes/complex/split.h"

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

absl::StatusOr<std::optional<Model>> WithoutComplexNumbers(const Model& model, Graph& graph,
                                                           Findings& findings) {
  if (!HasComplexNumbers(model.program())) return std::nullopt;
  Editor editor(graph);
  if (const std::optional<Unsplit> unsplit = SplitComplexNumbers(graph, editor)) {
    findings
        .Add(Severity::kError, "target-type", PlaceOf(unsplit->node),
             "ONNX Runtime " + unsplit->problem, "export the model without this form")
        .mendable = false;
    return std::nullopt;
  }
  editor.Commit();
  RemoveDead(editor.program(), Dead::kConstants);
  return WithAdapted(model, std::move(editor.program()));
}

void RecordRemarks(const onnx::Translation& translation, Findings& findings, bool keep_places) {
  const auto place = [&](const Node* node) {
    return node && keep_places ? PlaceOf(*node) : Place();
  };
  const bool is_unsplit = HasErrors(findings.all());  // WithoutComplexNumbers has then said why.
  for (const auto& [node, why, opset] : translation.obstacles) {
    if (is_unsplit && node && HasComplexNumbers(*node)) continue;
    const bool lacks_op = node && !node->def && node->role == Role::kCompute && opset == 0;
    findings
        .Add(Severity::kError,
             lacks_op    ? "target-op"
             : opset > 0 ? "target-opset"
                         : "target-form",
             place(node),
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
        .Add(Severity::kWarning, "target-form", place(node),
             Cat(Quote(node->op->Type()), " differs in ONNX: ", why), "verify the exported model")
        .mendable = false;
  }
}

}  // namespace pdesc
