// Ops over height and width.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// A batch of images, whichever side its channels are on.
struct Images {
  int64_t batch, channels;
  Dims size;
  bool channels_last;

  Images(const Dims& dims, const std::string& layout)
      : batch(dims[0]), channels_last(layout.ends_with('C')) {
    channels = channels_last ? dims.back() : dims[1];
    size = channels_last ? Part(dims, 1, dims.size() - 1) : Part(dims, 2);
  }
  Dims dims() const {
    return channels_last ? Joined(Joined({batch}, size), {channels})
                         : Joined({batch, channels}, size);
  }
};

// Before and after together, on one axis.
int64_t PaddingOn(const Shapes& s, size_t axis) {
  if (s.Text("padding_algorithm") == "VALID") return 0;
  const Dims paddings = s.Ints("paddings", {0, 0});
  return paddings.size() == 4 ? paddings[2 * axis] + paddings[2 * axis + 1] : 2 * paddings.at(axis);
}

int64_t StrideOn(const Shapes& s, size_t axis) {
  const int64_t stride = s.Ints("strides", {1, 1}).at(axis);
  Require(stride > 0, "its stride is not positive");
  return stride;
}

int64_t Reach(const Shapes& s, size_t axis, int64_t kernel) {
  if (kernel == kUnknown) throw CannotTell();
  Require(kernel > 0 && s.Ints("dilations", {1, 1}).at(axis) > 0, "its kernel is empty");
  return Times(s.Ints("dilations", {1, 1})[axis], kernel - 1) + 1;
}

int64_t Windows(const Shapes& s, size_t axis, int64_t size, int64_t reach, bool round_up) {
  if (size == kUnknown) return kUnknown;
  const int64_t stride = StrideOn(s, axis);
  if (s.Text("padding_algorithm") == "SAME") return (size + stride - 1) / stride;
  // The division truncates, as Paddle's does, so a window slightly too large still fits once.
  const int64_t count =
      (size + PaddingOn(s, axis) - reach + (round_up ? stride - 1 : 0)) / stride + 1;
  Require(count > 0, "the input is smaller than the kernel");
  return count;
}

void ConvShape(Shapes& s) {
  Images images(s.In("Input", 4), s.Text("data_format"));
  const Dims filter = s.In("Filter", 4);
  Agree(images.channels, Times(filter[1], s.Int("groups", 1)),
        "the channels do not match the filter");
  images.channels = filter[0];
  for (size_t i = 0; i < 2; ++i)
    images.size[i] = Windows(s, i, images.size[i], Reach(s, i, filter[2 + i]), false);
  s.Set("Output", images.dims());
  s.Cost({Product(images.dims()), Product(filter, 1)});
}

void ConvTransposeShape(Shapes& s) {
  Images images(s.In("Input", 4), s.Text("data_format"));
  const Dims filter = s.In("Filter", 4);
  Agree(images.channels, filter[0], "the channels do not match the filter");
  s.Cost({Product(images.dims()), Product(filter, 1)});
  images.channels = Times(filter[1], s.Int("groups", 1));
  const Dims asked = DimsOf(s.Values("output_size"));
  for (size_t i = 0; i < 2; ++i) {
    int64_t& size = images.size[i];
    if (!asked.empty() || size == kUnknown) {
      size = asked.empty() ? kUnknown : asked.at(i);
      continue;
    }
    const int64_t stride = StrideOn(s, i);
    int64_t reach = Reach(s, i, filter[2 + i]);
    int64_t padding = PaddingOn(s, i);
    if (s.Text("padding_algorithm") == "SAME") {
      reach = filter[2 + i];
      padding = std::max<int64_t>(((size + stride - 1) / stride - 1) * stride + reach - size, 0);
    }
    size = Times(size, stride) - stride - padding + reach + s.Ints("output_padding", {0, 0}).at(i);
    Require(size > 0, "the input is too small");
  }
  s.Set("Output", images.dims());
}

void PoolShape(Shapes& s) {
  Images images(s.In("X", 4), s.Text("data_format"));
  for (size_t i = 0; i < 2; ++i) {
    int64_t& size = images.size[i];
    if (s.Flag("global_pooling")) {
      size = 1;
    } else {
      const int64_t kernel = s.Ints("ksize").at(i);
      size = s.Flag("adaptive") ? kernel : Windows(s, i, size, kernel, s.Flag("ceil_mode"));
    }
  }
  s.Out(images.dims());
}

// The size comes from the first of: SizeTensor, OutSize, a scale, out_h and out_w.
void InterpolateShape(Shapes& s) {
  Images images(s.In("X", 4), s.Text("data_layout"));
  Numbers size;
  for (const Known& tensor : s.Inputs(s.Has("SizeTensor") ? "SizeTensor" : "OutSize")) {
    const Numbers values = tensor.values.value_or(Numbers(s.Has("SizeTensor") ? 1 : 2, NAN));
    size.insert(size.end(), values.begin(), values.end());
  }
  const Numbers scale =
      s.Has("Scale") ? s.Input("Scale").values.value_or(Numbers{NAN}) : s.Values("scale");
  for (size_t i = 0; i < 2; ++i) {
    int64_t& dim = images.size[i];
    if (!size.empty()) {
      dim = DimOf(size.at(i));
    } else if (!scale.empty() && !(scale[0] <= 0)) {
      dim = dim == kUnknown
                ? kUnknown
                : DimOf(static_cast<float>(dim) * static_cast<float>(scale[i % scale.size()]));
    } else {
      dim = s.Int(i == 0 ? "out_h" : "out_w");
    }
    Require(dim != 0, "its result would be empty");
  }
  s.Out(images.dims());
}

