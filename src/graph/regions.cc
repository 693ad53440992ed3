// The editor's branches and loops. In PIR a region takes arguments and yields values.

#include "desc/block_access.h"
#include "desc/pir_names.h"
#include "graph/editor.h"
#include "graph/spelling.h"

namespace pdesc {

// Paddle shares the storage of what is yielded, so each is a copy that nothing else has.
int Editor::PirRegion(absl::FunctionRef<Operands()> build) {
  const BlockDesc& block = InNewBlock([&] {
    Operands values = build();
    for (const Operand*& value : values) {
      const Operand* copy = Temporary("assign", {value->fact.type, value->fact.dims});
      Assign(std::exchange(value, copy), copy);
    }
    OpDesc yield(kPirYield);
    SetPositional(yield, values);
    block_->AppendOp(yield);
  });
  return block.ID();
}

ops::Operands Editor::AppendWithRegions(std::string_view type, const Operands& operands,
                                        const std::vector<int>& blocks,
                                        const std::vector<Fact>& results) {
  OpDesc op(type);

  Operands values;
  for (const Fact& fact : results) values.push_back(Temporary("result", fact));
  SetPositional(op, operands, values);
  proto::OpDesc::Attr& regions = *op.Proto()->add_attrs();
  regions.set_name("regions");
  regions.set_type(proto::BLOCKS);
  regions.mutable_pir()->set_kind(proto::PirSpelling::REGIONS);
  regions.mutable_blocks_idx()->Add(blocks.begin(), blocks.end());
  block_->AppendOp(op);
  return values;
}

ops::Operands Editor::If(const Operand* condition, absl::FunctionRef<Operands(bool)> branch) {
  std::vector<Fact> facts;
  const auto values_of = [&](size_t index) {
    Operands values = branch(index == 0);
    ops::Require(index == 0 || values.size() == facts.size(), "its branches differ");
    for (size_t i = 0; i < values.size(); ++i) {
      if (index == 0) facts.push_back(values[i]->fact);
      ops::Require(values[i]->fact.type == facts[i].type, "its branches differ in a type");
      const Fact either = Either(facts[i], values[i]->fact, values[i]);
      facts[i] = {either.type, either.dims};
    }
    return values;
  };
  if (program_.IsPir()) {
    const std::vector<int> blocks = {PirRegion([&] { return values_of(0); }),
                                     PirRegion([&] { return values_of(1); })};
    return AppendWithRegions(kPirIf, {condition}, blocks, facts);
  }
  return LegacyIf(condition, values_of, [&](const Operands&, const Operands&) {
    Operands results;
    for (const Fact& fact : facts) results.push_back(Temporary("result", fact));
    return results;
  });
}

ops::Operands Editor::While(const Operand* condition, const Operands& initial,
                            const std::vector<Fact>& facts,
                            absl::FunctionRef<Operands(const Operands&)> turn) {
  Operands state;
  if (!program_.IsPir()) {
    for (const Fact& fact : facts) state.push_back(Temporary("state", fact));
    LegacyWhile(condition, initial, state, [&](size_t) { return turn(state); });
    return state;
  }
  // Both ends of each value must be declared alike.
  const auto as_state = [&](const Operand* value, const Fact& fact) {
    ops::Require(value->fact.type == fact.type, "a value in it changes its type");
    const Operand* copy = Temporary("assign", fact);
    return Assign(value, copy), copy;
  };
  Operands operands = {condition};
  for (size_t i = 0; i < facts.size(); ++i) operands.push_back(as_state(initial[i], facts[i]));
  const int block = PirRegion([&] {
    for (const Fact& fact : facts) {
      state.push_back(Temporary("state", fact));
      BlockAccess::AddArgument(*block_, state.back()->var->Name());
    }
    Operands next = turn(state);
    ops::Require(next.size() == 1 + facts.size(), "its state changes in length");
    for (size_t i = 0; i < facts.size(); ++i) {
      ops::Require(next[1 + i]->fact.type == facts[i].type, "a value in it changes its type");
      next[1 + i] =
          &operands_.emplace_back(Operand{next[1 + i]->var, next[1 + i]->declared, facts[i]});
    }
    return next;
  });
  return AppendWithRegions(kPirWhile, operands, {block}, facts);
}

}  // namespace pdesc
