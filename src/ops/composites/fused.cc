// The fused ops that language models export. Most have kernels only for GPUs, so a Paddle that is
// written for gets their definitions.

#include "ops/composites/fused.h"

namespace pdesc::ops {
namespace {

void RefuseQuantised(const Call& c) {
  if (c.Real("quant_scale") > 0) Refuse("it quantises its result");
}

// The sines or the cosines, in a tensor that broadcasts to q.
Term RotaryTable(const Defining& d, std::string_view name) {
  const Term q = d("q");
  const int64_t places = d.Flag("time_major") ? 0 : 1;
  if (!d.Has("sin") || !d.Has("cos")) {
    if (d.Has("position_ids") || !d.Flag("use_neox_rotary_style"))
      Refuse("kernels differ on this form unless it is given its sines and cosines");
    const Term even = (q.Size(3).Count() / 2 * 2).Cast(VarType::FP32);
    const Term rates =
        (even / q.Size(3).Cast(VarType::FP32) * -std::log(d.Real("rotary_emb_base"))).Apply("exp");
    return (q.Places(places).Cast(VarType::FP32) * rates).Apply(name);
  }
  Term table = Widened(d, name);
  Require(table.rank() == 2 || table.rank() == 4, "its ", name, " must have rank 2 or 4");
  if (table.rank() == 4) table = table.Squeeze({0, 2});
  table = d.Has("position_ids") ? table.Gather(0, d("position_ids")) : table.Unsqueeze({0});
  return table.Move(1, places).Unsqueeze({2});
}

constexpr std::array<std::pair<const char*, const char*>, 3> kRotated = {
    {{"q", "out_q"}, {"k", "out_k"}, {"v", "out_v"}}};

// Each feature turns with a partner: its neighbour, or the one in the other half.
Term Rotary(Defining& d) {
  d.In("q", 4);
  const bool is_paired = d.Flag("use_neox_rotary_style");
  const Term width = d("q").Size(3);
  const Term reach = is_paired ? d.Whole(1) : width / 2;
  const Term side = (width.Count() / reach).With("elementwise_mod", d.Whole(2)) * 2 - 1;
  const Term partners = width.Count() - side * reach;
  const Term sines = RotaryTable(d, "sin");
  const Term signed_sines = sines * side.Cast(sines.type());
  const Term cosines = RotaryTable(d, "cos");
  for (const auto& [input, result] : kRotated) {
    if (!d.Has(input)) continue;
    d.In(input, 4);
    const Term x = Widened(d, input);
    const Term turned =
        x * cosines.Cast(x.type()) + x.Gather(3, partners) * signed_sines.Cast(x.type());
    d.Give(result, {turned.Cast(d.Type())});
  }
  return {d.made[0][0], d.emit()};
}

void InferRotary(Call& c) {
  for (const auto& [input, result] : kRotated) {
    if (c.Has(input)) c.Set(result, c.In(input, 4));
  }
  c.In("q", 4);
}

Term BiasAndActivation(Defining& d) {
  RefuseQuantised(d);
  RefuseAnyOf(d, {"dequant_scales", "shift", "smooth"});
  const std::string& how = d.Text("act_method");
  const Term x = d.Has("bias") ? Widened(d, "x") + Widened(d, "bias") : Widened(d, "x");
  if (how == "gelu" || how == "relu") return x.Apply(how).Cast(d.Type());
  if (how != "swiglu" && how != "geglu") Refuse("its act_method is ", Quote(how));
  const Term half = x.Size(-1) / 2;
  const Term gate = x.Slice(-1, 0, half).Apply(how == "swiglu" ? "silu" : "gelu");
  return (gate * x.Slice(-1, half, INT32_MAX)).Cast(d.Type());
}

// What a fused norm normalises.
Term WithResidual(Defining& d) {
  RefuseQuantised(d);
  Term x = Widened(d, "x");
  if (!d.Has("residual")) return RefuseAnyOf(d, {"bias"}), x;
  if (d.Has("bias")) x = x + Widened(d, "bias");
  x = x + Widened(d, "residual") * (d.Takes("residual_alpha") ? d.Real("residual_alpha") : 1);
  return d.Give("residual_out", {x.Cast(d.Type())}), x;
}

Term FusedRmsNorm(Defining& d) {
  const Term x = WithResidual(d);
  const int64_t first = x.Axis(d.Int("begin_norm_axis"));
  Term rows = d.Op("fused_rms_norm_ext", {{"x", x.Flatten(first, x.rank() - 1)},
                                          {"scale", Widened(d, "norm_weight").Flat()},
                                          {"epsilon", d.Real("epsilon")}});
  if (d.Has("norm_bias")) rows = rows + Widened(d, "norm_bias").Flat();
  return (rows.rank() == x.rank() ? rows : rows.ToSizes(x.Sizes())).Cast(d.Type());
}

// With a residual and no weights, it only adds.
Term FusedLayerNorm(Defining& d) {
  const Term x = WithResidual(d);
  Args args = {{"epsilon", d.Real("epsilon")}, {"begin_norm_axis", d.Int("begin_norm_axis")}};
  if (d.Has("norm_weight")) args.emplace_back("Scale", Widened(d, "norm_weight").Flat());
  if (d.Has("norm_bias")) args.emplace_back("Bias", Widened(d, "norm_bias").Flat());
  const bool only_adds = d.Has("residual") && !d.Has("norm_weight") && !d.Has("norm_bias");
  return (only_adds ? x : x.Apply("layer_norm", args)).Cast(d.Type());
}

Term FusedLinear(Defining& d) {
  const std::string& how = d.Text("activation");
  if (how != "none" && how != "relu") Refuse("its activation is ", Quote(how));
  if (d.Flag("trans_x")) d.In("X", 2);
  const Term sum =
      d().Apply("matmul_v2",
                {{"Y", d("Y")}, {"trans_x", d.Flag("trans_x")}, {"trans_y", d.Flag("trans_y")}}) +
      d("Bias");
  return how == "none" ? sum : sum.Apply("relu");
}

std::vector<Param> Quantising() {
  return {Float("quant_scale", -1), Int("quant_round_type", 0), Float("quant_max_bound", 0),
          Float("quant_min_bound", 0)};
}

OpDef FusedNorm(std::string_view name, std::string_view pir, Definition define,
                const std::vector<Param>& attrs, const Words& statistics) {
  OpDef def = {
      .name = name,
      .params = std::vector{Data("x"), Maybe("bias"), Maybe("residual"), Maybe("norm_weight"),
                            Maybe("norm_bias"), Float("epsilon", 1e-5), Int("begin_norm_axis", 1)} +
                attrs + Quantising(),
      .results = {{"out"}, {"residual_out", Result::kOptional}},
      .infer =
          [](Call& c) {
            c.Out(c.In("x"));
            if (c.Has("residual")) c.Set("residual_out", c.In("x"));
          },
      .define = define};
  for (const std::string_view result : statistics)
    def.results.push_back({result, Result::kScratch, VarType::FP32});
  return Fused(std::move(def), pir);
}

}  // namespace

Term Widened(const Defining& d, std::string_view input) {
  return d(input).Cast(d.Type() == VarType::FP64 ? VarType::FP64 : VarType::FP32);
}

void RefuseAnyOf(const Call& c, const Words& inputs) {
  for (const std::string_view input : inputs) {
    if (c.Has(input)) Refuse("it has the input ", input);
  }
}

OpDef Fused(OpDef def, std::string_view pir) {
  Words inputs;
  for (const Param& param : def.params) {
    if (param.is_tensor()) inputs.push_back(param.name);
  }
  if (def.pir.empty()) def.pir = {{pir.empty() ? def.name : pir, inputs}};
  return ForPir(Newer(std::move(def)), Define);
}

std::vector<OpDef> FusedOps() {
  return {
      Fused({.name = "fused_rotary_position_embedding",
             .params = {Data("q"), Maybe("k"), Maybe("v"), Maybe("sin"), Maybe("cos"),
                        Indices("position_ids").Optional(), Flag("use_neox_rotary_style", true),
                        Flag("time_major", false), Float("rotary_emb_base", 10000)},
             .results = {{"out_q"}, {"out_k", Result::kOptional}, {"out_v", Result::kOptional}},
             .infer = InferRotary,
             .define = Rotary}),
      Fused({.name = "fused_bias_act",
             .params = std::vector{Data("x"), Maybe("bias"), Maybe("dequant_scales"),
                                   Maybe("shift"), Maybe("smooth"), Text("act_method", "gelu"),
                                   Text("compute_dtype", "default")} +
                       Quantising(),
             .results = {{"out"}},
             .define = BiasAndActivation}),
      FusedNorm("rms_norm", "fused_rms_norm_quant", FusedRmsNorm, {}, {"inv_var"}),
      FusedNorm("fused_bias_residual_layernorm", {}, FusedLayerNorm, {Float("residual_alpha", 1)},
                {"mean", "variance"}),
      Fused({.name = "fused_gemm_epilogue",
             .params = {Data(), Data("Y"), Data("Bias"), Flag("trans_x", false),
                        Flag("trans_y", false), Text("activation", "none")},
             .results = {{"Out"}, {"ReserveSpace", Result::kScratch}},
             .define = FusedLinear}),
  };
}

}  // namespace pdesc::ops
