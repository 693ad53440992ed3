// Ops that move a window over an image, in terms of gathering and scattering.

#include "ops/families/family.h"
#include "ops/families/image.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

// The places of each window along one side, as a table. One that lies in the padding is its
// neighbour again.
Term WindowPlaces(const Defining& d, const Term& size, size_t side) {
  const size_t sides = SideCount(d);
  const Term given = d.Whole(d.Flag("global_pooling") ? 1 : d.Several("ksize", sides)[side]);
  if (d.Flag("adaptive") || d.Flag("global_pooling")) {
    const Term starts = given.Count().Unsqueeze({1}) * size;
    const Term widest = Min((size + given - 1) / given + 1, size);
    return Min(starts / given + widest.Count(), (starts + size + (given - 1)) / given - 1);
  }
  const int64_t stride = d.Several("strides", sides)[side];
  const int64_t padding = d.Several("paddings", sides, 0)[side];
  const Term count =
      (size - given + (2 * padding + (d.Flag("ceil_mode") ? stride - 1 : 0))) / stride + 1;
  return Min(Max(count.Count().Unsqueeze({1}) * stride + (given.Count() - padding), 0), size - 1);
}

// As WindowPlaces, with steps of two lengths. The arithmetic is Paddle's, in float32.
Term FractionalPlaces(const Defining& d, const Term& size, size_t side) {
  const auto shift = static_cast<float>(d.Real("random_u"));
  if (shift == 0) Refuse("it draws its windows at random");
  const int64_t count = d.Several("output_size", SideCount(d))[side];
  const int64_t kernel = d.Several("kernel_size", SideCount(d), 0)[side];
  Require(count <= kLongestSide && kernel <= kLongestSide, "its windows are too many or too wide");
  if (kernel > 0 && count == 1) Refuse("it has a kernel and only one window");
  if (const std::optional<int64_t> fixed = d.In()[2 + side].fixed(); fixed && kernel > 0) {
    const float stride = static_cast<float>(*fixed - kernel) / static_cast<float>(count - 1);
    const float last =
        std::trunc((static_cast<float>(count - 1) + shift) * stride) - std::trunc(shift * stride);
    if (last >= static_cast<float>(*fixed)) Refuse("Paddle rounds its last window off the input");
  }
  const Term length = size.Cast(VarType::FP32);
  const Term step = (length - kernel) / (count - (kernel > 0));
  Term start = step.Like(shift);
  if (kernel == 0) {
    const Term least = (size / count).Cast(VarType::FP32);
    start = Min((least + 2) / step - 1, (length + 1 - least) / step - (count - 1)) * shift;
  }
  const Term turns = d.Whole(count + 1).Count().Cast(VarType::FP32).Unsqueeze({1});
  const Term edges =
      ((turns + start) * step).Cast(VarType::INT32) - (start * step).Cast(VarType::INT32);
  const Term firsts = edges.Slice(0, 0, count);
  const Term ends = kernel > 0 ? firsts + kernel : edges.Slice(0, 1, count + 1);
  const Term widest = kernel > 0 ? d.Whole(kernel) : size / count + 2;
  return Min(firsts + widest.Count(), Min(ends, size) - 1);
}

// The index is that of the first largest element, within its channel. One side is pooled at a time.
Term MaxPoolWithIndex(Defining& d) {
  const auto places_of = d.Takes("random_u") ? FractionalPlaces : WindowPlaces;
  Term best = d();
  d.In("X", 2 + SideCount(d));
  std::optional<Term> index;
  if (d.Wants("Mask")) {
    index = best.Places(2);
    for (int64_t axis = 3; axis < best.rank(); ++axis)
      index = *index * best.Size(axis) + best.Places(axis);
    index = best.Like(0).Cast(VarType::INT32) + *index;
  }
  for (int64_t axis = best.rank() - 1; axis >= 2; --axis) {
    const Term places = places_of(d, d().Size(axis), static_cast<size_t>(axis - 2));
    const Term windows = best.Gather(axis, places);
    best = windows.Reduce("reduce_max", {axis + 1});
    if (!index) continue;
    const Term is_less = (windows < best.Unsqueeze({axis + 1})).Cast(VarType::INT32);
    index = (index->Gather(axis, places) + is_less * (1 << 30)).Reduce("reduce_min", {axis + 1});
  }
  if (index) d.Give("Mask", {*index});
  return best;
}

