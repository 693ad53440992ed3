// Interpolation.

#include <algorithm>
#include <array>

#include "ops/families/image.h"
#include "ops/families/versions.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

using ops::RepeatsEachPixel;
using ops::ScalesOf;

bool IsSecondVersion(const Call& c) { return c.def().name.ends_with("_v2"); }

bool ShrinksUnevenly(const Node&, const Call& c) {
  if (c.outputs[0].empty() || c.In().size() != 4) return false;
  const Ints from = Declared(c.In());
  const Ints to = Declared(Call::DimsOf(c.outputs[0][0]));
  const auto shrinks = [&](size_t i) {
    return to[i] > 0 && to[i] < from[i] && from[i] % to[i] != 0;
  };
  return to.size() == 4 && (shrinks(2) || shrinks(3));
}

bool MayNotEnlargeWholly(const Node&, const Call& c) {
  if (c.Has("Scale") || c.Has("OutSize") || c.Has("SizeTensor") || c.In().size() != 4) return true;
  if (!ScalesOf(c).empty()) return !std::ranges::all_of(ScalesOf(c), RepeatsEachPixel);
  return !RepeatsEachPixel(c.Real("out_h") / Number(c.In()[2]).real()) ||
         !RepeatsEachPixel(c.Real("out_w") / Number(c.In()[3]).real());
}

// Then the scale and the two sizes sample other places.
bool MayScaleToAFraction(const Node&, const Call& c) {
  const Numbers scales = ScalesOf(c);
  if (!scales.empty() && c.Has("OutSize")) return true;
  for (size_t i = 0; !scales.empty() && 2 + i < c.In().size(); ++i) {
    const Number& scale = scales[i % scales.size()];
    if (!scale.exact() && !Number(scale.real() * Number(c.In()[2 + i]).real()).exact()) return true;
  }
  return false;
}

bool HasAnInexactScaleFromBefore31(const Node&, const Call& c) {
  return ops::PaddleOf(c) < ops::kPaddle31 && !std::ranges::all_of(ScalesOf(c), ops::IsExactScale);
}

bool GivesOneRow(const Node&, const Call& c) {
  const Dims sides = Part(c.outputs[0].empty() ? Dims(2) : Call::DimsOf(c.outputs[0][0]), 2);
  for (size_t i = 0; i < sides.size(); ++i) {
    if (sides[i] == 1 && c.In("X", 2 + sides.size())[2 + i] != 1) return true;
  }
  return false;
}

// a / b for whole a and b, rounded as IEEE says. A runtime may multiply by 1 / b, which is often
// one bit off and then picks the next pixel. So this divides ten exact bits at a time.
const Operand* RoundedQuotient(Emit& emit, const Operand* a, const Operand* b) {
  const Operand* quotient = nullptr;
  for (const double unit : {0x1p-10, 0x1p-20}) {
    const Operand* digit =
        emit.Scale(emit.Unary("floor", emit.Scale(emit.Over(a, b), 1 / unit)), unit);
    a = emit.Minus(a, emit.Times(digit, b));
    quotient = quotient ? emit.Plus(quotient, digit) : digit;
  }
  return emit.Plus(quotient, emit.Over(a, b));
}

// One spatial axis, as float32 tensors of one element.
struct Side {
  const Operand* from;
  const Operand* to;
  const Operand* inverse_scale = nullptr;
};

std::vector<Side> SidesOf(const Call& c, Emit& emit) {
  const size_t count = c.In().size() - 2;
  const Numbers scales = ScalesOf(c);
  std::vector<Side> sides;
  for (size_t i = 0; i < count; ++i) {
    const auto at = static_cast<int64_t>(i);
    Side side = {emit.SizeOf(c.Tensor(), 2 + i), nullptr};
    if (!scales.empty()) {
      const Number& known = scales[i % scales.size()];
      const int64_t index = at % std::ssize(scales);
      const Operand* scale = known.is_known() ? emit.Filled(known)
                                              : emit.Slice(c.Tensor("Scale"), 0, index, index + 1);
      side.to = emit.Unary("floor", emit.Times(side.from, scale));
      if (IsSecondVersion(c))
        side.inverse_scale = known.is_known() ? emit.Filled(1 / static_cast<float>(known.real()))
                                              : emit.Over(emit.Filled(1), scale);
    }
    if (c.Has("SizeTensor")) {
      ops::Require(c["SizeTensor"].tensors.size() == count, "it needs a size for each side");
      side.to = emit.Cast(emit.Reshape(c["SizeTensor"].tensors[i], {1}), VarType::FP32);
    } else if (c.Has("OutSize")) {
      side.to = emit.Cast(emit.Slice(c.Tensor("OutSize"), 0, at, at + 1), VarType::FP32);
    } else if (scales.empty()) {
      side.to = emit.Filled(c.Int(std::array{"out_d", "out_h", "out_w"}[3 - count + i]));
    }
    sides.push_back(side);
  }
  return sides;
}

