// Axes, ranks and broadcasting.

#include <algorithm>

#include "ops/families/family.h"
#include "ops/families/layout.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

bool HasMovingAxes(const Node&, const Call& c) {
  return !c["axes"].is_run_time() && c["axes"].numbers.size() > 1 &&
         ops::InsertedAxes(c) != c.Integers("axes");
}

bool NamesOpenAxis(const Node&, const Call& c) {
  const Dims& dims = c.In();
  return !dims.empty() && std::ranges::any_of(c.Integers("axes"), [&](int64_t axis) {
    return !dims[ops::Axis(axis, dims.size())].fixed();
  });
}

const Operand* AxesFromFront(Call& c, Emit&) {
  ops::CountFromFront(
      c, c.def().params[0].name,
      {"axis", "axes", "dim", "start_axis", "stop_axis", "decrease_axis", "decrease_axes"});
  return nullptr;
}

const Operand* SqueezeByName(Call& c, Emit&) {
  const Dims& dims = c.In();
  Ints axes;
  for (const int64_t axis :
       c.Integers("axes").empty() ? ops::AxesFrom(0, dims.size()) : c.Integers("axes")) {
    const size_t at = ops::Axis(axis, dims.size());
    if (dims[at] == 1) axes.push_back(static_cast<int64_t>(at));
  }
  if (Call::DimsOf(c.outputs[0][0]).size() + axes.size() != dims.size())
    ops::Refuse("it drops an axis whose size is not fixed");
  axes.empty() ? c.Become("assign", {{"X", c["X"]}}) : void(c["axes"] = axes);
  return nullptr;
}

// The usual one lines a shorter Y up inside X.
bool HasUnusualAxis(const Node&, const Call& c) {
  return c.Takes("Y") && c.Takes("axis") && c.Int("axis") >= 0 && c.In().size() < c.In("Y").size();
}

bool Broadcasts(const Node&, const Call& c) {
  const bool y_is_one = Product(c.In("Y")) == 1 && c.In("Y").size() <= c.In().size();
  return Declared(c.In()) != Declared(c.In("Y")) && !(y_is_one && c.Takes("axis"));
}

// Adding the other's zeros needs no sizes.
const Operand* BroadcastFirst(Call& c, Emit& emit) {
  if (c.Takes("axis")) AxisAsUnsqueeze(c, emit);
  const DataType type = c.Tensor()->fact.type;
  const auto as_number = [&](const char* name) {
    return emit.Cast(c.Tensor(name), type == VarType::BOOL ? VarType::FP32 : type);
  };
  const Operand* x = as_number("X");
  const Operand* y = as_number("Y");
  x = emit.Plus(x, emit.FilledLike(y, 0));
  c["X"] = emit.Cast(x, type);
  c["Y"] = emit.Cast(emit.Plus(emit.FilledLike(x, 0), y), type);
  return nullptr;
}

const Operand* UnstackAsSlices(Call& c, Emit& emit) {
  int64_t index = 0;
  const auto axis = static_cast<int64_t>(ops::Axis(c.Int("axis"), c.In().size()));
  for (const Operand* part : c.outputs[0]) {
    emit.Into(part, Call("squeeze2",
                         {{"X", emit.Slice(c.Tensor(), axis, index, index + 1)}, {"axes", axis}}));
    ++index;
  }
  return c.outputs[0][0];
}

const Operand* SplitAsSlices(Call& c, Emit& emit) {
  const ops::Arg& sections = c["sections"];
  const size_t axis = ops::Axis(c.Int("axis"), c.In().size());
  Numbers known;
  for (const Operand* part : c.outputs[0]) {
    const Dims& dims = Call::DimsOf(part);
    if (axis < dims.size() && dims[axis].fixed()) known.emplace_back(dims[axis].declared());
  }
  if (known.size() == c.outputs[0].size()) return c["sections"] = known, nullptr;
  if (!sections.in_pieces || sections.tensors.size() != c.outputs[0].size())
    ops::Refuse("its sections are not a list of tensors");
  // One of them may be -1, for the rest.
  ops::Operands sizes;
  const Operand* rest = emit.SizeOf(c.Tensor(), axis);
  for (const Operand* section : sections.tensors) {
    sizes.push_back(emit.Cast(emit.Reshape(section, {1}), VarType::FP32));
    rest = emit.Minus(rest, emit.Unary("relu", sizes.back()));
  }
  const Operand* start = emit.Filled(0);
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Operand* end =
        emit.Plus(start, emit.Larger(sizes[i], emit.Times(emit.Scale(sizes[i], -1), rest)));
    emit.Into(c.outputs[0][i],
              Call("slice", {{"Input", c["X"]}, {"axes", axis}, {"starts", start}, {"ends", end}}));
    start = end;
  }
  return c.outputs[0][0];
}

