#pragma once

#include "graph/graph.h"

namespace pdesc {

// x * scale + shift. Each has one element, or one for each place along `axis`.
struct Affine {
  double ScaleAt(int64_t place) const { return scale[scale.size() == 1 ? 0 : place]; }
  double ShiftAt(int64_t place) const { return shift[shift.size() == 1 ? 0 : place]; }
  bool scales() const;
  bool shifts() const;
  // Whether its shift is small enough to be taken through `next`. A large one may cancel against
  // the input, and float32 would then lose what the separate steps keep.
  bool CanPrecede(const Affine& next) const;
  // `next` of this. Nothing if they go along different axes, or a number would not be finite.
  std::optional<Affine> Then(const Affine& next) const;

  std::optional<size_t> axis = {};
  std::vector<double> scale = {1};
  std::vector<double> shift = {0};
};

// An op of float32 that only scales and shifts one tensor by constants.
struct AffineOp {
  const Value* input;
  const Value* result;  // No other is read.
  Affine affine;
};
std::optional<AffineOp> AsAffine(const Node& node);

}  // namespace pdesc
