#pragma once

#include "ops/onnx.h"
#include "ops/term.h"

namespace pdesc::ops {

// The entry of conv2d, under that name.
OpDef Conv(std::string_view name);

// Of a convolution or a pooling: 2, or 3 for a volume.
inline size_t SideCount(const Call& c) {
  return c.def().name.find("3d") == std::string::npos ? 2 : 3;
}
// Before and after for each side, of an op whose channels are first. Its padding becomes explicit.
Ints AllPaddings(Call& c);
inline bool HasChannelsLast(const Call& c) {
  return c.Text(c.Takes("data_layout") ? "data_layout" : "data_format").ends_with('C');
}
inline size_t FirstSide(const Call& c) { return HasChannelsLast(c) ? 1 : 2; }
// Those that a resize goes by, of which there are none if a list gives the sizes.
Numbers ScalesOf(const Call& c);
// Not one such as 2.3, whose product with a size float32 may round up to a whole number.
inline bool IsExactScale(const Number& scale) {
  return scale.is_known() && Number(scale.real() * 256).exact();
}
// Of a linear or trilinear resize. If a side becomes 1, Paddle 3.3 samples as for any other size,
// and 3.0 and earlier take the first element.
bool MaySampleByVersion(const Call& c);

inline bool IsSecondVersion(const Call& resize) { return resize.def().name.ends_with("_v2"); }

// One spatial axis, as float32 tensors of one element.
struct Side {
  const Operand* from;
  const Operand* to;
  const Operand* inverse_scale = nullptr;
};

std::vector<Side> SidesOf(const Call& c, Emit& emit);
// Works out where Paddle samples each row and each column, in float32 as it does, and gathers.
const Operand* ResizeAsGather(Call& c, Emit& emit);
// The same, wherever its channels are.
Term DefineResize(Defining& d);
// Paddle multiplies by 1 / factor in float32, which for some factors falls just short of a pixel.
bool RepeatsEachPixel(const Number& factor);

// For each place of a kernel, in order, what it meets as it moves over an image that is padded.
Terms Taps(const Term& image, const Ints& kernel, const Ints& strides, const Ints& dilations);

// The entries' rules, which are in image_onnx.cc.
const Operand* ConvToOnnx(Call& c, Onnx& o);
const Operand* ConvTransposeToOnnx(Call& c, Onnx& o);
const Operand* PoolToOnnx(Call& c, Onnx& o);
const Operand* ResizeToOnnx(Call& c, Onnx& o);
const Operand* PadToOnnx(Call& c, Onnx& o);
const Operand* GridSampleToOnnx(Call& c, Onnx& o);
const Operand* PixelShuffleToOnnx(Call& c, Onnx& o);

}  // namespace pdesc::ops
