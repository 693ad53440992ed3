#include "ops/families/reversing.h"

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

// Index i from the front is -i - 1 from the back, and the other way round.
void Mirror(Arg& bounds, size_t index, size_t count, std::optional<int64_t> known, Emit& emit) {
  const int64_t mirrored = -std::clamp<int64_t>(known.value_or(0), -INT32_MAX, INT32_MAX - 1) - 1;
  if (bounds.is_constant) {
    bounds.numbers[index] = mirrored;
    return bounds.tensors.clear();
  }
  if (!bounds.in_pieces && count > 1) {
    Operands pieces;
    for (int64_t i = 0; i < static_cast<int64_t>(count); ++i)
      pieces.push_back(emit.Slice(bounds.tensors[0], 0, i, i + 1));
    bounds = pieces;
  }
  Require(bounds.tensors.size() == count, "it must have one bound for each axis");
  const Operand*& bound = bounds.tensors[index];
  bound = known ? emit.Constant(bound->fact.type, {1}, {mirrored}) : emit.Scale(bound, -1, -1);
}

}  // namespace

bool MayEndInDispute(const Call& slice, size_t index) {
  const Ints axes = slice.Integers("axes");
  if (!slice.Takes("strides") || !(slice.Values("strides", axes.size())[index].real() < 0))
    return false;
  const Dim end = slice.Values("ends", axes.size())[index].whole();
  if (end.IsAtLeast(0)) return false;
  const std::optional<Dims>& dims = slice.Tensor("Input")->fact.dims;
  return !dims || !Dim(-2).IsAtLeast(end) ||
         !((*dims)[Axis(axes[index], dims->size())] + end).IsAtLeast(0);
}

bool HasAKnownEnd(const Call& slice, size_t index) {
  const Ints axes = slice.Integers("axes");
  const std::optional<int64_t> end = slice.Values("ends", axes.size())[index].exact();
  const std::optional<Dims>& dims = slice.Tensor("Input")->fact.dims;
  return end == -1 || (end && dims && (*dims)[Axis(axes[index], dims->size())].fixed());
}

void ReverseByFlipping(Call& slice, Emit& emit, bool only_in_dispute) {
  const Ints axes = slice.Integers("axes");
  const bool is_old = PaddleOf(slice) < kPaddle30;
  for (size_t i = 0; slice.Takes("strides") && i < axes.size(); ++i) {
    if (!(slice.Values("strides", axes.size())[i].real() < 0)) continue;
    std::optional<int64_t> end = slice.Values("ends", axes.size())[i].exact();
    const bool is_in_dispute = MayEndInDispute(slice, i);
    if (only_in_dispute && (!is_in_dispute || (is_old && !HasAKnownEnd(slice, i)))) continue;
    if (is_old && is_in_dispute) {
      if (!HasAKnownEnd(slice, i))
        Refuse("where it ends depends on what is known only at run time");
      end = end == -1 ? -INT32_MAX : 0;
    }
    const std::optional<int64_t> start = slice.Values("starts", axes.size())[i].exact();
    Mirror(slice["starts"], i, axes.size(), start, emit);
    Mirror(slice["ends"], i, axes.size(), end, emit);
    Ints strides = slice.Integers("strides");
    strides[i] = -strides[i];
    slice["strides"] = strides;
    slice["Input"] = emit.Op("flip", {{"X", slice["Input"]}, {"axis", axes[i]}});
  }
}

}  // namespace pdesc::ops