// ONNX counts an index through the whole batch.
const Operand* MaxPoolWithIndexToOnnx(Call& c, Onnx& o) {
  if (c.Flag("adaptive") || c.Flag("global_pooling") || c.Flag("ceil_mode"))
    return ByDefinition(c, o);
  const Defining d(c, o);
  const Ints kernel = d.Several("ksize", SideCount(c));
  const Ints paddings = d.Several("paddings", SideCount(c), 0);
  if (!std::ranges::equal(paddings, kernel, std::less()))
    Refuse("a window may lie wholly in its padding");
  Ints pads = paddings;
  pads.insert(pads.end(), paddings.begin(), paddings.end());
  const Operands results = o.Nodes(
      "MaxPool", {c.Tensor()},
      {{"kernel_shape", kernel}, {"pads", pads}, {"strides", d.Several("strides", SideCount(c))}},
      1 + d.Wants("Mask"));
  if (!d.Wants("Mask")) return results[0];
  Term plane = d.Whole(1);
  for (const Term& size : d().Sizes(2)) plane = plane * size;
  return GiveIfWanted(c, "Mask", o.Node("Mod", {results[1], plane.Cast(VarType::INT64).get()}), o),
         results[0];
}

Term Unpool(Defining& d) {
  const Term x = d();
  const size_t sides = SideCount(d);
  d.In("X", 2 + sides);
  const size_t count = d.Values("output_size").size();
  Require(count >= sides, "its output_size is too short");
  Terms sizes = x.Sizes(0, 2);
  Term plane = d.Whole(1);
  for (size_t i = 0; i < sides; ++i) {
    const size_t at = count - sides + i;
    sizes.push_back(
        d.Values("output_size")[at].real() < 0
            ? (x.Size(static_cast<int64_t>(2 + i)) - 1) * d.Several("strides", sides)[i] +
                  (d.Several("ksize", sides)[i] - 2 * d.Several("paddings", sides, 0)[i])
            : d.Item("output_size", at, count));
    plane = plane * sizes.back();
  }
  const Term places =
      d("Indices").Cast(VarType::INT32) + (x.Places(0) * sizes[1] + x.Places(1)) * plane;
  const Term zeros = d.Filled({sizes[0] * sizes[1] * plane, d.Whole(1)}, 0, x.type());
  // Unless the windows overlap, no place is named twice.
  const bool adds =
      std::ranges::equal(d.Several("ksize", sides), d.Several("strides", sides), std::less_equal());
  return zeros
      .Apply(adds ? "scatter_nd_add" : "scatter",
             {{adds ? "Index" : "Ids", places.Flat().Unsqueeze(Ints(adds, 1))},
              {"Updates", x.Flat().Unsqueeze({1})}})
      .ToSizes(sizes);
}

Term LpPool(Defining& d) {
  const double order = d.Real("norm_type");
  if (d.Flag("ceil_mode") || d.Flag("global_pooling") || d.Flag("adaptive") ||
      d.Text("padding_algorithm") != "EXPLICIT")
    Refuse("its windows are not all of one size");
  const Ints kernel = d.Several("kernel_size", 2);
  const Term mean = d("x")
                        .Apply("pow", {{"factor", order}})
                        .Apply("pool2d", {{"ksize", kernel},
                                          {"strides", d.Several("strides", 2)},
                                          {"paddings", d.Integers("paddings")},
                                          {"pooling_type", "avg"},
                                          {"exclusive", false},
                                          {"data_format", d.Text("data_format")}});
  return (mean * (kernel[0] * kernel[1])).Apply("pow", {{"factor", 1 / order}});
}

// The paddings are top, left, bottom and right.
Term Unfolded(const Defining& d, const Term& image) {
  Require(image.rank() == 4, "its input must have rank 4");
  const Ints sides = d.Several("paddings", 4, 0);
  const Term padded =
      image.Apply("pad", {{"paddings", Ints{0, 0, 0, 0, sides[0], sides[2], sides[1], sides[3]}}});
  return Stack(Taps(padded, d.Several("kernel_sizes", 2), d.Several("strides", 2),
                    d.Several("dilations", 2)),
               2)
      .Flatten(3, 4)
      .Flatten(1, 2);
}

