// Ops that repeat, pad or rearrange, in terms of simpler ones.

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

Term Meshgrid(Defining& d) {
  Terms grids = d.List();
  Terms sizes;
  for (Term& grid : grids) grid = grid.Flat(), sizes.push_back(grid.Size(0));
  int64_t axis = 0;
  for (Term& grid : grids) grid = grid.Along(axis++, std::ssize(sizes)).Expand(sizes);
  return d.Give("Out", grids);
}

Term ExpandAs(Defining& d) {
  if (d.Has("Y")) return d().Expand(d("Y").Sizes());
  return d().Apply("expand_v2", {{"shape", d.Integers("target_shape")}});
}

Term Unbind(Defining& d) {
  const int64_t axis = d().Axis(d.Int("axis"));
  const int64_t count = d.outputs[0].empty() ? d().Fixed(axis) : std::ssize(d.outputs[0]);
  return d.Give("Out", d.Results("unstack", {{"X", d()}, {"axis", axis}, {"num", count}})[0]);
}

Term Pad(Defining& d) {
  const Ints paddings = d.Several("paddings", 2 * d.In().size(), 0);
  Term x = d();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto filler = [&](int64_t count) {
      if (count == 0) return Terms();
      const Terms sizes = x.Sizes(0, axis) + Terms{d.Whole(count)} + x.Sizes(axis + 1);
      return Terms{d.Scalar("pad_value", d.Type()).Expand(sizes)};
    };
    x = Join(filler(paddings[2 * axis]) + Terms{x} + filler(paddings[2 * axis + 1]), axis);
  }
  return x;
}

const Operand* PadOfAnyRankToOnnx(Call& c, Onnx& o) {
  const size_t rank = c.In().size();
  const Numbers paddings = c.Values("paddings", 2 * rank);
  Numbers pads(2 * rank);
  for (size_t i = 0; i < pads.size(); ++i) pads[i / 2 + i % 2 * rank] = paddings[i];
  return rank == 0
             ? c.Tensor()
             : o.Node("Pad", {c.Tensor(), o.ListOf(pads), o.ScalarOf(c, "pad_value", c.Type())});
}

Term Pad2d(Defining& d) {
  const bool is_last = d.Text("data_format") == "NHWC";
  const Ints sides = d.Several("paddings", 4, 0);
  const std::string& mode = d.Text("mode");
  const Ints depth = {is_last ? 1 : 2};
  return d()
      .Unsqueeze(depth)
      .Apply("pad3d", {{"paddings", Ints{sides[2], sides[3], sides[0], sides[1], 0, 0}},
                       {"mode", mode == "edge" ? "replicate" : mode},
                       {"value", d.Real("pad_value")},
                       {"data_format", is_last ? "NDHWC" : "NCDHW"}})
      .Squeeze(depth);
}

// A size of -1 reaches the end.
Term Crop(Defining& d) {
  Term x = d();
  const size_t rank = d.In().size();
  for (size_t i = 0; i < rank; ++i) {
    const auto axis = static_cast<int64_t>(i);
    const Term start = d.Values("offsets").empty() ? d.Whole(0) : d.Item("offsets", i, rank);
    const Term size = d.Item("shape", i, rank);
    x = x.Slice(axis, start, start + Max(size, Min(size, 0) * (start - x.Size(axis))));
  }
  return x;
}

Term Diagonal(const Term& x, int64_t offset, int64_t first, int64_t second) {
  first = x.Axis(first);
  second = x.Axis(second);
  Require(first != second, "its two axes are the same");
  const int64_t down = std::max<int64_t>(-offset, 0);
  const int64_t right = std::max<int64_t>(offset, 0);
  const Term width = x.Size(second);
  const Term count = Max(Min(x.Size(first) - down, width - right), 0);
  const Term matrices = x.Move(first, -1).Move(second - (second > first), -1);
  return matrices.Flatten(x.rank() - 2, x.rank() - 1)
      .Gather(-1, count.Count() * (width + 1) + (width * down + right));
}

Term DiagonalOf(Defining& d) {
  return Diagonal(d("Input"), d.Int("offset"), d.Int("axis1"), d.Int("axis2"));
}

