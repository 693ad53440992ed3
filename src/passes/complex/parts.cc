#include "passes/complex/parts.h"

#include <cmath>
#include <numbers>

namespace pdesc {
namespace {

using ops::Term;

// The matrices grow with the square of it.
constexpr int64_t kLongestTransform = 8192;

// One axis of a transform, which takes `rows` samples or frequencies to `columns`. Each is a size.
struct Step {
  Term length;  // Of the signal.
  Term rows;
  Term columns;
};

// row * column % length. It goes in two parts, since a runtime may divide integers as float32.
Term PlacesOnTheCircle(const Step& step) {
  const auto wrapped = [&](const Term& x) { return x.With("elementwise_mod", step.length); };
  const Term row = step.rows.Count().Unsqueeze({1});
  const Term high = step.columns.Count() / 64;
  return wrapped(wrapped(row * 64) * high + row * (step.columns.Count() - high * 64));
}

// The roots of unity, times a power of their number. Only one turn of the circle is worked out,
// which keeps the angles small.
Parts MatrixOf(const Step& step, DataType type, bool turns_back, double power) {
  const Term length = step.length.Cast(type);
  const Term angles = step.length.Count().Cast(type) / length * (2 * std::numbers::pi);
  const Term places = PlacesOnTheCircle(step);
  const auto matrix = [&](const Term& table) {
    // An exact 0 keeps the sign of a phase.
    const Term exact = table * (table.Abs() > 1e-5).Cast(type);
    return (power == 0 ? exact : exact / (power == -1 ? length : length.Apply("sqrt")))
        .Gather(0, places);
  };
  return {matrix(angles.Apply("cos")), matrix(angles.Apply("sin") * (turns_back ? -1 : 1))};
}

// A frequency in the half of a spectrum stands for its mirror image too, unless it is that.
Term Multiplicities(const Step& step, DataType type) {
  const Term mirrored = (step.rows.Count() * 2).With("elementwise_mod", step.length);
  return (Min(mirrored.Cast(type), 1) + 1).Unsqueeze({1});
}

// `halves` says that one side has only half of the spectrum.
Step StepAlong(const ops::Call& c, const Term& x, int64_t axis, bool halves) {
  const Term size = x.Size(axis);
  if (!halves) return {size, size, size};
  if (c.Takes("onesided")) return {size, size, size / 2 + 1};
  const int64_t given = c.Int("last_dim_size");
  const Term length =
      given > 0 ? Term(x.emit().Filled(given, proto::VarType::INT32), x.emit()) : (size - 1) * 2;
  return {length, length / 2 + 1, length};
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
  const bool is_forward = c.Flag("forward");
  const double power = scaled == "ortho" ? -0.5 : (scaled == "forward") == is_forward ? -1 : 0;
  const bool gives_reals = c.Takes("last_dim_size");
  const bool has_half = gives_reals || (c.Takes("onesided") && c.Flag("onesided"));
  for (size_t done = 0; done < axes.size(); ++done) {
    // The axis that is halved goes first on the way there, and last on the way back.
    const size_t index = gives_reals ? done : axes.size() - 1 - done;
    const bool halves = has_half && index + 1 == axes.size();
    const int64_t axis = x.real.Axis(axes[index]);
    const Step step = StepAlong(c, x.real, axis, halves);
    if (ops::ElementsOf(step.length.get())[0].real() > kLongestTransform)
      ops::Refuse("it transforms more than ", kLongestTransform, " samples");
    const Parts matrix = MatrixOf(step, x.real.type(), is_forward, power);
    const auto multiply = [&](const Term& a, const Term& b) { return MultipliedAlong(a, axis, b); };
    if (gives_reals && halves) {
      const Term counts = Multiplicities(step, x.real.type());
      return {multiply(x.real, matrix.real * counts) -
              multiply(x.imaginary_or_zeros(), matrix.imaginary_or_zeros() * counts)};
    }
    x = ProductOf(x, matrix, multiply);
  }
  return x;
}

}  // namespace pdesc
