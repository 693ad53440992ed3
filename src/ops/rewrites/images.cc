// Pooling and resizing.

#include <algorithm>
#include <cmath>

#include "ops/rewrites/rewrite.h"

namespace pdesc::ops {
namespace {

using proto::VarType;

std::string_view LayoutAttr(const OpDesc& op) {
  return op.Type().find("interp") == std::string::npos ? "data_format" : "data_layout";
}

bool IsChannelsLast(const OpDesc& op, const Emitter&) {
  return StringAttr(op, LayoutAttr(op)) == "NHWC";
}

void MendChannelsLast(const OpDesc& op, Emitter& emit) {
  const char* in = Fed(op, "Input") ? "Input" : "X";
  const char* out = Fed(op, "Input") ? "Output" : "Out";
  TensorType result = emit.TypeOf(OutputOf(op, out));
  if (result.dims.size() != 4) throw NoRule{"its result is not declared with four dimensions"};
  std::rotate(result.dims.begin() + 1, result.dims.begin() + 3, result.dims.end());
  OpDesc moved = op;
  moved.SetInput(in, {emit.Transpose(InputOf(op, in), {0, 3, 1, 2})});
  moved.SetOutput(out, {emit.Declare(op.Type(), result)});
  moved.SetAttr(LayoutAttr(op), "NCHW");
  emit.Append(moved);
  emit.Redirect(emit.Transpose(OutputOf(moved, out), {0, 2, 3, 1}), OutputOf(op, out));
}

bool HasAnyLayout(const OpDesc& op, const Emitter&) {
  return StringAttr(op, "data_format") == "AnyLayout";
}

void MendAnyLayout(const OpDesc& op, Emitter& emit) {
  OpDesc named = op;
  named.SetAttr("data_format", "NCHW");
  emit.Append(named);
}

bool PoolsOneAxisFully(const OpDesc& op, const Emitter&) {
  const Dims size = IntsAttr(op, "ksize");
  return IntAttr(op, "adaptive") != 0 && IntAttr(op, "global_pooling") == 0 && size.size() == 2 &&
         (size[0] == 1) != (size[1] == 1);
}

// Reduces that axis, pools it to two equal rows in place of one, and keeps the first.
void MendAdaptivePool(const OpDesc& op, Emitter& emit) {
  Dims size = IntsAttr(op, "ksize");
  const int axis = size[0] == 1 ? 2 : 3;
  TensorType type = emit.TypeOf(InputOf(op));
  if (type.dims.size() != 4) throw NoRule{"its input is not declared with four dimensions"};
  type.dims[axis] = 1;
  const std::string reduced =
      emit.Apply(StringAttr(op, "pooling_type") == "max" ? "reduce_max" : "reduce_mean",
                 {{"X", {InputOf(op)}}}, type,
                 {{"dim", Narrowed({axis})}, {"keep_dim", true}, {"reduce_all", false}});
  size[axis - 2] = 2;
  OpDesc pool = op;
  pool.SetInput("X", {reduced});
  pool.SetAttr("ksize", Narrowed(size));
  pool.SetOutput(
      "Out", {emit.Declare("pool2d", {type.type, {type.dims[0], type.dims[1], size[0], size[1]}})});
  emit.Append(pool);
  emit.Redirect(emit.Slice(OutputOf(pool), axis, 0, 1), OutputOf(op));
}

// How many rows and columns the op adds at the far end, beyond what its padding leaves.
Dims ExtraExtent(const OpDesc& op, const Emitter& emit, const Dims& paddings) {
  Dims extra = IntsAttr(op, "output_padding");
  extra.resize(2);
  const Dims asked = IntsAttr(op, "output_size");
  if (asked.empty()) return extra;
  const Dims x = emit.TypeOf(InputOf(op, "Input")).dims;
  const Dims filter = emit.TypeOf(InputOf(op, "Filter")).dims;
  const Dims strides = IntsAttr(op, "strides");
  const Dims dilations = IntsAttr(op, "dilations");
  if (x.size() != 4 || filter.size() != 4 || asked.size() != 2 || strides.size() != 2 ||
      dilations.size() != 2 || x[2] < 0 || x[3] < 0) {
    throw NoRule{"the size of its input is not fixed"};
  }
  for (size_t i = 0; i < 2; ++i) {
    const double reach =
        static_cast<double>(x[2 + i] - 1) * static_cast<double>(strides[i]) +
        static_cast<double>(dilations[i]) * static_cast<double>(filter[2 + i] - 1) + 1;
    extra[i] =
        ToInteger(static_cast<double>(asked[i] + paddings[2 * i] + paddings[2 * i + 1]) - reach);
  }
  return extra;
}

bool HasExtraExtent(const OpDesc& op, const Emitter&) {
  const Dims extra = IntsAttr(op, "output_padding");
  return !IntsAttr(op, "output_size").empty() ||
         std::any_of(extra.begin(), extra.end(), [](int64_t count) { return count != 0; });
}

// The extra rows are those that the padding would have cut off, and then zeros.
void MendExtraExtent(const OpDesc& op, Emitter& emit) {
  Dims paddings = IntsAttr(op, "paddings");
  if (paddings.size() == 2) paddings = {paddings[0], paddings[0], paddings[1], paddings[1]};
  TensorType type = emit.TypeOf(OutputOf(op, "Output"));
  if (paddings.size() != 4 || type.dims.size() != 4 ||
      StringAttr(op, "padding_algorithm", "EXPLICIT") != "EXPLICIT")
    throw NoRule{"its padding is not explicit"};
  const TensorType result = type;
  Dims zeros = ExtraExtent(op, emit, paddings);
  for (size_t i = 0; i < 2; ++i) {
    if (zeros[i] < 0) throw NoRule{"its output size is too small"};
    const int64_t uncut = std::min(zeros[i], paddings[2 * i + 1]);
    paddings[2 * i + 1] -= uncut;
    zeros[i] -= uncut;
    if (type.dims[2 + i] >= 0) type.dims[2 + i] -= zeros[i];
  }
  OpDesc plain = op;
  plain.SetAttr("paddings", Narrowed(paddings));
  for (const char* attr : {"output_padding", "output_size"})
    plain.SetAttr(attr, std::vector<int32_t>());
  if (zeros == Dims{0, 0}) return emit.Append(plain);
  plain.SetOutput("Output", {emit.Declare(op.Type(), type)});
  emit.Append(plain);
  const auto deep = [](const TensorType& flat) {
    return TensorType{flat.type, {flat.dims[0], flat.dims[1], 1, flat.dims[2], flat.dims[3]}};
  };
  const AttributeMap depth = {{"axes", Narrowed({2})}};
  const std::string volume =
      emit.Apply("unsqueeze2", {{"X", {OutputOf(plain, "Output")}}}, deep(type), depth);
  const std::string padded = emit.Apply("pad3d", {{"X", {volume}}}, deep(result),
                                        {{"paddings", Narrowed({0, zeros[1], 0, zeros[0], 0, 0})},
                                         {"mode", "constant"},
                                         {"value", 0.0F},
                                         {"data_format", "NCDHW"}});
  emit.Redirect(emit.Apply("squeeze2", {{"X", {padded}}}, result, depth), OutputOf(op, "Output"));
}

bool PicksOtherPixels(const OpDesc& op, const Emitter& emit) {
  const Dims x = emit.TypeOf(InputOf(op)).dims;
  const Dims out = emit.TypeOf(OutputOf(op)).dims;
  const auto shrinks = [&](size_t axis) {
    return x.size() == 4 && out.size() == 4 && out[axis] > 0 && out[axis] < x[axis] &&
           x[axis] % out[axis] != 0;
  };
  return IntAttr(op, "align_corners") != 0 || shrinks(2) || shrinks(3);
}

bool HasDynamicSize(const OpDesc& op, const Emitter& emit) {
  const Dims features = emit.TypeOf(InputOf(op, "Input")).dims;
  return features.size() == 4 && (features[2] < 0 || features[3] < 0);
}

// Only enlarging by a whole factor is sure to pick the same pixels.
bool MayPickOtherPixels(const OpDesc& op, const Emitter& emit) {
  if (Fed(op, "Scale")) return true;
  const auto whole = [](double factor) { return factor >= 1 && std::floor(factor) == factor; };
  const Numbers scale = NumbersAttr(op, "scale");
  if (Fed(op, "OutSize") || Fed(op, "SizeTensor")) return true;
  if (!scale.empty() && scale[0] > 0) return !std::all_of(scale.begin(), scale.end(), whole);
  const Dims x = emit.TypeOf(InputOf(op)).dims;
  return x.size() != 4 || !whole(NumberAttr(op, "out_h") / static_cast<double>(x[2])) ||
         !whole(NumberAttr(op, "out_w") / static_cast<double>(x[3]));
}

// a / b for whole a and b, rounded as IEEE says. OpenVINO multiplies by 1 / b, which is often one
// bit off and then picks the next pixel. So this divides ten exact bits at a time.
std::string RoundedQuotient(Emitter& emit, std::string a, const std::string& b) {
  std::string quotient;
  for (const float unit : {0x1p-10F, 0x1p-20F}) {
    const std::string digit = emit.Scale(
        emit.Unary("floor", emit.Scale(emit.Binary("elementwise_div", a, b), 1 / unit)), unit);
    a = emit.Binary("elementwise_sub", a, emit.Binary("elementwise_mul", digit, b));
    quotient = quotient.empty() ? digit : emit.Binary("elementwise_add", quotient, digit);
  }
  return emit.Binary("elementwise_add", quotient, emit.Binary("elementwise_div", a, b));
}

// Works out Paddle's source index for each row and each column, in float32 as it does, and gathers.
void MendNearest(const OpDesc& op, Emitter& emit) {
  if (Fed(op, "Scale")) throw NoRule{"its scale is not a constant"};
  std::string x = InputOf(op);
  const Dims result = emit.TypeOf(OutputOf(op)).dims;
  if (result.size() != 4 || emit.TypeOf(x).dims.size() != 4)
    throw NoRule{"it is not declared with four dimensions"};
  const std::string shape = emit.ShapeOf(x);
  const auto constant = [&](double value) { return emit.Constant({VarType::FP32, {1}}, {value}); };
  const Names sizes = op.InputOrEmpty("SizeTensor");
  const Numbers scales = sizes.empty() ? NumbersAttr(op, "scale") : Numbers();
  for (int i = 0; i < 2; ++i) {
    const auto scale = static_cast<float>(scales.empty() ? 0 : scales[i % scales.size()]);
    const std::string from = emit.Cast(emit.Slice(shape, 0, 2 + i, 3 + i), VarType::FP32);
    std::string to;
    if (sizes.size() == 2 || Fed(op, "OutSize")) {
      to = emit.Cast(sizes.size() == 2 ? emit.Reshape(sizes[i], {1})
                                       : emit.Slice(InputOf(op, "OutSize"), 0, i, i + 1),
                     VarType::FP32);
    } else {
      to = scale > 0 ? emit.Unary("floor", emit.Scale(from, scale))
                     : constant(NumberAttr(op, i == 0 ? "out_h" : "out_w"));
    }
    const bool corners = IntAttr(op, "align_corners") != 0;
    std::string ratio;
    if (corners) {
      ratio = RoundedQuotient(emit, emit.Scale(from, 1, -1),
                              emit.Binary("elementwise_max", emit.Scale(to, 1, -1), constant(1)));
    } else {
      ratio = scale > 0 ? constant(1 / scale) : RoundedQuotient(emit, from, to);
    }
    const std::string steps =
        emit.Apply("range", {{"Start", {constant(0)}}, {"End", {to}}, {"Step", {constant(1)}}},
                   {VarType::FP32, {result[2 + i]}});
    const std::string source = emit.Unary(
        "floor", emit.Scale(emit.Binary("elementwise_mul", steps, ratio), 1, corners ? 0.5F : 0));
    TensorType type = emit.TypeOf(x);
    type.dims[2 + i] = result[2 + i];
    x = emit.Apply("gather", {{"X", {x}}, {"Index", {emit.Cast(source, VarType::INT32)}}}, type,
                   {{"axis", 2 + i}});
  }
  emit.Redirect(x, OutputOf(op));
}

}  // namespace

std::vector<Rewrite> ImageRewrites() {
  return {
      {"channels-last",
       {"pool2d", "conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose",
        "nearest_interp_v2", "bilinear_interp_v2", "nearest_interp", "bilinear_interp"},
       "takes NHWC data for NCHW",
       IsChannelsLast,
       MendChannelsLast},
      {"any-layout",
       {"conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose"},
       "refuses AnyLayout, which older exports write for NCHW",
       HasAnyLayout,
       MendAnyLayout},
      {"transposed-extent",
       {"conv2d_transpose", "depthwise_conv2d_transpose"},
       "ignores output_padding and output_size",
       HasExtraExtent,
       MendExtraExtent},
      {"adaptive-pool-strip",
       {"pool2d"},
       "pools both axes to 1 when an adaptive pool2d asks it of one",
       PoolsOneAxisFully,
       MendAdaptivePool},
      {"nearest-pixels",
       {"nearest_interp_v2", "nearest_interp"},
       "picks other pixels than Paddle in nearest interpolation",
       PicksOtherPixels,
       MendNearest},
      {"nearest-sizes",
       {"nearest_interp_v2", "nearest_interp"},
       "picks other pixels than Paddle in nearest interpolation at some sizes",
       MayPickOtherPixels,
       MendNearest,
       false},
      {"dynamic-priors",
       {"prior_box"},
       "may not compile prior_box until `pdesc reshape` fixes the input's size",
       HasDynamicSize,
       nullptr,
       false},
  };
}

}  // namespace pdesc::ops
