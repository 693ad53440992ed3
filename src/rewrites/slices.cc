// Taking a slice, and assigning to one.

#include <algorithm>
#include <array>

#include "graph/arrays.h"
#include "ops/families/reversing.h"
#include "ops/families/versions.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

constexpr std::array kBounds = {"starts", "ends", "steps"};

bool HasNarrowBounds(const Node&, const Call& c) {
  const auto is_narrow = [](const Operand* bound) {
    return bound->fact.type != proto::VarType::INT64;
  };
  return std::ranges::any_of(kBounds, [&](const char* name) {
    return c[name].is_run_time() && std::ranges::any_of(c[name].tensors, is_narrow);
  });
}

const Operand* WideBounds(Call& c, Emit& emit) {
  for (const char* name : kBounds) emit.CastAll(c[name], proto::VarType::INT64);
  return nullptr;
}

// Paddle writes x[i] as x[i : i + 1], and takes -1 : 0 for the last element.
std::optional<size_t> LastIndexAt(const Call& c) {
  const Ints axes = c.Integers("axes");
  for (size_t i = 0; i < axes.size(); ++i) {
    if (std::ranges::count(c.Integers("decrease_axis"), axes[i]) > 0 &&
        c.Values("starts", axes.size())[i] == Number(-1) &&
        c.Values("ends", axes.size())[i] == Number(0))
      return i;
  }
  return std::nullopt;
}

const Operand* LastIndexToEnd(Call& c, Emit&) {
  Ints ends = c.Integers("ends");
  while (const std::optional<size_t> i = LastIndexAt(c)) {
    ends[*i] = INT32_MAX;
    c["ends"] = ends;
  }
  c["starts"] = c.Integers("starts");
  return nullptr;
}

// Whether a legacy slice means what only Paddle 3 makes of it, or only Paddle 2.
template <bool kPaddle3>
bool EndsAsOnlyIn(const Node&, const Call& c) {
  if (c.spelling || (ops::PaddleOf(c) >= ops::kPaddle30) != kPaddle3) return false;
  const size_t count = c.Integers("axes").size();
  for (size_t i = 0; i < count; ++i) {
    if (ops::MayEndInDispute(c, i) && (kPaddle3 || ops::HasAKnownEnd(c, i))) return true;
  }
  return false;
}

// The two differ for some sizes, ends or strides that only the run gives.
bool MayEndAsOnlyInPaddle2(const Node&, const Call& c) {
  if (ops::PaddleOf(c) >= ops::kPaddle30) return false;
  const size_t count = c.Integers("axes").size();
  for (size_t i = 0; i < count; ++i) {
    if (c.Values("strides", count)[i].is_known()
            ? ops::MayEndInDispute(c, i) && !ops::HasAKnownEnd(c, i)
            : !c.Values("ends", count)[i].whole().IsAtLeast(0))
      return true;
  }
  return false;
}

// Paddle 2 takes that end for the front. With kAtRunTime, only the run tells whether it does.
template <bool kAtRunTime>
bool AssignsBackToMinus1(const Node&, const Call& c) {
  const size_t count = c.Integers("axes").size();
  for (size_t i = 0; i < count && ops::PaddleOf(c) < ops::kPaddle30; ++i) {
    const Number step = c.Values("steps", count)[i];
    const Number end = c.Values("ends", count)[i];
    const bool may =
        !(step.real() > 0) && (end.is_known() ? end == Number(-1) : !end.whole().IsAtLeast(0));
    if (may && (step.is_known() && end.is_known()) != kAtRunTime) return true;
  }
  return false;
}

bool IsMoreThanStrides(const Node&, const Call& c) {
  if (c["strides"].is_run_time()) return false;
  if (c["starts"].is_run_time() || c["ends"].is_run_time()) return true;
  const size_t count = c.Integers("axes").size();
  return c.Integers("starts") != Ints(count) || c.Integers("ends") != Ints(count, INT32_MAX) ||
         !c.Integers("decrease_axis").empty() ||
         std::ranges::any_of(c.Integers("strides"), [](int64_t step) { return step < 0; });
}

// The bounds go to a plain slice, and only the strides stay.
const Operand* StrideAfterSlice(Call& c, Emit& emit) {
  ops::ReverseByFlipping(c, emit, false);
  const Ints axes = c.Integers("axes");
  const Ints strides = c.Integers("strides");
  const Operand* x = emit.Op(
      "slice",
      {{"Input", c["Input"]}, {"axes", axes}, {"starts", c["starts"]}, {"ends", c["ends"]}});
  if (std::ranges::count(strides, 1) < std::ssize(strides)) {
    x = emit.Op("strided_slice", {{"Input", x},
                                  {"axes", axes},
                                  {"starts", Ints(axes.size())},
                                  {"ends", Ints(axes.size(), INT32_MAX)},
                                  {"strides", strides}});
  }
  return emit.Squeeze(x, c.Integers("decrease_axis"));
}

