#include "passes/for_inference.h"

#include "analysis/sound.h"
#include "desc/ports.h"
#include "graph/constants.h"

namespace pdesc {

absl::Status RequireForInference(const Graph& graph, std::string_view what) {
  RETURN_IF_ERROR(RequireSound(graph, what));
  if (graph.cut_short()) return Refused(what, ": ", kCutShort);
  if (Ports(graph.program(), Side::kOutput).empty())
    return Hinted(Refused(what, ": it has no outputs; cut out the part for inference"),
                  Hint::kNameOutputs);
  const std::vector<const Node*> writers = WritersOfWeights(graph);
  return writers.empty() ? absl::OkStatus()
                         : Refused(what, ": ", Quote(writers[0]->op->Type()), " changes a weight");
}

}  // namespace pdesc
