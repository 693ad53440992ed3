// The ops that quantisation-aware training and PaddleSlim leave in a model.

#include "ops/families/family.h"
#include "ops/families/versions.h"
#include "pdesc/desc/op_desc.h"

namespace pdesc::ops {
namespace {

void InferQuantize(Call& c) {
  const Dims& x = c.In();
  c.Out(x);
  c.Set("OutScale", {c.Takes("quant_axis") ? x[Axis(c.Int("quant_axis"), x.size())] : 1});
}

double Levels(int64_t bits) {
  if (bits < 2 || bits > 8) Refuse("it does not quantise to 8 bits or fewer");
  return static_cast<double>((1 << (bits - 1)) - 1);
}

// An attribute that not every version has.
double Extra(const Call& c, std::string_view name, double otherwise) {
  const proto::OpDesc::Attr* attr = c.source ? c.source->FindAttr(name) : nullptr;
  const Numbers numbers = (attr ? NumbersOf(*attr) : std::nullopt).value_or(Numbers());
  return numbers.empty() ? otherwise : numbers[0].real();
}

// How a tensor's values stand for whole numbers.
struct Grid {
  // With an axis for each of the tensor's from the quantised one on, so that it broadcasts.
  const Operand* Spread(const Operand* per_channel, Emit& o) const {
    Ints shape(axis ? rank - *axis : 0, 1);
    if (axis) shape[0] = -1;
    return o.Reshape(per_channel, shape);
  }

  const Operand* Apply(std::string_view type, const Operand* x, Onnx& o) const {
    if (axis) o.Need(13);
    const Operand* step =
        o.Over(o.Larger(top, o.Scalar(1e-30, VarType::FP32)), o.Scalar(levels, VarType::FP32));
    step = axis ? o.Reshape(step, {-1}) : o.WithRank(step, 0);
    const Operand* zero = o.Op("fill_any_like", {{"X", step}, {"dtype", VarType::INT8}});
    return o.Node(
        type, {x, step, zero},
        axis ? Onnx::Attributes{{"axis", static_cast<int64_t>(*axis)}} : Onnx::Attributes());
  }

