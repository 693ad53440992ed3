#include "passes/simplify/simplify.h"

#include "analysis/sound.h"
#include "graph/constants.h"
#include "graph/infer.h"
#include "passes/for_inference.h"
#include "passes/inputs.h"
#include "passes/reporting.h"
#include "passes/simplify/work.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/passes/surgery.h"

namespace pdesc {
namespace {

// One rule may make room for another. No real model has needed half as many.
constexpr int kMostSimplifyingRounds = 8;

auto CountShapeOps(const Graph& graph) {
  return std::ranges::count_if(
      graph.nodes(), [](const Node* node) { return node->def && node->def->name == "shape"; });
}

// Paddle lets a caller feed other sizes than are declared, though hardly other channels.
bool DeclaresSizes(const Input& input) {
  const auto dims = input.value->var->Dims();
  return dims.size() > 2 &&
         std::ranges::any_of(dims.subspan(2), [](int64_t size) { return size > 0; });
}

}  // namespace

void Savings::Tell(Report* report) const {
  const auto tell = [&](size_t count, const char* verb, const char* noun, const char* rest) {
    if (count > 0) Changed(report, Cat(verb, " ", Counted(count, noun), rest));
  };
  tell(folded, "folded", "op", " into constants");
  tell(inlined, "gave", "op", " constant sizes in place of computed ones");
  tell(fused, "fused", "scaling or shifting op", "");
  tell(idle, "dropped", "identity or dropout op", "");
  tell(paired, "joined", "pair", " of transposes or reshapes");
  tell(repeated, "merged", "repeated op", "");
  tell(constants, "merged", "repeated constant", "");
  tell(equal_weights, "merged", "repeated weight", "");
  tell(dead, "dropped", "op", " that nothing needs");
}

absl::StatusOr<std::optional<Model>> SimplifiedOnce(const Model& model, Graph& graph,
                                                    Savings& savings) {
  const Weights* weights = model.weights().ok() ? &*model.weights() : nullptr;
  Infer(graph);
  AttachWeights(graph, weights);
  FindConstants(graph);
  Simplification work(graph, weights, savings);
  const size_t idle = savings.idle;
  DropAndMergeOps(work);
  savings.idle -= std::min(savings.idle - idle, std::exchange(savings.copies, 0));
  if (weights) FuseAffineOps(work), MergeEqualWeights(work);
  StoreConstants(work);
  if (!work.has_changes()) return std::nullopt;
  return std::move(work).Finish(model);
}

absl::StatusOr<Model> Simplify(const Model& model, Report* report) try {
  std::optional<Graph> graph(std::in_place, model.program());
  RETURN_IF_ERROR(RequireForInference(*graph, "the program cannot be simplified"));
  const auto shape_ops = CountShapeOps(*graph);
  Savings savings;
  std::optional<Model> simple;
  for (int round = 0; round < kMostSimplifyingRounds; ++round) {
    ASSIGN_OR_RETURN(std::optional<Model> next,
                     SimplifiedOnce(simple.value_or(model), *graph, savings));
    if (!next) break;
    simple = std::move(next);
    graph.emplace(simple->program());
  }
  if (!model.weights().ok()) Warn(report, "without the weights, none was folded, fused or merged");
  if (!simple) return Changed(report, "there was nothing to simplify"), model;

  // A vector repeats the declarations of its tensors, which may now be others.
  ProgramDesc program = simple->program();
  graph.emplace(program);
  RETURN_IF_ERROR(RequireSound(*graph, "the result would be faulty"));
  Infer(*graph);
  Redeclare(program, ShapesOf(*graph, Keep::kAll));
  savings.Tell(report);
  if ((savings.inlined > 0 || CountShapeOps(*graph) < shape_ops) &&
      std::ranges::any_of(InputsOf(*graph), DeclaresSizes))
    Changed(report, "took the inputs' fixed sizes as declared, so feed no others");
  Changed(report, Cat("ops: ", WithCommas(Summarize(model.program()).ops), " -> ",
                      WithCommas(Summarize(program).ops)));
  return simple->WithProgram(std::move(program));
} catch (const Unreadable& failure) {
  return failure.status;
}

}  // namespace pdesc
