// Ops over height and width.

#include "ops/families/image.h"

#include <array>

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

// A batch of images, whichever side its channels are on.
struct Images {
  Dim batch, channels;
  Dims size;
  bool channels_last;

  Images(const Dims& dims, const std::string& layout)
      : batch(dims[0]), channels_last(layout.ends_with('C')) {
    channels = channels_last ? dims.back() : dims[1];
    size = channels_last ? Part(dims, 1, dims.size() - 1) : Part(dims, 2);
  }
  Dims dims() const {
    Dims all;
    all.reserve(2 + size.size());
    all.push_back(batch);
    all.insert(all.end(), size.begin(), size.end());
    all.insert(channels_last ? all.end() : all.begin() + 1, channels);
    return all;
  }
};

int64_t PositiveOn(const Call& c, std::string_view name, size_t axis) {
  const Ints values = c.Integers(name);
  Require(values.size() == SideCount(c), "its ", name, " must have length ", SideCount(c));
  Require(values[axis] > 0, "its ", name, " must be positive");
  return values[axis];
}

// Before and after together, on one axis.
int64_t PaddingOn(const Call& c, size_t axis) {
  if (c.Text("padding_algorithm") == "VALID") return 0;
  const Ints paddings = c.Integers("paddings");
  const size_t sides = SideCount(c);
  Require(paddings.size() == sides || paddings.size() == 2 * sides,
          "its paddings must have length ", sides, " or ", 2 * sides);
  return paddings.size() == sides ? 2 * paddings[axis]
                                  : paddings[2 * axis] + paddings[2 * axis + 1];
}

Dim Reach(const Call& c, size_t axis, const Dim& kernel) {
  Require(kernel != 0, "its kernel is empty");
  return (kernel - 1) * PositiveOn(c, "dilations", axis) + 1;
}

Dim Windows(const Call& c, size_t axis, const Dim& size, const Dim& reach, bool round_up) {
  const int64_t stride = PositiveOn(c, "strides", axis);
  if (c.Text("padding_algorithm") == "SAME") {
    // Rounding up adds a window where the last one is shorter than what is left for it.
    const Dim count = FloorDiv(size + stride - 1, stride);
    if (!round_up || reach.IsAtLeast(stride)) return count;
    return Max(count, FloorDiv(size - reach + stride - 1, stride) + 1);
  }
  const Dim room = size + PaddingOn(c, axis) - reach + (round_up ? stride - 1 : 0);
  // Paddle's division truncates, so a window slightly too large still fits once.
  const int64_t fixed = room.fixed().value_or(0);
  Require(fixed > -stride, "the input is smaller than the kernel");
  return fixed < 0 ? 1 : FloorDiv(room, stride) + 1;
}

int64_t Groups(const Call& c) {
  Require(c.Int("groups") > 0, "its groups must be positive");
  return c.Int("groups");
}

void InferConv(Call& c) {
  Images images(c.In("Input", 2 + SideCount(c)), c.Text("data_format"));
  const Dims& filter = c.In("Filter", 2 + SideCount(c));
  Agree(images.channels, filter[1] * Groups(c), "the channels do not match the filter");
  images.channels = filter[0];
  for (size_t i = 0; i < SideCount(c); ++i)
    images.size[i] = Windows(c, i, images.size[i], Reach(c, i, filter[2 + i]), false);
  c.Out(images.dims());
  c.Cost(Joined(images.dims(), Part(filter, 1)));
}

bool HasOutputSize(const Call& c) {
  return c["output_size"].is_run_time() || !c["output_size"].numbers.empty();
}

void InferConvTranspose(Call& c) {
  const size_t sides = SideCount(c);
  Images images(c.In("Input", 2 + sides), c.Text("data_format"));
  const Dims& filter = c.In("Filter", 2 + sides);
  Agree(images.channels, filter[0], "the channels do not match the filter");
  c.Cost(Joined(images.dims(), Part(filter, 1)));
  images.channels = filter[1] * Groups(c);
  const bool sized = HasOutputSize(c);
  const Numbers extra =
      c.Values("output_padding").empty() ? Numbers(sides) : c.Values("output_padding", sides);
  for (size_t i = 0; i < sides; ++i) {
    Dim& size = images.size[i];
    const int64_t stride = PositiveOn(c, "strides", i);
    Dim reach = Reach(c, i, filter[2 + i]);
    Dim padding = PaddingOn(c, i);
    if (c.Text("padding_algorithm") == "SAME") {
      reach = filter[2 + i];
      padding = Max((FloorDiv(size + stride - 1, stride) - 1) * stride + reach - size, 0);
    }
    size = sized ? AsSize(c.Values("output_size", sides)[i])
                 : (size - 1) * stride - padding + reach + extra[i].whole();
    Require(size.fixed().value_or(1) > 0, "the input is too small");
  }
  c.Out(images.dims());
}

