// Special functions. Their definitions are as close as float32 allows, and decline float64.

#include <limits>
#include <numbers>

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void RefuseFloat64(const Call& c) {
  if (c.Type() == VarType::FP64) Refuse("other ops give it only as closely as float32 allows");
}

// The coefficient of the highest power is first.
Term Polynomial(const Term& x, const std::vector<double>& coefficients) {
  Term sum = x * coefficients[0] + coefficients[1];
  for (const double next : absl::MakeConstSpan(coefficients).subspan(2)) sum = sum * x + next;
  return sum;
}

// Of a number that is not negative: what the nearest whole number falls short of it by.
Term Overhang(const Term& x) {
  const Term fraction = x - x.Floor();
  return fraction - (fraction > 0.5).Cast(x.type());
}

// Stirling's series holds from this far up, and a recurrence leads back down.
constexpr int kStirlingShift = 4;

// What log(gamma(z)) exceeds z log z - z by.
Term StirlingExcess(const Term& z) {
  const Term inverse = 1 / z;
  return Polynomial(inverse * inverse, {-1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12}) * inverse -
         (z * (0.5 / std::numbers::pi)).Apply("log") * 0.5;
}

// Below zero, both gamma functions are reflections.
Term LogGamma(const Term& x) {
  const Term positive = Choose(x < 0, 1 - x, x);
  const Term z = positive + kStirlingShift;
  Term sum = z * (z.Apply("log") - 1) + StirlingExcess(z);
  for (int i = 0; i < kStirlingShift; ++i) sum = sum - (positive + i).Apply("log");
  const Term sine = (Overhang(x.Abs()).Abs() * std::numbers::pi).Apply("sin");
  return Choose(x < 0, std::log(std::numbers::pi) - (sine.Apply("log") + sum), sum);
}

Term Digamma(const Term& x) {
  const Term positive = Choose(x < 0, 1 - x, x);
  const Term z = positive + kStirlingShift;
  const Term square = 1 / (z * z);
  Term sum = z.Apply("log") - 0.5 / z -
             Polynomial(square, {-1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12}) * square;
  for (int i = 0; i < kStirlingShift; ++i) sum = sum - 1 / (positive + i);
  const Term angle = Overhang(x.Abs()) * std::numbers::pi;
  return Choose(x < 0, sum + angle.Apply("cos") / angle.Apply("sin") * std::numbers::pi, sum);
}

// The sum of (q + k)^-s over all k from 0, for a positive q: some terms, and Euler and Maclaurin's
// formula for the rest.
Term Zeta(int64_t s, const Term& q) {
  constexpr int kTerms = 8;
  const auto inverse_power = [](const Term& x, int64_t n) {
    return (1 / x).Apply("pow", {{"factor", n}});
  };
  std::vector<double> series;
  auto rising = static_cast<double>(s);
  for (const double bernoulli : {1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600}) {
    series.insert(series.begin(), bernoulli * rising);
    const auto next = static_cast<double>(s + 2 * std::ssize(series));
    rising *= next * (next - 1);
  }
  const Term z = q + kTerms;
  Term sum = inverse_power(z, s - 1) *
             ((Polynomial(1 / (z * z), series) / z + 0.5) / z + 1 / static_cast<double>(s - 1));
  for (int k = kTerms - 1; k >= 0; --k) sum = sum + inverse_power(q + k, s);
  return sum;
}

// Below zero, the terms up to 0 are those of two sums that start in the mirror.
Term Polygamma(Defining& d) {
  RefuseFloat64(d);
  const int64_t order = d.Int("n");
  if (order < 1 || order > 32) Refuse("its n is not from 1 to 32");
  const Term x = d("x").Cast(VarType::FP32).Flat();
  const Term is_negative = x < 0;
  const Term whole = x.Floor();
  const Term sums =
      Zeta(order + 1, Stack({Choose(is_negative, x - whole, x), whole + 1 - x, Max(1 - x, 1)}, 0));
  const double sign = order % 2 == 0 ? -1 : 1;
  const Term mirrored = (sums.At(0, 1) - sums.At(0, 2)).Squeeze({0});
  const Term sum = sums.At(0, 0).Squeeze({0}) + Choose(is_negative, mirrored * sign, x.Like(0));
  return (sum * (sign * std::tgamma(order + 1))).ToSizes(d("x").Sizes()).Cast(d.Type());
}

// exp(u) - 1 - u, which cancels near 0.
Term Curvature(const Term& u) {
  const Term near =
      Polynomial(u, {1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5});
  return Choose(u.Abs() < 0.5, near * u * u, u.Apply("exp") - 1 - u);
}

