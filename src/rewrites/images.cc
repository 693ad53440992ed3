// Convolution, pooling and padding.

#include <algorithm>
#include <array>

#include "ops/families/image.h"
#include "ops/families/versions.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

using ops::AllPaddings;

const Operand* ChannelsFirst(Call& c, Emit& emit) {
  const std::string_view layout = c.Takes("data_layout") ? "data_layout" : "data_format";
  const bool is_last = c.Text(layout).ends_with('C');
  c[layout] = c.def().name == "pad3d" ? "NCDHW" : "NCHW";
  const size_t rank = c.In(c.def().params[0].name).size();
  if (!is_last || rank < 3) return nullptr;
  Ints there = ops::AxesFrom(0, rank);
  Ints back = there;
  std::rotate(there.begin() + 1, there.end() - 1, there.end());
  std::rotate(back.begin() + 1, back.begin() + 2, back.end());
  c.args[0] = emit.Transpose(c.args[0].tensors[0], there);
  return emit.Transpose(emit.Afresh(c), back);
}

void RequireChannelsFirst(const Call& c, std::string_view layout) {
  if (c.Text(layout) == "NHWC") ops::Refuse("its channels are last");
}

const Operand* ExplicitPadding(Call& c, Emit&) {
  RequireChannelsFirst(c, "data_format");
  return AllPaddings(c), nullptr;
}

const Operand* Padded(const Operand* image, const Ints& sides, Emit& emit) {
  const Ints paddings = {sides[2], sides[3], sides[0], sides[1], 0, 0};
  return emit.Squeeze(emit.Op("pad3d", {{"X", emit.Unsqueeze(image, {2})}, {"paddings", paddings}}),
                      {2});
}

// An average that counts the padding counts no more at the far end than there is at the near one.
const Operand* PadThenPool(Call& c, Emit& emit) {
  RequireChannelsFirst(c, "data_format");
  const Ints all = AllPaddings(c);
  const Ints counted = {all[0], std::min(all[0], all[1]), all[2], std::min(all[2], all[3])};
  if (counted != Ints(4)) c["X"] = Padded(c.Tensor(), counted, emit);
  c["paddings"] = Ints{0, all[1] - counted[1], 0, all[3] - counted[3]};
  c["exclusive"] = true;
  return nullptr;
}

bool CountsLessThanItPads(const Node&, const Call& c) {
  if (c.Text("pooling_type") != "avg" || c.Flag("exclusive") || c.Flag("adaptive") ||
      c.Flag("global_pooling") || c.Text("padding_algorithm") != "EXPLICIT")
    return false;
  const Ints sides = c.Integers("paddings");
  return sides.size() == 4 && (sides[1] > sides[0] || sides[3] > sides[2]);
}

// Paddle fits one window into an input that is too small for it by less than a stride.
bool MayOverhang(const Call& c, const Ints& paddings, size_t i) {
  const Dim room = c.In("X", 4)[2 + i] + paddings[2 * i] + paddings[2 * i + 1];
  const int64_t kernel = c.Values("ksize", 2)[i].whole().declared();
  return c.Values("strides", 2)[i].real() > 1 &&
         (room.fixed() ? room.declared() : paddings[2 * i] + paddings[2 * i + 1] + 1) < kernel;
}

bool WindowMayOverhang(const Node&, const Call& call) {
  if (call.Flag("adaptive") || call.Flag("global_pooling") || call.Flag("ceil_mode") ||
      call.Text("padding_algorithm") == "SAME" || call.Text("data_format") == "NHWC")
    return false;
  Call c = call;
  const Ints paddings = AllPaddings(c);
  return MayOverhang(c, paddings, 0) || MayOverhang(c, paddings, 1);
}

bool WindowExceedsFixedSide(const Node&, const Call& c) {
  const auto exceeds = [&](size_t i) {
    const std::optional<int64_t> side = c.In("X", 4)[2 + i].fixed();
    return side && *side < c.Values("ksize", 2)[i].whole().declared();
  };
  return exceeds(0) || exceeds(1);
}