void InferPool(Call& c) {
  Images images(c.In("X", 2 + SideCount(c)), c.Text("data_format"));
  for (size_t i = 0; i < SideCount(c); ++i) {
    Dim& size = images.size[i];
    const Dim kernel = c.Flag("global_pooling") ? 1 : AsSize(c.Values("ksize", SideCount(c))[i]);
    Require(kernel.fixed().value_or(1) > 0, "its ksize must be positive");
    size = c.Flag("global_pooling") || c.Flag("adaptive")
               ? kernel
               : Windows(c, i, size, kernel, c.Flag("ceil_mode"));
  }
  c.Out(images.dims());
}

// The size comes from the first of: SizeTensor, OutSize, a scale, and out_d, out_h and out_w.
Images Resized(const Call& c) {
  if (c.In().size() < 3 || c.In().size() > 5) throw CannotTell();
  Images images(c.In(), c.Text("data_layout"));
  const size_t count = images.size.size();
  const bool sized = c.Has("SizeTensor") || c.Has("OutSize");
  const Numbers scale = sized ? Numbers() : c.Values(c.Has("Scale") ? "Scale" : "scale");
  for (size_t i = 0; i < count; ++i) {
    Dim& size = images.size[i];
    if (sized) {
      size = AsSize(c.Values(c.Has("SizeTensor") ? "SizeTensor" : "OutSize", count)[i]);
    } else if (!scale.empty() && !(scale[0].real() <= 0)) {
      const Number& factor = scale[i % scale.size()];
      size = ScaledSize(size, factor, c.spelling && factor != factor.As(VarType::FP32));
    } else {
      size = c.Int(std::array{"out_d", "out_h", "out_w"}[3 - count + i]);
    }
    Require(size != 0, "its result would be empty");
  }
  return images;
}

void InferInterpolate(Call& c) { c.Out(Resized(c).dims()); }

void InferPad3d(Call& c) {
  Images images(c.In("X", 5), c.Text("data_format"));
  const Numbers paddings = c.Values("paddings", 6);  // The last axis first.
  for (size_t i = 0; i < 6; ++i) {
    Require(c.Text("mode") != "reflect" || !paddings[i].whole().IsAtLeast(images.size[2 - i / 2]) ||
                paddings[i] == Number(0),
            "the input is too small to reflect");
  }
  for (size_t i = 0; i < 3; ++i) {
    Dim& size = images.size[2 - i];
    size = AsSize(size + paddings[2 * i].whole() + paddings[2 * i + 1].whole());
  }
  c.Out(images.dims());
}

void InferGridSample(Call& c) {
  const Dims& x = c.In();
  Require(x.size() == 4 || x.size() == 5, "its X must have rank 4 or 5");
  const Dims& grid = c.In("Grid", x.size());
  c.Out(Joined({Agree(x[0], grid[0], "the batches differ"), x[1]}, Part(grid, 1, grid.size() - 1)));
}

void InferPixelShuffle(Call& c) {
  Images images(c.In("X", 4), c.Text("data_format"));
  const int64_t factor = c.Int("upscale_factor");
  Require(factor > 0, "its upscale_factor must be positive");
  Require(images.channels.fixed().value_or(0) % (factor * factor) == 0,
          "the square of its upscale_factor does not divide the channels");
  images.channels = FloorDiv(images.channels, factor * factor);
  for (Dim& size : images.size) size = size * factor;
  c.Out(images.dims());
}

