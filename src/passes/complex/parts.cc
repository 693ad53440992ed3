#include "passes/complex/parts.h"

#include <cmath>
#include <numbers>

namespace pdesc {
namespace {

using ops::Term;

// Past it the matrices are large, and a product of two places is not exact in every runtime.
constexpr int64_t kLongestTransform = 4096;

// A matrix of the roots of unity, which takes `rows` samples or frequencies to `columns`.
struct Roots {
  int64_t length;  // Of the signal.
  int64_t rows;
  int64_t columns;
  bool turns_back;
  double factor;
};

// Only one turn of the circle is stored, so the model stays small, and each angle is exact.
Parts MatrixOf(const Roots& roots, DataType type, ops::Emit& emit) {
  const auto whole = [&](int64_t value) {
    return Term(emit.Filled(value, proto::VarType::INT32), emit);
  };
  const Term places = (whole(roots.rows).Count().Unsqueeze({1}) * whole(roots.columns).Count())
                          .With("elementwise_mod", whole(roots.length));
  const auto from_table = [&](double (*function)(double), double factor) {
    Numbers table;
    for (int64_t i = 0; i < roots.length; ++i) {
      const double turns = static_cast<double>(i) / static_cast<double>(roots.length);
      const double value = function(2 * std::numbers::pi * turns);
      table.emplace_back(std::abs(value) < 1e-12 ? 0 : value * factor);
    }
    return Term(emit.Constant(type, {roots.length}, table), emit).Gather(0, places);
  };
  return {from_table(cos, roots.factor),
          from_table(sin, roots.turns_back ? -roots.factor : roots.factor)};
}

// A frequency in the half of a spectrum stands for its mirror image too, unless it is that.
Term Multiplicities(const Roots& roots, const Term& like) {
  Numbers counts(roots.rows, 2.0);
  counts[0] = 1.0;
  if (roots.length % 2 == 0) counts.back() = 1.0;
  return {like.emit().Constant(like.type(), {roots.rows, 1}, counts), like.emit()};
}

// As one matrix, since not every runtime multiplies any rank.
Term MultipliedAlong(const Term& x, int64_t axis, const Term& matrix) {
  const Term moved = x.Move(axis, -1);
  const int64_t last = x.rank() - 1;
  const Term rows = last == 0 ? moved.Unsqueeze({0}) : moved.Flatten(0, last - 1);
  const Term product = rows.With("matmul_v2", matrix);
  return (last == 1 ? product : product.ToSizes(moved.Sizes(0, last) + matrix.Sizes(1)))
      .Move(-1, axis);
}

}  // namespace

Parts ProductOf(const Parts& x, const Parts& y,
                absl::FunctionRef<Term(const Term&, const Term&)> multiply) {
  Parts product = {multiply(x.real, y.real)};
  if (x.imaginary) product.imaginary = multiply(*x.imaginary, y.real);
  if (!y.imaginary) return product;
  const Term crossed = multiply(x.real, *y.imaginary);
  if (!x.imaginary) return {product.real, crossed};
  return {product.real - multiply(*x.imaginary, *y.imaginary), *product.imaginary + crossed};
}

Parts Transformed(const ops::Call& c, Parts x) {
  const Ints axes = c.Integers("axes");
  const std::string& scaled = c.Text("normalization");
  const double power = scaled == "ortho"                            ? -0.5
                       : (scaled == "forward") == c.Flag("forward") ? -1
                                                                    : 0;
  const bool gives_reals = c.Takes("last_dim_size");
  for (size_t step = 0; step < axes.size(); ++step) {
    // The axis that is halved goes first on the way there, and last on the way back.
    const size_t index = gives_reals ? step : axes.size() - 1 - step;
    const bool is_halved = index + 1 == axes.size();
    const int64_t axis = x.real.Axis(axes[index]);
    const int64_t rows = x.real.Fixed(axis);
    const int64_t columns = ops::Call::DimsOf(c.outputs[0][0]).at(axis).declared();
    const int64_t length = gives_reals ? columns : rows;
    if (length < 1 || length > kLongestTransform)
      ops::Refuse("it transforms no samples, or more than ", kLongestTransform);
    const Roots roots = {length, rows, columns, c.Flag("forward"), std::pow(length, power)};
    const Parts matrix = MatrixOf(roots, x.real.type(), x.real.emit());
    const auto multiply = [&](const Term& a, const Term& b) { return MultipliedAlong(a, axis, b); };
    if (!gives_reals || !is_halved) {
      x = ProductOf(x, matrix, multiply);
      continue;
    }
    if (rows != length / 2 + 1) ops::Refuse("its input is not the half of a spectrum");
    const Term counts = Multiplicities(roots, x.real);
    x = {multiply(x.real, matrix.real * counts) -
         multiply(x.imaginary_or_zeros(), matrix.imaginary_or_zeros() * counts)};
  }
  return x;
}

}  // namespace pdesc