// With more padding at the far end a window always fits. Those that Paddle lacks are cut off.
const Operand* PoolAndTrim(Call& c, Emit& emit) {
  const Ints paddings = AllPaddings(c);
  if (c.Text("pooling_type") == "avg" && !c.Flag("exclusive")) return PadThenPool(c, emit);
  Ints wider = paddings;
  Ints axes;
  ops::Operands counts;
  for (size_t i = 0; i < 2; ++i) {
    if (!MayOverhang(c, paddings, i)) continue;
    const int64_t kernel = c.Values("ksize", 2)[i].whole().declared();
    const double stride = c.Values("strides", 2)[i].real();
    const auto lack = static_cast<double>(kernel - paddings[2 * i] - paddings[2 * i + 1]);
    wider[2 * i + 1] = kernel - 1 - paddings[2 * i];
    const Operand* steps =
        emit.Scale(emit.SizeOf(c.Tensor(), 2 + i), 1 / stride, (0.5 - lack) / stride);
    axes.push_back(static_cast<int64_t>(2 + i));
    counts.push_back(emit.Cast(emit.Scale(emit.Unary("floor", emit.Unary("relu", steps)), 1, 1),
                               VarType::INT32));
  }
  c["paddings"] = wider;
  return emit.Op(
      "slice",
      {{"Input", emit.Afresh(c)}, {"axes", axes}, {"starts", Ints(axes.size())}, {"ends", counts}});
}

bool MayStrideToOneColumn(const Node&, const Call& c) {
  const Numbers strides = c.Values("strides", 2);
  return strides[0] == Number(1) && strides[1] != Number(1) && c.In("Input", 4)[1] == 1 &&
         !c.outputs[0].empty() && !Call::DimsOf(c.outputs[0][0]).back().IsAtLeast(2);
}

bool PoolsOneAxisFully(const Node&, const Call& c) {
  if (!c.Flag("adaptive") || c.Flag("global_pooling")) return false;
  const Numbers size = c.Values("ksize", 2);
  return (size[0] == Number(1)) != (size[1] == Number(1));
}

// Reduces that axis, pools it to two equal rows in place of one, and keeps the first.
const Operand* PoolToTwoRows(Call& c, Emit& emit) {
  RequireChannelsFirst(c, "data_format");
  Numbers size = c.Values("ksize", 2);
  const size_t flat = size[0] == Number(1) ? 0 : 1;
  if (!c.Flag("adaptive") || size[flat] != Number(1)) ops::Refuse("it pools no axis to 1");
  const auto axis = static_cast<int64_t>(2 + flat);
  size[flat] = 2;
  c["ksize"] = size;
  c["X"] = emit.Op(c.Text("pooling_type") == "max" ? "reduce_max" : "reduce_mean",
                   {{"X", c["X"]}, {"dim", axis}, {"keep_dim", true}});
  return emit.Slice(emit.Afresh(c), axis, 0, 1);
}

// Asked for an adaptive maximum, Paddle takes `ksize` both as the window and as the result's size.
const Operand* AdaptiveMaxAsWindows(Call& c, Emit& emit) {
  RequireChannelsFirst(c, "data_format");
  c["adaptive"] = false;
  if (c.Flag("global_pooling")) return nullptr;
  const Ints size = c.Integers("ksize");
  const Ints strides = c.Integers("strides");
  const Ints sides = Declared(Part(c.In("X", 4), 2));
  ops::Require(size.size() == 2 && strides.size() == 2, "it needs two sizes and two strides");
  if (AllPaddings(c) != Ints(4) || (size[0] - 1) * strides[0] >= std::max<int64_t>(sides[0], 1) ||
      (size[1] - 1) * strides[1] >= std::max<int64_t>(sides[1], 1))
    ops::Refuse("a window may lie outside its input");
  c["paddings"] = Ints{0, size[0] - 1, 0, size[1] - 1};
  c["ceil_mode"] = false;
  return emit.Op(
      "slice",
      {{"Input", emit.Afresh(c)}, {"axes", Ints{2, 3}}, {"starts", Ints(2)}, {"ends", size}});
}

bool HasExtraExtent(const Node&, const Call& c) {
  return !c.Values("output_size").empty() ||
         std::ranges::any_of(c.Integers("output_padding"),
                             [](int64_t count) { return count != 0; });
}

