#include "builder/control_flow.h"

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

void RequireCount(const VarNames& yielded, size_t count) {
  if (yielded.size() != count)
    throw ops::NoRule{Cat("a region yields ", Counted(yielded.size(), "value"), ", not ", count)};
}

// The variables that hold the branch's values if it has run.
VarNames EmitBranch(const std::string& condition, size_t index, Region region, ops::Emitter& emit,
                    ops::NameSource& names) {
  ops::Emitter inner(*emit.block().Program()->AppendBlock(emit.block()), names);
  VarNames outputs;
  for (const std::string& value : region(index, inner)) {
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

VarNames EmitIf(const std::string& condition, Merge merge, Region region, ops::Emitter& emit,
                ops::NameSource& names) {
  const VarNames if_true = EmitBranch(condition, 0, region, emit, names);
  const VarNames if_false =
      EmitBranch(emit.Unary("logical_not", condition), 1, region, emit, names);
  VarNames results = merge(if_true, if_false);
  if (results.empty()) throw ops::NoRule{"it has no results"};
  RequireCount(if_true, results.size());
  RequireCount(if_false, results.size());
  const std::string mask = emit.Cast(condition, VarType::INT32);
  for (size_t i = 0; i < results.size(); ++i) {
    emit.Append(OpDesc("select_input", {{"X", {if_false[i], if_true[i]}}, {"Mask", {mask}}},
                       {{"Out", {results[i]}}}));
  }
  return results;
}

void EmitWhile(const std::string& condition, const VarNames& initial, const VarNames& state,
               Region region, ops::Emitter& emit, ops::NameSource& names) {
  VarNames written = {emit.Unary("assign", condition)};
  for (size_t i = 0; i < state.size(); ++i) {
    emit.Assign(initial[i], state[i]);
    written.push_back(state[i]);
  }
  ops::Emitter inner(*emit.block().Program()->AppendBlock(emit.block()), names);
  VarNames next = region(0, inner);
  RequireCount(next, written.size());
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