void Pad3dShape(Shapes& s) {
  Images images(s.In("X", 5), s.Text("data_format"));
  const Numbers paddings = s.Values("paddings");  // The last axis first.
  for (size_t i = 0; i < 3; ++i) {
    int64_t& size = images.size[2 - i];
    const double widest = std::max(paddings.at(2 * i), paddings.at(2 * i + 1));
    Require(
        s.Text("mode") != "reflect" || size == kUnknown || !(widest >= static_cast<double>(size)),
        "the input is too small to reflect");
    size = size == kUnknown
               ? kUnknown
               : DimOf(static_cast<double>(size) + paddings[2 * i] + paddings[2 * i + 1]);
  }
  s.Out(images.dims());
}

void GridSampleShape(Shapes& s) {
  const Dims x = s.In();
  const Dims grid = s.In("Grid", x.size());
  s.Set("Output", Joined({Agree(x.at(0), grid[0], "the batches differ"), x.at(1)},
                         Part(grid, 1, grid.size() - 1)));
}

// Paddle 2 reads sizes as int32.
void LowerInterpolate(Lowering& l) {
  if (const Numbers scale = NumbersAttr(l.draft, "scale"); scale.size() == 1)
    l.draft.SetAttr("scale", std::vector<float>(2, static_cast<float>(scale[0])));
  l.CastInput("OutSize", VarType::INT32);
  std::vector<std::string> sizes = l.draft.InputOrEmpty("SizeTensor");
  for (std::string& size : sizes) size = l.emit.Reshape(l.emit.Cast(size, VarType::INT32), {1});
  if (!sizes.empty()) l.draft.SetInput("SizeTensor", sizes);
}

}  // namespace

std::vector<OpSpec> ImageOps() {
  const std::vector<Attr> conv = {
      Same("strides", INTS),   Same("paddings", INTS), Same("padding_algorithm", STRING),
      Same("dilations", INTS), Same("groups", INT),    Same("data_format", STRING)};
  std::vector<Attr> transposed = conv;
  transposed.push_back(Same("output_padding", INTS));
  const std::vector<Operand> sizes = {In("X"), Optional("OutSize"), OptionalList("SizeTensor"),
                                      Optional("Scale")};
  const std::vector<Attr> interpolation = {Renamed("data_format", "data_layout", STRING),
                                           Same("out_d", INT),
                                           Same("out_h", INT),
                                           Same("out_w", INT),
                                           Same("scale", FLOATS),
                                           Same("interp_method", STRING),
                                           Same("align_corners", BOOLEAN),
                                           Same("align_mode", INT)};
  std::vector<OpSpec> specs = {
      {.pir = "pool2d",
       .legacy = "pool2d",
       .operands = {In("X"), Folded("ksize", INTS)},
       .attrs = {Same("strides", INTS), Same("paddings", INTS), Same("ceil_mode", BOOLEAN),
                 Same("exclusive", BOOLEAN), Same("data_format", STRING),
                 Same("pooling_type", STRING), Same("global_pooling", BOOLEAN),
                 Same("adaptive", BOOLEAN), Same("padding_algorithm", STRING)},
       .shape = PoolShape},
      {.pir = "nearest_interp",
       .legacy = "nearest_interp_v2",
       .operands = sizes,
       .attrs = interpolation,
       .shape = InterpolateShape,
       .lower = LowerInterpolate},
      {.pir = "bilinear_interp",
       .legacy = "bilinear_interp_v2",
       .operands = sizes,
       .attrs = interpolation,
       .shape = InterpolateShape,
       .lower = LowerInterpolate},
      {.pir = "pad3d",
       .legacy = "pad3d",
       .operands = {In("X"), Folded("paddings", INTS, "Paddings")},
       .attrs = {Same("mode", STRING), Renamed("pad_value", "value", FLOAT),
                 Same("data_format", STRING)},
       .shape = Pad3dShape},
      {.pir = "grid_sample",
       .legacy = "grid_sampler",
       .operands = {In("X"), In("Grid")},
       .results = {"Output"},
       .attrs = {Same("mode", STRING), Same("padding_mode", STRING),
                 Same("align_corners", BOOLEAN)},
       .shape = GridSampleShape},
  };
  for (const char* name : {"conv2d", "depthwise_conv2d"}) {
    specs.push_back({.pir = name,
                     .legacy = name,
                     .operands = {In("Input"), In("Filter")},
                     .results = {"Output"},
                     .attrs = conv,
                     .shape = ConvShape});
  }
  for (const char* name : {"conv2d_transpose", "depthwise_conv2d_transpose"}) {
    specs.push_back({.pir = name,
                     .legacy = name,
                     .operands = {In("Input"), In("Filter"), Folded("output_size", INTS)},
                     .results = {"Output"},
                     .attrs = transposed,
                     .shape = ConvTransposeShape});
  }
  for (const char* name : {"nearest_interp", "bilinear_interp", "bicubic_interp_v2"})
    specs.push_back({.legacy = name, .operands = sizes, .shape = InterpolateShape});
  return specs;
}

}  // namespace pdesc::ops