// Adds each element where unfolding would have taken it from. Place 0 is the padding's.
Term FoldBack(Defining& d) {
  const Term x = d();
  d.In("X", 3);
  const Ints size = d.Several("output_sizes", 2);
  const Term places =
      Unfolded(d, (d.Whole(size[0] * size[1]).Count() + 1).Reshape({1, 1, size[0], size[1]}));
  const Term channels = x.Size(1) / places.Size(1);
  const Term updates =
      x.ToSizes({x.Size(0) * channels, places.Size(1) * places.Size(2)}).Transpose({1, 0});
  const Term sums =
      d.Filled({d.Whole(size[0] * size[1] + 1), updates.Size(1)}, 0, x.type())
          .Apply("scatter_nd_add", {{"Index", places.Flat().Unsqueeze({1})}, {"Updates", updates}});
  return sums.Slice(0, 1, INT32_MAX)
      .Transpose({1, 0})
      .ToSizes({x.Size(0), channels, d.Whole(size[0]), d.Whole(size[1])});
}

void InferDeformable(Call& c) {
  const Dims& filter = c.In("Filter", 4);
  const Dims result = Joined({c.In("Input", 4)[0], filter[0]}, Part(c.In("Offset", 4), 2));
  c.Cost(Joined(result, Part(filter, 1)));
  c.Out(result);
}

// Samples the input for each place of the kernel, and mixes the samples as channels.
Term Deformable(Defining& d) {
  const Term x = d("Input");
  const Term filter = d("Filter");
  const int64_t taps = filter.Fixed(2) * filter.Fixed(3);
  if (taps < 1 || taps > 1024) Refuse("its kernel is large or empty");
  const int64_t groups = d.Several("deformable_groups", 1)[0];
  const Term batch = x.Size(0) * groups;
  const Terms sides = d("Offset").Sizes(2);
  const Term offsets = d("Offset").ToSizes(Terms{batch, d.Whole(taps), d.Whole(2)} + sides);
  Terms coordinates;
  for (const int64_t i : {1, 0}) {
    Numbers starts;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t place = i == 0 ? tap / filter.Fixed(3) : tap % filter.Fixed(3);
      starts.emplace_back(place * d.Several("dilations", 2)[i] - d.Several("paddings", 2, 0)[i]);
    }
    const Term regular = (sides.at(i).Count() * d.Several("strides", 2)[i]).Along(i, 2) +
                         d.Constant(VarType::INT32, {taps, 1, 1, 1}, starts);
    coordinates.push_back(
        ((offsets.At(2, i) + regular.Cast(x.type())) * 2 + 1) / x.Size(2 + i).Cast(x.type()) - 1);
  }
  const Term images = x.ToSizes(Terms{batch, x.Size(1) / groups} + x.Sizes(2));
  Term samples = images.Apply(
      "grid_sampler",
      {{"Grid", Join(coordinates, 2).Move(2, 4).Flatten(1, 2)}, {"align_corners", false}});
  if (d.Takes("Mask") && d.Has("Mask"))
    samples = samples * d("Mask").ToSizes({batch, d.Whole(1), sides[0] * taps, sides[1]});
  return d.Op(
      "conv2d",
      {{"Input", samples.ToSizes(
                     Terms{x.Size(0), d.Whole(filter.Fixed(1) * d.Int("groups") * taps)} + sides)},
       {"Filter", filter.Reshape({filter.Fixed(0), filter.Fixed(1) * taps, 1, 1})},
       {"groups", d.Int("groups")}});
}

OpDef MaxPooling(std::string_view name, size_t sides) {
  return {.name = name,
          .params = {Data(), IntList("ksize"), IntList("strides", Ints(sides, 1)),
                     IntList("paddings", Ints(sides)), Flag("global_pooling", false),
                     Flag("adaptive", false), Flag("ceil_mode", false).With(Param::kPirOnly)},
          .results = {{"Out"}, {"Mask", 0, VarType::INT32}},
          .pir = {{.name = name, .renamed = {{"ksize", "kernel_size"}}}},
          .finish = [](Call& c, Emit&) { c.needs_definition = c.Flag("ceil_mode"); },
          .onnx = MaxPoolWithIndexToOnnx,
          .define = MaxPoolWithIndex};
}