// The rows that the op adds at the far end are those that the padding would have cut off, and then
// zeros.
const Operand* ExtentAsPadding(Call& c, Emit& emit) {
  RequireChannelsFirst(c, "data_format");
  Ints paddings = AllPaddings(c);
  c.Infer();
  const Dims wanted = *c.facts[0][0].dims;
  c["output_padding"] = c["output_size"] = Ints();
  c.Infer();
  Ints zeros(2);
  for (size_t i = 0; i < 2; ++i) {
    const std::optional<int64_t> extra = (wanted[2 + i] - (*c.facts[0][0].dims)[2 + i]).fixed();
    if (!extra) ops::Refuse("the size of its input is not fixed");
    if (*extra < 0) ops::Refuse("its output size is too small");
    const int64_t uncut = std::min(*extra, paddings[2 * i + 1]);
    paddings[2 * i + 1] -= uncut;
    zeros[i] = *extra - uncut;
  }
  c["paddings"] = paddings;
  if (zeros == Ints{0, 0}) return nullptr;
  return Padded(emit.Afresh(c), {0, zeros[0], 0, zeros[1]}, emit);
}

// For each place along the padded axis, the one that it is a copy of. `size` is the filler's.
const Operand* PaddingSources(const std::string& mode, const Operand* places, const Operand* size,
                              Emit& emit) {
  if (mode == "constant")
    return emit.Smaller(emit.Larger(places, emit.Scale(places, -0x1p24)), size);
  if (mode == "circular") {
    const Operand* turns = emit.Unary("floor", emit.Over(emit.Scale(places, 1, 0.5), size));
    return emit.Minus(places, emit.Times(turns, size));
  }
  const Operand* last = emit.Scale(size, 1, -1);
  if (mode == "replicate") return emit.Smaller(emit.Unary("relu", places), last);
  return emit.Minus(last, emit.Unary("abs", emit.Minus(emit.Unary("abs", places), last)));
}

const Operand* PadAsGather(Call& c, Emit& emit) {
  const Numbers known = c.Values("paddings", 6);
  if (c["paddings"].is_run_time() && std::ranges::all_of(known, &Number::is_known))
    return c["paddings"] = known, nullptr;
  const auto padding = [&](size_t i) {
    const ops::Arg& given = c["paddings"];
    const auto at = static_cast<int64_t>(i);
    if (known[i].is_known()) return emit.Filled(known[i]);
    return emit.Cast(given.in_pieces ? emit.Reshape(given.tensors[i], {1})
                                     : emit.Slice(given.tensors[0], 0, at, at + 1),
                     VarType::FP32);
  };
  const Operand* x = c.Tensor();
  for (size_t i = 0; i < 6; i += 2) {
    if (known[i] == Number(0) && known[i + 1] == Number(0)) continue;
    const size_t side = (c.Text("data_format") == "NDHWC" ? 3 : 4) - i / 2;
    const auto axis = static_cast<int64_t>(side);
    const Operand* size = emit.SizeOf(x, side);
    const Operand* before = padding(i);
    const Operand* outer = emit.Plus(size, before);
    const Operand* places = emit.Minus(emit.Count(emit.Plus(outer, padding(i + 1))), before);
    if (c.Text("mode") == "constant")
      x = emit.Concat(
          {x, emit.FilledLike(emit.Slice(x, axis, 0, 1), c.Value("value").As(c.Type()))}, axis);
    x = emit.Gather(x, axis, PaddingSources(c.Text("mode"), places, size, emit));
  }
  return x;
}

