// Ops that work on each element alone.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void Identity(Shapes& s) {
  Known x = s.Input();
  if (x.values) {
    for (double& value : *x.values) value = AsStored(value, s.ResultType());
  }
  s.Out(*x.dims, x.values);
}

void ScaleShape(Shapes& s) {
  Known x = s.Input();
  const Numbers factor = s.Values("scale");
  const double bias = NumberAttr(s.op(), "bias");
  const bool after = s.Flag("bias_after_scale", true);
  if (x.values && factor.size() == 1) {
    // Paddle gives the factor and the bias the tensor's type first.
    const double a = AsStored(factor[0], x.type);
    const double b = AsStored(bias, x.type);
    for (double& value : *x.values)
      value = AsStored(after ? value * a + b : (value + b) * a, x.type);
    s.Out(*x.dims, x.values);
  } else {
    s.Out(*x.dims);
  }
}

// A legacy op may line the shorter operand up at `axis`, in place of at the end.
Dims BinaryDims(const Shapes& s) {
  Dims x = s.In();
  Dims y = s.In("Y");
  if (x.size() < y.size()) std::swap(x, y);
  const int64_t axis = s.Int("axis", -1);
  if (axis >= 0 && x.size() != y.size()) {
    y.insert(y.begin(), Axis(axis, x.size()), 1);
    while (y.size() > x.size() && y.back() == 1) y.pop_back();
    if (y.size() < x.size()) y.resize(x.size(), 1);
  }
  return Broadcast(x, y);
}

void BinaryShape(Shapes& s) { s.Out(BinaryDims(s)); }

template <double (*kOperation)(double, double)>
void Arithmetic(Shapes& s) {
  const std::optional<Numbers> x = s.Input().values;
  const std::optional<Numbers> y = s.Input("Y").values;
  Numbers values;
  if (x && y && !x->empty() && !y->empty() && s.In().size() <= 1 && s.In("Y").size() <= 1) {
    for (size_t i = 0; i < std::max(x->size(), y->size()); ++i) {
      const double a = (*x)[i % x->size()];
      const double b = (*y)[i % y->size()];
      values.push_back(std::isnan(a) || std::isnan(b) ? NAN
                                                      : AsStored(kOperation(a, b), s.ResultType()));
    }
  }
  s.Out(BinaryDims(s), values);
}

double Add(double a, double b) { return a + b; }
double Subtract(double a, double b) { return a - b; }
double Multiply(double a, double b) { return a * b; }
double Divide(double a, double b) { return b == 0 ? NAN : a / b; }
// Paddle's versions round a negative quotient differently.
double FloorDivide(double a, double b) { return a < 0 || b <= 0 ? NAN : std::floor(a / b); }
double Remainder(double a, double b) { return a - FloorDivide(a, b) * b; }
double Larger(double a, double b) { return std::max(a, b); }
double Smaller(double a, double b) { return std::min(a, b); }

void SoftmaxShape(Shapes& s) {
  Axis(s.Int("axis", -1), std::max<size_t>(s.In().size(), 1));
  SameShape(s);
}

void SumShape(Shapes& s) {
  Dims dims = s.In();
  for (const Known& term : s.Inputs("X")) {
    // Paddle 2 declares some scalars with rank 1, and adds them all the same.
    for (size_t i = 0; term.dims && term.dims->size() == dims.size() && i < dims.size(); ++i)
      dims[i] = Agree(dims[i], (*term.dims)[i], "the inputs differ in shape");
  }
  s.Out(dims);
}

void WhereShape(Shapes& s) { s.Out(Broadcast(s.In("Condition"), Broadcast(s.In(), s.In("Y")))); }

void DropoutShape(Shapes& s) {
  s.Out(s.In());
  s.Set("Mask", s.In());
}

void QuantizeShape(Shapes& s) {
  const Dims x = s.In();
  s.Out(x);
  s.Set("OutScale",
        {s.op().Type().starts_with("fake_channel_wise") ? x[Axis(s.Int("quant_axis"), x.size())]
                                                        : 1});
}

