// Ops that combine tensors element by element.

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

void InferScale(Call& c) {
  std::optional<Numbers> elements = c.Tensor()->fact.elements;
  if (!elements) return SameShape(c);
  // Paddle's versions differ in whether they take a fraction from the factor of an integer.
  const auto typed = [&](const Number& number) {
    return IsIntegral(c.Type()) && number.is_real() && !number.exact() ? Number::Unknown()
                                                                       : number.As(c.Type());
  };
  const Number factor = typed(c.Value("scale"));
  const Number bias = typed(c.Value("bias"));
  for (Number& x : *elements)
    x = c.Flag("bias_after_scale") ? Plus(Times(x, factor), bias) : Times(Plus(x, bias), factor);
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

OpDef Elementwise(std::string_view name, std::string_view pir, unsigned types, void (*infer)(Call&),
                  void (*finish)(Call&, Emit&) = CastData) {
  return {.name = name,
          .params = {Data(), Data("Y"), Int("axis", -1).LegacyOnly()},
          .pir = {{pir, {"X", "Y"}}},
          .types = types,
          .infer = infer,
          .finish = finish};
}

OpDef Comparison(std::string_view name) {
  OpDef def = Elementwise(name, name, kBool | kReals, InferBinary, FinishComparison);
  def.results[0].type = VarType::BOOL;
  return def;
}

OpDef Logical(std::string_view name) {
  OpDef def = Comparison(name);
  def.params.pop_back();
  def.types = kAllTypes & ~kUint8;
  return def;
}

}  // namespace

std::vector<OpDef> ArithmeticOps() {
  constexpr unsigned kNumbers = kReals | kComplex;
  return {
      Elementwise("elementwise_add", "add", kNumbers, InferArithmetic<Plus>),
      Elementwise("elementwise_sub", "subtract", kNumbers, InferArithmetic<Minus>),
      Elementwise("elementwise_mul", "multiply", kNumbers & ~kInt16, InferArithmetic<Times>),
      Elementwise("elementwise_div", "divide", kNumbers, InferArithmetic<Ratio, Quotient>),
      Elementwise("elementwise_floordiv", "floor_divide", kReals, InferArithmetic<Quotient>),
      Elementwise("elementwise_mod", "remainder", kWide, InferArithmetic<Remainder>),
      Elementwise("elementwise_max", "maximum", kWide, InferArithmetic<Larger>),
      Elementwise("elementwise_min", "minimum", kWide, InferArithmetic<Smaller>),
      Elementwise("elementwise_pow", "elementwise_pow", kWide, InferBinary),
      Comparison("equal"),
      Comparison("not_equal"),
      Comparison("less_than"),
      Comparison("less_equal"),
      Comparison("greater_than"),
      Comparison("greater_equal"),
      Logical("logical_and"),
      Logical("logical_or"),
      Logical("logical_xor"),
      {.name = "scale",
       .params = {Data(), Float("scale", 1).OrFrom("ScaleTensor"), Float("bias", 0),
                  Flag("bias_after_scale", true)},
       .pir = {{"scale", {"X", "scale"}}},
       .types = kAllTypes,
       .infer = InferScale,
       .finish = FinishScale},
      {.name = "where",
       .params = {{"Condition", Param::kCondition}, Data(), Data("Y")},
       .pir = {{"where", {"Condition", "X", "Y"}}},
       .types = kWide,
       .infer = [](Call& c) { c.Out(Broadcast(c.In("Condition"), Broadcast(c.In(), c.In("Y")))); },
       .finish = FinishWhere},
      {.name = "sum",
       .params = {Data().With(Param::kList)},
       .pir = {{"add_n"}},
       .types = kWide | kComplex,
       .infer = InferSum},
      {.name = "select_input",
       .params = {Data().With(Param::kList), Input("Mask")},
       .types = 0,
       .infer = InferSelectInput},
  };
}

}  // namespace pdesc::ops
