// Ops that combine tensors element by element.

#include "ops/families/arithmetic.h"

#include <numeric>

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

// Of two elements of the result's type. A symbol in a tensor of floats is a size, and whole.
using Operation = Number (*)(const Number&, const Number&);

template <typename OnReals, typename OnIntegers>
Number Combine(const Number& a, const Number& b, OnReals on_reals, OnIntegers on_integers) {
  if (a.is_real() && b.is_real()) return on_reals(a.real(), b.real());
  if ((a.is_real() && !a.exact()) || (b.is_real() && !b.exact())) return Number::Unknown();
  return on_integers(a.whole(), b.whole());
}

Number Plus(const Number& a, const Number& b) { return Combine(a, b, std::plus(), std::plus()); }
Number Minus(const Number& a, const Number& b) { return Combine(a, b, std::minus(), std::minus()); }
Number Times(const Number& a, const Number& b) {
  return Combine(a, b, std::multiplies(), std::multiplies());
}
Number Larger(const Number& a, const Number& b) {
  return Combine(a, b, std::ranges::max, [](const Dim& x, const Dim& y) { return Max(x, y); });
}
Number Smaller(const Number& a, const Number& b) {
  return Combine(a, b, std::ranges::min, [](const Dim& x, const Dim& y) { return Min(x, y); });
}

// Paddle's versions round a negative quotient differently.
Number Quotient(const Number& a, const Number& b) {
  const auto divide = [](const Dim& x, const Dim& y) {
    return x.IsAtLeast(0) && y.IsAtLeast(0) && y != 0 ? FloorDiv(x, y) : Dim::Integer();
  };
  return Combine(
      a, b, [](double, double) { return Number::Unknown(); }, divide);
}
Number Remainder(const Number& a, const Number& b) { return Minus(a, Times(Quotient(a, b), b)); }
Number Ratio(const Number& a, const Number& b) {
  return a.is_known() && b.is_known() ? Number(a.real() / b.real()) : Number::Unknown();
}

// A legacy op may line the shorter operand up at `axis`, in place of at the end.
Dims BinaryDims(const Call& c) {
  Dims x = c.In();
  Dims y = c.In("Y");
  if (x.size() < y.size()) std::swap(x, y);
  const int64_t axis = c.Takes("axis") ? c.Int("axis") : -1;
  if (axis >= 0 && x.size() != y.size() && !y.empty()) {
    y.insert(y.begin(), Axis(axis, x.size()), 1);
    while (y.size() > x.size() && y.back() == 1) y.pop_back();
    if (y.size() < x.size()) y.resize(x.size(), 1);
  }
  return Broadcast(x, y);
}

void InferBinary(Call& c) { c.Out(BinaryDims(c)); }

template <Operation kOnReals, Operation kOnIntegers = kOnReals>
void InferArithmetic(Call& c) {
  const auto& x = c.Tensor()->fact.elements;
  const auto& y = c.Tensor("Y")->fact.elements;
  if (!x || !y || x->empty() || y->empty() || c.In().size() > 1 || c.In("Y").size() > 1)
    return InferBinary(c);
  const DataType type = c.Type();
  auto combine = kOnReals;
  if (IsIntegral(type)) combine = kOnIntegers;
  Numbers elements;
  for (size_t i = 0; i < std::max(x->size(), y->size()); ++i)
    elements.push_back(combine((*x)[i % x->size()].As(type), (*y)[i % y->size()].As(type)));
  c.Out(BinaryDims(c), elements);
}

// What a scale makes of one element.
auto ScaleOf(const Call& c) {
  const DataType type = c.Type();
  // Paddle's versions differ in whether they take a fraction from the factor of an integer.
  const auto typed = [&](const Number& number) {
    return IsIntegral(type) && number.is_real() && !number.exact() ? Number::Unknown()
                                                                   : number.As(type);
  };
  return [factor = typed(c.Value("scale")), bias = typed(c.Value("bias")),
          is_after = c.Flag("bias_after_scale")](const Number& x) {
    return is_after ? Plus(Times(x, factor), bias) : Times(Plus(x, bias), factor);
  };
}

