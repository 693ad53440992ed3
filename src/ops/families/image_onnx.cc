// The ops over height and width, in ONNX. One whose channels are last declines, and is then turned.

#include "ops/families/family.h"
#include "ops/families/image.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

void RequireChannelsFirst(const Call& c) {
  if (HasChannelsLast(c)) Refuse("its channels are last");
}

Onnx::Attributes::value_type Pads(const Ints& sides) {
  Ints pads(sides.size());
  for (size_t i = 0; i < sides.size(); ++i) pads[i / 2 + i % 2 * (sides.size() / 2)] = sides[i];
  return {"pads", pads};
}

bool PadsByOpenSizes(const Call& c, const Dims& image) {
  return c.Text("padding_algorithm") == "SAME" && c.Integers("strides") != Ints(SideCount(c), 1) &&
         !Product(image, 2).fixed();
}

// What both kinds of convolution have. With SAME, Paddle ignores the dilations.
Onnx::Attributes ConvAttributes(const Call& c) {
  RequireChannelsFirst(c);
  const Ints kernel = Declared(Part(c.In("Filter", 2 + SideCount(c)), 2));
  Onnx::Attributes attributes = {
      {"dilations",
       c.Text("padding_algorithm") == "SAME" ? Ints(SideCount(c), 1) : c.Integers("dilations")},
      {"group", c.Int("groups")},
      {"strides", c.Integers("strides")}};
  if (ElementCount(kernel)) attributes.emplace_back("kernel_shape", kernel);
  return attributes;
}

// Row i is the mean of the elements from floor(i * size / count) up to ceil((i + 1) * size /
// count).
const Operand* AveragingMatrix(const Operand* size, const Operand* count, DataType type, Onnx& o) {
  const Operand* places = o.Unsqueeze(o.Times(o.Iota(size), count), {1});
  const Operand* starts = o.Times(o.Iota(count), size);
  const Operand* overlap =
      o.Minus(o.Smaller(o.Plus(places, count), o.Plus(starts, size)), o.Larger(places, starts));
  const Operand* inside = o.Cast(o.Larger(o.Smaller(overlap, o.List({1})), o.List({0})), type);
  return o.Over(inside, o.Along("ReduceSum", inside, 0, true));
}

const Operand* AdaptiveAverage(Call& c, Onnx& o) {
  const Numbers counts = c.Values("ksize", 2);
  Ints kernel;
  for (size_t i = 0; i < 2; ++i) {
    const int64_t size = c.In()[2 + i].declared();
    const int64_t count = counts[i].whole().declared();
    if (size > 0 && count > 0 && size % count == 0) kernel.push_back(size / count);
  }
  const Operand* x = c.Tensor();
  if (kernel.size() == 2)
    return o.Node("AveragePool", {x}, {{"kernel_shape", kernel}, {"strides", kernel}});
  for (const size_t i : {0U, 1U}) {
    if (counts[i] == Number(1)) {
      x = o.Along("ReduceMean", x, 2 + i, true);
    } else if (counts[i].whole() != c.In()[2 + i]) {
      const Operand* matrix =
          AveragingMatrix(o.Size(c.Tensor(), 2 + i), o.ItemOf(c["ksize"], i), c.Type(), o);
      x = o.Node("MatMul", i == 0 ? Operands{o.Transpose(matrix, {1, 0}), x} : Operands{x, matrix});
    }
  }
  return x;
}

std::string SamplingOf(const Call& c) {
  if (c.Flag("align_corners")) return "align_corners";
  if (c.def().name.starts_with("nearest") || c.Int("align_mode") != 0) return "asymmetric";
  // The two differ only in a result of size 1, and more runtimes have the first.
  const Ints sides = ResultShape(c);
  return sides.size() == 4 && sides[2] > 1 && sides[3] > 1 ? "half_pixel" : "pytorch_half_pixel";
}