// Paddle 2 reads sizes as int32.
void FinishInterpolate(Call& c, Emit& emit) {
  if (c["scale"].numbers.size() == 1)
    c["scale"] = Numbers(std::max<size_t>(c.In().size(), 3) - 2, c["scale"].numbers[0]);
  if (NeedsFloat64(c)) GiveSizesOutright(c, emit);
  for (const char* sizes : {"OutSize", "SizeTensor"}) emit.CastAll(c[sizes], VarType::INT32);
  for (const Operand*& size : c["SizeTensor"].tensors) size = emit.Reshape(size, {1});
}

// Along one side of the first input: the padding before it, and that of both ends together.
std::pair<Term, Term> PaddingOfSide(const Defining& d, const Term& size, const Term& kernel,
                                    size_t side) {
  if (d.Text("padding_algorithm") != "SAME") {
    Call copy = d;
    const Ints sides = AllPaddings(copy);
    return {d.Whole(sides[2 * side]), d.Whole(sides[2 * side] + sides[2 * side + 1])};
  }
  const int64_t stride = PositiveOn(d, "strides", side);
  const Term both = Max((size - 1) / stride * stride + kernel - size, 0);
  return {both / 2, both};
}

bool WorksOutItsExtent(const Call& c) {
  return c.Text("padding_algorithm") == "SAME" || HasOutputSize(c);
}

// With sizes that only the run gives, it is a part of the largest result that there can be.
Term DefineSizedTranspose(Defining& d) {
  if (!WorksOutItsExtent(d)) Refuse("no other ops do the same");
  const size_t sides = SideCount(d);
  Ints most = d.Several("strides", sides);
  for (int64_t& extra : most) --extra;
  Call largest = d;
  largest.spelling = nullptr;
  largest["output_size"] = Ints();
  largest["output_padding"] = most;
  largest["padding_algorithm"] = "EXPLICIT";
  largest["paddings"] = Ints(sides);
  if (d.Text("padding_algorithm") == "SAME") largest["dilations"] = Ints(sides, 1);
  const Ints extra =
      d.Values("output_padding").empty() ? Ints(sides) : d.Several("output_padding", sides, 0);
  Term x(d.emit().Afresh(largest), d.emit());
  for (size_t i = 0; i < sides; ++i) {
    if (extra[i] > most[i]) Refuse("it adds a stride or more to its result");
    const auto axis = static_cast<int64_t>(FirstSide(d) + i);
    const auto [before, both] =
        PaddingOfSide(d, d("Input").Size(axis), d("Filter").Size(2 + static_cast<int64_t>(i)), i);
    const Term length = HasOutputSize(d) ? d.Item("output_size", i, sides)
                                         : x.Size(axis) - both - (most[i] - extra[i]);
    x = x.Slice(axis, before, before + length);
  }
  return x;
}

// One side at a time, it gathers each window. That also serves for a kernel that only the run
// gives, and for a window that misses the input. Asked for an adaptive maximum, Paddle takes
// `ksize` both as the window and as the result's size.
Term DefinePool(Defining& d) {
  const bool is_max = d.Text("pooling_type") == "max";
  if (d.Flag("global_pooling") || (d.Flag("adaptive") && !is_max))
    Refuse("no other ops do the same");
  if (IsIntegral(d.Type())) Refuse("it pools integers");
  Term x = d();
  d.In("X", 4);
  for (const size_t side : {0U, 1U}) {
    const auto axis = static_cast<int64_t>(FirstSide(d) + side);
    const int64_t stride = PositiveOn(d, "strides", side);
    const Term size = x.Size(axis);
    const Term kernel = d.Item("ksize", side, 2);
    const auto [before, both] = PaddingOfSide(d, size, kernel, side);
    const Term room = size + both - kernel + (d.Flag("ceil_mode") ? stride - 1 : 0);
    const Term starts =
        (d.Flag("adaptive") ? kernel : Max(room, 0) / stride + 1).Count() * stride - before;
    const Term places = starts.Unsqueeze({1}) + kernel.Count();
    const Term windows = x.Gather(axis, Min(Max(places, 0), size - 1));
    const Term is_inside = ((places >= 0) & (places < size)).Unsqueeze(AxesFrom(2, 5 - axis));
    x = Choose(is_inside, windows, x.Beside(is_max ? std::numeric_limits<float>::lowest() : 0))
            .Reduce(is_max ? "reduce_max" : "reduce_sum", {axis + 1});
    if (is_max) continue;
    const Term counts = d.Flag("exclusive") ? Min(starts + kernel, size) - Max(starts, 0)
                                            : Min(starts + kernel, size + before) - starts;
    x = x / counts.Cast(x.type()).Along(axis, 4);
  }
  return x;
}

