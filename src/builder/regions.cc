// The builder's loops and conditionals.

#include "builder/control_flow.h"
#include "builder/draft.h"
#include "pdesc/io/limits.h"

namespace pdesc {
namespace {

const std::string& UseAsCondition(const Draft& draft, Variable condition) {
  if (condition.type() != proto::VarType::BOOL || ElementCount(condition.shape().dims()) != 1)
    Mistake("its condition must be one bool, not ", Describe(condition));
  return draft.Use(condition);
}

VarNames UseAll(const Draft& draft, const Variables& variables) {
  VarNames names;
  for (const Variable variable : variables) names.push_back(draft.Use(variable));
  return names;
}

Variables AllNamed(const Draft& draft, const VarNames& names) {
  Variables variables;
  for (const std::string& name : names) variables.push_back(draft.Named(name));
  return variables;
}

// If `build` throws, Draft::Atomically goes back to the outer block.
VarNames BuildInside(Draft& draft, BlockDesc& inner, absl::FunctionRef<VarNames()> build) {
  if (static_cast<size_t>(++draft.depth) > Limits().max_enclosing_blocks)
    Mistake("it is nested too deeply to be loaded again");
  BlockDesc* outer = std::exchange(draft.block, &inner);
  VarNames yielded = build();
  draft.block = outer;
  --draft.depth;
  return yielded;
}

// "while_0.tmp_0" and so on, one for each type.
VarNames DeclareResults(Draft& draft, std::string_view key,
                        const std::vector<ops::TensorType>& types) {
  const std::string stem = draft.LayerName(key);
  VarNames names;
  for (const ops::TensorType& type : types)
    names.push_back(draft.Declare(*draft.block, Cat(stem, ".tmp_", names.size()), type).name());
  return names;
}

// Whether every tensor that `value` may be is one that `type` declares.
bool Covers(const ops::TensorType& type, Variable value) {
  const absl::Span<const int64_t> dims = value.desc().Dims();
  const auto allows = [](int64_t wanted, int64_t dim) { return wanted < 0 || wanted == dim; };
  return type.type == value.type() &&
         std::equal(type.dims.begin(), type.dims.end(), dims.begin(), dims.end(), allows);
}

void RequireCovered(const std::vector<ops::TensorType>& state, const Variables& values,
                    std::string_view whose) {
  if (values.size() != state.size())
    Mistake("the state has ", Counted(state.size(), "value"), ", but ", whose, " has ",
            values.size());
  for (size_t i = 0; i < state.size(); ++i) {
    if (Covers(state[i], values[i])) continue;
    Mistake("value ", i, " of the state is ", DataTypeName(state[i].type), " ",
            Shape(state[i].dims).ToString(), ", but ", whose, " has ", Describe(values[i]),
            "; a dimension may change only where `shapes` has -1");
  }
}

}  // namespace

Variables Builder::If(Variable condition, absl::FunctionRef<Variables()> if_true,
                      absl::FunctionRef<Variables()> if_false) {
  Draft& draft = *draft_;
  const auto branch = [&](size_t index, ops::Emitter& inner) {
    return BuildInside(draft, inner.block(),
                       [&] { return UseAll(draft, index == 0 ? if_true() : if_false()); });
  };
  const auto merge = [&](const VarNames& firsts, const VarNames& seconds) {
    if (firsts.size() != seconds.size())
      Mistake("one branch gives ", Counted(firsts.size(), "value"), " and the other ",
              seconds.size());
    std::vector<ops::TensorType> types;
    for (size_t i = 0; i < firsts.size(); ++i) {
      const Variable first = draft.Named(firsts[i]);
      const Variable second = draft.Named(seconds[i]);
      ops::TensorType& type = types.emplace_back(draft.emitter().TypeOf(first.name()));
      for (size_t axis = 0; axis < std::min(type.dims.size(), second.shape().rank()); ++axis) {
        if (type.dims[axis] != second.shape()[axis]) type.dims[axis] = Shape::kUnknown;
      }
      if (!Covers(type, second)) {
        Mistake("value ", i,
                " differs between the branches in data type or rank: ", Describe(first), " and ",
                Describe(second));
      }
    }
    return DeclareResults(draft, "if", types);
  };
  VarNames results;
  draft.Atomically("if", [&] {
    ops::Emitter emit = draft.emitter();
    results = EmitIf(UseAsCondition(draft, condition), merge, branch, emit, draft.temporaries);
  });
  return AllNamed(draft, results);
}

Variables Builder::While(const Variables& initial,
                         absl::FunctionRef<Variable(const Variables&)> condition,
                         absl::FunctionRef<Variables(const Variables&)> body,
                         const std::vector<Shape>& shapes) {
  Draft& draft = *draft_;
  Variables state;
  draft.Atomically("while", [&] {
    const VarNames start = UseAll(draft, initial);
    if (start.empty()) Mistake("it needs some state");
    if (!shapes.empty() && shapes.size() != start.size())
      Mistake("it has ", Counted(shapes.size(), "shape"), " for ", Counted(start.size(), "value"));
    std::vector<ops::TensorType> types;
    for (size_t i = 0; i < start.size(); ++i)
      types.push_back(
          {initial[i].type(), (shapes.empty() ? initial[i].shape() : shapes[i]).dims()});
    RequireCovered(types, initial, "its start");
    const VarNames names = DeclareResults(draft, "while", types);
    state = AllNamed(draft, names);

    const auto round = [&](size_t /*index*/, ops::Emitter& inner) {
      return BuildInside(draft, inner.block(), [&] {
        const Variables next = body(state);
        VarNames yielded = UseAll(draft, next);
        RequireCovered(types, next, "the body's result");
        yielded.insert(yielded.begin(), UseAsCondition(draft, condition(next)));
        return yielded;
      });
    };
    const std::string first = UseAsCondition(draft, condition(initial));
    ops::Emitter emit = draft.emitter();
    EmitWhile(first, start, names, round, emit, draft.temporaries);
  });
  return state;
}

}  // namespace pdesc