// The integral of `f` from 0 to 1 by Fejer's rule. It takes a row of points.
Term Integral(const Defining& d, absl::FunctionRef<Term(const Term&)> f) {
  constexpr int kPoints = 48;
  Numbers points, weights;
  for (int i = 0; i < kPoints; ++i) {
    const double angle = (i + 0.5) * std::numbers::pi / kPoints;
    double weight = 1;
    for (int k = 1; k <= kPoints / 2; ++k) weight -= 2 * std::cos(2 * k * angle) / (4 * k * k - 1);
    points.emplace_back((1 - std::cos(angle)) / 2);
    weights.emplace_back(weight / kPoints);
  }
  return (f(d.Constant(VarType::FP32, {1, kPoints}, points)) *
          d.Constant(VarType::FP32, {1, kPoints}, weights))
      .Reduce("reduce_sum", {1}, true);
}

// The share of the gamma distribution of shape a that lies past x. It integrates the density in
// log x, away from its peak, as far as it takes to fall by exp(-20). Before the peak that gives the
// other share, after a step by parts that shortens the way for a small a.
Term UpperGamma(Defining& d) {
  RefuseFloat64(d);
  for (size_t i = 0; i < d.In("x").size(); ++i)
    Agree(d.In("x")[i], d.In("y", d.In("x").size())[i], "its operands differ in shape");
  const Term a = d("x").Cast(VarType::FP32).Flat().Unsqueeze({1});
  const Term given = d("y").Cast(VarType::FP32).Flat().Unsqueeze({1});
  const Term x = Min(Max(given, 1e-37), 1e30);
  const Term is_before = x < Max(a, 1);
  const Term before = is_before.Cast(VarType::FP32);
  const Term peak = a + before;
  const Term slope = (x - peak).Abs();
  const Term spread = 20 / Max(x, peak);
  const Term reach = Min(20 / Max(slope, 1e-30), (spread * 2).Apply("sqrt") + spread * before);
  const Term tail = reach * Integral(d, [&](const Term& points) {
                      const Term way = reach * points;
                      return (-(slope * way + x * Curvature(way * (1 - before * 2)))).Apply("exp");
                    });
  // x^a exp(-x) / gamma(a + 1), in terms that do not cancel.
  const Term z = a + kStirlingShift;
  const Term log_x = x.Apply("log");
  Term log_height = Choose(x < 1, a * log_x - x + z * (1 - z.Apply("log")),
                           -(z * Curvature((x / z).Apply("log")) + log_x * kStirlingShift)) -
                    StirlingExcess(z);
  for (int i = 1; i < kStirlingShift; ++i) log_height = log_height + (a + i).Apply("log");
  const Term height = log_height.Apply("exp");
  const Term share = Choose(is_before, 1 - height * (x * tail + 1), height * a * tail);
  return Choose(Min(given, a) > 0, share, given * 0 + 1).ToSizes(d("x").Sizes()).Cast(d.Type());
}

// erfinv(x) / x is smooth in w. These interpolate it at Chebyshev's points, to within 3e-7.
Term InverseErf(const Term& x) {
  const Term w = -((1 - x) * (x + 1)).Apply("log");
  const Term middle =
      Polynomial(w - 2.5, {2.26059776e-08, 3.42224709e-07, -3.45477951e-06, -4.38034671e-06,
                           0.00021831298, -0.00125375888, -0.00417734652, 0.246640766, 1.50140935});
  const Term tail =
      Polynomial(w.Abs().Apply("sqrt") - 3,
                 {-0.000129336805, 4.42859863e-05, 0.00126028039, -0.00361380972, 0.00577652054,
                  -0.00764005204, 0.00943359988, 1.00167535, 2.83297704});
  return Choose(w < 5, middle, Choose(w < 17, tail, w)) * x;
}

// The modified Bessel function, over exp(|x|). Up to 30 it is an integral over half a turn, for
// which a few points are enough, and from there on an asymptotic series.
template <int kOrder>
Term ScaledBessel(const Term& x) {
  constexpr int kPoints = 18;
  Numbers rates, weights;
  for (int i = 0; i < kPoints; ++i) {
    const double angle = (i + 0.5) * std::numbers::pi / kPoints;
    rates.emplace_back(std::cos(angle) - 1);
    weights.emplace_back(std::pow(std::sin(angle), 2 * kOrder) / kPoints);
  }
  const auto row = [&](const Numbers& elements) {
    return Term(x.emit().Constant(x.type(), {1, kPoints}, elements), x.emit());
  };
  const Term flat = x.Flat();
  const Term size = flat.Abs();
  const Term integral =
      ((size.Unsqueeze({1}) * row(rates)).Apply("exp") * row(weights)).Reduce("reduce_sum", {1});
  std::vector<double> series = {1 / std::sqrt(2 * std::numbers::pi)};
  for (int k = 1; k < 5; ++k)
    series.insert(series.begin(), series[0] * ((2 * k - 1) * (2 * k - 1) - 4 * kOrder) / (8 * k));
  const Term large = Max(size, 1);
  const Term limit = Polynomial(1 / large, series) / large.Apply("sqrt");
  return (kOrder == 0 ? Choose(size < 30, integral, limit)
                      : Choose(size < 30, integral * flat, limit * (flat / large)))
      .ToSizes(x.Sizes());
}