// The four pixels around each place, by the cubic whose slope at 1 is -0.75.
const Operand* CubicAlong(const Operand* x, int64_t axis, const Operand* source,
                          const Operand* last, Emit& emit) {
  const Operand* low = emit.Unary("floor", source);
  const Operand* past = emit.Minus(source, low);
  const Operand* sum = nullptr;
  for (const int tap : {-1, 0, 1, 2}) {
    const Operand* gap = tap <= 0 ? emit.Scale(past, 1, -tap) : emit.Scale(past, -1, tap);
    const bool is_near = tap == 0 || tap == 1;
    const Operand* weight = is_near ? emit.Scale(gap, 1.25, -2.25) : emit.Scale(gap, -0.75, 3.75);
    weight = emit.Scale(emit.Times(weight, gap), 1, is_near ? 0 : -6);
    weight = emit.Scale(emit.Times(weight, gap), 1, is_near ? 1 : 3);
    weight = emit.Unsqueeze(emit.Cast(weight, x->fact.type),
                            ops::AxesFrom(1, Call::DimsOf(x).size() - static_cast<size_t>(axis)));
    const Operand* place = emit.Smaller(emit.Unary("relu", emit.Scale(low, 1, tap)), last);
    const Operand* term = emit.Times(emit.Gather(x, axis, place), weight);
    sum = sum ? emit.Plus(sum, term) : term;
  }
  return sum;
}

// Works out where Paddle samples each row and each column, in float32 as it does, and gathers.
const Operand* ResizeAsGather(Call& c, Emit& emit) {
  if (c.Text("data_layout").ends_with('C')) ops::Refuse("its channels are last");
  ops::Require(c.In().size() >= 3 && c.In().size() <= 5, "it must have rank 3, 4 or 5");
  const bool is_nearest = c.def().name.starts_with("nearest");
  if (!is_nearest && c.Type() == VarType::UINT8) ops::Refuse("it rounds to integers");
  const bool corners = c.Flag("align_corners");
  const std::vector<Side> sides = SidesOf(c, emit);
  // If no size changes, Paddle copies the input whatever the scale. This is then 0, or else 1.
  const Operand* changes = nullptr;
  for (const Side& side : sides) {
    if (!side.inverse_scale || corners) continue;
    const Operand* gain = emit.Clip(emit.Unary("abs", emit.Minus(side.to, side.from)), 0, 1);
    changes = changes ? emit.Larger(changes, gain) : gain;
  }
  const Operand* x = c.Tensor();
  if (ops::PaddleOf(c) >= ops::kPaddle31) ops::RequireAgreedSamples(c);
  int64_t axis = 2;
  for (const Side& side : sides) {
    const Operand* last = emit.Scale(side.from, 1, -1);
    const Operand* gaps = emit.Scale(side.to, 1, -1);
    const Operand* ratio = changes ? emit.Times(side.inverse_scale, changes) : nullptr;
    ratio = corners ? RoundedQuotient(emit, last, emit.Larger(gaps, emit.Filled(1)))
            : ratio ? emit.Plus(ratio, emit.Scale(changes, -1, 1))
                    : RoundedQuotient(emit, side.from, side.to);
    const Operand* steps = emit.Count(side.to);
    if (is_nearest) {
      const Operand* source =
          emit.Unary("floor", emit.Scale(emit.Times(steps, ratio), 1, corners ? 0.5 : 0));
      x = emit.Gather(x, axis++, emit.Smaller(source, last));
      continue;
    }
    const bool is_cubic = c.def().name.starts_with("bicubic");
    const double half = !corners && (is_cubic || c.Int("align_mode") == 0) ? 0.5 : 0;
    ratio = emit.Times(ratio, emit.Clip(gaps, 0, 1));
    const Operand* source = emit.Scale(emit.Times(emit.Scale(steps, 1, half), ratio), 1, -half);
    if (is_cubic) {
      x = CubicAlong(x, axis++, source, last, emit);
      continue;
    }
    source = emit.Unary("relu", source);
    const Operand* low = emit.Smaller(emit.Unary("floor", source), last);
    const Operand* near = emit.Gather(x, axis, low);
    const Operand* far = emit.Gather(x, axis, emit.Smaller(emit.Scale(low, 1, 1), last));
    const Operand* share =
        emit.Unsqueeze(emit.Cast(emit.Minus(source, low), x->fact.type),
                       ops::AxesFrom(1, c.In().size() - static_cast<size_t>(axis++)));
    x = emit.Plus(near, emit.Times(emit.Minus(far, near), share));
  }
  return x;
}

