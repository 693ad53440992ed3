// The ops that quantisation-aware training and PaddleSlim leave in a model.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void InferQuantize(Call& c) {
  const Dims& x = c.In();
  c.Out(x);
  c.Set("OutScale", {c.Takes("quant_axis") ? x[Axis(c.Int("quant_axis"), x.size())] : 1});
}

OpDef Quantize(std::string_view name, const std::vector<Param>& params, const Words& state = {}) {
  OpDef def = {.name = name,
               .params = std::vector{Data()} + params,
               .results = {{"Out"}, {"OutScale"}},
               .types = kFloat32,
               .infer = InferQuantize};
  for (const std::string_view result : state) def.results.push_back({result, Result::kOptional});
  return def;
}

OpDef Linear(std::string_view name, unsigned types) {
  return {.name = name,
          .params = {Data(), Input("Scale"), Input("ZeroPoint"), Maybe("InAccum"), Maybe("InState"),
                     Int("quant_axis", 0), Int("bit_length", 8), Int("round_type", 0),
                     Flag("is_test", true), Flag("only_observer", false)},
          .results = {{"Y"},
                      {"OutState", Result::kOptional},
                      {"OutAccum", Result::kOptional},
                      {"OutScale", Result::kOptional}},
          .types = types,
          .infer = SameShape};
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
       .infer = SameShape},
      {.name = "fake_channel_wise_dequantize_max_abs",
       .params = {Data(), Input("Scales").With(Param::kList), IntList("quant_bits", 8), axis,
                  Int("x_num_col_dims", 1)},
       .infer = SameShape},
      Linear("quantize_linear", kFloat32),
      Linear("dequantize_linear", kFloats | kInt8),
  };
}

}  // namespace pdesc::ops
