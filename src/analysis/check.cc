#include "pdesc/analysis/check.h"

#include <algorithm>

#include "analysis/findings.h"
#include "analysis/sound.h"
#include "desc/missing_fields.h"
#include "model/model_access.h"
#include "model/weight_fit.h"
#include "support/status.h"

namespace pdesc {
namespace {

void CheckRequiredFields(const ProgramDesc& program, Findings& findings) {
  for (MissingField& missing : MissingFields(*program.Proto(), SIZE_MAX)) {
    Place place;
    if (missing.block >= 0) place.block = missing.block;
    if (missing.op >= 0) place.op = missing.op;
    if (!missing.variable.empty()) place.variable = missing.variable;
    findings.Error("missing-field", place, std::move(missing.message),
                   "set it: Paddle refuses the whole file without it");
  }
}

void CheckSoundness(const Graph& graph, Findings& findings) {
  const ProgramDesc& program = graph.program();
  CheckRequiredFields(program, findings);
  CheckBlocks(program, findings);
  CheckDeclarations(program, findings);
  CheckOps(program, findings);
  CheckDialects(graph, findings);
  if (!graph.cut_short()) return CheckDataFlow(graph, findings);
  if (!findings.HasErrors())
    findings.Warn("block-link", PlaceOf(*graph.cut_short()), kCutShort, kExportAgain);
}

void CheckProgram(Graph& graph, const CustomOps& custom_ops, Findings& findings) {
  CheckSoundness(graph, findings);
  CheckOpTypes(graph, custom_ops, findings);
  CheckCalls(graph, custom_ops, findings);
}

void CheckWeights(const Model& model, Findings& findings) {
  if (model.HasUnusableWeights()) {
    findings.Error("unusable-weights", {}, std::string(MessageOf(model.weights().status())),
                   "name the right weights, or ignore them");
  }
  if (!model.weights().ok()) return;
  for (const auto& [name, var] : ModelAccess::Declared(model)) {
    const Weight& weight = model.weights()->at(name);
    if (const auto misfit = Misfit(name, *var, weight)) {
      findings.Error("weight-shape", {.variable = name}, *misfit,
                     "use the weights that were exported with this program");
    }
    const DataType declared = var->TryGetDataType().value_or(weight.type());
    if (weight.kind() != proto::VarType::VOCAB && declared != weight.type()) {
      findings.Warn("weight-type", {.variable = name},
                    Cat("weight ", Quote(name), " is declared ", DataTypeName(declared),
                        " but stored as ", DataTypeName(weight.type())),
                    "Paddle goes by the stored type; another runtime may not");
    }
  }
}

}  // namespace

std::vector<Finding> Check(const ProgramDesc& program, const CustomOps& custom_ops) {
  Graph graph(program);
  Findings findings;
  CheckProgram(graph, custom_ops, findings);
  return std::move(findings).Take();
}

std::vector<Finding> Check(const Model& model, const CustomOps& custom_ops) {
  Graph graph(model.program());
  return CheckWith(graph, model, custom_ops);
}

std::vector<Finding> CheckWith(Graph& graph, const Model& model, const CustomOps& custom_ops) {
  Findings findings;
  CheckWeights(model, findings);
  CheckProgram(graph, custom_ops, findings);
  return std::move(findings).Take();
}

absl::Status RequireSound(const Graph& graph, std::string_view what) {
  Findings findings;
  CheckSoundness(graph, findings);
  if (findings.HasErrors()) return Faulty(what, std::move(findings).Take()[0]);
  return graph.cut_short() ? Refused(what, ": ", kCutShort) : absl::OkStatus();
}

bool HasErrors(const std::vector<Finding>& findings) {
  return std::any_of(findings.begin(), findings.end(),
                     [](const Finding& finding) { return finding.severity == Severity::kError; });
}

}  // namespace pdesc