// With the channels last, they can be split whatever the other sizes are.
const Operand* ShuffleAsTranspose(Call& c, Emit& emit) {
  const bool is_last = c.Text("data_format") == "NHWC";
  const int64_t channels = c.In("X", 4)[is_last ? 3 : 1].declared();
  const int64_t factor = c.Int(c.Takes("group") ? "group" : "upscale_factor");
  if (channels < 0 || factor < 1) ops::Refuse("the number of its channels is not fixed");
  const Operand* x = is_last ? c.Tensor() : emit.Transpose(c.Tensor(), {0, 2, 3, 1});
  if (c.Takes("group")) {
    x = emit.Reshape(x, {0, 0, 0, factor, channels / factor});
    return emit.Flatten(emit.Transpose(x, {0, 4, 3, 1, 2}), 1, 2);
  }
  x = emit.Reshape(x, {0, 0, 0, channels / factor / factor, factor, factor});
  if (is_last) return emit.Flatten(emit.Flatten(emit.Transpose(x, {0, 1, 4, 2, 5, 3}), 3, 4), 1, 2);
  return emit.Flatten(emit.Flatten(emit.Transpose(x, {0, 3, 1, 4, 2, 5}), 4, 5), 2, 3);
}

// A runtime makes a weight of a quantised one, and fuses the convolution with what is around it.
bool IsQuantised(const Call& c) {
  return std::ranges::any_of(std::array{"Input", "Filter"}, [&](const char* name) {
    const Node* producer = static_cast<const Value*>(c.Tensor(name))->producer;
    return producer && producer->def && producer->def->name.find("quantize") != std::string::npos;
  });
}

bool HasComputedFilter(const Node&, const Call& c) {
  const auto* filter = static_cast<const Value*>(c.Tensor("Filter"));
  const Node* maker = filter->producer;
  // One that was halved is a weight still.
  if (maker && maker->def && maker->def->name == "cast" && !maker->operands.empty()) {
    const Value* stored = maker->operands[0].value;
    if (stored && stored->fact.type == proto::VarType::FP16) filter = stored;
  }
  return !filter->is_weight() && !IsQuantised(c);
}

// The common kind, for which a runtime may generate code when it first sees an input.
bool IsSquareOnOpenSizes(const Node&, const Call& call) {
  const Ints filter = Declared(call.In("Filter", 4));
  const Ints strides = call.Integers("strides");
  const bool is_square = filter[0] % 8 == 0 && call.Int("groups") == 1 && filter[2] == filter[3] &&
                         (filter[2] == 3 || filter[2] == 5 || filter[2] == 7) &&
                         (strides == Ints{1, 1} || strides == Ints{2, 2}) &&
                         call.Integers("dilations") == Ints{1, 1};
  if (!is_square || IsQuantised(call) || Product(Part(call.In("Input", 4), 2)).fixed())
    return false;
  if (call.Text("padding_algorithm") == "SAME" && strides[0] == 2) return true;
  Call c = call;
  const Ints paddings = AllPaddings(c);
  return paddings == Ints(4, paddings[0]) && paddings[0] <= strides[0];
}

// Padding beforehand lets the op still fuse with those after it.
const Operand* UnevenPadding(Call& c, Emit& emit) {
  RequireChannelsFirst(c, "data_format");
  Ints paddings = AllPaddings(c);
  if (paddings[0] > 0) {
    c["Input"] = Padded(c.Tensor("Input"), {std::exchange(paddings[0], 0), 0, 0, 0}, emit);
    return c["paddings"] = paddings, nullptr;
  }
  paddings[0] = c.Values("strides", 2)[0].whole().declared();
  c["paddings"] = paddings;
  return emit.Slice(emit.Afresh(c), 2, 1, INT32_MAX);
}

const Operand* AsGroupedConvolution(Call& c, Emit&) {
  Call grouped(c.def().name.substr(std::string_view("depthwise_").size()), {});
  grouped.args = c.args;
  grouped.outputs = c.outputs;
  return c = grouped, nullptr;
}

