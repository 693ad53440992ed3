#include "passes/lower/control_flow.h"

#include <set>

#include "ops/lowering.h"
#include "pdesc/analysis/uses.h"

namespace pdesc {
namespace {

using proto::VarType;

std::set<std::string> OuterReads(const BlockDesc& block) {
  std::set<std::string> names;
  for (const VarDesc* var : CapturesOf(block).reads) names.insert(var->Name());
  return names;
}

VarNames Yielded(RegionLowering lower, size_t index, ops::Emitter& inner, size_t count) {
  VarNames values = lower(index, inner);
  if (values.size() != count)
    throw ops::NoRule{Cat("a region yields ", Counted(values.size(), "value"), ", not ", count)};
  return values;
}

// The variables that hold the branch's values if it has run.
VarNames EmitBranch(const std::string& condition, size_t index, size_t count, RegionLowering lower,
                    ops::Emitter& emit, ops::NameSource& names) {
  ops::Emitter inner(*emit.block().Program()->AppendBlock(emit.block()), names);
  VarNames outputs;
  for (const std::string& value : Yielded(lower, index, inner, count)) {
    outputs.push_back(emit.Declare("branch", inner.TypeOf(value)));
    inner.Assign(value, outputs.back());
  }
  const std::set<std::string> reads = OuterReads(inner.block());
  emit.Append(
      OpDesc("conditional_block", {{"Cond", {condition}}, {"Input", {reads.begin(), reads.end()}}},
             {{"Out", outputs}, {"Scope", {emit.DeclareOther("scope", VarType::STEP_SCOPES)}}},
             {{"sub_block", BlockRef{inner.block().ID()}}, {"is_scalar_condition", true}}));
  return outputs;
}

}  // namespace

void EmitIf(const std::string& condition, const VarNames& results, RegionLowering lower,
            ops::Emitter& emit, ops::NameSource& names) {
  if (results.empty()) throw ops::NoRule{"it has no results"};
  const VarNames if_true = EmitBranch(condition, 0, results.size(), lower, emit, names);
  const VarNames if_false =
      EmitBranch(emit.Unary("logical_not", condition), 1, results.size(), lower, emit, names);
  const std::string mask = emit.Cast(condition, VarType::INT32);
  for (size_t i = 0; i < results.size(); ++i) {
    emit.Append(OpDesc("select_input", {{"X", {if_false[i], if_true[i]}}, {"Mask", {mask}}},
                       {{"Out", {results[i]}}}));
  }
}

void EmitWhile(const std::string& condition, const VarNames& initial, const VarNames& state,
               RegionLowering lower, ops::Emitter& emit, ops::NameSource& names) {
  VarNames written = {emit.Unary("assign", condition)};
  for (size_t i = 0; i < state.size(); ++i) {
    emit.Assign(initial[i], state[i]);
    written.push_back(state[i]);
  }
  ops::Emitter inner(*emit.block().Program()->AppendBlock(emit.block()), names);
  VarNames next = Yielded(lower, 0, inner, written.size());
  // All take their new values at once, so one that another is about to overwrite is copied first.
  const std::set<std::string> changing(written.begin(), written.end());
  for (std::string& value : next) {
    if (changing.contains(value)) value = inner.Unary("assign", value);
  }
  for (size_t i = 0; i < written.size(); ++i) inner.Assign(next[i], written[i]);

  std::set<std::string> reads = OuterReads(inner.block());
  reads.insert(state.begin(), state.end());
  emit.Append(
      OpDesc("while", {{"Condition", {written[0]}}, {"X", {reads.begin(), reads.end()}}},
             {{"Out", written}, {"StepScopes", {emit.DeclareOther("scope", VarType::STEP_SCOPES)}}},
             {{"sub_block", BlockRef{inner.block().ID()}}, {"is_test", true}}));
}

}  // namespace pdesc