// By how much a resize enlarges each axis, if that is always by a whole number.
std::optional<Numbers> WholeScales(const Call& c) {
  const Dims& to = Call::DimsOf(c.outputs[0][0]);
  const Numbers given = ScalesOf(c);
  Numbers scales;
  for (size_t i = 2; i < c.In().size() && to.size() == c.In().size(); ++i) {
    const Dim scale = c.In()[i] == 0 ? 0 : FloorDiv(to[i], c.In()[i]);
    if (!scale.fixed() || scale * c.In()[i] != to[i] || !RepeatsEachPixel(scale) ||
        (!given.empty() && given[(i - 2) % given.size()] != Number(scale)))
      return std::nullopt;
    scales.emplace_back(scale);
  }
  return scales.empty() ? std::nullopt : std::optional(scales);
}

// Whether each usual way to round picks the pixels that Paddle does, along an axis.
bool PicksAlike(int64_t from, int64_t to) {
  if (from < 1 || to < 1 || to > kLongestSide || from > kLongestSide) return false;
  const float ratio = static_cast<float>(from) / static_cast<float>(to);
  const float scale = static_cast<float>(to) / static_cast<float>(from);
  for (int64_t i = 0; i < to; ++i) {
    const auto place = static_cast<float>(i);
    for (const float source : {place * ratio, place / scale}) {
      if (static_cast<int64_t>(source) != i * from / to) return false;
    }
  }
  return true;
}

// Works out each row and each column in float32, as Paddle does.
const Operand* NearestBySizes(const Call& c, const Arg& sizes, Onnx& o) {
  const Operand* x = c.Tensor();
  for (const int64_t axis : {2, 3}) {
    const auto real = [&](const Operand* size) {
      return o.Cast(o.WithRank(size, 0), VarType::FP32);
    };
    const Operand* from = c.In()[axis].fixed()
                              ? o.Size(c.Tensor(), axis)
                              : o.Gather(o.ShapeOf(c.Tensor()), 0, o.Scalar(axis, VarType::INT64));
    const Operand* to = real(o.ItemOf(sizes, axis - 2));
    const Operand* places = o.Times(o.Count(to), o.Over(real(from), to));
    x = o.Node("Gather", {x, o.Cast(places, VarType::INT64)}, {{"axis", axis}});
  }
  return x;
}

}  // namespace

const Operand* ConvToOnnx(Call& c, Onnx& o) {
  Onnx::Attributes attributes = ConvAttributes(c);
  attributes.push_back(PadsByOpenSizes(c, c.In("Input", 2 + SideCount(c)))
                           ? Onnx::Attributes::value_type("auto_pad", "SAME_UPPER")
                           : Pads(AllPaddings(c)));
  return o.Node("Conv", {c.Tensor("Input"), c.Tensor("Filter")}, attributes);
}

const Operand* ConvTransposeToOnnx(Call& c, Onnx& o) {
  Onnx::Attributes attributes = ConvAttributes(c);
  Ints paddings = AllPaddings(c);
  const size_t sides = SideCount(c);
  Ints extra = c.Values("output_padding").empty() ? Ints(sides) : c.Integers("output_padding");
  if (!c.Values("output_size").empty()) {
    const Ints wanted = c.Integers("output_size");
    c["output_padding"] = c["output_size"] = Ints();
    c.Infer();
    const Ints plain = Declared(Part(c.facts[0][0].dims.value_or(UnknownSizes(2 + sides)), 2));
    if (!ElementCount(plain) || wanted.size() != sides)
      Refuse("the size of its input is not fixed");
    extra = wanted;
    std::ranges::transform(wanted, plain, extra.begin(), std::minus());
  }
  for (size_t i = 0; i < sides; ++i) {
    if (extra.size() != sides || extra[i] < 0 ||
        extra[i] >= c.Values("strides", sides)[i].whole().declared())
      Refuse("it adds a stride or more to its result");
  }
  attributes.push_back(Pads(paddings));
  if (extra != Ints(sides)) attributes.emplace_back("output_padding", extra);
  return o.Node("ConvTranspose", {c.Tensor("Input"), c.Tensor("Filter")}, attributes);
}

