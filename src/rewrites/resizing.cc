// Interpolation.

#include <algorithm>

#include "ops/families/image.h"
#include "ops/families/versions.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

using ops::IsSecondVersion;
using ops::RepeatsEachPixel;
using ops::ResizeAsGather;
using ops::ScalesOf;
using ops::Side;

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

template <bool kIsNewer>
bool MayGiveOneSample(const Node&, const Call& c) {
  return (ops::PaddleOf(c) >= ops::kPaddle31) == kIsNewer && ops::MaySampleByVersion(c);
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
  for (const Side& side : ops::SidesOf(c, emit))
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
  for (const Side& side : ops::SidesOf(c, emit))
    sizes.push_back(emit.Cast(side.to, VarType::INT32));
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
      .tests = {{"may-give-one-sample-from-before-3.1", all, MayGiveOneSample<false>},
                {"may-give-one-sample-from-3.1-on", all, MayGiveOneSample<true>},
                {"shrinks-unevenly", nearest, ShrinksUnevenly},
                {"may-not-enlarge-wholly", nearest, MayNotEnlargeWholly},
                {"may-scale-to-a-fraction", all, MayScaleToAFraction},
                {"may-be-given-one-row", all, MayBeGivenOneRow},
                {"has-an-inexact-scale-from-before-3.1", all, HasAnInexactScaleFromBefore31},
                {"gives-one-row", all, GivesOneRow}},
  };
}

}  // namespace pdesc::rewrites