void InferScale(Call& c) {
  std::optional<Numbers> elements = c.Tensor()->fact.elements;
  if (elements) std::ranges::transform(*elements, elements->begin(), ScaleOf(c));
  c.Out(c.In(), elements);
}

void InferSum(Call& c) {
  Dims dims = c.In();
  for (const Operand* term : c["X"].tensors) {
    const std::optional<Dims>& other = term->fact.dims;
    // Paddle 2 declares some scalars with rank 1, and adds them all the same.
    for (size_t i = 0; other && other->size() == dims.size() && i < dims.size(); ++i)
      dims[i] = Agree(dims[i], (*other)[i], "the inputs differ in shape");
  }
  c.Out(dims);
}

// The result is one of the inputs, so only what they share is known.
void InferSelectInput(Call& c) {
  Dims dims = c.In();
  for (const Operand* choice : c["X"].tensors) {
    const Dims& other = Call::DimsOf(choice);
    if (other.size() != dims.size()) throw CannotTell();
    for (size_t i = 0; i < dims.size(); ++i) dims[i] = dims[i] == other[i] ? dims[i] : Dim::Size();
  }
  c.Out(dims);
}

void FinishScale(Call& c, Emit&) {
  const Numbers& factor = c["scale"].numbers;
  if (!factor.empty() && !factor[0].is_real() && factor[0].As(VarType::FP32) != factor[0])
    Refuse("its scale does not fit the legacy type FLOAT");
}

void FinishComparison(Call& c, Emit& emit) {
  const DataType type = c.Tensor()->fact.type;
  if (type != c.Tensor("Y")->fact.type) Refuse("its operands differ in type");
  const bool is_equality = c.def().name == "equal" || c.def().name == "not_equal";
  if (is_equality && (type == VarType::FP32 || type == VarType::FP64) && PaddleOf(c) >= kPaddle31)
    CompareByOrder(c, emit);
}

void FinishWhere(Call& c, Emit& emit) {
  CastData(c, emit);
  const auto fits = [](const Dim& a, const Dim& b) { return a == b || !a.fixed() || !b.fixed(); };
  for (const char* input : {"Condition", "X", "Y"}) {
    if (!std::ranges::equal(c.In(input), Call::DimsOf(c.outputs[0][0]), fits))
      Refuse("its operands would have to broadcast");
  }
}

template <Operation kOnReals, Operation kOnIntegers = kOnReals>
Array FoldArithmetic(const Call& c) {
  const DataType type = c.Type();
  auto combine = kOnReals;
  if (IsIntegral(type)) combine = kOnIntegers;
  return Mapped(c, {LinedUpArray(c, "X"), LinedUpArray(c, "Y")},
                [&](const Numbers& x) { return combine(x[0].As(type), x[1].As(type)); });
}

Array FoldComparison(const Call& c) {
  const std::string_view name = c.def().name;
  const std::vector<Array> pair = {LinedUpArray(c, "X"), LinedUpArray(c, "Y")};
  const bool orders = name.starts_with("less") || name.starts_with("greater");
  if (pair[0].type != pair[1].type) throw CannotTell();
  const double margin = PaddleOf(c) < kPaddle31 ? 1e-8 : 0;
  return Mapped(c, pair, [&](const Numbers& x) -> Number {
    const bool a = x[0] != Number(0);
    const bool b = x[1] != Number(0);
    if (name.starts_with("logical"))
      return name.ends_with("and") ? a && b : name.ends_with("xor") ? a != b : a || b;
    const std::partial_ordering order = x[0].is_real()
                                            ? x[0].real() <=> x[1].real()
                                            : std::partial_ordering(x[0].exact() <=> x[1].exact());
    const bool is_near = x[0].is_real() && std::abs(x[0].real() - x[1].real()) < margin;
    if (!orders) return (is_near || std::is_eq(order)) == (name == "equal");
    if (std::is_eq(order)) return name.ends_with("equal");
    return name.starts_with("less") ? std::is_lt(order) : std::is_gt(order);
  });
}