bool MayBeGivenOneRow(const Node&, const Call& c) {
  if ((!c.Has("SizeTensor") && !c.Has("OutSize")) || MadeBy(c.Tensor(), "slice")) return false;
  return !std::ranges::all_of(c.Values(c.Has("SizeTensor") ? "SizeTensor" : "OutSize", 2),
                              &Number::is_known);
}

// Paddle makes one row from the first alone. With the others cut off, there is no other to sample.
const Operand* CutIfOneRow(Call& c, Emit& emit) {
  if (c.Text("data_layout").ends_with('C')) ops::Refuse("its channels are last");
  c.In("X", 4);
  ops::Operands ends;
  for (const Side& side : SidesOf(c, emit))
    ends.push_back(
        emit.Cast(emit.Scale(emit.Clip(side.to, 1, 2), 0x1p22, 1 - 0x1p22), VarType::INT32));
  c["X"] = emit.Op("slice",
                   {{"Input", c["X"]}, {"axes", Ints{2, 3}}, {"starts", Ints(2)}, {"ends", ends}});
  return nullptr;
}

// The sizes are worked out beforehand, and then decide where it samples. That is what the first
// version does with a scale, and what the second does with one that divides evenly.
const Operand* BySizes(Call& c, Emit& emit) {
  if (c.Text("data_layout").ends_with('C')) ops::Refuse("its channels are last");
  c.In("X", 4);
  ops::Operands sizes;
  for (const Side& side : SidesOf(c, emit)) sizes.push_back(emit.Cast(side.to, VarType::INT32));
  const std::string name = Cat(c.def().name, IsSecondVersion(c) ? "" : "_v2");
  return emit.Op(name, {{"X", c["X"]},
                        {"OutSize", emit.Concat(sizes, 0)},
                        {"out_d", -1},
                        {"out_h", -1},
                        {"out_w", -1},
                        {"align_corners", c.Flag("align_corners")},
                        {"align_mode", c.Int("align_mode")}});
}

}  // namespace

Group Resizing() {
  const ops::Words nearest = {"nearest_interp_v2", "nearest_interp"};
  const ops::Words bilinear = {"bilinear_interp_v2", "bilinear_interp"};
  const ops::Words all = {"nearest_interp_v2",  "nearest_interp",    "bilinear_interp_v2",
                          "bilinear_interp",    "bicubic_interp_v2", "linear_interp_v2",
                          "trilinear_interp_v2"};
  return {
      .mends = {{"nearest-as-gather", nearest, ResizeAsGather},
                {"bilinear-as-gather",
                 {"bilinear_interp_v2", "bilinear_interp", "linear_interp_v2",
                  "trilinear_interp_v2"},
                 ResizeAsGather},
                {"bicubic-as-gather", {"bicubic_interp_v2"}, ResizeAsGather},
                {"cut-if-one-row", bilinear, CutIfOneRow},
                {"by-sizes", all, BySizes}},
      .tests = {{"shrinks-unevenly", nearest, ShrinksUnevenly},
                {"may-not-enlarge-wholly", nearest, MayNotEnlargeWholly},
                {"may-scale-to-a-fraction", all, MayScaleToAFraction},
                {"may-be-given-one-row", all, MayBeGivenOneRow},
                {"has-an-inexact-scale-from-before-3.1", all, HasAnInexactScaleFromBefore31},
                {"gives-one-row", all, GivesOneRow}},
  };
}

}  // namespace pdesc::rewrites