// The result is one of the inputs, so only what they share is known.
void SelectInputShape(Shapes& s) {
  Dims dims = s.In();
  for (const Known& choice : s.Inputs("X")) {
    if (!choice.dims || choice.dims->size() != dims.size()) throw CannotTell();
    for (size_t i = 0; i < dims.size(); ++i)
      dims[i] = dims[i] == (*choice.dims)[i] ? dims[i] : kUnknown;
  }
  s.Out(dims);
}

// PIR promotes mixed types; legacy ops do not.
void LowerArithmetic(Lowering& l) {
  for (const char* slot : {"X", "Y"}) l.CastInput(slot, l.Result().type);
}

void LowerFloorDivide(Lowering& l) {
  if (!IsIntegral(l.Result().type)) throw NoRule{"Paddle 2 has it only for integers"};
  LowerArithmetic(l);
}

void LowerComparison(Lowering& l) {
  if (l.emit.TypeOf(l.Input("X")).type != l.emit.TypeOf(l.Input("Y")).type)
    throw NoRule{"its operands differ in type"};
}

void LowerWhere(Lowering& l) {
  LowerArithmetic(l);
  const Dims result = l.Result().dims;
  for (const char* slot : {"Condition", "X", "Y"}) {
    const Dims dims = l.emit.TypeOf(l.Input(slot)).dims;
    const auto fits = [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; };
    if (!std::equal(dims.begin(), dims.end(), result.begin(), result.end(), fits))
      throw NoRule{"its operands would have to broadcast"};
  }
}

void LowerCast(Lowering& l) {
  l.draft.SetAttr("in_dtype", static_cast<int>(l.emit.TypeOf(l.Input("X")).type));
}

void LowerClip(Lowering& l) {
  for (const char* slot : {"Min", "Max"}) l.CastInput(slot, l.Result().type);
}

OpSpec Activation(std::string_view name, std::vector<Attr> attrs = {}) {
  return {.pir = name, .legacy = name, .attrs = std::move(attrs), .shape = SameShape};
}

OpSpec Binary(std::string_view pir, std::string_view legacy, void (*shape)(Shapes&),
              void (*lower)(Lowering&) = LowerArithmetic) {
  return {.pir = pir,
          .legacy = legacy,
          .operands = {In("X"), In("Y")},
          .attrs = {Added("axis", INT, -1)},
          .shape = shape,
          .lower = lower};
}

}  // namespace