std::optional<size_t> BackwardsAt(const Call& c) {
  if (c.outputs[0].empty() || !c.outputs[0][0]->fact.dims || !c.Integers("decrease_axis").empty())
    return std::nullopt;
  const Dims& result = Call::DimsOf(c.outputs[0][0]);
  const Ints axes = c.Integers("axes");
  for (size_t i = 0; i < axes.size(); ++i) {
    if (result[ops::Axis(axes[i], result.size())] == 0 &&
        c.Values("starts", axes.size())[i] != c.Values("ends", axes.size())[i])
      return i;
  }
  return std::nullopt;
}

const Operand* EmptyFromTheFront(Call& c, Emit&) {
  while (const std::optional<size_t> i = BackwardsAt(c)) {
    for (const char* name : {"starts", "ends"}) {
      Ints bounds = c.Integers(name);
      bounds[*i] = 0;
      c[name] = bounds;
    }
  }
  return nullptr;
}

// The same starts, with none before the front of an axis whose size is fixed.
Numbers ClampedStarts(const Call& c) {
  const Ints axes = c.Integers("axes");
  const Dims& dims = c.In("Input");
  Numbers starts = c.Values("starts", axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::optional<int64_t> size = dims[ops::Axis(axes[i], dims.size())].fixed();
    if (size && starts[i].real() < static_cast<double>(-*size)) starts[i] = 0;
  }
  return starts;
}

const Operand* StartAtTheFront(Call& c, Emit&) { return c["starts"] = ClampedStarts(c), nullptr; }

// The value, with an axis for each of the input's.
const Operand* LinedUp(const Call& c, Emit& emit) {
  const Operand* value = c.Has("ValueTensor") ? c.Tensor("ValueTensor") : nullptr;
  if (!value && c["values"].numbers.empty()) ops::Refuse("it has no values");
  value = emit.Cast(
      value ? value : emit.Constant(c.Type(), c.Integers("shape"), c.Values("values")), c.Type());
  const size_t rank = c.In("Input").size();
  if (Product(Call::DimsOf(value)) == 1) return emit.Reshape(value, Ints(rank, 1));
  Ints dropped;
  for (const int64_t axis : c.Integers("decrease_axes"))
    dropped.push_back(static_cast<int64_t>(ops::Axis(axis, rank)));
  std::ranges::sort(dropped);
  if (!c.Integers("none_axes").empty()) ops::Refuse("it adds axes");
  const size_t own = Call::DimsOf(value).size();
  const size_t kept = rank - std::min(dropped.size(), rank);
  value = own > kept ? emit.Squeeze(value, ops::AxesFrom(0, own - kept))
                     : emit.Unsqueeze(value, ops::AxesFrom(0, kept - own));
  return emit.Unsqueeze(value, dropped);
}

// A bound as Python reads it, from `lowest` to `size + lowest`.
const Operand* PlaceOfBound(const Call& c, const char* name, size_t index, const Operand* size,
                            double lowest, Emit& emit) {
  const Number known = c.Values(name, c.Integers("axes").size())[index];
  const ops::Arg& given = c[name];
  const auto at = static_cast<int64_t>(index);
  const Operand* bound =
      known.is_known() ? emit.Filled(known.real())
                       : emit.Cast(given.in_pieces ? emit.Reshape(given.tensors[index], {1})
                                                   : emit.Slice(given.tensors[0], 0, at, at + 1),
                                   VarType::FP32);
  if (!(known.real() >= 0))
    bound = emit.Plus(bound, emit.Times(size, emit.Clip(emit.Scale(bound, -1), 0, 1)));
  return emit.Larger(emit.Smaller(bound, emit.Scale(size, 1, lowest)), emit.Filled(lowest));
}

