#include "passes/for_onnx.h"

#include "analysis/evidence.h"
#include "analysis/sound.h"
#include "analysis/target_facts.h"
#include "graph/constants.h"
#include "graph/dead_code.h"
#include "graph/infer.h"
#include "passes/adapt/adaptation.h"
#include "passes/complex/split.h"

namespace pdesc {
namespace {

// Warns of each form that ONNX Runtime was not seen to run rightly.
void DoubtForOnnx(Graph& graph, const TargetFacts& facts, Findings& findings) {
  if (facts.evidence.empty()) return;
  Infer(graph);
  const Evidence& evidence = Evidence::Named(facts.evidence);
  for (const Node* node : graph.nodes()) {
    if (IsAssertion(*node->op)) continue;
    const std::string doubt = evidence.DoubtAbout(*node);
    if (doubt.empty()) continue;
    findings
        .Add(Severity::kWarning, "target-untried", PlaceOf(*node), Cat(facts.runtime, " ", doubt),
             "verify the exported model")
        .mendable = false;
  }
}

}  // namespace

onnx::Model& OnnxRoute::Translate(const Target& target, const Options& options,
                                  Findings& findings) {
  if (graph_->cut_short()) throw Unreadable{Refused(kCutShort)};
  DoubtForOnnx(*graph_, FactsOf(target), findings);
  const bool is_real = AvoidComplexNumbers(findings);
  if (options.savings && WritersOfWeights(*graph_).empty()) Simplify(*options.savings);
  const Weights* weights = model_.weights().ok() ? &*model_.weights() : nullptr;
  for (int opset = 0, needed = static_cast<int>(FactsOf(target).opset); opset < needed;) {
    translation_ = onnx::Translate(*graph_, weights, opset = needed);
    for (const onnx::Remark& obstacle : translation_.obstacles) {
      if (options.opset_may_rise) needed = std::max(needed, obstacle.opset);
    }
  }
  RecordRemarks(is_real, findings);
  return *translation_.model;
}

void OnnxRoute::GoOnWith(absl::StatusOr<Model> next) {
  if (!next.ok()) throw Unreadable{next.status()};
  graph_.reset();
  model_ = *std::move(next);
  graph_.emplace(model_.program());
  is_source_ = false;
}

bool OnnxRoute::AvoidComplexNumbers(Findings& findings) {
  if (!HasComplexNumbers(model_.program())) return true;
  Editor editor(*graph_);
  if (const std::optional<Unsplit> unsplit = SplitComplexNumbers(*graph_, editor)) {
    findings
        .Add(Severity::kError, "target-type", PlaceOf(unsplit->node),
             "ONNX Runtime " + unsplit->problem, "export the model without this form")
        .mendable = false;
    return false;
  }
  editor.Commit();
  RemoveDead(editor.program(), Dead::kConstants);
  GoOnWith(WithAdapted(model_, std::move(editor.program())));
  return true;
}

void OnnxRoute::Simplify(Savings& savings) {
  absl::StatusOr<std::optional<Model>> simple = SimplifiedOnce(model_, *graph_, savings);
  if (!simple.ok()) throw Unreadable{simple.status()};
  if (*simple) GoOnWith(**std::move(simple));
}

void OnnxRoute::RecordRemarks(bool is_real, Findings& findings) const {
  const auto place = [&](const Node* node) {
    return node && is_source_ ? PlaceOf(*node) : Place();
  };
  for (const auto& [node, why, opset] : translation_.obstacles) {
    if (!is_real && node && HasComplexNumbers(*node)) continue;  // That has its finding already.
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
  for (const auto& [node, why, opset] : translation_.warnings) {
    findings
        .Add(Severity::kWarning, "target-form", place(node),
             Cat(Quote(node->op->Type()), " differs in ONNX: ", why), "verify the exported model")
        .mendable = false;
  }
}

}  // namespace pdesc
