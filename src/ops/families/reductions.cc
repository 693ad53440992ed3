// Ops that fold or rank along an axis.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// No axes is all of them.
Dims Reduced(const Dims& x, const Ints& axes, bool keep) {
  std::vector<bool> reduced(x.size(), axes.empty());
  for (const int64_t axis : x.empty() ? Ints() : axes) reduced[Axis(axis, x.size())] = true;
  Dims dims;
  for (size_t i = 0; i < x.size(); ++i) {
    if (keep || !reduced[i]) dims.push_back(reduced[i] ? 1 : x[i]);
  }
  return dims;
}

void InferReduce(Call& c) {
  c.Out(Reduced(c.In(), c.Flag("reduce_all") ? Ints() : c.Integers("dim"), c.Flag("keep_dim")));
}

// The number of elements is the product of a shape.
void InferProduct(Call& c) {
  InferReduce(c);
  const std::optional<Numbers>& factors = c.Tensor()->fact.elements;
  if (!factors || c.In().size() != 1 || !IsIntegral(c.Type())) return;
  Dim product = 1;
  for (const Number& factor : *factors) product = product * factor.whole();
  c.facts[0][0].elements = {Number(product).As(c.Type())};
}

void InferArg(Call& c) {
  c.Out(Reduced(c.In(), c.Flag("flatten") ? Ints() : Ints{c.Int("axis")}, c.Flag("keepdims")));
}

void InferTopK(Call& c) {
  Dims dims = c.In();
  if (!dims.empty()) {
    Dim& size = dims[Axis(c.Takes("axis") ? c.Int("axis") : -1, dims.size())];
    const Dim k = AsSize(c.Value("k"));
    Require(!k.IsAtLeast(size + 1), "there are fewer than ", k.declared(),
            " elements to pick from");
    size = k;
  }
  c.Out(dims);
  c.Set("Indices", dims);
}

void InferCumsum(Call& c) {
  if (c.Flag("flatten")) return c.Out({Product(c.In())});
  if (c.Value("axis").is_known()) Axis(c.Int("axis"), std::max<size_t>(c.In().size(), 1));
  SameShape(c);
}

DataType ReducedType(const Call& c) { return TypeIn(c, "out_dtype", c.Tensor()->fact.type); }

DataType SummedType(const Call& c) {
  const DataType type = c.Tensor()->fact.type;
  const bool widens = type == VarType::BOOL || type == VarType::INT32;
  return TypeIn(c, "out_dtype", TypeIn(c, "dtype", widens ? VarType::INT64 : type));
}

void FinishReduce(Call& c, Emit& emit) {
  CastData(c, emit);
  // Left to itself, Paddle would widen the sum.
  if (c.def().type == SummedType && (c.Type() == VarType::INT32 || c.Type() == VarType::BOOL))
    c["out_dtype"] = c.Type();
  if (!c["dim"].is_run_time()) c["reduce_all"] = c.Values("dim").empty() || c.Flag("reduce_all");
}

void ReduceForPir(Call& c, Emit& emit) {
  CastData(c, emit);
  if (c.Flag("reduce_all")) c["dim"] = Ints();
  if (c.Takes("dtype")) c["dtype"] = c.Type();
  c["reduce_all"] = c["in_dtype"] = c["out_dtype"] = {};
}

// What the op makes of no element, and of one more.
struct Accumulator {
  double start;
  double (*add)(double, double);
};

Accumulator AccumulatorOf(std::string_view op) {
  if (op == "reduce_prod") return {1, [](double a, double b) { return a * b; }};
  if (op == "reduce_max" || op == "reduce_any")
    return {-HUGE_VAL, [](double a, double b) { return std::max(b, a); }};
  if (op == "reduce_min" || op == "reduce_all")
    return {HUGE_VAL, [](double a, double b) { return std::min(b, a); }};
  return {0, [](double a, double b) { return a + b; }};
}

