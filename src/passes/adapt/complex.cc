// For a runtime with no complex numbers.

#include "passes/adapt/adaptation.h"
#include "passes/complex/split.h"

namespace pdesc {

bool AvoidComplexNumbers(Adaptation& adaptation) {
  if (!adaptation.target.lacks_types.contains("COMPLEX64") ||
      !HasComplexNumbers(adaptation.program))
    return true;
  Graph graph(adaptation.program);
  Editor editor(graph);
  if (const std::optional<Unsplit> unsplit = SplitComplexNumbers(graph, editor)) {
    adaptation.Stuck("target-type", adaptation.PlaceOf(*unsplit->node.op, unsplit->node.position),
                     unsplit->problem, "export the model without this form");
    for (const Node* node : graph.nodes()) {
      if (HasComplexNumbers(*node)) adaptation.undefinable.insert(node->op->Type());
    }
    return true;
  }
  adaptation.Mended("target-type", {}, "has no complex numbers");
  adaptation.Adopt(editor, graph);
  return false;
}

}  // namespace pdesc