const Operand* RollFlattened(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  c["X"] = emit.Reshape(x, {-1});
  c["axis"] = 0;
  return emit.ReshapeLike(emit.Afresh(c), x);
}

const Operand* MoveByGathering(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  size_t index = 0;
  for (const int64_t given : c.Integers("axis")) {
    const size_t axis = ops::Axis(given, c.In().size());
    const Operand* size = emit.SizeOf(x, axis, VarType::INT32);
    const Operand* places = emit.Count(size);
    if (c.Takes("shifts")) {
      const ops::Term shift = ops::Defining(c, emit).Item(
          c.Has("ShiftsTensor") ? "ShiftsTensor" : "shifts", index++, c.Integers("axis").size());
      places = emit.Binary("elementwise_mod", emit.Minus(places, shift.get()), size);
    } else {
      places = emit.Minus(emit.Minus(size, emit.Filled(1, VarType::INT32)), places);
    }
    x = emit.Gather(x, static_cast<int64_t>(axis), places);
  }
  return x;
}

bool FlattensOneAxis(const Node&, const Call& c) {
  const size_t rank = c.In().size();
  return rank == 0 || ops::Axis(c.Int("start_axis"), rank) == ops::Axis(c.Int("stop_axis"), rank);
}

const Operand* TriangleAsWhere(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  const size_t rank = c.In().size();
  ops::Require(rank >= 2, "it needs a matrix");
  const Operand* rows = emit.Unsqueeze(emit.Count(emit.SizeOf(x, rank - 2)), {1});
  const Operand* zeros = emit.FilledLike(x, 0);
  const Operand* offsets = emit.Minus(
      emit.Plus(emit.Cast(zeros, VarType::FP32), emit.Count(emit.SizeOf(x, rank - 1))), rows);
  const Operand* kept = emit.Binary(c.Flag("lower") ? "less_equal" : "greater_equal", offsets,
                                    emit.Filled(c.Value("diagonal")));
  return emit.Where(kept, x, zeros);
}

bool LacksAResult(const Node&, const Call& c) {
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    const ops::Result& result = c.def().results[i];
    if (c.outputs[i].empty() && !result.Is(ops::Result::kOptional)) return true;
  }
  return false;
}

// One size that the operand does not have follows from the others. Two can trade places.
bool MayChangeShapeAlone(const Node&, const Call& c) {
  if (!c["shape"].is_run_time() || c.outputs[0].empty()) return false;
  return std::ranges::count_if(Call::DimsOf(c.outputs[0][0]), [&](const Dim& size) {
           return !size.fixed() && std::ranges::count(c.In(), size) == 0;
         }) > 1;
}

bool HasFewerRepeats(const Node&, const Call& c) {
  return c.Values("repeat_times").size() < c.In().size();
}

const Operand* RepeatsForEachAxis(Call& c, Emit&) {
  Ints repeats = c.Integers("repeat_times");
  repeats.insert(repeats.begin(), c.In().size() - std::min(c.In().size(), repeats.size()), 1);
  return c["repeat_times"] = repeats, nullptr;
}

}  // namespace

const Operand* AxisAsUnsqueeze(Call& c, Emit& emit) {
  const char* shorter = c.In().size() < c.In("Y").size() ? "X" : "Y";
  const size_t rank = std::max(c.In().size(), c.In("Y").size());
  const size_t own = c.In(shorter).size();
  if (c.Int("axis") >= 0 && own < rank && own > 0) {
    const size_t axis = ops::Axis(c.Int("axis"), rank);
    if (axis + own > rank) ops::Refuse("its operand reaches past the other");
    c[shorter] = emit.Unsqueeze(c.Tensor(shorter), ops::AxesFrom(own, rank - axis));
  }
  return c["axis"] = -1, nullptr;
}