Array FoldWhere(const Call& c) {
  return Mapped(c, {ArrayOf(c.Tensor("Condition")), ArrayOf(c.Tensor()), ArrayOf(c.Tensor("Y"))},
                [](const Numbers& x) { return x[x[0] == Number(0) ? 2 : 1]; });
}

Array FoldScale(const Call& c) {
  const auto scaled = ScaleOf(c);
  return Mapped(c, {ArrayOf(c.Tensor())}, [&](const Numbers& x) { return scaled(x[0]); });
}

// Lined up, and in the type that the op computes in.
Operands BinaryOperands(const Call& c, Emit& o) {
  Operands pair;
  for (const char* name : {"X", "Y"}) {
    const Operand* x = c.Tensor(name);
    const int64_t lacked = AxesLackedBy(c, name);
    const size_t rank = lacked == 0 ? 0 : c.In(name).size();
    x = o.Squeeze(o.Unsqueeze(x, AxesFrom(rank, rank + lacked)), AxesFrom(rank + lacked, rank));
    pair.push_back(c.def().results[0].type ? x : o.Cast(x, c.Type()));
  }
  return pair;
}

void LineUpForPir(Call& c, Emit& emit) {
  const Operands pair = BinaryOperands(c, emit);
  c["X"] = pair[0];
  c["Y"] = pair[1];
  if (c.Takes("axis")) c["axis"] = {};
}

Term DefineScale(Defining& d) {
  const Term factor = d.Scalar("scale", d.Type());
  const Term bias = d.Scalar("bias", d.Type());
  return d.Flag("bias_after_scale") ? d() * factor + bias : (d() + bias) * factor;
}

Term DefineSum(Defining& d) {
  const Terms terms = d.List();
  return std::accumulate(terms.begin() + 1, terms.end(), terms[0]);
}

bool HoldsSizes(const Operand* x) {
  const auto is_size = [](const Number& number) { return number.whole().IsAtLeast(0); };
  return x->fact.elements && std::ranges::all_of(*x->fact.elements, is_size);
}

// It takes the sign of the divisor. ONNX's does so only for integers.
const Operand* RemainderOf(const Operand* x, const Operand* y, Onnx& o) {
  if (IsIntegral(x->fact.type)) return o.Node("Mod", {x, y});
  const Operand* rest = o.Node("Mod", {x, y}, {{"fmod", 1}});
  const Operand* is_opposite =
      o.Node("Less", {o.Times(rest, o.Unary("sign", y)), o.Scalar(0, x->fact.type)});
  return o.Where(is_opposite, o.Plus(rest, y), rest);
}

const Operand* FloorDivideToOnnx(Call& c, Onnx& o) {
  const Operands pair = BinaryOperands(c, o);
  const bool is_whole = IsIntegral(c.Type());
  // Before Paddle 2.5 it rounded towards zero.
  if (is_whole && ((HoldsSizes(pair[0]) && HoldsSizes(pair[1])) || PaddleOf(c) < 2'005'000))
    return o.Node("Div", pair);
  const Operand* quotient =
      o.Node("Div", {o.Minus(pair[0], RemainderOf(pair[0], pair[1], o)), pair[1]});
  return is_whole ? quotient : o.Node("Round", {quotient});
}

const Operand* BinaryToOnnx(Call& c, Onnx& o) {
  static constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"elementwise_add", "Add"},
                                                                    {"elementwise_sub", "Sub"},
                                                                    {"elementwise_mul", "Mul"},
                                                                    {"elementwise_div", "Div"},
                                                                    {"elementwise_max", "Max"},
                                                                    {"elementwise_min", "Min"},
                                                                    {"less_than", "Less"},
                                                                    {"greater_than", "Greater"}});
  return o.Node(std::ranges::find(kTypes, c.def().name, [](auto& t) { return t.first; })->second,
                BinaryOperands(c, o));
}

// Paddle takes it in float64, so an int32 that overflows does not wrap round.
const Operand* PowerToOnnx(Call& c, Onnx& o) {
  const Operands pair = BinaryOperands(c, o);
  if (c.Type() != VarType::INT32) return o.Node("Pow", pair);
  return o.Cast(o.Node("Pow", {o.Cast(pair[0], VarType::FP64), o.Cast(pair[1], VarType::FP64)}),
                c.Type());
}