std::vector<OpSpec> ElementwiseOps() {
  std::vector<OpSpec> specs = {
      Activation("elu", {Same("alpha", FLOAT)}),
      Activation("gelu", {Same("approximate", BOOLEAN)}),
      Activation("mish", {Renamed("lambda", "threshold", FLOAT)}),
      Activation("leaky_relu", {Renamed("negative_slope", "alpha", FLOAT)}),
      Activation("relu6", {Added("threshold", FLOAT, 6)}),
      Activation("softplus", {Same("beta", FLOAT), Same("threshold", FLOAT)}),
      Activation("swish", {MustBe("beta", 1), Added("beta", FLOAT, 1)}),
      Activation("thresholded_relu", {Same("threshold", FLOAT), MustBe("value", 0)}),
      Activation("pow", {Renamed("y", "factor", FLOAT)}),
      {.pir = "hardsigmoid",
       .legacy = "hard_sigmoid",
       .attrs = {Same("slope", FLOAT), Same("offset", FLOAT)},
       .shape = SameShape},
      {.pir = "hardswish",
       .legacy = "hard_swish",
       .attrs = {Added("threshold", FLOAT, 6), Added("scale", FLOAT, 6), Added("offset", FLOAT, 3)},
       .shape = SameShape},
      {.pir = "prelu",
       .legacy = "prelu",
       .operands = {In("X"), In("Alpha")},
       .attrs = {Same("data_format", STRING), Same("mode", STRING)},
       .shape = SameShape},
      {.pir = "assign", .legacy = "assign", .shape = Identity},
      {.pir = "cast",
       .legacy = "cast",
       .attrs = {Renamed("dtype", "out_dtype", INT)},
       .shape = Identity,
       .lower = LowerCast},
      {.pir = "scale",
       .legacy = "scale",
       .operands = {In("X"), Folded("scale", FLOAT, "ScaleTensor")},
       .attrs = {Same("bias", FLOAT), Same("bias_after_scale", BOOLEAN)},
       .shape = ScaleShape},
      {.pir = "clip",
       .legacy = "clip",
       .operands = {In("X"), Folded("min", FLOAT, "Min"), Folded("max", FLOAT, "Max")},
       .shape = SameShape,
       .lower = LowerClip},
      {.pir = "dropout",
       .legacy = "dropout",
       .operands = {In("X"), Optional("Seed"), Folded("dropout_prob", FLOAT)},
       .results = {"Out", "Mask"},
       .attrs = {Same("is_test", BOOLEAN), Renamed("mode", "dropout_implementation", STRING),
                 Same("seed", INT), Same("fix_seed", BOOLEAN)},
       .shape = DropoutShape},
      {.pir = "where",
       .legacy = "where",
       .operands = {In("Condition"), In("X"), In("Y")},
       .shape = WhereShape,
       .lower = LowerWhere},
      {.pir = "add_n", .legacy = "sum", .operands = {List("X")}, .shape = SumShape},
      {.legacy = "select_input", .operands = {List("X"), In("Mask")}, .shape = SelectInputShape},
      Binary("add", "elementwise_add", Arithmetic<Add>),
      Binary("subtract", "elementwise_sub", Arithmetic<Subtract>),
      Binary("multiply", "elementwise_mul", Arithmetic<Multiply>),
      Binary("divide", "elementwise_div", Arithmetic<Divide>),
      Binary("floor_divide", "elementwise_floordiv", Arithmetic<FloorDivide>, LowerFloorDivide),
      Binary("remainder", "elementwise_mod", Arithmetic<Remainder>),
      Binary("maximum", "elementwise_max", Arithmetic<Larger>),
      Binary("minimum", "elementwise_min", Arithmetic<Smaller>),
      Binary("elementwise_pow", "elementwise_pow", BinaryShape),
  };
  for (const char* name : {"abs", "ceil", "cos", "exp", "floor", "log", "logical_not", "relu",
                           "rsqrt", "sigmoid", "silu", "sin", "sqrt", "square", "tanh"}) {
    specs.push_back(Activation(name));
  }
  for (const char* name : {"softmax", "log_softmax"})
    specs.push_back(
        {.pir = name, .legacy = name, .attrs = {Same("axis", INT)}, .shape = SoftmaxShape});
  for (const char* name :
       {"equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"}) {
    specs.push_back(Binary(name, name, BinaryShape, LowerComparison));
  }
  for (const char* name : {"logical_and", "logical_or", "logical_xor"}) {
    specs.push_back({.pir = name,
                     .legacy = name,
                     .operands = {In("X"), In("Y")},
                     .shape = BinaryShape,
                     .lower = LowerComparison});
  }
  for (const char* name :
       {"fake_quantize_abs_max", "fake_quantize_range_abs_max",
        "fake_quantize_moving_average_abs_max", "fake_quantize_dequantize_abs_max",
        "fake_quantize_dequantize_moving_average_abs_max", "fake_channel_wise_quantize_abs_max",
        "fake_channel_wise_quantize_dequantize_abs_max", "moving_average_abs_max_scale"}) {
    specs.push_back({.legacy = name, .results = {"Out", "OutScale"}, .shape = QuantizeShape});
  }
  for (const char* name :
       {"brelu", "erf", "reciprocal", "round", "sign", "increment", "bitwise_not", "affine_channel",
        "fake_dequantize_max_abs", "fake_channel_wise_dequantize_max_abs"}) {
    specs.push_back({.legacy = name, .shape = SameShape});
  }
  for (const char* name : {"quantize_linear", "dequantize_linear"}) {
    specs.push_back(
        {.legacy = name, .results = {"Y"}, .shape = [](Shapes& s) { s.Set("Y", s.In()); }});
  }
  // Paddle-Lite's ops that move a tensor between devices and layouts.
  for (const char* name : {"io_copy", "layout"}) {
    specs.push_back({.legacy = name, .operands = {In("Input")}, .shape = [](Shapes& s) {
                       s.Out(s.In("Input"));
                     }});
  }
  return specs;
}

}  // namespace pdesc::ops