const Operand* ThroughRank1(Call& c, Emit& emit) {
  // Paddle copies a scalar, whatever the options.
  if (c.Takes("exclusive") && c.Takes("reverse") && c.In().empty()) c["exclusive"] = false;
  for (ops::Arg& arg : c.args) {
    for (const Operand*& tensor : arg.tensors) {
      if (!arg.is_constant && tensor->fact.dims == Dims()) tensor = emit.Reshape(tensor, {1});
    }
  }
  const std::string_view name = c.def().name;
  const bool is_shapeless =
      c.Takes("shape") && !c["shape"].is_run_time() && c["shape"].numbers.empty();
  if (is_shapeless && name != "set_value") c["shape"] = 1;
  if (name == "fill_constant" && c.outputs[0][0]->fact.dims != Dims()) return nullptr;
  const Dims wanted = Call::DimsOf(c.outputs[0][0]);
  const bool is_single = Product(wanted) == 1;
  if (name == "shape") ops::Refuse("the shape would have another length");
  if (name == "unstack") {
    int64_t index = 0;
    for (const Operand* part : c.outputs[0]) {
      const Operand* one = emit.Slice(c.Tensor(), 0, index, index + 1);
      emit.Assign(part->fact.dims == Dims() ? emit.Squeeze(one, {0}) : one, part);
      ++index;
    }
    return c.outputs[0][0];
  }
  if (name == "stack" && wanted.size() == 1) return emit.Concat(c["X"].tensors, 0);
  const ops::Words movers = {"transpose", "flip", "roll", "tile", "expand_v2"};
  if (is_single &&
      (c.def().results.back().name == "XShape" || std::ranges::count(movers, name) > 0))
    return emit.Reshape(c.Tensor(), Ints(std::max<size_t>(wanted.size(), 1), 1));
  if (c.Takes("decrease_axis") && c["decrease_axis"].numbers.size() == c.In("Input").size())
    c["decrease_axis"].numbers.pop_back();
  c.Infer();
  const size_t rank = c.facts[0][0].dims->size();
  if (rank == wanted.size() && rank > 0) return nullptr;
  const Operand* result = emit.Afresh(c);
  if (is_single) return emit.Reshape(result, Ints(std::max<size_t>(wanted.size(), 1), 1));
  return emit.Squeeze(
      result, {name == "gather" ? static_cast<int64_t>(ops::Axis(c.Int("axis"), rank)) : 0});
}

Group Axes() {
  const ops::Words of_one_shape = {
      "equal",         "not_equal",   "less_than",  "less_equal",  "greater_than",
      "greater_equal", "logical_and", "logical_or", "logical_xor", "elementwise_floordiv"};
  return {
      .mends = {{"in-full", {}, [](Call&, Emit&) -> const Operand* { return nullptr; }},
                {"through-rank-1", {}, ThroughRank1},
                {"axes-in-order",
                 {"unsqueeze2", "unsqueeze"},
                 [](Call& c, Emit&) -> const Operand* {
                   return c["axes"] = ops::InsertedAxes(c), nullptr;
                 }},
                {"axes-from-front",
                 {"arg_max", "arg_min", "transpose", "transpose2", "gather", "index_select", "flip",
                  "roll", "cumsum", "slice", "strided_slice", "set_value", "top_k_v2",
                  "flatten_contiguous_range", "split"},
                 AxesFromFront},
                {"repeats-for-each-axis", {"tile"}, RepeatsForEachAxis},
                {"squeeze-by-name", {"squeeze2"}, SqueezeByName},
                {"axis-as-unsqueeze",
                 {"elementwise_add", "elementwise_sub", "elementwise_mul", "elementwise_div",
                  "elementwise_floordiv", "elementwise_mod", "elementwise_max", "elementwise_min",
                  "elementwise_pow", "equal", "not_equal", "less_than", "less_equal",
                  "greater_than", "greater_equal"},
                 AxisAsUnsqueeze},
                {"broadcast-first", of_one_shape, BroadcastFirst},
                {"unstack-as-slices", {"unstack"}, UnstackAsSlices},
                {"split-as-slices", {"split"}, SplitAsSlices},
                {"move-by-gathering", {"flip", "roll"}, MoveByGathering},
                {"as-reshape",
                 {"flatten_contiguous_range"},
                 [](Call& c, Emit& emit) {
                   return emit.Op(
                       "reshape2",
                       {{"X", c["X"]}, {"shape", c.In().empty() ? Ints{1} : Ints(c.In().size())}});
                 }},
                {"roll-flattened", {"roll"}, RollFlattened},
                {"flatten-twice", {"flatten", "flatten2"}, AsDefined},
                {"triangle-as-where", {"tril_triu"}, TriangleAsWhere},
                {"flat-index",
                 {"gather"},
                 [](Call& c, Emit& emit) -> const Operand* {
                   return c["Index"] = emit.Reshape(c.Tensor("Index"), {-1}), nullptr;
                 }}},
      .tests = {{"may-change-shape-alone", {"reshape2", "reshape"}, MayChangeShapeAlone},
                {"has-fewer-repeats", {"tile"}, HasFewerRepeats},
                {"has-moving-axes", {"unsqueeze2", "unsqueeze"}, HasMovingAxes},
                {"names-open-axis", {"squeeze2"}, NamesOpenAxis},
                {"has-open-input",
                 {"squeeze2", "unstack"},
                 [](const Node&, const Call& c) { return !Product(c.In()).fixed(); }},
                {"flattens-one-axis", {"flatten_contiguous_range"}, FlattensOneAxis},
                {"has-unusual-axis", {}, HasUnusualAxis},
                {"broadcasts", of_one_shape, Broadcasts},
                {"lacks-a-result", {}, LacksAResult}},
  };
}

}  // namespace pdesc::rewrites
