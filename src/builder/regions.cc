// The builder's loops and conditionals.

#include "builder/draft.h"
#include "pdesc/io/limits.h"

namespace pdesc {
namespace {

const ops::Operand* UseAsCondition(Draft& draft, Variable condition) {
  if (condition.type() != proto::VarType::BOOL || ElementCount(condition.shape().dims()) != 1)
    ops::Refuse("its condition must be one bool, not ", Describe(condition));
  return draft.Use(condition);
}

// If `build` throws, Draft::Atomically restores the depth.
ops::Operands BuildInside(Draft& draft, absl::FunctionRef<ops::Operands()> build) {
  if (static_cast<size_t>(++draft.depth) > Limits().max_enclosing_blocks)
    ops::Refuse("it is nested too deeply to be loaded again");
  ops::Operands yielded = build();
  --draft.depth;
  return yielded;
}

// Whether every tensor that `value` may be is one that `declared` allows.
bool Covers(Variable declared, Variable value) {
  const auto allows = [](int64_t wanted, int64_t dim) { return wanted < 0 || wanted == dim; };
  return declared.type() == value.type() &&
         std::ranges::equal(declared.desc().Dims(), value.desc().Dims(), allows);
}

void RequireCovered(const Variables& state, const Variables& values, std::string_view whose) {
  if (values.size() != state.size())
    ops::Refuse("the state has ", Counted(state.size(), "value"), ", but ", whose, " has ",
                values.size());
  for (size_t i = 0; i < state.size(); ++i) {
    if (Covers(state[i], values[i])) continue;
    ops::Refuse("value ", i, " of the state is ", DataTypeName(state[i].type()), " ",
                state[i].shape().ToString(), ", but ", whose, " has ", Describe(values[i]),
                "; a dimension may change only where `shapes` has -1");
  }
}

}  // namespace

Variables Builder::If(Variable condition, absl::FunctionRef<Variables()> if_true,
                      absl::FunctionRef<Variables()> if_false) {
  Draft& draft = *draft_;
  const auto branch = [&](size_t index) {
    return BuildInside(draft, [&] { return draft.UseAll(index == 0 ? if_true() : if_false()); });
  };
  const auto merge = [&](const ops::Operands& firsts, const ops::Operands& seconds) {
    if (firsts.size() != seconds.size())
      ops::Refuse("one branch gives ", Counted(firsts.size(), "value"), " and the other ",
                  seconds.size());
    if (firsts.empty()) ops::Refuse("it has no results");
    const std::string stem = draft.LayerName("if");
    ops::Operands results;
    for (size_t i = 0; i < firsts.size(); ++i) {
      const Fact either = Either(firsts[i]->fact, seconds[i]->fact, firsts[i]);
      if (!either.dims || either.type != seconds[i]->fact.type) {
        ops::Refuse("value ", i, " differs between the branches in data type or rank: ",
                    Describe(Variable(*firsts[i]->var)), " and ",
                    Describe(Variable(*seconds[i]->var)));
      }
      results.push_back(draft.Declare(draft.editor.block(), Cat(stem, ".tmp_", i), either));
    }
    return results;
  };
  Variables results;
  draft.Atomically("if", [&] {
    results = VariablesOf(draft.editor.LegacyIf(UseAsCondition(draft, condition), branch, merge));
  });
  return results;
}

Variables Builder::While(const Variables& initial,
                         absl::FunctionRef<Variable(const Variables&)> condition,
                         absl::FunctionRef<Variables(const Variables&)> body,
                         const std::vector<Shape>& shapes) {
  Draft& draft = *draft_;
  Variables state;
  draft.Atomically("while", [&] {
    const ops::Operands start = draft.UseAll(initial);
    if (start.empty()) ops::Refuse("it needs some state");
    if (!shapes.empty() && shapes.size() != start.size())
      ops::Refuse("it has ", Counted(shapes.size(), "shape"), " for ",
                  Counted(start.size(), "value"));
    const std::string stem = draft.LayerName("while");
    ops::Operands carried;
    for (size_t i = 0; i < start.size(); ++i) {
      carried.push_back(draft.Declare(draft.editor.block(), Cat(stem, ".tmp_", i),
                                      initial[i].type(),
                                      (shapes.empty() ? initial[i].shape() : shapes[i]).dims()));
    }
    state = VariablesOf(carried);
    RequireCovered(state, initial, "its start");

    const auto round = [&](size_t /*index*/) {
      return BuildInside(draft, [&] {
        const Variables next = body(state);
        ops::Operands yielded = draft.UseAll(next);
        RequireCovered(state, next, "the body's result");
        yielded.insert(yielded.begin(), UseAsCondition(draft, condition(next)));
        return yielded;
      });
    };
    draft.editor.LegacyWhile(UseAsCondition(draft, condition(initial)), start, carried, round);
  });
  return state;
}

}  // namespace pdesc
