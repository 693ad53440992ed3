// A region takes arguments and yields values. A legacy block reads and writes the variables around
// it, and its op must list each one.

#include <array>
#include <set>

#include <absl/cleanup/cleanup.h>

#include "graph/accesses.h"
#include "graph/editor.h"

namespace pdesc {
namespace {

using SortedVariables = std::set<std::string>;

SortedVariables OuterReads(const BlockDesc& block) {
  SortedVariables names;
  for (const VarDesc* var : CapturedBy(block, Side::kInput)) names.insert(var->Name());
  return names;
}

std::vector<std::string> Listed(const ops::Operands& tensors) {
  std::vector<std::string> names;
  for (const ops::Operand* tensor : tensors) names.push_back(tensor->var->Name());
  return names;
}

// With the tensor arrays of outer blocks that `block` adds to.
std::vector<std::string> WithArrays(const ops::Operands& tensors, const BlockDesc& block) {
  std::vector<std::string> names = Listed(tensors);
  for (const VarDesc* var : CapturedBy(block, Side::kOutput)) {
    if (var->GetType() == proto::VarType::LOD_TENSOR_ARRAY) names.push_back(var->Name());
  }
  return names;
}

void RequireCount(const ops::Operands& yielded, size_t count) {
  if (yielded.size() != count)
    ops::Refuse("a region yields ", Counted(yielded.size(), "value"), ", not ", count);
}

std::string DeclareScopes(Editor& editor) {
  VarDesc& var = *editor.block().Var(editor.names().Fresh("scope"));
  var.SetType(proto::VarType::STEP_SCOPES);
  return var.Name();
}

}  // namespace

void Editor::ListCaptures() {
  if (program_.IsPir() || program_.Size() == 1) return;
  for (BlockDesc& block : program_.Blocks()) {
    for (OpDesc& op : block.Ops()) {
      const Role role = RoleOf(op);
      if (role != Role::kLoop && role != Role::kBranch) continue;
      const char* slot = role == Role::kLoop ? "X" : "Input";
      const NameList& old = InputsOf(op, slot);
      SortedVariables names(old.begin(), old.end());
      const size_t count = names.size();
      for (const VarDesc* var : CapturedBy(program_.Block(op.SubBlockIds()[0]), Side::kInput)) {
        if (var->Persistable()) names.insert(var->Name());
      }
      if (names.size() != count || std::cmp_not_equal(count, old.size()))
        op.SetInput(slot, {names.begin(), names.end()});
    }
  }
}

BlockDesc& Editor::InNewBlock(absl::FunctionRef<void()> build) {
  BlockDesc* outer = block_;
  BlockDesc& inner = *(block_ = program_.AppendBlock(*outer));
  const absl::Cleanup leave = [&] { block_ = outer; };
  build();
  return inner;
}

ops::Operands Editor::LegacyIf(const Operand* condition, RegionBuilder region, Merge merge) {
  std::array<Operands, 2> held;  // What each branch gives, if it has run.
  for (const size_t index : {0U, 1U}) {
    const Operand* taken = index == 0 ? condition : Unary("logical_not", condition);
    BlockDesc& outer = *block_;
    const BlockDesc& inner = InNewBlock([&] {
      for (const Operand* value : region(index)) {
        held[index].push_back(Declare(outer, names_.Fresh("branch"), value->fact));
        Assign(value, held[index].back());
      }
    });
    const SortedVariables reads = OuterReads(inner);
    outer.AppendOp(OpDesc(
        "conditional_block", {{"Cond", Listed({taken})}, {"Input", {reads.begin(), reads.end()}}},
        {{"Out", WithArrays(held[index], inner)}, {"Scope", {DeclareScopes(*this)}}},
        {{"sub_block", BlockRef{inner.ID()}}, {"is_scalar_condition", true}}));
  }
  Operands results = merge(held[0], held[1]);
  if (results.empty()) return results;
  for (const Operands& values : held) RequireCount(values, results.size());
  const Operand* mask = Cast(condition, proto::VarType::INT32);
  for (size_t i = 0; i < results.size(); ++i) {
    Into(results[i],
         ops::Call("select_input", {{"X", Operands{held[1][i], held[0][i]}}, {"Mask", mask}}));
  }
  return results;
}

void Editor::LegacyWhile(const Operand* condition, const Operands& initial, const Operands& state,
                         RegionBuilder region) {
  const auto copy = [&](const Operand* value) {
    const Operand* twin = Temporary("assign", {value->fact.type, value->fact.dims});
    Assign(value, twin);
    return twin;
  };
  Operands written = {copy(condition)};
  for (size_t i = 0; i < state.size(); ++i) Assign(initial[i], written.emplace_back(state[i]));
  const BlockDesc& inner = InNewBlock([&] {
    Operands next = region(0);
    RequireCount(next, written.size());
    // All take their new values at once, so one that another is about to overwrite is copied first.
    const std::set<const Operand*> changing(written.begin(), written.end());
    for (const Operand*& value : next) value = changing.contains(value) ? copy(value) : value;
    for (size_t i = 0; i < written.size(); ++i) Assign(next[i], written[i]);
  });
  SortedVariables reads = OuterReads(inner);
  for (const std::string& name : WithArrays(state, inner)) reads.insert(name);
  block_->AppendOp(
      OpDesc("while", {{"Condition", Listed({written[0]})}, {"X", {reads.begin(), reads.end()}}},
             {{"Out", WithArrays(written, inner)}, {"StepScopes", {DeclareScopes(*this)}}},
             {{"sub_block", BlockRef{inner.ID()}}, {"is_test", true}}));
}

}  // namespace pdesc