// Applies `job` to the op's first input with its channels first.
Term WithChannelsFirst(const Defining& d, absl::FunctionRef<Term(const Term&)> job) {
  const Term x = d(d.def().params[0].name);
  Require(x.rank() == 5, "its input must have rank 5");
  return d.Text("data_format").ends_with('C') ? job(x.Move(4, 1)).Move(1, 4) : job(x);
}

// The sum of a conv2d for each layer of the filter.
Term DefineConv3d(Defining& d) {
  return WithChannelsFirst(d, [&](const Term& volume) {
    d["Input"] = volume;
    const Ints paddings = AllPaddings(d);
    const Ints strides = d.Several("strides", 3);
    const Ints dilations = d.Several("dilations", 3);
    const Term padded =
        volume.Apply("pad", {{"paddings", Ints{0, 0, 0, 0, paddings[0], paddings[1], 0, 0, 0, 0}}});
    const Terms taps = Taps(padded, {d("Filter").Fixed(2)}, {strides[0]}, {dilations[0]});
    Terms sums;
    for (const Term& tap : taps) {
      const Term term =
          d.Op("conv2d", {{"Input", tap.Move(2, 1).Flatten(0, 1)},
                          {"Filter", d("Filter").At(2, std::ssize(sums)).Squeeze({2})},
                          {"strides", Ints{strides[1], strides[2]}},
                          {"dilations", Ints{dilations[1], dilations[2]}},
                          {"paddings", Ints(paddings.begin() + 2, paddings.end())},
                          {"groups", d.Int("groups")}});
      sums.push_back(sums.empty() ? term : sums.back() + term);
    }
    return sums.back()
        .ToSizes(Terms{volume.Size(0), taps[0].Size(2)} + sums.back().Sizes(1))
        .Move(1, 2);
  });
}

// A convolution, by the mirrored filter, of the input with zeros between its elements.
Term DefineConv3dTranspose(Defining& d) {
  if (WorksOutItsExtent(d)) return DefineSizedTranspose(d);
  return WithChannelsFirst(d, [&](Term x) {
    const Term filter = d("Filter");
    const Ints paddings = AllPaddings(d);
    const Ints strides = d.Several("strides", 3);
    const Ints dilations = d.Several("dilations", 3);
    const Ints extra =
        d.Values("output_padding").empty() ? Ints(3) : d.Several("output_padding", 3);
    const int64_t groups = d.Int("groups");
    Require(groups > 0 && std::ranges::min(strides) > 0, "its groups and strides must be positive");
    Ints shape = {groups * filter.Fixed(1), filter.Fixed(0) / groups};
    for (const int64_t i : {0, 1, 2}) {
      const int64_t reach = dilations[i] * (shape.emplace_back(filter.Fixed(2 + i)) - 1);
      const Term size = x.Size(2 + i);
      const Term last = (size - 1) * strides[i];
      const int64_t margins = 2 * reach - paddings[2 * i] - paddings[2 * i + 1] + extra[i];
      const Term places = (last + (margins + 1)).Count() - (reach - paddings[2 * i]);
      const Term source = Min(Max(places, 0), last) / strides[i];
      const Term index = Choose(Same(source * strides[i], places), source, size);
      x = Join({x, x.At(2 + i, 0).Like(0)}, 2 + i).Gather(2 + i, index);
    }
    const Term mirrored = filter.Reshape({groups, shape[1], filter.Fixed(1), -1})
                              .Transpose({0, 2, 1, 3})
                              .Apply("flip", {{"axis", 3}});
    return d.Op("conv3d", {{"Input", x},
                           {"Filter", mirrored.Reshape(shape)},
                           {"dilations", dilations},
                           {"groups", groups}});
  });
}

