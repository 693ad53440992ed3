#include "passes/batch/kinds.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>

#include "ops/emit.h"
#include "ops/families/layers.h"

namespace pdesc {
namespace {

constexpr auto kAxisUses = std::to_array<std::pair<AxisUse, const char*>>({
    {AxisUse::kEachElement,
     "abs acos acosh asin asinh assign atan atanh bitwise_not brelu cast ceil celu clip cos cosh "
     "dropout elu erf exp expm1 fake_dequantize_max_abs "
     "fake_quantize_dequantize_moving_average_abs_max fake_quantize_moving_average_abs_max "
     "fake_quantize_range_abs_max fill_any_like fill_zeros_like floor gelu hard_shrink "
     "hard_sigmoid hard_swish isfinite_v2 isinf_v2 isnan_v2 leaky_relu log log10 log1p log2 "
     "logical_not logit logsigmoid mish moving_average_abs_max_scale one_hot_v2 pow reciprocal "
     "relu relu6 round rrelu rsqrt scale selu share_data sigmoid sign silu sin sinh softplus "
     "softshrink softsign sqrt square stanh swish angle digamma erfinv gammaln lgamma i0 i0e i1 "
     "i1e tan tanh tanh_shrink thresholded_relu trunc lookup_table lookup_table_v2"},
    {AxisUse::kBroadcasts,
     "elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_floordiv "
     "elementwise_mod elementwise_max elementwise_min elementwise_pow elementwise_fmax "
     "elementwise_fmin equal not_equal less_than less_equal greater_than greater_equal "
     "logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor"},
    {AxisUse::kOfOneShape, "where sum"},
    {AxisUse::kEachImage,
     "conv2d depthwise_conv2d fused_conv2d conv3d conv2d_transpose depthwise_conv2d_transpose "
     "conv3d_transpose deformable_conv deformable_conv_v1 pool2d pool3d max_pool2d_with_index "
     "max_pool3d_with_index unpool nearest_interp bilinear_interp nearest_interp_v2 "
     "linear_interp_v2 bilinear_interp_v2 bicubic_interp_v2 trilinear_interp_v2 batch_norm "
     "sync_batch_norm instance_norm group_norm lrn affine_channel prelu maxout pixel_shuffle "
     "pixel_unshuffle shuffle_channel pad2d pad3d unfold fold grid_sampler yolo_box index_sample "
     "multiclass_nms2 multiclass_nms3 matrix_nms quantize_linear dequantize_linear"},
    {AxisUse::kAlongAxes,
     "softmax log_softmax cumsum cumprod argsort top_k top_k_v2 arg_max arg_min reduce_sum "
     "reduce_mean reduce_prod reduce_max reduce_min reduce_all reduce_any reduce_amax "
     "reduce_amin logsumexp p_norm norm flip roll split unstack unbind slice strided_slice "
     "concat take_along_axis layer_norm tril_triu pad mul fc linear_v2"},
});

// As it is written, it takes something from the whole tensor, or needs the batch to stay 1.
bool IsUnlikeItsKind(const ops::Call& c) {
  if (c.def().name == "lookup_table") return c.In("Ids").size() == 1;
  if (c.Takes("Variance")) return !ops::UsesStoredStatistics(c);
  if (c.Takes("ZeroPoint") && Product(c.In("Scale")) != 1) return true;
  return c.Takes("RoisNum") ? c.Has("RoisNum")
                            : c.Takes("bit_length") && c.Takes("is_test") && !c.Flag("is_test");
}

}  // namespace

AxisUse AxisUseOf(const ops::Call& c) {
  static const auto* const by_name = [] {
    auto* uses = new absl::flat_hash_map<std::string, AxisUse>;
    for (const auto& [use, names] : kAxisUses) {
      for (const absl::string_view name : absl::StrSplit(names, ' '))
        (*uses)[std::string(name)] = use;
    }
    return uses;
  }();
  const auto found = by_name->find(std::string(c.def().name));
  return found == by_name->end() || IsUnlikeItsKind(c) ? AxisUse::kUnknown : found->second;
}

Ints AxesUsedBy(const ops::Call& c) {
  const size_t rank = c.In(c.def().params[0].name).size();
  const std::string_view name = c.def().name;
  for (const char* flag : {"reduce_all", "flatten", "asvector"}) {
    if (c.Takes(flag) && c.Flag(flag)) return ops::AxesFrom(0, rank);
  }
  for (const char* first : {"begin_norm_axis", "x_num_col_dims", "in_num_col_dims"}) {
    if (c.Takes(first)) return ops::AxesFrom(ops::Axis(c.Int(first), rank), rank);
  }
  if (name == "tril_triu") return ops::AxesFrom(ops::Axis(-2, rank), rank);
  Ints axes = {-1};
  for (const char* list : {"axis", "axes", "dim", "Axis"}) {
    if (c.Takes(list)) axes = c.Integers(list);
  }
  if (name == "pad") {
    const Numbers paddings = c.Values("paddings", 2 * rank);
    axes = ops::AxesFrom(0, rank);
    std::erase_if(axes, [&](int64_t i) {
      return paddings[2 * i] == Number(0) && paddings[2 * i + 1] == Number(0);
    });
    return axes;
  }
  for (int64_t& axis : axes) axis = static_cast<int64_t>(ops::Axis(axis, rank));
  return axes.empty() ? ops::AxesFrom(0, rank) : axes;
}

bool GoesWithTheFirst(const ops::Param& operand) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"X", "Input", "BBoxes", "Scores", "Offset", "Mask", "Grid",
                                       "ImgSize", "Index", "Indices", "ResidualData"});
  return std::ranges::count(kNames, operand.name) > 0;
}

}  // namespace pdesc
