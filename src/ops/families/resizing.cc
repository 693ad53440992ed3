// A resize in other ops.

#include <array>

#include "ops/families/family.h"
#include "ops/families/image.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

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
                            AxesFrom(1, Call::DimsOf(x).size() - static_cast<size_t>(axis)));
    const Operand* place = emit.Smaller(emit.Unary("relu", emit.Scale(low, 1, tap)), last);
    const Operand* term = emit.Times(emit.Gather(x, axis, place), weight);
    sum = sum ? emit.Plus(sum, term) : term;
  }
  return sum;
}

}  // namespace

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
      Require(c["SizeTensor"].tensors.size() == count, "it needs a size for each side");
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

const Operand* ResizeAsGather(Call& c, Emit& emit) {
  if (c.Text("data_layout").ends_with('C')) Refuse("its channels are last");
  Require(c.In().size() >= 3 && c.In().size() <= 5, "it must have rank 3, 4 or 5");
  const bool is_nearest = c.def().name.starts_with("nearest");
  if (!is_nearest && c.Type() == VarType::UINT8) Refuse("it rounds to integers");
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
  const bool one_is_first = PaddleOf(c) < kPaddle31 || !MaySampleByVersion(c);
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
    if (one_is_first) ratio = emit.Times(ratio, emit.Clip(gaps, 0, 1));
    const Operand* source = emit.Scale(emit.Times(emit.Scale(steps, 1, half), ratio), 1, -half);
    if (is_cubic) {
      x = CubicAlong(x, axis++, source, last, emit);
      continue;
    }
    source = emit.Unary("relu", source);
    const Operand* low = emit.Smaller(emit.Unary("floor", source), last);
    const Operand* near = emit.Gather(x, axis, low);
    const Operand* far = emit.Gather(x, axis, emit.Smaller(emit.Scale(low, 1, 1), last));
    const Operand* share = emit.Unsqueeze(emit.Cast(emit.Minus(source, low), x->fact.type),
                                          AxesFrom(1, c.In().size() - static_cast<size_t>(axis++)));
    x = emit.Plus(near, emit.Times(emit.Minus(far, near), share));
  }
  return x;
}

Term DefineResize(Defining& d) {
  if (NeedsFloat64(d)) GiveSizesOutright(d, d.emit());
  if (FirstSide(d) == 2) return {ResizeAsGather(d, d.emit()), d.emit()};
  Call first = d;
  first["X"] = d().Move(-1, 1);
  first["data_layout"] = "NCHW";
  return Term(ResizeAsGather(first, d.emit()), d.emit()).Move(1, -1);
}

}  // namespace pdesc::ops