// Over each layer, and then through the layers.
Term DefinePool3d(Defining& d) {
  return WithChannelsFirst(d, [&](const Term& x) {
    const bool is_max = d.Text("pooling_type") == "max";
    if (d.Flag("global_pooling"))
      return x.Reduce(is_max ? "reduce_max" : "reduce_mean", {2, 3, 4}, true);
    if (d.Flag("adaptive") && is_max) Refuse("it is an adaptive maximum");
    d["X"] = x;
    const Ints kernel = d.Several("ksize", 3);
    const Ints strides = d.Several("strides", 3);
    // Fewer runtimes are sure of SAME, so it stays only where the sizes are open.
    const bool stays_same = d.Text("padding_algorithm") == "SAME" && !Product(x.dims(), 2).fixed();
    const Ints paddings = stays_same ? Ints(6) : AllPaddings(d);
    const auto pooled = [&](const Term& image, const Ints& size, const Ints& steps,
                            const Ints& sides) {
      return image.Apply("pool2d", {{"ksize", size},
                                    {"strides", steps},
                                    {"paddings", sides},
                                    {"padding_algorithm", d.Text("padding_algorithm")},
                                    {"pooling_type", d.Text("pooling_type")},
                                    {"ceil_mode", d.Flag("ceil_mode")},
                                    {"exclusive", d.Flag("exclusive")},
                                    {"adaptive", d.Flag("adaptive")}});
    };
    const Term layers = pooled(x.Flatten(1, 2), {kernel[1], kernel[2]}, {strides[1], strides[2]},
                               {paddings.begin() + 2, paddings.end()});
    const Term deep = pooled(layers.ToSizes(x.Sizes(0, 3) + Terms{layers.Size(2) * layers.Size(3)}),
                             {kernel[0], d.Flag("adaptive") ? kernel[1] * kernel[2] : 1},
                             {strides[0], 1}, {paddings[0], paddings[1], 0, 0});
    return deep.ToSizes(deep.Sizes(0, 3) + layers.Sizes(2));
  });
}

Param PaddingAlgorithm() {
  return Text("padding_algorithm", "EXPLICIT").OneOf({"EXPLICIT", "SAME", "VALID"});
}

OpDef ConvTranspose(std::string_view name) {
  OpDef def = Conv(name);
  def.params.push_back(IntList("output_padding", Ints()));
  def.params.push_back(IntList("output_size", Ints()));
  def.pir[0].operands.emplace_back("output_size");
  def.types = kFloats;
  def.infer = InferConvTranspose;
  def.onnx = ConvTransposeToOnnx;
  def.define = DefineSizedTranspose;
  return def;
}

// The same op on volumes.
OpDef InThreeSides(OpDef def, std::string_view name, Definition define) {
  def.name = def.pir[0].name = name;
  for (Param& param : def.params) {
    Numbers& usual = param.fallback.numbers;
    if (usual.size() == 2) usual.push_back(usual[0]);
    if (param.name == "data_format")
      param = AnyLayout("data_format", name == "conv3d_transpose" ? "NCHW" : "NCDHW");
    if (param.name == "ksize" || param.wide_since != INT64_MAX) param.wide_since = 4;
  }
  std::erase_if(def.pir[0].operands,
                [&](std::string_view one) { return !def.Find(one)->is_tensor(); });
  if (def.Find("ksize")) def.pir[0].renamed = {{"ksize", "kernel_size"}}, def.onnx = {};
  def.types = kFloats;
  def.define = define;
  return def;
}

OpDef Interpolate(std::string_view name, const char* method, Param scale, unsigned types,
                  std::string_view pir = {}) {
  OpDef def = {.name = name,
               .params = {Data(), Maybe("OutSize"), Maybe("SizeTensor").With(Param::kList),
                          Maybe("Scale"), AnyLayout("data_layout"), Int("out_d", 0),
                          Int("out_h", 0), Int("out_w", 0), std::move(scale),
                          Text("interp_method", method)
                              .OneOf({"nearest", "linear", "bilinear", "trilinear", "bicubic"}),
                          Flag("align_corners", true), Int("align_mode", 1)},
               .types = types,
               .infer = InferInterpolate,
               .onnx = ResizeToOnnx};
  if (pir.empty()) return def;
  def.pir = {{pir, {"X", "OutSize", "SizeTensor", "Scale"}, {{"data_layout", "data_format"}}}};
  def.finish = [](Call& c, Emit& emit) {
    c.needs_definition = PaddleOf(c) >= kPaddle31 && MaySampleByVersion(c);
    FinishInterpolate(c, emit);
  };
  def.for_pir = [](Call& c, Emit& emit) {
    c.needs_definition = MaySampleByVersion(c);
    FinishInterpolate(c, emit);
  };
  return def;
}

}  // namespace

