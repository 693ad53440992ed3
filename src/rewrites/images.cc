// Pooling and resizing.

#include <algorithm>
#include <array>

#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

using ops::Call;
using ops::Emit;
using ops::Operand;
using proto::VarType;

// Adds the op as it now is, with new results.
const Operand* AddAfresh(Call& c, Emit& emit) {
  for (ops::Operands& outputs : c.outputs) outputs.clear();
  return emit.Add(c);
}

const Operand* ChannelsFirst(Call& c, Emit& emit) {
  const std::string_view layout = c.Takes("data_layout") ? "data_layout" : "data_format";
  const bool is_last = c.Text(layout) == "NHWC";
  c[layout] = "NCHW";
  if (!is_last) return nullptr;
  ops::Arg& image = c.args[0];
  image = emit.Op("transpose2", {{"X", image}, {"axis", Ints{0, 3, 1, 2}}});
  return emit.Op("transpose2", {{"X", AddAfresh(c, emit)}, {"axis", Ints{0, 2, 3, 1}}});
}

void RequireChannelsFirst(const Call& c, std::string_view layout) {
  if (c.Text(layout) == "NHWC") ops::Refuse("its channels are last");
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
  return emit.Slice(AddAfresh(c, emit), axis, 0, 1);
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
  Ints paddings = c.Integers("paddings");
  if (paddings.size() == 2) paddings = {paddings[0], paddings[0], paddings[1], paddings[1]};
  if (c.Text("padding_algorithm") != "EXPLICIT") ops::Refuse("its padding is not explicit");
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
  const Operand* volume = emit.Op("unsqueeze2", {{"X", AddAfresh(c, emit)}, {"axes", 2}});
  const Operand* padded =
      emit.Op("pad3d", {{"X", volume}, {"paddings", Ints{0, zeros[1], 0, zeros[0], 0, 0}}});
  return emit.Op("squeeze2", {{"X", padded}, {"axes", 2}});
}

bool ShrinksUnevenly(const Node&, const Call& c) {
  if (c.outputs[0].empty()) return false;
  const Ints from = Declared(c.In("X", 4));
  const Ints to = Declared(Call::DimsOf(c.outputs[0][0]));
  const auto shrinks = [&](size_t i) {
    return to[i] > 0 && to[i] < from[i] && from[i] % to[i] != 0;
  };
  return to.size() == 4 && (shrinks(2) || shrinks(3));
}

bool MayNotEnlargeWholly(const Node&, const Call& c) {
  if (c.Has("Scale") || c.Has("OutSize") || c.Has("SizeTensor")) return true;
  const auto whole = [](const Number& factor) { return factor.exact() >= 1; };
  const Numbers scale = c.Values("scale");
  if (!scale.empty() && scale[0].real() > 0) return !std::ranges::all_of(scale, whole);
  const Dims& x = c.In("X", 4);
  return !whole(c.Real("out_h") / Number(x[2]).real()) ||
         !whole(c.Real("out_w") / Number(x[3]).real());
}

// a / b for whole a and b, rounded as IEEE says. A runtime may multiply by 1 / b, which is often
// one bit off and then picks the next pixel. So this divides ten exact bits at a time.
const Operand* RoundedQuotient(Emit& emit, const Operand* a, const Operand* b) {
  const Operand* quotient = nullptr;
  for (const double unit : {0x1p-10, 0x1p-20}) {
    const Operand* digit = emit.Scale(
        emit.Unary("floor", emit.Scale(emit.Binary("elementwise_div", a, b), 1 / unit)), unit);
    a = emit.Binary("elementwise_sub", a, emit.Binary("elementwise_mul", digit, b));
    quotient = quotient ? emit.Binary("elementwise_add", quotient, digit) : digit;
  }
  return emit.Binary("elementwise_add", quotient, emit.Binary("elementwise_div", a, b));
}