  const Operand* top;  // The largest magnitude: one, or one for each place along `axis`.
  double levels;       // What that becomes.
  std::optional<size_t> axis;
  size_t rank;
};

Grid GridOf(const Call& c, const Operand* top) {
  const int64_t axis = c.Takes("quant_axis") ? c.Int("quant_axis") : -1;
  const double levels = Levels(c.Int("bit_length"));
  if (Extra(c, "qmax", levels) != levels) Refuse("its qmax is not that of its bits");
  return {top, levels, axis < 0 ? std::nullopt : std::optional(Axis(axis, c.In().size())),
          c.In().size()};
}

// Shows `visit` the channel and the value of each element of a constant.
void ForEachInChannel(const Array& x, const Grid& grid,
                      absl::FunctionRef<void(size_t, float)> visit) {
  const int64_t run = grid.axis ? StepsOf(x.dims)[*grid.axis] : x.size();
  const int64_t channels = grid.axis ? x.dims[*grid.axis] : 1;
  if (run == 0 || channels == 0) return;
  int64_t i = 0;
  for (const float value : x.Floats()) visit(static_cast<size_t>(i++ / run % channels), value);
}

Term LargestMagnitudesOf(const Term& x, const Grid& grid) {
  Ints others = AxesFrom(0, grid.rank);
  if (grid.axis) std::erase(others, *grid.axis);
  return x.Abs().Reduce("reduce_max", others, true).Flat();
}

const Operand* LargestMagnitudes(const Operand* x, const Grid& grid, Onnx& o) {
  if (!IsConstant(x)) return LargestMagnitudesOf({x, o}, grid).get();
  std::vector<float> tops(grid.axis ? ArrayOf(x).dims[*grid.axis] : 1);
  ForEachInChannel(ArrayOf(x), grid,
                   [&](size_t i, float value) { tops[i] = std::max(tops[i], std::abs(value)); });
  return o.Stored(Array::OfFloats({std::ssize(tops)}, tops));
}

// Otherwise a half goes away from zero, and the lowest level is not used.
bool RoundsToEven(const Call& c) {
  return (c.Takes("round_type") ? c.Real("round_type") : Extra(c, "round_type", 1)) == 0;
}

// As int8.
const Operand* Quantised(const Call& c, const Grid& grid, bool may_exceed, Onnx& o) {
  const bool is_even = RoundsToEven(c);
  const auto levels = static_cast<float>(grid.levels);
  const Operand* x = c.Tensor();
  if (IsConstant(x) && IsConstant(grid.top)) {
    const std::vector<float> tops = ArrayOf(o.Cast(grid.top, VarType::FP32)).Floats();
    Require(std::ssize(tops) == (grid.axis ? ArrayOf(x).dims[*grid.axis] : 1),
            "its scales do not fit");
    std::string bytes;
    ForEachInChannel(ArrayOf(x), grid, [&](size_t i, float value) {
      const float exact = levels * (1 / std::max(tops[i], 1e-30F)) * value;
      const float whole = is_even ? std::nearbyint(exact) : std::round(exact);
      bytes +=
          static_cast<char>(std::fmin(std::fmax(whole, is_even ? -levels - 1 : -levels), levels));
    });
    return o.Stored({VarType::INT8, ArrayOf(x).dims, Blob(std::move(bytes))});
  }
  if (may_exceed && (!is_even || levels < INT8_MAX)) {
    const Operand* high = grid.Spread(grid.top, o);
    const Operand* low = o.Scale(high, is_even ? -1 - 1 / grid.levels : -1);
    x = grid.axis ? o.Larger(o.Smaller(x, high), low) : o.Node("Clip", {x, low, high});
  }
  return grid.Apply("QuantizeLinear", x, o);
}

// Nothing if the op only observes.
std::optional<Grid> FakeGrid(const Call& c) {
  if (c.Takes("InScale") && !c.Flag("is_test")) Refuse("it is in training mode");
  if (!c.Takes("bit_length")) return std::nullopt;
  if (c.Type() != VarType::FP32) Refuse("it is not of float32");
  if (c.Takes("quant_axis") && c.Takes("is_test") && c.Flag("is_test"))
    Refuse("it takes its scales from its own result");
  return GridOf(c, c.Takes("InScale") ? c.Tensor("InScale") : nullptr);
}

// A stored scale is left as it is.
bool GivesItsScale(const Call& c) {
  return !c.Takes("InScale") ||
         std::ranges::all_of(c.Outputs("OutScale"), [&](const Operand* scale) {
           return scale->var == c.Tensor("InScale")->var;
         });
}

bool Dequantises(const Call& c) { return c.def().name.find("dequantize") != std::string::npos; }

const Operand* FakeQuantizeToOnnx(Call& c, Onnx& o) {
  std::optional<Grid> grid = FakeGrid(c);
  if (!grid) return c.Tensor();
  if (!grid->top) grid->top = LargestMagnitudes(c.Tensor(), *grid, o);
  if (GivesItsScale(c)) GiveIfWanted(c, "OutScale", grid->top, o);
  const Operand* whole = Quantised(c, *grid, c.Takes("InScale"), o);
  return (Dequantises(c) ? *grid : Grid{o.Filled(1), 1}).Apply("DequantizeLinear", whole, o);
}

Term DefineFakeQuantize(Defining& d) {
  const std::optional<Grid> grid = FakeGrid(d);
  if (!grid) return d();
  const Term top = grid->top ? d("InScale") : LargestMagnitudesOf(d(), *grid);
  if (GivesItsScale(d)) d.Give("OutScale", {top});
  // Some runtimes use the lowest level whichever way they round.
  const Term x = grid->top && !RoundsToEven(d) ? Max(d(), -top) : d();
  const Args linear = {{"Scale", Max(top, 1e-30)},
                       {"ZeroPoint", top.Like(0)},
                       {"quant_axis", grid->axis ? static_cast<int64_t>(*grid->axis) : -1},
                       {"bit_length", d.Int("bit_length")},
                       {"round_type", RoundsToEven(d) ? 0 : 1}};
  const Term whole = x.Apply("quantize_linear", linear);
  return Dequantises(d) ? whole.Apply("dequantize_linear", linear) : whole;
}

Term DefineChannelDequantize(Defining& d) {
  const Terms scales = d.List("Scales");
  const Ints bits = d.Integers("quant_bits");
  Require(scales.size() <= std::min<size_t>(bits.size(), 2), "its scales do not fit its bits");
  const int64_t axis = scales.size() == 1            ? d.Int("quant_axis")
                       : d.Int("x_num_col_dims") > 1 ? 2
                                                     : 1;
  Term step = scales[0].Flat().Along(d().Axis(axis), d().rank()) * (1 / Levels(bits[0]));
  if (scales.size() == 2) step = step * (scales[1] * (1 / Levels(bits[1])));
  return d.Data() * step;
}

Term DefineLinear(Defining& d) {
  if (d.Flag("only_observer")) return d();
  const Grid grid = GridOf(d, d.Tensor("Scale"));
  const Term top(grid.Spread(grid.top, d.emit()), d.emit());
  if (Dequantises(d)) return d.Data() * (top * (1 / grid.levels));
  if (!d.Flag("is_test")) Refuse("it is in training mode");
  const Term exact = d() * (Max(top, 1e-30).Apply("reciprocal") * grid.levels);
  const Term bounded =
      exact.Apply("clip", {{"min", -grid.levels - RoundsToEven(d)}, {"max", grid.levels}});
  return d.Op("elementwise_mul", RoundedMagnitudeAndSign(bounded.get(), RoundsToEven(d), d.emit()));
}

// Paddle 3 runs its PIR op with the kernel of quantize_linear.
bool IsMisrun(const Call& c) { return c.spelling && Dequantises(c) && !c.Flag("only_observer"); }
constexpr char kMisrun[] = "Paddle 3 quantises when it runs this op, and others dequantise";

const Operand* LinearToOnnx(Call& c, Onnx& o) {
  if (c.Flag("only_observer")) return c.Tensor();
  if (IsMisrun(c)) o.Warn(kMisrun);
  const Grid grid = GridOf(c, o.Cast(c.Tensor("Scale"), VarType::FP32));
  if (c.def().name == "quantize_linear") {
    if (!c.Flag("is_test")) Refuse("it is in training mode");
    if (c.Type() != VarType::FP32) Refuse("it is not of float32");
    return Quantised(c, grid, true, o);
  }
  // Its whole numbers come as floats, from the op before or from a weight.
  const Operand* x = o.Uncast(c.Tensor());
  if (IsConstant(x) && x->fact.type == VarType::FP32) {
    const auto fits = [](float v) { return v == std::trunc(v) && v >= INT8_MIN && v <= INT8_MAX; };
    const std::vector<float> values = ArrayOf(x).Floats();
    if (std::ranges::all_of(values, fits)) {
      std::string bytes(values.size(), 0);
      std::ranges::transform(values, bytes.begin(), [](float v) { return static_cast<char>(v); });
      x = o.Stored({VarType::INT8, ArrayOf(x).dims, Blob(std::move(bytes))});
    }
  }
  if (x->fact.type == VarType::INT8) return grid.Apply("DequantizeLinear", x, o);
  return ByDefinition(c, o);
}

OpDef Quantize(std::string_view name, const std::vector<Param>& params, const Words& state = {}) {
  OpDef def = {.name = name,
               .params = std::vector{Data()} + params,
               .results = {{"Out"}, {"OutScale"}},
               .types = kFloat32,
               .infer = InferQuantize,
               .onnx = FakeQuantizeToOnnx,
               .define = DefineFakeQuantize,
               .leaves_weights = true};
  for (const std::string_view result : state) def.results.push_back({result, Result::kOptional});
  return def;
}

OpDef Linear(std::string_view name, unsigned types) {
  return {
      .name = name,
      .params = {Data(), Input("Scale"), Input("ZeroPoint"), Maybe("InAccum"), Maybe("InState"),
                 Int("quant_axis", 0), Int("bit_length", 8), Int("round_type", 0),
                 Flag("is_test", true), Flag("only_observer", false),
                 Int("qmin", -128).With(Param::kPirOnly), Int("qmax", 127).With(Param::kPirOnly)},
      .results = {{"Y"},
                  {"OutState", Result::kOptional | Result::kScratch},
                  {"OutAccum", Result::kOptional | Result::kScratch},
                  {"OutScale", Result::kOptional | Result::kScratch}},
      .pir = {{name, {"X", "Scale", "ZeroPoint", "InAccum", "InState"}}},
      .types = types,
      .infer = SameShape,
      .type =
          [](const Call& c) {
            return c.Tensor(c.Flag("only_observer") ? "X" : "Scale")->fact.type;
          },
      .finish =
          [](Call& c, Emit&) {
            if (IsMisrun(c)) Refuse(kMisrun);
            // Paddle 2 goes by the bits, and Paddle 3 by qmax.
            c.needs_definition =
                c.Has("qmax") && (c.Int("qmax") != INT8_MAX || c.Int("bit_length") != 8);
          },
      .onnx = LinearToOnnx,
      .define = DefineLinear,
      .for_pir = Define,
      .leaves_weights = true};
}

}  // namespace

std::vector<OpDef> QuantizingOps() {
  const Param bits = Int("bit_length", 8);
  const Param axis = Int("quant_axis", 0);
  const Param is_test = Flag("is_test", false);
  const std::vector<Param> moving = {Maybe("InAccum"), Maybe("InState"), Float("moving_rate", 0.9),
                                     is_test};
  const std::vector<Param> scaled = std::vector{Input("InScale")} + moving + std::vector{bits};
  const Words state = {"OutState", "OutAccum"};
  return {
      Quantize("fake_quantize_abs_max", {bits}),
      Quantize("fake_quantize_dequantize_abs_max", {bits}),
      Quantize("fake_quantize_range_abs_max",
               {Input("InScale"), Maybe("Iter"), Int("window_size", 10000), bits, is_test},
               {"OutScales"}),
      Quantize("fake_quantize_moving_average_abs_max", scaled, state),
      Quantize("fake_quantize_dequantize_moving_average_abs_max", scaled, state),
      Quantize("fake_channel_wise_quantize_abs_max", {axis, bits, is_test}),
      Quantize("fake_channel_wise_quantize_dequantize_abs_max", {axis, bits}),
      Quantize("moving_average_abs_max_scale", moving, state),
      {.name = "fake_dequantize_max_abs",
       .params = {Data(), Input("Scale"), Float("max_range")},
       .infer = SameShape,
       .define =
           [](Defining& d) { return d.Data() * (d("Scale").Flat() * (1 / d.Real("max_range"))); }},
      {.name = "fake_channel_wise_dequantize_max_abs",
       .params = {Data(), Input("Scales").With(Param::kList), IntList("quant_bits", 8), axis,
                  Int("x_num_col_dims", 1)},
       .infer = SameShape,
       .define = DefineChannelDequantize},
      Linear("quantize_linear", kFloat32),
      Linear("dequantize_linear", kFloats | kInt8),
  };
}

}  // namespace pdesc::ops
