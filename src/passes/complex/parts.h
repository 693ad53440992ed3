#pragma once

#include "ops/term.h"

namespace pdesc {

// A complex tensor, as two real ones of its shape.
struct Parts {
  ops::Term imaginary_or_zeros() const { return imaginary ? *imaginary : real.Like(0); }

  ops::Term real;
  std::optional<ops::Term> imaginary = {};  // Nothing if it is all zeros.
};

// For a product that is linear in each operand.
Parts ProductOf(const Parts& x, const Parts& y,
                absl::FunctionRef<ops::Term(const ops::Term&, const ops::Term&)> multiply);

// What one of the three Fourier ops makes of `x`, as products with matrices.
Parts Transformed(const ops::Call& c, Parts x);

}  // namespace pdesc