// Before 3.1, Paddle takes the two axes in rising order.
Term Trace(Defining& d) {
  const Term x = d("Input");
  Ints axes = {x.Axis(d.Int("axis1")), x.Axis(d.Int("axis2"))};
  if (PaddleOf(d) < kPaddle31) std::ranges::sort(axes);
  return Diagonal(x, d.Int("offset"), axes[0], axes[1]).Reduce("reduce_sum", {-1});
}

// Makes the last axis a diagonal of the last two.
Term Embedded(const Term& x, int64_t offset, const Number& filler) {
  Ints paddings(2 * x.dims().size());
  Require(!paddings.empty(), "its input has rank 0");
  paddings.back() = std::abs(offset);
  const Term padded = offset == 0 ? x : x.Apply("pad", {{"paddings", paddings}});
  const Term places = padded.Size(-1).Count();
  return Choose(Same(places.Unsqueeze({1}) + offset, places),
                padded.Unsqueeze({offset < 0 ? -2 : -1}), x.Beside(filler.As(x.type())));
}

Term DiagEmbed(Defining& d) {
  const Term square = Embedded(d("Input"), d.Int("offset"), 0);
  const int64_t first = square.Axis(d.Int("dim1"));
  const int64_t second = square.Axis(d.Int("dim2"));
  Require(first != second, "its two axes are the same");
  Ints order;
  for (int64_t axis = 0, next = 0; axis < square.rank(); ++axis)
    order.push_back(axis == first    ? square.rank() - 2
                    : axis == second ? square.rank() - 1
                                     : next++);
  return square.Transpose(order);
}

Term Diag(Defining& d) {
  if (d().rank() == 2) return Diagonal(d(), d.Int("offset"), 0, 1);
  return Embedded(d().Flat(), d.Int("offset"), d.Value("padding_value"));
}

Term PixelUnshuffle(Defining& d) {
  const bool is_last = d.Text("data_format") == "NHWC";
  const Term factor = d.Whole(d.Several("downscale_factor", 1)[0]);
  d.In("X", 4);
  const Term x = is_last ? d().Move(3, 1) : d();
  const Term split =
      x.ToSizes(x.Sizes(0, 2) + Terms{x.Size(2) / factor, factor, x.Size(3) / factor, factor});
  return is_last ? split.Transpose({0, 2, 4, 1, 3, 5}).Flatten(3, 5)
                 : split.Transpose({0, 1, 3, 5, 2, 4}).Flatten(1, 3);
}

// Some channels come from the frame before, and as many from the one after.
Term TemporalShift(Defining& d) {
  d.In("X", 4);
  const int64_t axis = d.Text("data_format") == "NHWC" ? 3 : 1;
  const Term x = d();
  const auto channels = static_cast<float>(x.Fixed(axis));
  const auto share = static_cast<float>(std::clamp(d.Real("shift_ratio"), 0.0, 0.5));
  const Ints cuts = {0, static_cast<int64_t>(channels * share),
                     static_cast<int64_t>(channels * 2 * share), x.Fixed(axis)};
  const int64_t frames = d.Several("seg_num", 1)[0];
  const Term places = x.Size(0).Count();
  const Term frame = places.With("elementwise_mod", d.Whole(frames));
  Terms parts;
  for (const int i : {0, 1, 2}) {
    if (cuts[i] == cuts[i + 1]) continue;
    parts.push_back(x.Slice(axis, cuts[i], cuts[i + 1]));
    if (i == 2) break;
    const Term is_inside = i == 0 ? frame > 0 : frame < frames - 1;
    const Term from = places + is_inside.Cast(VarType::INT32) * (i == 0 ? -1 : 1);
    parts.back() = parts.back().Gather(0, from) * is_inside.Cast(x.type()).Along(0, 4);
  }
  return Join(parts, axis);
}

Term OfColumns(Defining& d) {
  Terms parts = d.List();
  for (Term& part : parts) {
    const int64_t start = d.Int("start_index") + (d.Int("start_index") < 0 ? part.Fixed(1) : 0);
    part = part.Slice(1, start, d.Int("length") < 0 ? INT32_MAX : start + d.Int("length"));
  }
  return d.def().name == "partial_sum" ? d.Op("sum", {{"X", parts}}) : Join(parts, 1);
}

