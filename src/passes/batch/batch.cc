#include "passes/batch/batch.h"

#include "analysis/shapes.h"
#include "analysis/sound.h"
#include "graph/dead_code.h"
#include "passes/batch/samples.h"
#include "passes/for_inference.h"
#include "passes/inputs.h"
#include "passes/reporting.h"
#include "pdesc/passes/edit.h"
#include "pdesc/passes/surgery.h"

namespace pdesc {
namespace {

struct BatchPlan {
  std::vector<std::pair<const Node*, Samples::Rewrite>> rewrites;
  std::string obstacle;  // The first.
  bool mixes = false;    // It is seen to, and not only unproved.
};

std::string DescribePlace(const Node& node) {
  return Cat("op ", node.position, " (", Printable(node.op->Type()), ")");
}

// The first size of the input of the highest rank is the batch. Others share it, or have none.
std::vector<Input> BatchedInputs(const Graph& graph) {
  std::vector<Input> inputs = InputsOf(graph);
  const Input* lead = LeadingInput(inputs);
  if (!lead) return {};
  const int64_t batch = lead->value->var->Dims()[0];
  std::erase_if(inputs, [&](const Input& input) {
    const Ints dims = input.value->var->GetShape();
    return dims.empty() || (dims[0] > 0 && dims[0] != std::max<int64_t>(batch, 1));
  });
  return inputs;
}

// An open batch is looked at with one sample, which shows what the model does with each.
BatchPlan PlanBatch(Graph& graph, const std::vector<Input>& inputs, const CustomOps& custom_ops,
                    absl::flat_hash_map<const VarDesc*, Ints> shapes) {
  const int64_t batch = std::max<int64_t>(LeadingInput(inputs)->value->var->Dims()[0], 1);
  Samples samples(batch);
  for (const Input& input : inputs) {
    shapes.try_emplace(input.value->var, input.value->var->GetShape()).first->second[0] = batch;
    samples.AddInput(*input.value);
  }
  InferShapes(graph, custom_ops, std::move(shapes));
  const Needed needed = NeededForOutputs(graph);
  BatchPlan plan;
  for (const Node* node : graph.root().nodes) {
    if (!needed.nodes.contains(node) && node->role != Role::kOutput) continue;
    try {
      for (const Use& use :
           node->role == Role::kOutput ? node->operands : absl::Span<const Use>()) {
        if (samples.HoldsTheirNumber(use.value) || samples.NamesThem(use.value))
          ops::Refuse("it gives the number of samples, or their places");
      }
      if (Samples::Rewrite rewrite = samples.Follow(*node))
        plan.rewrites.emplace_back(node, std::move(rewrite));
      continue;
    } catch (const MixesSamples& mixing) {
      plan.obstacle = mixing.why, plan.mixes = true;
    } catch (const ops::Decline& decline) {
      plan.obstacle = decline.why;
    }
    plan.obstacle = Cat(DescribePlace(*node), ": ", plan.obstacle);
    break;
  }
  return plan;
}

}  // namespace

std::string DoubtAboutBatch(Graph& graph, const CustomOps& custom_ops,
                            absl::flat_hash_map<const VarDesc*, Ints> shapes) {
  const std::vector<Input> inputs = BatchedInputs(graph);
  if (inputs.empty() || graph.cut_short()) return "";
  for (const auto& [var, dims] : shapes) {
    if (dims.size() != var->Dims().size()) return "";
  }
  const VarDesc* lead = LeadingInput(inputs)->value->var;
  const int64_t old = lead->Dims()[0];
  const int64_t now = shapes.contains(lead) ? shapes[lead][0] : old;
  if (now == old || (old < 0 && now == 1)) return "";
  const BatchPlan plan = PlanBatch(graph, inputs, custom_ops, std::move(shapes));
  // Inference starts afresh.
  for (Node* node : graph.nodes()) node->mismatch.clear();
  if (plan.mixes) return "the samples of a batch do not stay apart, at " + plan.obstacle;
  if (!plan.rewrites.empty()) {
    return Cat("a batch of ", std::max<int64_t>(old, 1), " is written into ",
               Counted(plan.rewrites.size(), "op"), ", such as ",
               DescribePlace(*plan.rewrites[0].first),
               ", so the samples of another do not stay apart; the batch option rewrites them");
  }
  return old < 0 || plan.obstacle.empty()
             ? ""
             : "the samples of a batch may not stay apart, at " + plan.obstacle;
}

OneRow MeaningOfOneRow(const ProgramDesc& program,
                       const absl::flat_hash_map<const VarDesc*, Ints>& shapes) {
  for (const bool are_samples : {false, true}) {
    Graph graph(program);
    std::vector<Input> inputs = BatchedInputs(graph);
    std::erase_if(inputs, [&](const Input& input) {
      const auto given = shapes.find(input.value->var);
      return given != shapes.end() && (!are_samples || given->second[0] != 1);
    });
    if (inputs.empty()) continue;
    const BatchPlan plan = PlanBatch(graph, inputs, {}, shapes);
    if (plan.obstacle.empty() && (are_samples || plan.rewrites.empty()))
      return are_samples ? OneRow::kIsOneSample : OneRow::kServesAll;
  }
  return OneRow::kUnknown;
}

absl::StatusOr<Model> SetBatch(const Model& model, int64_t size, Report* report) {
  if (size == 0 || size < -1 || size > INT32_MAX)
    return Invalid("a batch cannot be of ", size, "; give a size, or -1 for any");
  Graph graph(model.program());
  RETURN_IF_ERROR(RequireForInference(graph, "the batch cannot be changed"));
  const std::vector<Input> inputs = BatchedInputs(graph);
  if (inputs.empty()) return Refused("no input has an axis for a batch");
  std::map<std::string, Shape> shapes;
  for (const Input& input : inputs) {
    Ints dims = input.value->var->GetShape();
    dims[0] = size;
    shapes[input.name] = Shape(dims);
  }
  // Nothing can be mixed that was not before.
  const int64_t old = LeadingInput(inputs)->value->var->Dims()[0];
  if (size > 0 && size == std::max<int64_t>(old, 1)) return Reshape(model, shapes, {}, report);

  const BatchPlan plan = PlanBatch(graph, inputs, {}, {});
  if (!plan.obstacle.empty()) {
    return Hinted(
        Refused(plan.mixes ? "the samples do not stay apart"
                           : "it cannot be proved that the samples stay apart",
                ", at ", plan.obstacle, "; ",
                old < 0 && !plan.mixes
                    ? "give whole shapes to take the model's word that its batch is open, or "
                    : "",
                "cut the model before that op"),
        Hint::kExtract);
  }
  Editor editor(graph);
  for (const auto& [node, rewrite] : plan.rewrites) {
    if (const std::optional<std::string> why = editor.Replace(*node, rewrite))
      return Refused("the batch is written into ", DescribePlace(*node),
                     ", which cannot be rewritten: ", *why);
  }
  editor.Commit();
  RemoveDead(editor.program(), Dead::kConstants);
  ASSIGN_OR_RETURN(const Model rewritten, model.WithProgram(std::move(editor.program())));
  Report steps;
  if (!plan.rewrites.empty())
    Changed(&steps, Cat("rewrote ", Counted(plan.rewrites.size(), "op"),
                        " that the old batch was written into"));
  ASSIGN_OR_RETURN(Model reshaped, Reshape(rewritten, shapes, {}, &steps));
  AddTo(report, std::move(steps));
  return reshaped;
}

}  // namespace pdesc
