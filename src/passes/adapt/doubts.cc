// What is left to warn of once the program is as the target will get it.

#include "analysis/evidence.h"
#include "graph/infer.h"
#include "passes/adapt/adaptation.h"

namespace pdesc {
namespace {

bool IsWideInteger(const Value& value) {
  return value.fact.type == proto::VarType::INT32 || value.fact.type == proto::VarType::INT64;
}

bool HoldsLargeConstant(const Value& value) {
  return value.fact.elements && std::ranges::any_of(*value.fact.elements, [](const Number& number) {
           return std::abs(number.real()) > 0x1p24;
         });
}

// Other ops only move int32, or do arithmetic in it.
bool MayGoThroughFloats(const ops::OpDef* def) {
  return !def || def->name.starts_with("reduce_") || def->name.ends_with("pow") ||
         def->name == "cumsum" || def->name == "elementwise_div" || def->name == "elementwise_mod";
}

// Sizes and indices are small. What the caller feeds, or a large constant, need not be.
void DoubtWideIntegers(const Graph& graph, Adaptation& adaptation) {
  enum class Size { kSmall, kLarge, kMayHaveLostBits };
  absl::flat_hash_map<const Value*, Size> sizes;
  for (const Node* node : graph.nodes()) {
    const ops::OpDef* def = node->def;
    const bool only_measures = def && (def->name == "shape" || def->name.starts_with("arg_") ||
                                       def->name == "fill_any_like");
    Size read = Size::kSmall;
    for (const Use& use : node->operands) {
      const ops::Param* param = def ? def->Find(use.slot) : nullptr;
      if (!only_measures && (!def || (param && param->kind != ops::Param::kIndex)))
        read = std::max(read, sizes[use.value]);
    }
    if (read == Size::kMayHaveLostBits && node->role == Role::kOutput) {
      adaptation.Unsure("target-type",
                        {.block = 0, .variable = std::string(node->operands[0].name)},
                        "loses the low bits of integers past 2^24, and this output may hold some");
    }
    for (const Use& use : node->results) {
      if (!use.value || !IsWideInteger(*use.value)) continue;
      if (read == Size::kSmall && node->role != Role::kInput && !HoldsLargeConstant(*use.value))
        continue;
      const bool loses = read == Size::kMayHaveLostBits ||
                         use.value->fact.type == proto::VarType::INT64 ||
                         (node->role == Role::kCompute && MayGoThroughFloats(def));
      sizes[use.value] = loses ? Size::kMayHaveLostBits : Size::kLarge;
    }
  }
}

void DoubtWideFloats(const Graph& graph, Adaptation& adaptation) {
  for (const Value& value : graph.values()) {
    const bool is_input = value.producer && value.producer->role == Role::kInput;
    if ((is_input || value.is_weight()) && value.is_read && value.fact.type == proto::VarType::FP64)
      adaptation.Unsure("target-type", {.block = 0, .variable = value.var->Name()},
                        "has few kernels for float64, and may read it as float32");
  }
}

}  // namespace

void RaiseDoubts(Adaptation& adaptation) {
  const TargetFacts& target = adaptation.target;
  const auto is_stuck = [](const Finding& finding) {
    return finding.severity == Severity::kError && finding.mendable == false;
  };
  if ((target.evidence.empty() && !target.lacks_wide_integers && !target.lacks_wide_floats) ||
      std::ranges::any_of(adaptation.findings.all(), is_stuck))
    return;
  Graph graph(adaptation.program);
  Infer(graph);
  if (target.lacks_wide_integers) DoubtWideIntegers(graph, adaptation);
  if (target.lacks_wide_floats) DoubtWideFloats(graph, adaptation);
  if (target.evidence.empty()) return;
  const Evidence& evidence = Evidence::Named(target.evidence);
  for (const Node* node : graph.nodes()) {
    if (const std::string doubt = evidence.DoubtAbout(*node); !doubt.empty())
      adaptation.Unsure("target-untried", adaptation.PlaceOf(*node->op, node->position), doubt);
  }
}

}  // namespace pdesc