OpDef Partial(std::string_view name) {
  return {.name = name,
          .params = {Data().With(Param::kList), Int("start_index", 0), Int("length", -1)},
          .types = kWide,
          .define = OfColumns,
          .for_pir = Define};
}

}  // namespace

std::vector<OpDef> ArrangingOps() {
  const Param several = Data().With(Param::kList);
  const std::vector<Result> list = {{"Out", Result::kList}};
  const std::vector<Param> of_diagonal = {Data("Input"), Int("offset", 0), Int("axis1", 0),
                                          Int("axis2", 1)};
  return {
      {.name = "meshgrid",
       .params = {several},
       .results = list,
       .pir = {{"meshgrid"}},
       .types = kWide,
       .define = Meshgrid},
      {.name = "broadcast_tensors",
       .params = {several},
       .results = list,
       .pir = {{"broadcast_tensors"}},
       .types = kBool | kWide,
       .define = [](Defining& d) { return d.Give("Out", Together(d.List())); }},
      {.name = "expand_as_v2",
       .params = {Data(), Maybe("Y"), IntList("target_shape", Ints()).WideInPir(4)},
       .pir = {{"expand_as", {"X", "Y"}}},
       .types = kBool | kWide,
       .finish = DefineIfFromPir,
       .define = ExpandAs,
       .for_pir = Define},
      {.name = "unbind",
       .params = {Data(), Int("axis", 0)},
       .results = list,
       .pir = {{"unbind"}},
       .types = kWide,
       .define = Unbind},
      {.name = "reverse",
       .params = {Data(), IntList("axis")},
       .pir = {{"reverse", {"X", "axis"}}},
       .types = kBool | kWide,
       .infer = SameShape,
       .define = [](Defining& d) { return d.As("flip"); },
       .for_pir = Define},
      {.name = "pad",
       .params = {Data(), IntList("paddings"), Float("pad_value", 0)},
       .pir = {{"pad", {"X", "pad_value"}}},
       .types = kWide,
       .onnx = PadOfAnyRankToOnnx,
       .define = Pad},
      {.name = "pad2d",
       .params = {Data(), IntList("paddings").OrFrom("Paddings"),
                  Text("mode", "constant").OneOf({"constant", "reflect", "edge"}),
                  Float("pad_value", 0), Layout("data_format")},
       .is_hidden = true,
       .define = Pad2d},
      {.name = "crop_tensor",
       .params =
           {Data(), IntList("shape", Ints()).OrFrom("Shape", "ShapeTensor").With(Param::kListFirst),
            IntList("offsets", Ints()).OrFrom("Offsets", "OffsetsTensor").With(Param::kListFirst)},
       .pir = {{"crop", {"X", "shape", "offsets"}}},
       .types = kWide,
       .define = Crop},
      {.name = "diagonal",
       .params = of_diagonal,
       .pir = {{"diagonal", {"Input"}}},
       .types = kBool | kWide,
       .define = DiagonalOf},
      {.name = "trace",
       .params = of_diagonal,
       .pir = {{"trace", {"Input"}}},
       .types = kWide,
       .finish = DefineIfFromPir,
       .define = Trace,
       .for_pir = Define},
      {.name = "diag_v2",
       .params = {Data(), Int("offset", 0), Float("padding_value", 0)},
       .pir = {{"diag"}},
       .types = kWide,
       .define = Diag},
      {.name = "diag_embed",
       .params = {Data("Input"), Int("offset", 0), Int("dim1", -2), Int("dim2", -1)},
       .pir = {{"diag_embed", {"Input"}}},
       .types = kWide,
       .define = DiagEmbed},
      {.name = "pixel_unshuffle",
       .params = {Data(), Int("downscale_factor", 1), Layout("data_format")},
       .pir = {{"pixel_unshuffle"}},
       .define = PixelUnshuffle},
      {.name = "temporal_shift",
       .params = {Data(), Int("seg_num"), Float("shift_ratio", 0.25), Layout("data_format")},
       .pir = {{"temporal_shift"}},
       .infer = SameShape,
       .define = TemporalShift},
      Partial("partial_concat"),
      Partial("partial_sum"),
  };
}

}  // namespace pdesc::ops