template <int kOrder>
Term Bessel(const Term& x) {
  return ScaledBessel<kOrder>(x) * x.Abs().Apply("exp");
}

template <Term (*kFunction)(const Term&)>
Term InFloat32(Defining& d) {
  RefuseFloat64(d);
  return kFunction(d(d.def().params[0].name).Cast(VarType::FP32)).Cast(d.Type());
}

// A step of a little more than half a unit in the last place is rounded to a whole one (Rump,
// Zimmermann, Boldo and Melquiond, 2009). Small numbers are scaled up, so that the step is normal.
template <typename Real>
Term NextAfter(const Term& x, const Term& y) {
  using Limits = std::numeric_limits<Real>;
  constexpr double kUnit = Limits::epsilon() / 2;
  const Term finite = Min(Max(x, Limits::lowest()), Limits::max());
  const Term scale = Choose(x.Abs() < 1, x.Like(1 / kUnit), x.Like(1));
  const Term scaled = finite * scale;
  const Term step = Max(scaled.Abs() * x.Beside(kUnit * (1 + 2 * kUnit)), 2.0 * Limits::min());
  const Term next = Choose(x < y, scaled + step, scaled - step) / scale;
  return Choose((x < y) | (x > y), Choose(Same(x, finite), next, finite),
                Choose(Same(x, y), y, x + y));
}

Term DefineNextAfter(Defining& d) {
  if (d.Type() != VarType::FP32 && d.Type() != VarType::FP64)
    Refuse("it is of ", DataTypeName(d.Type()));
  return (d.Type() == VarType::FP32 ? NextAfter<float> : NextAfter<double>)(d.Data("x"),
                                                                            d.Data("y"));
}

// Unlike a conversion, an export can warn.
const Operand* InFloat32ToOnnx(Call& c, Onnx& o) {
  if (c.Type() != VarType::FP64) return ByDefinition(c, o);
  o.Warn("it is computed in float32, since ONNX has no operator for it");
  for (Arg& arg : c.args) o.CastAll(arg, VarType::FP32);
  return o.Afresh(c);
}

OpDef Special(std::string_view name, std::string_view input, Definition define,
              const std::vector<Param>& attrs = {}) {
  return {.name = name,
          .params = std::vector{Data(input)} + attrs,
          .results = {{input == "X" ? "Out" : "out"}},
          .pir = {{name, {input}}},
          .infer = LikeInput,
          .finish = CastData,
          .onnx = InFloat32ToOnnx,
          .define = define};
}

}  // namespace

std::vector<OpDef> SpecialOps() {
  return {
      Special("lgamma", "X", InFloat32<LogGamma>),
      Newer(Special("gammaln", "x", [](Defining& d) { return d.Data("x").Apply("lgamma"); })),
      Newer({.name = "gammaincc",
             .params = {Data("x"), Data("y")},
             .results = {{"out"}},
             .pir = {{"gammaincc", {"x", "y"}}},
             .infer = LikeInput,
             .onnx = InFloat32ToOnnx,
             .define = UpperGamma}),
      Special("digamma", "X", InFloat32<Digamma>),
      Special("polygamma", "x", Polygamma, {Int("n")}),
      Special("erfinv", "X", InFloat32<InverseErf>),
      Special("i0", "x", InFloat32<Bessel<0>>),
      Special("i0e", "x", InFloat32<ScaledBessel<0>>),
      Special("i1", "x", InFloat32<Bessel<1>>),
      Special("i1e", "x", InFloat32<ScaledBessel<1>>),
      {.name = "nextafter",
       .params = {Data("x"), Data("y")},
       .results = {{"out"}},
       .pir = {{"nextafter", {"x", "y"}}},
       .infer = [](Call& c) { c.Out(Broadcast(c.In("x"), c.In("y"))); },
       .finish =
           [](Call& c, Emit& emit) {
             CastData(c, emit);
             c.needs_definition = c.In("x") != c.In("y");  // Paddle 2 does not broadcast them.
           },
       .define = DefineNextAfter},
  };
}

}  // namespace pdesc::ops