const Operand* OrEqualToOnnx(Call& c, Onnx& o) {
  const Operands pair = BinaryOperands(c, o);
  const bool is_less = c.def().name == "less_equal";
  if (o.opset() >= 12) return o.Node(is_less ? "LessOrEqual" : "GreaterOrEqual", pair);
  return o.Node("Or", {o.Node(is_less ? "Less" : "Greater", pair), o.Node("Equal", pair)});
}

const Operand* EqualityToOnnx(Call& c, Onnx& o) {
  const Operands pair = BinaryOperands(c, o);
  const DataType type = pair[0]->fact.type;
  const Operand* same = o.Node("Equal", pair);
  if ((type == VarType::FP32 || type == VarType::FP64) && PaddleOf(c) < kPaddle31) {
    const Operand* gap = o.Node("Abs", {o.Node("Sub", pair)});
    same = o.Node("Or", {same, o.Node("Less", {gap, o.Scalar(1e-8, gap->fact.type)})});
  }
  return c.def().name == "equal" ? same : o.Node("Not", {same});
}

const Operand* LogicalToOnnx(Call& c, Onnx& o) {
  const std::string_view name = c.def().name;
  return o.Node(name == "logical_and"  ? "And"
                : name == "logical_or" ? "Or"
                                       : "Xor",
                {o.Cast(c.Tensor(), VarType::BOOL), o.Cast(c.Tensor("Y"), VarType::BOOL)});
}

const Operand* ScaleToOnnx(Call& c, Onnx& o) {
  const DataType type = c.Type();
  const auto step = [&](const Operand* x, const char* name, const char* op, int idle) {
    const Number number = c.Value(name);
    return number == Number(idle) ? x : o.Binary(op, x, o.ScalarOf(c, name, type));
  };
  const Operand* x = o.Cast(c.Tensor(), type);
  if (!c.Flag("bias_after_scale")) x = step(x, "bias", "elementwise_add", 0);
  x = step(x, "scale", "elementwise_mul", 1);
  return c.Flag("bias_after_scale") ? step(x, "bias", "elementwise_add", 0) : x;
}

Term DefineSelectInput(Defining& d) {
  const Operands& choices = d["X"].tensors;
  if (choices.size() != 2) Refuse("it does not choose between two");
  const auto choice = [&](bool is_second) { return Operands{choices[is_second]}; };
  return {d.emit().If(d("Mask").Cast(VarType::BOOL).get(), choice)[0], d.emit()};
}

OpDef Elementwise(std::string_view name, std::string_view pir, unsigned types, OnnxRule onnx) {
  return {.name = name,
          .params = {Data(), Data("Y"), Int("axis", -1).LegacyOnly()},
          .pir = {{pir, {"X", "Y"}}},
          .types = types,
          .infer = InferBinary,
          .finish = CastData,
          .onnx = onnx,
          .for_pir = LineUpForPir};
}

template <Operation kOnReals, Operation kOnIntegers = kOnReals>
OpDef Arithmetic(std::string_view name, std::string_view pir, unsigned types,
                 OnnxRule onnx = BinaryToOnnx) {
  OpDef def = Elementwise(name, pir, types, onnx);
  def.infer = InferArithmetic<kOnReals, kOnIntegers>;
  def.fold = FoldArithmetic<kOnReals, kOnIntegers>;
  return def;
}

OpDef Power() {
  OpDef def = Elementwise("elementwise_pow", "elementwise_pow", kWide, PowerToOnnx);
  def.fold = [](const Call& c) {
    // Paddle's versions differ in how they round a power of integers.
    if (IsIntegral(c.Tensor()->fact.type) || c.Tensor("Y")->fact.type != c.Type())
      throw CannotTell();
    return Mapped(c, {LinedUpArray(c, "X"), LinedUpArray(c, "Y")},
                  [](const Numbers& x) { return Number(std::pow(x[0].real(), x[1].real())); });
  };
  return def;
}

