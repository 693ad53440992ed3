#include <algorithm>

#include "analysis/target_facts.h"
#include "ops/op_spec.h"
#include "passes/lower/lower.h"
#include "passes/sound.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/passes/convert.h"

namespace pdesc {

absl::StatusOr<Model> LowerPir(const Model& model, Report* report) {
  if (!model.program().IsPir()) return model;
  RETURN_IF_ERROR(RequireSound(model.program(), "the program cannot be lowered"));
  Lowered lowered = LowerProgram(model.program());
  if (!lowered.refusals.empty()) {
    std::string list;
    for (const auto& [what, count] : lowered.refusals)
      list += Cat("\n  ", Printable(what.first), count > 1 ? Cat(" (", count, " times)") : "", ": ",
                  what.second);
    return Unsupported("these ops cannot be lowered to a ProgramDesc:", list);
  }
  StampAsPaddle26(lowered.program);
  RETURN_IF_ERROR(RequireSound(lowered.program, "the lowered program would be faulty"));
  Changed(report, Cat("lowered ", Counted(Summarize(model.program()).ops, "PIR op"), " to ",
                      Counted(Summarize(lowered.program).ops, "legacy op")));
  return model.WithProgram(std::move(lowered.program));
}

std::vector<LoweringRule> LoweringRules() {
  std::vector<LoweringRule> rules = {
      {"data", "feed"}, {"fetch", "fetch"}, {"if", "conditional_block"}, {"while", "while"}};
  for (const ops::OpSpec& spec : ops::AllOps()) {
    if (!spec.pir.empty()) rules.push_back({std::string(spec.pir), std::string(spec.legacy)});
  }
  std::sort(rules.begin(), rules.end(), [](const auto& a, const auto& b) { return a.pir < b.pir; });
  return rules;
}

}  // namespace pdesc