// Works out Paddle's source index for each row and each column, in float32 as it does, and gathers.
const Operand* NearestAsGather(Call& c, Emit& emit) {
  RequireChannelsFirst(c, "data_layout");
  if (c.Has("Scale")) ops::Refuse("its scale is not a constant");
  c.In("X", 4);
  const Operand* x = c.Tensor();
  const Operand* shape = emit.Op("shape", {{"Input", x}});
  const auto constant = [&](double value) { return emit.Constant(VarType::FP32, {1}, {value}); };
  const ops::Operands& sizes = c["SizeTensor"].tensors;
  const Numbers scales = sizes.empty() ? c.Values("scale") : Numbers();
  const bool corners = c.Flag("align_corners");
  std::array<float, 2> scale{};
  std::array<const Operand*, 2> from{};
  std::array<const Operand*, 2> to{};
  for (int i = 0; i < 2; ++i) {
    scale[i] = static_cast<float>(scales.empty() ? 0 : scales[i % scales.size()].real());
    from[i] = emit.Cast(emit.Slice(shape, 0, 2 + i, 3 + i), VarType::FP32);
    to[i] = emit.Cast(sizes.size() == 2  ? emit.Reshape(sizes[i], {1})
                      : c.Has("OutSize") ? emit.Slice(c.Tensor("OutSize"), 0, i, i + 1)
                      : scale[i] > 0     ? emit.Unary("floor", emit.Scale(from[i], scale[i]))
                                         : constant(c.Real(i == 0 ? "out_h" : "out_w")),
                      VarType::FP32);
  }
  // If neither size changes, Paddle copies the input whatever the scale. This is then 0, or else 1.
  const Operand* grows = nullptr;
  if (!corners && std::ranges::min(scale) >= 1 && std::ranges::max(scale) < 2) {
    const Operand* gain =
        emit.Binary("elementwise_sub", emit.Binary("elementwise_add", to[0], to[1]),
                    emit.Binary("elementwise_add", from[0], from[1]));
    grows = emit.Binary("elementwise_min", gain, constant(1));
  }
  for (int i = 0; i < 2; ++i) {
    const Operand* ratio = nullptr;
    if (corners) {
      const Operand* gaps = emit.Scale(to[i], 1, -1);
      gaps = emit.Binary("elementwise_max", gaps, constant(1));
      ratio = RoundedQuotient(emit, emit.Scale(from[i], 1, -1), gaps);
    } else if (grows) {
      ratio = emit.Scale(grows, 1 / scale[i] - 1, 1);
    } else {
      ratio = scale[i] > 0 ? constant(1 / scale[i]) : RoundedQuotient(emit, from[i], to[i]);
    }
    const Operand* steps = emit.Op(
        "range",
        {{"Start", constant(0)}, {"End", to[i]}, {"Step", constant(1)}, {"dtype", VarType::FP32}});
    const Operand* source = emit.Unary(
        "floor", emit.Scale(emit.Binary("elementwise_mul", steps, ratio), 1, corners ? 0.5 : 0));
    x = emit.Op("gather",
                {{"X", x}, {"Index", emit.Cast(source, VarType::INT32)}, {"axis", 2 + i}});
  }
  return x;
}

bool HasOpenSize(const Node&, const Call& c) { return !Product(c.In("Input", 4), 2).fixed(); }

}  // namespace

Group Images() {
  const ops::Words transposed = {"conv2d_transpose", "depthwise_conv2d_transpose"};
  const ops::Words nearest = {"nearest_interp_v2", "nearest_interp"};
  return {
      .mends = {{"channels-first",
                 {"pool2d", "conv2d", "depthwise_conv2d", "conv2d_transpose",
                  "depthwise_conv2d_transpose", "nearest_interp_v2", "bilinear_interp_v2",
                  "nearest_interp", "bilinear_interp"},
                 ChannelsFirst},
                {"extent-as-padding", transposed, ExtentAsPadding},
                {"pool-to-two-rows", {"pool2d"}, PoolToTwoRows},
                {"nearest-as-gather", nearest, NearestAsGather}},
      .tests = {{"has-extra-extent", transposed, HasExtraExtent},
                {"pools-one-axis-fully", {"pool2d"}, PoolsOneAxisFully},
                {"shrinks-unevenly", nearest, ShrinksUnevenly},
                {"may-not-enlarge-wholly", nearest, MayNotEnlargeWholly},
                {"has-open-size", {"prior_box"}, HasOpenSize}},
  };
}

}  // namespace pdesc::rewrites