const Operand* PoolToOnnx(Call& c, Onnx& o) {
  RequireChannelsFirst(c);
  const Dims& image = c.In("X", 4);
  const bool is_max = c.Text("pooling_type") == "max";
  if (c.Flag("global_pooling") ||
      (c.Flag("adaptive") && !is_max && c.Values("ksize", 2) == Numbers(2, 1)))
    return o.Node(is_max ? "GlobalMaxPool" : "GlobalAveragePool", {c.Tensor()});
  if (c.Flag("adaptive") && is_max) Refuse("it is an adaptive maximum");
  if (c.Flag("adaptive")) return AdaptiveAverage(c, o);
  const Ints kernel = c.Integers("ksize");
  const Ints strides = c.Integers("strides");
  Require(kernel.size() == 2 && strides.size() == 2, "it needs two sizes and two strides");
  if (c.Text("padding_algorithm") == "SAME" && c.Flag("ceil_mode") &&
      (kernel[0] < strides[0] || kernel[1] < strides[1]))
    Refuse("a window may lie outside its input");
  const bool counts_padding = !is_max && !c.Flag("exclusive");
  Onnx::Attributes attributes = {{"kernel_shape", kernel}, {"strides", strides}};
  if (PadsByOpenSizes(c, image) && !counts_padding && !c.Flag("ceil_mode") &&
      kernel[0] >= strides[0] && kernel[1] >= strides[1]) {
    attributes.emplace_back("auto_pad", "SAME_UPPER");
    return o.Node(is_max ? "MaxPool" : "AveragePool", {c.Tensor()}, attributes);
  }
  // Runtimes differ on ceil_mode, so the last window gets its room from more padding.
  Ints paddings = AllPaddings(c);
  const Ints windows = ResultShape(c);
  for (size_t i = 0; i < 2; ++i) {
    int64_t& far = paddings[2 * i + 1];
    if (image[2 + i].fixed() && windows.size() == 4) {
      const Dim reach = Dim(windows[2 + i] - 1) * strides[i] + kernel[i] - paddings[2 * i];
      far = std::max(far, (reach - image[2 + i]).fixed().value_or(far));
    } else if (c.Flag("ceil_mode")) {
      far += strides[i] - 1;
    }
    if (counts_padding && far > paddings[2 * i]) Refuse("it counts a part of its padding");
    if (std::max(far, paddings[2 * i]) >= kernel[i])
      Refuse("a window may lie wholly in its padding");
  }
  attributes.push_back(Pads(paddings));
  if (!is_max) attributes.emplace_back("count_include_pad", counts_padding);
  return o.Node(is_max ? "MaxPool" : "AveragePool", {c.Tensor()}, attributes);
}

