// Complex numbers, Fourier transforms, and the frames of a signal. For a target with no complex
// numbers, passes/complex writes the first two in their real and imaginary parts.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

DataType ComplexType(const Call& c) {
  return RealType(c) == VarType::FP64 ? VarType::COMPLEX128 : VarType::COMPLEX64;
}

void InferPairs(Call& c) {
  const Dims& x = c.In();
  Agree(x[Axis(-1, x.size())], 2, "its last size must be 2");
  c.Out(Part(x, 0, x.size() - 1));
}

// A real signal needs only half of its spectrum, along the last of the axes.
void InferTransform(Call& c) {
  Dims dims = c.In();
  const Ints axes = c.Integers("axes");
  Require(!axes.empty(), "it has no axis");
  for (const int64_t axis : axes) Axis(axis, dims.size());
  Dim& last = dims[Axis(axes.back(), dims.size())];
  if (c.Takes("onesided") && c.Flag("onesided")) last = FloorDiv(last, 2) + 1;
  if (c.Takes("last_dim_size"))
    last = c.Int("last_dim_size") > 0 ? Dim(c.Int("last_dim_size")) : (last - 1) * 2;
  c.Out(dims);
}

OpDef Converting(std::string_view name, unsigned types, void (*infer)(Call&),
                 DataType (*type)(const Call&), const std::vector<Param>& attrs = {}) {
  return {.name = name,
          .params = std::vector{Data()} + attrs,
          .pir = {{name}},
          .types = types,
          .infer = infer,
          .type = type};
}

// The place in the signal of each element of each frame, with the frames first.
Term FramePlaces(const Defining& d, const Term& frames, const Term& length) {
  return (frames.Count() * d.Several("hop_length", 1)[0]).Unsqueeze({1}) + length.Count();
}

// Whether the signal runs along the last axis, and not the first.
bool RunsLast(const Call& c) {
  Require(c.Int("axis") == 0 || c.Int("axis") == -1, "its axis must be 0 or -1");
  return c.Int("axis") == -1;
}

void InferFrames(Call& c) {
  const Dims& x = c.In();
  const int64_t length = c.Int("frame_length");
  Require(length > 0 && c.Int("hop_length") > 0, "its lengths must be positive");
  const Dim& size = x[Axis(c.Int("axis"), x.size())];
  Require(!Dim(length).IsAtLeast(size + 1), "a frame is longer than the signal");
  const Dim count = FloorDiv(size - length, c.Int("hop_length")) + 1;
  c.Out(RunsLast(c) ? Joined(Part(x, 0, x.size() - 1), {length, count})
                    : Joined({count, length}, Part(x, 1)));
}

Term Frames(Defining& d) {
  const int64_t axis = d().Axis(d.Int("axis"));
  const Term length = d.Whole(d.Several("frame_length", 1)[0]);
  const Term count = (d().Size(axis) - length) / d.Several("hop_length", 1)[0] + 1;
  const Term places = FramePlaces(d, count, length);
  return d().Gather(axis, RunsLast(d) ? places.Transpose({1, 0}) : places);
}

void InferOverlapped(Call& c) {
  const Dims& x = c.In();
  Require(x.size() >= 2, "its input must have frames");
  Require(c.Int("hop_length") > 0, "its hop_length must be positive");
  const size_t last = x.size() - 1;
  const auto size = [&](size_t count, size_t length) {
    return Dims{(x[count] - 1) * c.Int("hop_length") + x[length]};
  };
  c.Out(RunsLast(c) ? Joined(Part(x, 0, last - 1), size(last, last - 1))
                    : Joined(size(0, 1), Part(x, 2)));
}

Term Overlapped(Defining& d) {
  Require(d().rank() >= 2, "its input must have frames");
  const Term frames = RunsLast(d) ? d().Move(-2, 0).Move(-1, 0) : d();
  const Term size = (frames.Size(0) - 1) * d.Several("hop_length", 1)[0] + frames.Size(1);
  const Term places = FramePlaces(d, frames.Size(0), frames.Size(1)).Flat().Unsqueeze({1});
  // Not every runtime scatters into a vector.
  const Term rows = frames.Unsqueeze({frames.rank()}).Flatten(2, frames.rank()).Flatten(0, 1);
  const Term signal = d.Filled({size, rows.Size(1)}, 0, d.Type())
                          .Apply("scatter_nd_add", {{"Index", places}, {"Updates", rows}})
                          .ToSizes(Terms{size} + frames.Sizes(2));
  return RunsLast(d) ? signal.Move(0, -1) : signal;
}

}  // namespace

std::vector<OpDef> SignalOps() {
  const std::vector<Param> transform = {
      LongList("axes"), Text("normalization").OneOf({"backward", "forward", "ortho"}),
      Flag("forward")};
  return {
      {.name = "complex",
       .params = {Data(), Data("Y")},
       .pir = {{"complex", {"X", "Y"}}},
       .infer = [](Call& c) { c.Out(Broadcast(c.In(), c.In("Y"))); },
       .type = ComplexType},
      Converting("as_complex", kFloats, InferPairs, ComplexType),
      Converting(
          "as_real", kComplex, [](Call& c) { c.Out(Joined(c.In(), {2})); }, RealType),
      Converting("real", kComplex, SameShape, RealType),
      Converting("imag", kComplex, SameShape, RealType),
      Converting("fft_c2c", kComplex, InferTransform, ComplexType, transform),
      Converting("fft_r2c", kFloats, InferTransform, ComplexType,
                 transform + std::vector{Flag("onesided")}),
      Converting("fft_c2r", kComplex, InferTransform, RealType,
                 transform + std::vector{Long("last_dim_size", 0)}),
      WithDefinition(Converting("frame", kWide, InferFrames, nullptr,
                                {Int("frame_length"), Int("hop_length"), Int("axis", -1)}),
                     Frames),
      WithDefinition(Converting("overlap_add", kWide, InferOverlapped, nullptr,
                                {Int("hop_length"), Int("axis", -1)}),
                     Overlapped),
  };
}

}  // namespace pdesc::ops