OpDef Unpooling(Spelling pir, size_t sides) {
  const char* layout = sides == 2 ? "NCHW" : "NCDHW";
  std::vector<Param> params = {Data(),
                               Indices("Indices"),
                               IntList("ksize"),
                               IntList("strides", Ints(sides, 1)),
                               IntList("paddings", Ints(sides)),
                               IntList("output_size", Ints(sides)),
                               Text("data_format", layout).OneOf({layout})};
  if (sides == 2) params.push_back(Text("unpooling_type", "max").LegacyOnly());
  return {.name = pir.name,
          .params = std::move(params),
          .pir = {std::move(pir)},
          .finish = DefineIfFromPir,
          .define = Unpool};
}

OpDef FractionalPooling(std::string_view name, size_t sides) {
  return Newer({.name = name,
                .params = {Data(), IntList("output_size"), IntList("kernel_size", Ints(sides)),
                           Float("random_u", 0), Flag("return_mask", true)},
                .results = {{"Out"}, {"Mask", 0, VarType::INT32}},
                .pir = {{name}},
                .infer =
                    [](Call& c) {
                      const Dims dims = Joined(Part(c.In("X", 2 + SideCount(c)), 0, 2),
                                               AsSizes(c.Values("output_size", SideCount(c))));
                      c.Out(dims), c.Set("Mask", dims);
                    },
                .define = MaxPoolWithIndex});
}

}  // namespace

std::vector<OpDef> WindowOps() {
  const std::vector<Param> windows = {IntList("kernel_sizes"), IntList("strides"),
                                      IntList("paddings"), IntList("dilations")};
  const std::vector<Param> deformed = {Data("Input"), Data("Offset"), Data("Filter")};
  const std::vector<Param> convolving = {IntList("strides", Ints{1, 1}),
                                         IntList("paddings", Ints{0, 0}),
                                         IntList("dilations", Ints{1, 1}),
                                         Int("deformable_groups", 1),
                                         Int("groups", 1),
                                         Int("im2col_step", 64)};
  return {
      MaxPooling("max_pool2d_with_index", 2),
      MaxPooling("max_pool3d_with_index", 3),
      Unpooling({"unpool", {"X", "Indices", "output_size"}, {{"paddings", "padding"}}}, 2),
      Unpooling({"unpool3d", {"X", "Indices"}}, 3),
      Newer({.name = "lp_pool2d",
             .params = {Data("x"), LongList("kernel_size").With(Param::kIntArray),
                        IntList("strides", Ints{1, 1}).WideInPir(2),
                        IntList("paddings", Ints{0, 0}).WideInPir(2), Flag("ceil_mode", false),
                        Flag("exclusive", true), Layout("data_format"), Text("pooling_type", "lp"),
                        Flag("global_pooling", false), Flag("adaptive", false),
                        Text("padding_algorithm", "EXPLICIT"), Float("norm_type", 0)},
             .results = {{"out"}},
             .pir = {{"lp_pool2d", {"x"}}},
             .define = LpPool}),
      {.name = "unfold",
       .params = std::vector{Data()} + windows,
       .results = {{"Y"}},
       .pir = {{"unfold"}},
       .define = [](Defining& d) { return Unfolded(d, d()); }},
      {.name = "fold",
       .params = std::vector{Data(), IntList("output_sizes")} + windows,
       .results = {{"Y"}},
       .pir = {{"fold"}},
       .define = FoldBack},
      {.name = "deformable_conv",
       .params = deformed + std::vector{Maybe("Mask")} + convolving,
       .results = {{"Output"}},
       .pir = {{"deformable_conv", {"Input", "Offset", "Filter", "Mask"}}},
       .types = 0,
       .infer = InferDeformable,
       .finish = [](Call& c, Emit&) { c.needs_definition = !c.Has("Mask"); },
       .define = Deformable},
      {.name = "deformable_conv_v1",
       .params = deformed + convolving,
       .results = {{"Output"}},
       .infer = InferDeformable,
       .define = Deformable},
      FractionalPooling("fractional_max_pool2d", 2),
      FractionalPooling("fractional_max_pool3d", 3),
  };
}

}  // namespace pdesc::ops