// It works in float64, and so only while that is exact for integers.
Array FoldReduction(const Call& c) {
  const Array x = ArrayOf(c.Tensor());
  const bool runs = c.Takes("exclusive");
  const bool lags = runs && c.Flag("exclusive");
  const bool is_reversed = runs && c.Flag("reverse");
  const bool takes_all = c.Flag(runs ? "flatten" : "reduce_all");
  const Ints axes = takes_all ? Ints() : c.Integers(runs ? "axis" : "dim");
  const bool averages = c.def().name == "reduce_mean";
  if ((runs && x.dims.empty()) || (averages && IsIntegral(x.type))) throw CannotTell();
  const Ints kept = Declared(Reduced(c.In(), axes, true));
  const std::optional<Array> places =
      Array::Of(VarType::INT64, kept, [](int64_t i) { return Number(i); });
  if (!places || !IsReal(x.type) || x.size() == 0) throw CannotTell();
  const Elements place_of(places->BroadcastTo(x.dims));
  const Elements terms(x);
  const DataType type = c.Type();
  const Accumulator accumulator = AccumulatorOf(c.def().name);
  std::vector<double> totals(places->size(), accumulator.start);
  std::vector<double> partial(runs ? x.size() : 0);
  for (int64_t k = 0; k < x.size(); ++k) {
    const int64_t i = is_reversed ? x.size() - 1 - k : k;
    double& total = totals[place_of[i].whole().declared()];
    const double before = std::exchange(total, accumulator.add(total, terms[i].As(type).real()));
    if (!(std::abs(total) < 0x1p52)) throw CannotTell();
    if (runs) partial[i] = lags ? before : total;
  }
  const int64_t count = averages ? x.size() / places->size() : 1;
  return Generated(c, [&](int64_t i) {
    return Number((runs ? partial : totals)[i] / static_cast<double>(count));
  });
}

const Operand* ReduceToOnnx(Call& c, Onnx& o) {
  const std::string_view name = c.def().name;
  const std::string_view type = name == "reduce_sum"                           ? "ReduceSum"
                                : name == "reduce_prod"                        ? "ReduceProd"
                                : name == "reduce_mean"                        ? "ReduceMean"
                                : name == "reduce_max" || name == "reduce_any" ? "ReduceMax"
                                                                               : "ReduceMin";
  const Operand* x = o.Cast(c.Tensor(), c.Type());
  if (c.In().empty()) return x;
  Arg axes = AxesFrom(0, c.In().size());
  if (!c.Flag("reduce_all") && !c.Values("dim").empty()) {
    const bool is_known = std::ranges::all_of(c.Values("dim"), &Number::is_known);
    axes = is_known ? Arg(c.Integers("dim")) : c["dim"];
  }
  return o.Along(type, x, axes, c.Flag("keep_dim"));
}

const Operand* ExtremeToOnnx(Call& c, Onnx& o) {
  const std::string_view type = c.def().name == "arg_max" ? "ArgMax" : "ArgMin";
  if (!c.Flag("flatten") && !c.In().empty())
    return o.Node(type, {c.Tensor()}, {{"axis", c.Int("axis")}, {"keepdims", c.Flag("keepdims")}});
  return o.WithRank(o.Node(type, {o.Reshape(c.Tensor(), {-1})}), ResultShape(c).size());
}

const Operand* TopKToOnnx(Call& c, Onnx& o) {
  Operands results = {c.Tensor(), o.Scalar(0, VarType::INT64)};
  if (!c.In().empty()) {
    results = o.Nodes("TopK", {c.Tensor(), o.WithRank(o.ScalarOf(c, "k", VarType::INT64), 1)},
                      {{"axis", c.Int("axis")}, {"largest", c.Flag("largest")}}, 2);
  }
  return GiveIfWanted(c, "Indices", results[1], o), results[0];
}

const Operand* CumsumToOnnx(Call& c, Onnx& o) {
  const Operand* x = o.Cast(c.Tensor(), c.Type());
  if (c.In().empty()) return o.WithRank(x, ResultShape(c).size());
  // Paddle copies one element, whatever the options.
  if (Product(c.In()) == 1) return o.Reshape(x, ResultShape(c));
  const bool is_flat = c.Flag("flatten");
  return o.Node("CumSum",
                {is_flat ? o.Reshape(x, {-1}) : x,
                 is_flat ? o.Scalar(0, VarType::INT64) : o.ScalarOf(c, "axis", VarType::INT64)},
                {{"exclusive", c.Flag("exclusive")}, {"reverse", c.Flag("reverse")}});
}