// Gathers each pixel's window into a column, and multiplies.
const Operand* ConvolutionAsProduct(Call& c, Emit& emit) {
  RequireChannelsFirst(c, "data_format");
  const Ints filter = Declared(c.In("Filter", 4));
  if (!ElementCount(filter) || filter[2] * filter[3] > kMostElements)
    ops::Refuse("its filter is large or not fixed");
  const Ints paddings = AllPaddings(c);
  const Ints strides = c.Integers("strides");
  const Ints dilations = c.Integers("dilations");
  const int64_t groups = c.Int("groups");
  ops::Require(dilations.size() == 2 && groups > 0, "its dilations or groups do not fit");
  c.Infer();
  const Operand* x =
      paddings == Ints(4) ? c.Tensor("Input") : Padded(c.Tensor("Input"), paddings, emit);
  const ops::Operands taps =
      ops::TensorsOf(ops::Taps({x, emit}, {filter[2], filter[3]}, strides, dilations));
  const int64_t depth = filter[1] * std::ssize(taps);
  const Operand* columns =
      emit.Reshape(emit.Op("stack", {{"X", taps}, {"axis", 2}}), {0, groups, depth, -1});
  const Operand* rows = emit.Reshape(c.Tensor("Filter"), {1, groups, filter[0] / groups, depth});
  const Operand* product =
      emit.Reshape(emit.Binary("matmul_v2", rows, columns), {0, filter[0], -1});
  ops::Operands sizes;
  for (size_t axis = 0; axis < 4; ++axis)
    sizes.push_back(emit.SizeOf(axis == 1 ? product : taps[0], axis, VarType::INT32));
  return emit.Op("reshape2", {{"X", product}, {"shape", sizes}});
}

}  // namespace

Group Images() {
  const ops::Words transposed = {"conv2d_transpose", "depthwise_conv2d_transpose"};
  return {
      .mends = {{"channels-first",
                 {"pool2d",
                  "conv2d",
                  "depthwise_conv2d",
                  "conv2d_transpose",
                  "depthwise_conv2d_transpose",
                  "nearest_interp_v2",
                  "bilinear_interp_v2",
                  "bicubic_interp_v2",
                  "linear_interp_v2",
                  "trilinear_interp_v2",
                  "conv3d",
                  "conv3d_transpose",
                  "nearest_interp",
                  "bilinear_interp",
                  "batch_norm",
                  "sync_batch_norm",
                  "group_norm",
                  "pad3d",
                  "pixel_shuffle",
                  "affine_channel"},
                 ChannelsFirst},
                {"extent-as-padding", transposed, ExtentAsPadding},
                {"explicit-padding",
                 {"pool2d", "conv2d", "depthwise_conv2d", "conv2d_transpose",
                  "depthwise_conv2d_transpose"},
                 ExplicitPadding},
                {"undilated",
                 {"conv2d", "depthwise_conv2d"},
                 [](Call& c, Emit&) -> const Operand* {
                   return c["dilations"] = Ints{1, 1}, nullptr;
                 }},
                {"as-grouped-convolution",
                 {"depthwise_conv2d", "depthwise_conv2d_transpose"},
                 AsGroupedConvolution},
                {"pool-to-two-rows", {"pool2d"}, PoolToTwoRows},
                {"adaptive-max-as-windows", {"pool2d"}, AdaptiveMaxAsWindows},
                {"pad-then-pool", {"pool2d"}, PadThenPool},
                {"pool-and-trim", {"pool2d"}, PoolAndTrim},
                {"convolution-as-product", {"conv2d", "depthwise_conv2d"}, ConvolutionAsProduct},
                {"uneven-padding", {"conv2d"}, UnevenPadding},
                {"pad-as-gather", {"pad3d"}, PadAsGather},
                {"shuffle-as-transpose", {"pixel_shuffle", "shuffle_channel"}, ShuffleAsTranspose}},
      .tests =
          {
              {"has-computed-filter",
               {"conv2d", "depthwise_conv2d", "conv2d_transpose"},
               HasComputedFilter},
              {"is-square-on-open-sizes", {"conv2d"}, IsSquareOnOpenSizes},
              {"may-stride-to-one-column", {"conv2d", "depthwise_conv2d"}, MayStrideToOneColumn},
              {"has-extra-extent", transposed, HasExtraExtent},
              {"pools-one-axis-fully", {"pool2d"}, PoolsOneAxisFully},
              {"counts-less-than-it-pads", {"pool2d"}, CountsLessThanItPads},
              {"window-exceeds-fixed-side", {"pool2d"}, WindowExceedsFixedSide},
              {"window-may-overhang", {"pool2d"}, WindowMayOverhang},
          },
  };
}

}  // namespace pdesc::rewrites
