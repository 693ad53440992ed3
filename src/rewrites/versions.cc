// Ops whose meaning depends on the version of Paddle that wrote them.

#include "ops/families/versions.h"

#include "graph/spelling.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

template <bool kIsNew>
bool IsFromPaddle31(const Node&, const Call& c) {
  return (ops::PaddleOf(c) >= ops::kPaddle31) == kIsNew;
}

template <bool kIsNew>
bool StepsAsInPaddle31(const Node& node, const Call& c) {
  return IsFromPaddle31<kIsNew>(node, c) && ops::MaySwap(c);
}

// Paddle 2.6 no longer reads these attributes.
const Operand* OptionsAsItsVersionReads(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  if (ops::PaddleOf(c) >= ops::kPaddle26) return emit.Unary(c.def().name, x);
  if (c.Takes("beta")) return emit.Times(x, emit.Unary("sigmoid", emit.Scale(x, c.Real("beta"))));
  if (!c.Takes("offset")) return emit.Clip(x, 0, c.Real("threshold"));
  const Operand* gate = emit.Clip(emit.Scale(x, 1, c.Real("offset")), 0, c.Real("threshold"));
  return emit.Times(x, emit.Scale(gate, 1 / c.Real("scale")));
}

}  // namespace

Group Versions() {
  const ops::Words changed = {"equal", "not_equal", "round", "grid_sampler", "hard_shrink"};
  const ops::Words gathers = {"gather", "gather_nd", "index_select"};
  const ops::Words resizes = {"nearest_interp_v2", "bilinear_interp_v2", "bicubic_interp_v2",
                              "linear_interp_v2", "trilinear_interp_v2"};
  const ops::Words with_options = {"hard_swish", "relu6", "swish"};
  return {
      .mends = {{"compare-by-order", {"equal", "not_equal"}, InPlace<ops::CompareByOrder>},
                {"round-by-flooring", {"round"}, InPlace<ops::RoundByFlooring>},
                {"index-from-the-front", gathers, InPlace<ops::IndexFromTheFront>},
                {"sizes-outright", resizes, InPlace<ops::GiveSizesOutright>},
                {"linear-as-product", {"linear_v2"}, InPlace<ops::LinearAsProduct>},
                {"threshold-as-where", {"thresholded_relu"}, InPlace<ops::ThresholdAsWhere>},
                {"options-as-its-version-reads", with_options, OptionsAsItsVersionReads}},
      .tests = {{"is-from-before-3.1", changed, IsFromPaddle31<false>},
                {"is-from-3.1-on", changed, IsFromPaddle31<true>},
                {"is-from-before-2.6", with_options,
                 [](const Node&, const Call& c) { return ops::PaddleOf(c) < ops::kPaddle26; }},
                {"may-index-from-the-end", gathers,
                 [](const Node&, const Call& c) {
                   return ops::MayIndexFromTheEnd(c) &&
                          !MadeBy(c.Tensor("Index"), "elementwise_mod") &&
                          !MadeBy(c.Tensor("Index"), "where_index");
                 }},
                {"steps-as-before-3.1", {"elementwise_heaviside"}, StepsAsInPaddle31<false>},
                {"steps-as-from-3.1-on", {"elementwise_heaviside"}, StepsAsInPaddle31<true>},
                {"has-its-older-name",
                 {"fused_conv2d"},
                 [](const Node& node, const Call&) { return HidesAFusion(node); }},
                {"may-drop-an-axis",
                 {"matmul"},
                 [](const Node&, const Call& c) { return ops::MayDropAnAxis(c); }},
                {"needs-float64", resizes,
                 [](const Node&, const Call& c) { return ops::NeedsFloat64(c); }}},
  };
}

}  // namespace pdesc::rewrites