// Works out for each place whether it is assigned, and from which place of the value.
const Operand* AssignmentAsWhere(Call& c, Emit& emit) {
  const Operand* x = c.Tensor("Input");
  const size_t rank = c.In("Input").size();
  const Ints axes = c.Integers("axes");
  const Operand* value = LinedUp(c, emit);
  const Operand* mask = nullptr;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = ops::Axis(axes[i], rank);
    const double step = c.Values("steps", axes.size())[i].real();
    if (!(std::abs(step) >= 1)) ops::Refuse("its step is not a constant");
    const double sign = step > 0 ? 1 : -1;
    const Operand* size = emit.SizeOf(x, axis);
    const Operand* places = emit.Count(size);
    const Operand* start = PlaceOfBound(c, "starts", i, size, std::min(sign, 0.0), emit);
    const bool is_index = std::ranges::count(c.Integers("decrease_axes"), axes[i]) > 0;
    const bool ends_before_0 = step < 0 && ops::PaddleOf(c) < ops::kPaddle30 &&
                               c.Values("ends", axes.size())[i] == Number(-1);
    const Operand* end = is_index ? emit.Scale(start, 1, sign)
                         : ends_before_0
                             ? emit.Filled(-1)
                             : PlaceOfBound(c, "ends", i, size, std::min(sign, 0.0), emit);
    const Operand* passed = emit.Scale(emit.Minus(places, start), sign, 0.5);
    const Operand* turn = emit.Unary("floor", emit.Scale(passed, 1 / std::abs(step)));
    // Each of these is positive only for a place that is assigned.
    const Operand* hit = emit.Smaller(passed, emit.Scale(emit.Minus(places, end), -sign));
    if (std::abs(step) > 1)
      hit = emit.Smaller(hit, emit.Minus(emit.Scale(turn, std::abs(step), 1), passed));
    Ints shape(rank, 1);
    shape[axis] = -1;
    hit = emit.Reshape(hit, shape);
    mask = mask ? emit.Smaller(mask, hit) : hit;
    if (Call::DimsOf(value)[axis] == 1) continue;
    const Operand* last = emit.Scale(emit.SizeOf(value, axis), 1, -1);
    value = emit.Gather(value, static_cast<int64_t>(axis),
                        emit.Smaller(emit.Unary("relu", turn), last));
  }
  const Operand* zeros = emit.FilledLike(x, 0);
  value = emit.Plus(zeros, value);
  if (!mask) return value;
  mask = emit.Plus(emit.Cast(zeros, VarType::FP32), mask);
  return emit.Where(emit.Binary("greater_than", mask, emit.Filled(0)), value, x);
}

}  // namespace

Group Slices() {
  const Mend as_flip = [](Call& c, Emit& emit) -> const Operand* {
    return ops::ReverseByFlipping(c, emit), nullptr;
  };
  return {
      .mends = {{"reverse-as-flip", {"strided_slice"}, as_flip},
                {"stride-after-slice", {"strided_slice"}, StrideAfterSlice},
                {"last-index-to-end", {"slice"}, LastIndexToEnd},
                {"empty-from-the-front", {"slice"}, EmptyFromTheFront},
                {"start-at-the-front", {"slice"}, StartAtTheFront},
                {"assignment-as-where", {"set_value"}, AssignmentAsWhere},
                {"wide-bounds", {"set_value"}, WideBounds}},
      .tests = {{"has-narrow-bounds", {"set_value"}, HasNarrowBounds},
                {"assigns-along-an-open-axis",
                 {"set_value"},
                 [](const Node&, const Call& c) {
                   const Dims& dims = c.In("Input");
                   return std::ranges::any_of(c.Integers("axes"), [&](int64_t axis) {
                     return !dims[ops::Axis(axis, dims.size())].fixed();
                   });
                 }},
                {"reads-an-array",
                 {"slice", "strided_slice", "assign"},
                 [](const Node&, const Call& c) {
                   const ops::Operands& given = c.args[0].tensors;
                   return !given.empty() && IsArray(*static_cast<const Value*>(given[0]));
                 }},
                {"has-last-index",
                 {"slice"},
                 [](const Node&, const Call& c) { return LastIndexAt(c).has_value(); }},
                {"assigns-back-to-minus-1", {"set_value"}, AssignsBackToMinus1<false>},
                {"may-assign-back-to-minus-1", {"set_value"}, AssignsBackToMinus1<true>},
                {"is-more-than-strides", {"strided_slice"}, IsMoreThanStrides},
                {"starts-past-its-end",
                 {"slice"},
                 [](const Node&, const Call& c) { return BackwardsAt(c).has_value(); }},
                {"starts-before-the-front",
                 {"slice"},
                 [](const Node&, const Call& c) {
                   return c["starts"].is_constant && ClampedStarts(c) != c.Values("starts");
                 }},
                {"ends-as-in-paddle-2", {"strided_slice"}, EndsAsOnlyIn<false>},
                {"may-end-as-in-paddle-2", {"strided_slice"}, MayEndAsOnlyInPaddle2},
                {"ends-as-in-paddle-3", {"strided_slice"}, EndsAsOnlyIn<true>}},
  };
}

}  // namespace pdesc::rewrites