OpDef Conv(std::string_view name) {
  return {.name = name,
          .params = {Data("Input"), Data("Filter"), IntList("strides", Ints{1, 1}),
                     IntList("paddings", Ints{0, 0}), PaddingAlgorithm(),
                     IntList("dilations", Ints{1, 1}), Int("groups", 1), Layout("data_format")},
          .results = {{"Output"}},
          .pir = {{name, {"Input", "Filter"}}},
          .types = kFloats | kBytes,
          .infer = InferConv,
          .onnx = ConvToOnnx};
}

bool MaySampleByVersion(const Call& c) {
  if (c.def().define != DefineResize || c.Flag("align_corners") || c.Int("align_mode") != 0)
    return false;
  const Numbers scales = c.Has("OutSize") ? Numbers() : ScalesOf(c);
  const Dims to = Resized(c).size;
  for (size_t i = 0; i < to.size(); ++i) {
    const bool grows = !scales.empty() && scales[i % scales.size()].real() >= 1;
    if (!grows && !to[i].IsAtLeast(2) && c.In()[FirstSide(c) + i] != 1) return true;
  }
  return false;
}

Ints AllPaddings(Call& c) {
  const bool is_pool = c.Takes("ksize");
  const size_t sides = SideCount(c);
  Ints paddings =
      c.Text("padding_algorithm") == "EXPLICIT" ? c.Integers("paddings") : Ints(2 * sides);
  for (size_t i = 0, count = paddings.size(); count == sides && i < count; ++i)
    paddings.insert(paddings.begin() + static_cast<ptrdiff_t>(2 * i), int64_t{paddings[2 * i]});
  Require(paddings.size() == 2 * sides, "its paddings must have length ", sides, " or ", 2 * sides);
  for (size_t i = 0; c.Text("padding_algorithm") == "SAME" && i < sides; ++i) {
    const int64_t stride = c.Values("strides", sides)[i].whole().declared();
    const Dim size = stride == 1 ? 1 : c.In(is_pool ? "X" : "Input", 2 + sides)[2 + i];
    const Dim kernel =
        is_pool ? c.Values("ksize", sides)[i].whole() : c.In("Filter", 2 + sides)[2 + i];
    const Dim total = Max((FloorDiv(size + stride - 1, stride) - 1) * stride + kernel - size, 0);
    if (!total.fixed()) Refuse("the size of its input is not fixed");
    paddings[2 * i] = total.declared() / 2;
    paddings[2 * i + 1] = total.declared() - paddings[2 * i];
    if (!is_pool) c["dilations"] = Ints(sides, 1);
  }
  c["padding_algorithm"] = "EXPLICIT";
  c["paddings"] = paddings;
  return paddings;
}

Terms Taps(const Term& image, const Ints& kernel, const Ints& strides, const Ints& dilations) {
  const int64_t count = ElementCount(kernel).value_or(0);
  if (count < 1 || count > 1024) Refuse("its kernel is large or not fixed");
  const Ints steps = StepsOf(kernel);
  Terms taps;
  for (int64_t tap = 0; tap < count; ++tap) {
    Ints starts;
    Ints ends;
    for (size_t i = 0; i < kernel.size(); ++i) {
      starts.push_back(tap / steps[i] % kernel[i] * dilations[i]);
      ends.push_back(starts[i] - (kernel[i] - 1) * dilations[i]);
    }
    std::ranges::replace(ends, 0, INT32_MAX);
    taps.emplace_back(image.emit().Op("strided_slice", {{"Input", image},
                                                        {"axes", AxesFrom(2, 2 + kernel.size())},
                                                        {"starts", starts},
                                                        {"ends", ends},
                                                        {"strides", strides}}),
                      image.emit());
  }
  return taps;
}

Numbers ScalesOf(const Call& c) {
  const Numbers scales =
      c.Has("SizeTensor") ? Numbers() : c.Values(c.Has("Scale") ? "Scale" : "scale");
  return scales.empty() || scales[0].real() <= 0 ? Numbers() : scales;
}