OpDef Comparison(std::string_view name, OnnxRule onnx) {
  OpDef def = Elementwise(name, name, kBool | kReals, onnx);
  def.results[0].type = VarType::BOOL;
  def.finish = FinishComparison;
  def.fold = FoldComparison;
  return def;
}

OpDef Logical(std::string_view name) {
  OpDef def = Comparison(name, LogicalToOnnx);
  def.params.pop_back();
  def.types = kAllTypes & ~kUint8;
  return def;
}

}  // namespace

int64_t AxesLackedBy(const Call& c, std::string_view operand) {
  const int64_t axis = c.Takes("axis") ? c.Int("axis") : -1;
  if (axis < 0) return 0;
  const int64_t own = std::ssize(c.In(operand));
  const int64_t rank = std::max(std::ssize(c.In()), std::ssize(c.In("Y")));
  return own == rank || own == 0 ? 0 : rank - static_cast<int64_t>(Axis(axis, rank)) - own;
}

Array LinedUpArray(const Call& c, std::string_view operand) {
  Array array = ArrayOf(c.Tensor(operand));
  const int64_t size = array.size();
  array.dims.resize(array.dims.size() + AxesLackedBy(c, operand), 1);
  Require(array.size() == size, "the shapes do not broadcast");
  return array;
}

std::vector<OpDef> ArithmeticOps() {
  constexpr unsigned kNumbers = kReals | kComplex;
  return {
      Arithmetic<Plus>("elementwise_add", "add", kNumbers),
      Arithmetic<Minus>("elementwise_sub", "subtract", kNumbers),
      Arithmetic<Times>("elementwise_mul", "multiply", kNumbers & ~kInt16),
      Arithmetic<Ratio, Quotient>("elementwise_div", "divide", kNumbers),
      Arithmetic<Quotient>("elementwise_floordiv", "floor_divide", kReals, FloorDivideToOnnx),
      Arithmetic<Remainder>("elementwise_mod", "remainder", kWide,
                            [](Call& c, Onnx& o) {
                              const Operands pair = BinaryOperands(c, o);
                              return RemainderOf(pair[0], pair[1], o);
                            }),
      Arithmetic<Larger>("elementwise_max", "maximum", kWide),
      Arithmetic<Smaller>("elementwise_min", "minimum", kWide),
      Power(),
      Comparison("equal", EqualityToOnnx),
      Comparison("not_equal", EqualityToOnnx),
      Comparison("less_than", BinaryToOnnx),
      Comparison("less_equal", OrEqualToOnnx),
      Comparison("greater_than", BinaryToOnnx),
      Comparison("greater_equal", OrEqualToOnnx),
      Logical("logical_and"),
      Logical("logical_or"),
      Logical("logical_xor"),
      {.name = "scale",
       .params = {Data(), Float("scale", 1).OrFrom("ScaleTensor"), Float("bias", 0),
                  Flag("bias_after_scale", true)},
       .pir = {{"scale", {"X", "scale"}}},
       .types = kAllTypes,
       .infer = InferScale,
       .finish = FinishScale,
       .fold = FoldScale,
       .onnx = ScaleToOnnx,
       .define = DefineScale},
      {.name = "where",
       .params = {{"Condition", Param::kCondition}, Data(), Data("Y")},
       .pir = {{"where", {"Condition", "X", "Y"}}},
       .types = kWide,
       .infer = [](Call& c) { c.Out(Broadcast(c.In("Condition"), Broadcast(c.In(), c.In("Y")))); },
       .finish = FinishWhere,
       .fold = FoldWhere,
       .onnx = "Where"},
      {.name = "sum",
       .params = {Data().With(Param::kList)},
       .pir = {{"add_n"}},
       .types = kWide | kComplex,
       .infer = InferSum,
       .define = DefineSum},
      {.name = "select_input",
       .params = {Data().With(Param::kList), Input("Mask")},
       .types = 0,
       .infer = InferSelectInput,
       .define = DefineSelectInput},
  };
}

}  // namespace pdesc::ops
