#include <absl/container/flat_hash_set.h>

#include "analysis/sound.h"
#include "analysis/target_facts.h"
#include "graph/constants.h"
#include "graph/infer.h"
#include "model/model_access.h"
#include "passes/for_inference.h"
#include "passes/inputs.h"
#include "passes/reporting.h"
#include "passes/sensitive.h"
#include "pdesc/passes/surgery.h"
#include "tensor/half.h"

namespace pdesc {
namespace {

// Below this, the cast takes more room than it saves.
constexpr int64_t kLeastHalvedSize = 128;

// A batch norm divides by its variance, and a quantiser rounds by its scale.
bool NeedsEveryDigit(const Value& weight) {
  return std::ranges::any_of(weight.users, [](const Node* user) {
    return user->def &&
           (user->def->Find("Variance") || user->def->name.find("quantize") != std::string::npos);
  });
}

std::vector<const Value*> WeightsToHalve(const Graph& graph, const Weights& weights,
                                         Report* report) {
  absl::flat_hash_set<std::string_view> unsure;
  for (const Value& value : graph.values()) {
    if (value.var &&
        (!value.is_weight() || graph.root().block->FindVar(value.var->Name()) != value.var))
      unsure.insert(value.var->Name());
  }
  const absl::flat_hash_set<const Value*> sensitive = SensitiveValues(graph);
  std::vector<const Value*> chosen;
  for (const Value& value : graph.values()) {
    const auto is_output = [](const Node* user) { return user->role == Role::kOutput; };
    if (!value.array || value.array->type != proto::VarType::FP32 ||
        value.array->size() < kLeastHalvedSize || unsure.contains(value.var->Name()) ||
        !weights.contains(value.var->Name()) || NeedsEveryDigit(value) ||
        sensitive.contains(&value) || std::ranges::any_of(value.users, is_output))
      continue;
    const std::string why = WhyNotHalf(LargestIn(*value.array));
    why.empty()
        ? chosen.push_back(&value)
        : Warn(report, Cat("weight ", Quote(value.var->Name()), " ", why, ", so it stays float32"));
  }
  const auto bytes = [](const Value* weight) { return weight->array->data.size(); };
  std::ranges::stable_sort(chosen, {}, bytes);
  uint64_t all = 0;
  for (const auto& [name, weight] : weights) all += weight.data().size();
  uint64_t whole = all;
  for (const Value* weight : chosen) whole -= bytes(weight);
  const auto first = std::ranges::find_if(chosen, [&](const Value* weight) {
    return static_cast<double>(whole += bytes(weight)) > kShareLeftWhole * static_cast<double>(all);
  });
  return {first, chosen.end()};
}

}  // namespace

absl::StatusOr<Model> HalveWeights(const Model& model, const std::optional<Target>& target,
                                   Report* report) try {
  if (target && FactsOf(*target).lacks_half_weights)
    return Unsupported(
        FactsOf(*target).runtime,
        " does not run weights that are stored as float16; its own converter can halve them");
  RETURN_IF_ERROR(At("halving needs the weights", model.weights().status()));
  Graph graph(model.program());
  RETURN_IF_ERROR(RequireForInference(graph, "the weights cannot be halved"));
  Infer(graph);
  Weights weights = *model.weights();
  AttachWeights(graph, &weights);
  const std::vector<const Value*> chosen = WeightsToHalve(graph, weights, report);
  if (chosen.empty()) return Changed(report, "there was no weight to halve"), model;

  Editor editor(graph);
  absl::flat_hash_map<std::string, std::string> casts;
  uint64_t saved = 0;
  for (const Value* weight : chosen) {
    if (weight->producer) editor.Remove(*weight->producer);
    casts[weight->var->Name()] = editor.names().Fresh(weight->var->Name());
    const Array half = Halved(*weight->array);
    ASSIGN_OR_RETURN(weights.at(weight->var->Name()),
                     Weight::Dense(half.type, Shape(half.dims), half.data));
    saved += half.data.size();
  }
  StartWith(editor, graph, InputsOf(graph), [&] {
    editor.RenameUses(casts);
    for (const Value* weight : chosen) {
      const std::string& name = weight->var->Name();
      const ops::Operand* half =
          editor.DeclareWeight(name, {proto::VarType::FP16, weight->fact.dims});
      editor.Into(editor.Declare(editor.block(), casts[name], weight->fact),
                  ops::Call("cast", {{"X", half}, {"out_dtype", proto::VarType::FP32}}));
    }
  });
  RETURN_IF_ERROR(RequireSound(editor.program(), "the result would be faulty"));
  Changed(report,
          Cat("stored ", WithCommas(chosen.size()), " of ", Counted(weights.size(), "weight"),
              " as float16, which saves ", HumanBytes(saved)));
  return ModelAccess::Derive(model, std::move(editor.program()), weights);
} catch (const Unreadable& failure) {
  return failure.status;
} catch (const ops::Decline& decline) {
  return Refused("the weights cannot be halved: ", decline.why);
}

}  // namespace pdesc