const Operand* ResizeToOnnx(Call& c, Onnx& o) {
  RequireChannelsFirst(c);
  // From Paddle 3.3 on, a size is multiplied by its scale in float64.
  if (c.Has("Scale") && !c.Has("OutSize") && !c.Has("SizeTensor") && PaddleOf(c) >= kPaddle33 &&
      !c.Tensor("Scale")->fact.elements) {
    const Operand* sides = o.Cast(o.Slice(o.ShapeOf(c.Tensor()), 0, 2, INT32_MAX), VarType::FP64);
    c["OutSize"] = o.Cast(o.Times(sides, c.Tensor("Scale")), VarType::INT64);
    return o.Afresh(c);
  }
  const bool is_nearest = c.def().name.starts_with("nearest");
  // Some runtimes lack the cubic mode, and ONNX Runtime fails on it beside a Transpose.
  if (c.def().name.starts_with("bicubic")) Refuse("it is cubic");
  if (!is_nearest && IsIntegral(c.Type())) Refuse("it rounds to integers");
  if (!is_nearest && c.In().size() != 4) Refuse("it is not of an image");
  const std::optional<Numbers> whole = WholeScales(c);
  const Arg sizes = c.Has("SizeTensor") ? c["SizeTensor"]
                    : c.Has("OutSize")  ? c["OutSize"]
                                        : Ints{c.Int("out_h"), c.Int("out_w")};
  const Ints from = Declared(is_nearest && whole ? c.In() : c.In("X", 4));
  const Ints to = ResultShape(c);
  // A rounding error of the runtime's would pick another pixel.
  if (is_nearest && (c.Flag("align_corners") || (!whole && !ScalesOf(c).empty())))
    Refuse("it does not repeat each pixel");
  if (is_nearest && !whole &&
      (to.size() != 4 || !PicksAlike(from[2], to[2]) || !PicksAlike(from[3], to[3])))
    return NearestBySizes(c, sizes, o);
  const size_t count = from.size() - 2;
  const Numbers scales = whole.value_or(ScalesOf(c));
  const Operand* none = o.opset() < 13 ? o.Literal(VarType::FP32, {0}, {}) : nullptr;
  Operands inputs = {c.Tensor(), none, none};
  if (!scales.empty()) {
    if (!whole && (c.Has("OutSize") || NeedsFloat64(c) || !c.def().name.ends_with("_v2")))
      Refuse("its scale does not give both its sizes and its samples");
    if (!std::ranges::all_of(scales, IsExactScale))
      Refuse("runtimes differ on the size that its scale gives");
    Operands all = {o.Literal(VarType::FP32, {2}, {1, 1})};
    for (size_t i = 0; i < count; ++i) all.push_back(o.Filled(scales[i % scales.size()]));
    inputs[2] = o.Concat(all, 0);
  } else {
    const Operand* front = o.Slice(o.ShapeOf(c.Tensor()), 0, 0, 2);
    inputs.push_back(o.Concat({front, o.ListOf(sizes)}, 0));
  }
  Onnx::Attributes attributes = {{"coordinate_transformation_mode", SamplingOf(c)},
                                 {"mode", is_nearest ? "nearest" : "linear"}};
  if (is_nearest) attributes.emplace_back("nearest_mode", "floor");
  return o.Node("Resize", inputs, attributes);
}

const Operand* PadToOnnx(Call& c, Onnx& o) {
  const std::string& mode = c.Text("mode");
  if (mode == "circular") o.Need(19);
  Operands pads(10, o.List({0}));
  for (size_t i = 0; i < 6; ++i)
    pads[(c.Text("data_format") == "NDHWC" ? 3 : 4) - i / 2 + i % 2 * 5] =
        o.ItemOf(c["paddings"], i);
  return o.Node("Pad",
                {c.Tensor(), o.Concat(pads, 0),
                 mode == "constant" ? o.ScalarOf(c, "value", c.Type()) : nullptr},
                {{"mode", mode == "replicate"  ? "edge"
                          : mode == "circular" ? "wrap"
                                               : mode}});
}

const Operand* GridSampleToOnnx(Call& c, Onnx& o) {
  if (TakesNearestInAVolume(c)) Refuse("Paddle's versions take different voxels for the nearest");
  if (c.In().size() == 5) o.Need(20);
  return o.Node(
      "GridSample", {c.Tensor(), c.Tensor("Grid")},
      {{"align_corners", c.Flag("align_corners")},
       {"mode", c.Text("mode") == "bilinear" && o.opset() >= 20 ? "linear" : c.Text("mode")},
       {"padding_mode", c.Text("padding_mode")}});
}

const Operand* PixelShuffleToOnnx(Call& c, Onnx& o) {
  RequireChannelsFirst(c);
  return o.Node("DepthToSpace", {c.Tensor()},
                {{"blocksize", c.Int("upscale_factor")}, {"mode", "CRD"}});
}

}  // namespace pdesc::ops