bool RepeatsEachPixel(const Number& factor) {
  const int64_t whole = factor.exact().value_or(0);
  if (whole < 1 || whole > kLongestSide) return false;
  const float ratio = 1.0F / static_cast<float>(whole);
  for (int64_t pixel = 1; pixel * whole <= kLongestSide && (whole & (whole - 1)) != 0; ++pixel) {
    if (ratio * static_cast<float>(pixel * whole) < static_cast<float>(pixel)) return false;
  }
  return true;
}

std::vector<OpDef> ImageOps() {
  const Param scales = FloatList("scale", Ints()).WideInPir(4);
  const OpDef pool = {
      .name = "pool2d",
      .params = {Data(), IntList("ksize"), IntList("strides", Ints{1, 1}).WideInPir(2),
                 IntList("paddings", Ints{0, 0}).WideInPir(2), Flag("ceil_mode", false),
                 Flag("exclusive", true), Layout("data_format"),
                 Text("pooling_type").OneOf({"max", "avg"}), Flag("global_pooling", false),
                 Flag("adaptive", false), PaddingAlgorithm()},
      .pir = {{"pool2d", {"X", "ksize"}}},
      .types = kFloats | kBytes,
      .infer = InferPool,
      .onnx = PoolToOnnx,
      .define = DefinePool};
  return {
      Conv("conv2d"),
      Conv("depthwise_conv2d"),
      InThreeSides(Conv("conv2d"), "conv3d", DefineConv3d),
      InThreeSides(ConvTranspose("conv2d_transpose"), "conv3d_transpose", DefineConv3dTranspose),
      ConvTranspose("conv2d_transpose"),
      ConvTranspose("depthwise_conv2d_transpose"),
      Interpolate("nearest_interp_v2", "nearest", scales, kWide | kBytes, "nearest_interp"),
      Interpolate("bilinear_interp_v2", "bilinear", scales, kFloats | kUint8, "bilinear_interp"),
      Interpolate("bicubic_interp_v2", "bicubic", scales, kFloats, "bicubic_interp"),
      WithDefinition(Interpolate("linear_interp_v2", "linear", scales, kFloats, "linear_interp"),
                     DefineResize),
      WithDefinition(
          Interpolate("trilinear_interp_v2", "trilinear", scales, kFloats, "trilinear_interp"),
          DefineResize),
      Interpolate("nearest_interp", "nearest", Float("scale", 0), kFloats | kBytes),
      Interpolate("bilinear_interp", "bilinear", Float("scale", 0), kFloats | kUint8),
      pool,
      InThreeSides(pool, "pool3d", DefinePool3d),
      {.name = "pad3d",
       .params = {Data(), IntList("paddings").OrFrom("Paddings"),
                  Text("mode", "constant").OneOf({"constant", "reflect", "replicate", "circular"}),
                  Float("value", 0).WideInPir(4),
                  Text("data_format", "NCDHW").OneOf({"NCDHW", "NDHWC"})},
       .pir = {{"pad3d", {"X", "paddings"}, {{"value", "pad_value"}}}},
       .types = kWide | kComplex,
       .infer = InferPad3d,
       .onnx = PadToOnnx},
      {.name = "grid_sampler",
       .params = {Data(), Data("Grid"), Text("mode", "bilinear").OneOf({"bilinear", "nearest"}),
                  Text("padding_mode", "zeros").OneOf({"zeros", "border", "reflection"}),
                  Flag("align_corners", true)},
       .results = {{"Output"}},
       .pir = {{"grid_sample", {"X", "Grid"}}},
       .infer = InferGridSample,
       .finish =
           [](Call& c, Emit&) {
             if (PaddleOf(c) >= kPaddle31 && TakesNearestInAVolume(c))
               Refuse("Paddle 2 takes other voxels for the nearest");
           },
       .onnx = GridSampleToOnnx},
      {.name = "pixel_shuffle",
       .params = {Data(), Int("upscale_factor", 1), Layout("data_format")},
       .pir = {{"pixel_shuffle"}},
       .infer = InferPixelShuffle,
       .onnx = PixelShuffleToOnnx},
  };
}

}  // namespace pdesc::ops