OpDef Reduce(std::string_view name, std::string_view pir, unsigned types) {
  return {.name = name,
          .params = {Data(), IntList("dim", 0).WideInPir(), Flag("keep_dim", false),
                     Flag("reduce_all", false).LegacyOnly(), Dtype("in_dtype", -1).LegacyOnly(),
                     Dtype("out_dtype", -1).LegacyOnly()},
          .pir = {{.name = pir,
                   .operands = types == kBool ? Words{"X"} : Words{"X", "dim"},
                   .renamed = {{"dim", "axis"}, {"keep_dim", "keepdim"}},
                   .ignored = {"dtype"}}},
          .types = types,
          .infer = InferReduce,
          .type = ReducedType,
          .finish = FinishReduce,
          .fold = FoldReduction,
          .onnx = ReduceToOnnx,
          .for_pir = ReduceForPir};
}

OpDef Extreme(std::string_view name, std::string_view pir) {
  return {.name = name,
          .params = {Data(), Long("axis"), Flag("keepdims", false), Flag("flatten", false),
                     Dtype("dtype", VarType::INT64)},
          .pir = {{pir, {"X", "axis"}}},
          .types = kReals & ~kInt8,
          .infer = InferArg,
          .type = [](const Call& c) { return TypeIn(c, "dtype", VarType::INT64); },
          .onnx = ExtremeToOnnx,
          .for_pir = [](Call& c, Emit&) { c["dtype"] = c.Type(); }};
}

}  // namespace

std::vector<OpDef> ReductionOps() {
  OpDef sum = Reduce("reduce_sum", "sum", kAllTypes);
  sum.params.push_back(Dtype("dtype", -1).With(Param::kPirOnly));
  sum.type = SummedType;
  OpDef product = Reduce("reduce_prod", "prod", kWide);
  product.params[3] = Flag("reduce_all", false);
  product.infer = InferProduct;
  const std::vector<Result> ranked = {{"Out"}, {"Indices", 0, VarType::INT64}};
  return {
      sum,
      product,
      Reduce("reduce_mean", "mean", kFloats | kComplex),
      Reduce("reduce_max", "max", kWide),
      Reduce("reduce_min", "min", kWide),
      Reduce("reduce_all", "all", kBool),
      Reduce("reduce_any", "any", kBool),
      Extreme("arg_max", "argmax"),
      Extreme("arg_min", "argmin"),
      {.name = "mean",
       .params = {Data()},
       .pir = {{"mean_all"}},
       .types = kFloats | kComplex,
       .infer = [](Call& c) { c.Out({}); },
       .define = [](Defining& d) { return d().Reduce("reduce_mean", AxesFrom(0, d.In().size())); }},
      {.name = "top_k",
       .params = {Data(), Int("k", 1).OrFrom("K")},
       .results = ranked,
       .infer = InferTopK,
       .define = [](Defining& d) { return d.As("top_k_v2"); }},
      {.name = "top_k_v2",
       .params = {Data(), Int("k", 1).OrFrom("K"), Int("axis", -1), Flag("largest", true),
                  Flag("sorted", true)},
       .results = ranked,
       .pir = {{"topk", {"X", "k"}}},
       .types = kWide,
       .infer = InferTopK,
       .onnx = TopKToOnnx},
      {.name = "cumsum",
       .params = {Data(), Int("axis", -1), Flag("flatten", false), Flag("exclusive", false),
                  Flag("reverse", false)},
       .pir = {{"cumsum", {"X", "axis"}}},
       .types = kWide | kInt16,
       .infer = InferCumsum,
       .finish = CastData,
       .fold = FoldReduction,
       .onnx = CumsumToOnnx},
  };
}

}  // namespace pdesc::ops
