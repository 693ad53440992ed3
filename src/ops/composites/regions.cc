// The regions of a detector that has two stages: proposing, sharing out and pooling them.

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

// For each region, the image that it is of.
Term ImagesOf(const Defining& d, const Term& regions) {
  if (!d.Has("RoisNum")) {
    if (d.In("X", 4)[0] != 1) Refuse("it needs LoD");
    return d.Filled({regions.Size(0)}, 0, VarType::INT64);
  }
  const Term counts = d("RoisNum").Cast(VarType::INT32).Flat();
  return d.Op("searchsorted", {{"SortedSequence", counts.Apply("cumsum", {{"axis", 0}})},
                               {"Values", regions.Size(0).Count()},
                               {"right", true}});
}

void CountInInt32(Call& c, Emit& emit) { emit.CastAll(c["RoisNum"], VarType::INT32); }

const Operand* RoiAlignToOnnx(Call& c, Onnx& o) {
  const Defining d(c, o);
  const Term images = ImagesOf(d, d("ROIs"));
  if (c.Flag("aligned")) o.Need(16);
  if (o.opset() >= 22) o.Warn("ONNX Runtime has no RoiAlign from opset 22 on");
  Onnx::Attributes attributes = {{"output_height", c.Int("pooled_height")},
                                 {"output_width", c.Int("pooled_width")},
                                 {"sampling_ratio", std::max<int64_t>(c.Int("sampling_ratio"), 0)},
                                 {"spatial_scale", c.Real("spatial_scale")}};
  if (o.opset() >= 16)
    attributes.emplace_back("coordinate_transformation_mode",
                            c.Flag("aligned") ? "half_pixel" : "output_half_pixel");
  return o.Node("RoiAlign", {c.Tensor(), c.Tensor("ROIs"), images.get()}, attributes);
}

int64_t LevelCount(const Call& c) {
  const int64_t count = c.Int("max_level") - c.Int("min_level") + 1;
  Require(count >= 1 && count <= kMostElements, "it must have from 1 to ", kMostElements,
          " levels");
  return count;
}

void InferDistribute(Call& c) {
  for (int64_t level = 0; level < LevelCount(c); ++level) {
    c.Out({Dim::Size(), 4});
    if (c.Has("RoisNum")) c.Set("MultiLevelRoIsNum", {Product(c.In("RoisNum"))});
  }
  c.Set("RestoreIndex", {c.In("FpnRois", 2)[0], 1});
}

// Each region goes to the level that suits its area.
Term Distribute(Defining& d) {
  if (!d.Has("RoisNum")) Refuse("it needs LoD");
  const Term regions = d("FpnRois");
  const Term gaps = regions.Slice(1, 2, 4) - regions.Slice(1, 0, 2);
  const Term sides = (gaps + d.Value("pixel_offset")) * (gaps >= 0).Cast(d.Type());
  const Term side = (sides.At(1, 0) * sides.At(1, 1)).Squeeze({1}).Apply("sqrt");
  const Term exact = (side / d.Value("refer_scale") + 1e-6).Apply("log2") + d.Value("refer_level");
  const Term levels =
      exact.Floor()
          .Apply("clip", {{"min", d.Real("min_level")}, {"max", d.Real("max_level")}})
          .Cast(VarType::INT32);
  const Term is_of_image = Same(ImagesOf(d, regions).Cast(VarType::INT32),
                                d("RoisNum").Flat().Size(0).Count().Unsqueeze({1}));
  Terms parts, counts, order;
  for (int64_t i = 0; i < LevelCount(d); ++i) {
    const Term is_here = Same(levels, d.Whole(d.Int("min_level") + i));
    order.push_back(d.Op("where_index", {{"Condition", is_here}}).Squeeze({1}));
    parts.push_back(regions.Gather(0, order.back()));
    counts.push_back((is_of_image & is_here).Cast(VarType::INT32).Reduce("reduce_sum", {1}));
  }
  const Term places = regions.Size(0).Count();
  d.Give("RestoreIndex",
         {places.Apply("scatter", {{"Ids", Join(order, 0)}, {"Updates", places}}).Unsqueeze({1})});
  d.Give("MultiLevelRoIsNum", counts);
  return d.Give("MultiFpnRois", parts);
}

// The places of the boxes that are left, where each box outranks those after it.
Term Survivors(const Term& boxes, double threshold, int64_t most, Onnx& o) {
  const Term near = boxes.Slice(1, 0, 2);
  const Term upright = Join({near, Max(boxes.Slice(1, 2, 4), near)}, 1);
  const Term ranks = -boxes.Size(0).Count().Cast(VarType::FP32);
  const Operand* rows =
      o.Node("NonMaxSuppression", {upright.Unsqueeze({0}).get(), ranks.Unsqueeze({0, 1}).get(),
                                   o.List({most}), o.Filled(std::clamp(threshold, 0.0, 1.0))});
  return Term(o.Shaped(rows, {Dim::Size(), 3}), o).At(1, 2).Squeeze({1});
}

// Of one image: rows of a box and its score.
Term Proposals(const Defining& d, const Term& image, Onnx& o) {
  const auto own = [&](const char* input) { return d(input).Gather(0, image); };
  const double gap = d.Flag("pixel_offset") ? 1 : 0;
  const Term all = own("Scores").Move(1, 3).Flat();
  const Term count =
      d.Int("pre_nms_topN") > 0 ? Min(all.Size(0), d.Int("pre_nms_topN")) : all.Size(0);
  const std::vector<Terms> best = d.Results("top_k_v2", {{"X", all}, {"k", count.AsArg()}});
  const auto rows = [&](const Term& x) { return x.Reshape({-1, 4}).Gather(0, best[1][0]); };
  const Term anchors = rows(d("Anchors"));
  const Term deltas = rows(own("BboxDeltas").Move(1, 3)) * rows(d("Variances"));
  const Term sides = anchors.Slice(1, 2, 4) - anchors.Slice(1, 0, 2) + gap;
  const Term middle = deltas.Slice(1, 0, 2) * sides + (anchors.Slice(1, 0, 2) + sides * 0.5);
  const Term half = Min(deltas.Slice(1, 2, 4), std::log(1000.0 / 16)).Apply("exp") * sides * 0.5;
  const Term extent = own("ImShape").Gather(1, d.Constant(VarType::INT32, {2}, {1, 0}));
  const Term near = Max(Min(middle - half, extent - gap), 0);
  const Term far = Max(Min(middle + half - gap, extent - gap), 0);
  const Term size = far - near + gap;
  const Term fits = (size >= std::max(d.Real("min_size"), 1.0)) & (near + size * 0.5 <= extent);
  Term found = Join({near, far, best[0][0].Unsqueeze({1})}, 1);
  found = found.Gather(
      0, d.Op("where_index", {{"Condition", fits.At(1, 0) & fits.At(1, 1)}}).At(1, 0).Squeeze({1}));
  // With none, there is one box of zeros.
  found = Join({found, d.Filled({d.Whole(1), d.Whole(5)}, 0, d.Type())}, 0)
              .Slice(0, 0, Max(found.Size(0), 1));
  if (d.Real("nms_thresh") <= 0) return found;
  const Term boxes = Join({found.Slice(1, 0, 2), found.Slice(1, 2, 4) + gap}, 1);
  return found.Gather(
      0, Survivors(boxes, d.Real("nms_thresh"),
                   d.Int("post_nms_topN") > 0 ? d.Int("post_nms_topN") : INT32_MAX, o));
}

const Operand* ProposalsToOnnx(Call& c, Onnx& o) {
  if (c.Real("eta") < 1 && c.Real("nms_thresh") > 0.5)
    Refuse("its eta lowers the threshold as it goes");
  if (c.Flag("pixel_offset"))
    o.Warn("it may suppress other boxes among those that are only a few pixels wide");
  const Defining d(c, o);
  c.In("Scores", 4);
  const Term batch = d("Scores").Size(0);
  const Terms last = Repeat(
      {batch > 0, d.Whole(0), batch.Count(), d.Filled({d.Whole(0), d.Whole(5)}, 0, d.Type())}, true,
      [&](const Terms& now) {
        const Term found = Proposals(d, now[1], o);
        const Term counts = now[2].Apply("scatter", {{"Ids", now[1]}, {"Updates", found.Size(0)}});
        return Terms{now[1] + 1 < batch, now[1] + 1, counts, Join({now[3], found}, 0)};
      });
  GiveIfWanted(c, "RpnRoiProbs", last[3].Slice(1, 4, 5).get(), o);
  GiveIfWanted(c, "RpnRoisNum", last[2].get(), o);
  return last[3].Slice(1, 0, 4).get();
}

void InferProposals(Call& c) {
  const Dim count = Dim::Size();
  c.Out({count, 4});
  c.Set("RpnRoiProbs", {count, 1});
  c.Set("RpnRoisNum", {c.In("Scores", 4)[0]});
}

const Operand* RoiPoolToOnnx(Call& c, Onnx& o) {
  const Defining d(c, o);
  if (o.opset() >= 22) o.Warn("ONNX Runtime has no MaxRoiPool from opset 22 on");
  const Term images = ImagesOf(d, d("ROIs")).Cast(c.Type()).Unsqueeze({1});
  return o.Node("MaxRoiPool", {c.Tensor(), Join({images, d("ROIs")}, 1).get()},
                {{"pooled_shape", Ints{c.Int("pooled_height"), c.Int("pooled_width")}},
                 {"spatial_scale", c.Real("spatial_scale")}});
}

// For each bin along one side and each region, the share that each row or column has in its mean.
Term BinShares(const Defining& d, const Term& corners, int64_t side, int64_t bins) {
  const Term start = corners.At(1, side) * d.Value("spatial_scale");
  const Term end = (corners.At(1, side + 2) + 1) * d.Value("spatial_scale");
  const Term edges =
      d.Whole(bins + 1).Count().Cast(d.Type()).Along(0, 3) * (Max(end - start, 0.1) / bins) + start;
  const Term places = d().Size(3 - side).Count().Cast(d.Type());
  const Term inside =
      ((edges.Slice(0, 0, -1) < places + 1) & (edges.Slice(0, 1, INT32_MAX) > places))
          .Cast(d.Type());
  return inside / Max(inside.Reduce("reduce_sum", {2}, true), 1);
}

// Each bin is the mean of a channel of its own. The images are taken as one, each below the last.
Term PositionSensitivePool(Defining& d) {
  d.In("X", 4), d.In("ROIs", 2);
  const int64_t height = d.Several("pooled_height", 1)[0];
  const int64_t width = d.Several("pooled_width", 1)[0];
  const Term corners =
      d.Op("elementwise_mul", RoundedMagnitudeAndSign(d.Tensor("ROIs"), false, d.emit()));
  const Term is_own =
      Same(ImagesOf(d, corners).Cast(VarType::INT32).Unsqueeze({1}), d().Size(0).Count());
  const Term rows =
      (BinShares(d, corners, 1, height).Unsqueeze({2}) * is_own.Cast(d.Type()).Unsqueeze({2}))
          .Flatten(2, 3);
  const Term planes =
      d().Move(0, 1).ToSizes({d.Whole(d.Int("output_channels")), d.Whole(height), d.Whole(width),
                              d().Size(0) * d().Size(2), d().Size(3)});
  return (rows.Unsqueeze({0, 2}).With("matmul_v2", planes) * BinShares(d, corners, 0, width))
      .Reduce("reduce_sum", {4})
      .Move(3, 0);
}

OpDef RegionPooling(std::string_view name, const std::vector<Param>& attrs) {
  return {.name = name,
          .params = std::vector{Data(), Data("ROIs"), Maybe("RoisNum"), Int("pooled_height", 1),
                                Int("pooled_width", 1), Float("spatial_scale", 1)} +
                    attrs,
          .pir = {{name, {"X", "ROIs", "RoisNum"}}},
          .infer =
              [](Call& c) {
                const Dim channels =
                    c.Takes("output_channels") ? c.Int("output_channels") : c.In("X", 4)[1];
                const Dims dims = {c.In("ROIs", 2)[0], channels, c.Int("pooled_height"),
                                   c.Int("pooled_width")};
                for (const Result& result : c.def().results) c.Set(result.name, dims);
              },
          .finish = CountInInt32,
          .for_pir =
              [](Call& c, Emit&) {
                if (!c.Has("RoisNum")) Refuse("it needs LoD");
              }};
}

// The same boxes, round the middle of each cell.
Term Anchors(Defining& d) {
  d.In("Input", 4);
  const Numbers stride = d.Values("stride", 2);
  const double width = stride[0].real();
  const double height = stride[1].real();
  Numbers corners;
  for (const Number& ratio : d.Values("aspect_ratios")) {
    const double base = std::round(std::sqrt(width * height / ratio.real()));
    for (const Number& size : d.Values("anchor_sizes")) {
      const double across = (size.real() / width * base - 1) / 2;
      const double down =
          (size.real() / height * std::round(static_cast<float>(base * ratio.real())) - 1) / 2;
      corners.insert(corners.end(), {-across, -down, across, down});
    }
  }
  Require(!corners.empty(), "it has no sizes or no ratios");
  const auto middles = [&](int64_t axis, double step, const Numbers& sides) {
    const Term places = d("Input").Size(axis).Count().Cast(d.Type()).Along(axis - 2, 4);
    return (places * step + d.Real("offset") * (step - 1)) * d.Constant(d.Type(), {4}, sides);
  };
  const Term anchors = middles(2, height, {0, 1, 0, 1}) + middles(3, width, {1, 0, 1, 0}) +
                       d.Constant(d.Type(), {std::ssize(corners) / 4, 4}, corners);
  d.Give("Variances", {anchors.Like(0) + d.Constant(d.Type(), {4}, d.Values("variances", 4))});
  return anchors;
}

}  // namespace

std::vector<OpDef> RegionOps() {
  OpDef roi_pool = WithOnnx(RegionPooling("roi_pool", {}), RoiPoolToOnnx);
  roi_pool.results.push_back({"Argmax", Result::kScratch, VarType::INT64});
  return {
      WithOnnx(RegionPooling("roi_align", {Int("sampling_ratio", -1), Flag("aligned", false)}),
               RoiAlignToOnnx),
      roi_pool,
      WithDefinition(RegionPooling("psroi_pool", {Int("output_channels", 1)}),
                     PositionSensitivePool),
      {.name = "distribute_fpn_proposals",
       .params = {Data("FpnRois"), Maybe("RoisNum"), Int("min_level"), Int("max_level"),
                  Int("refer_level"), Int("refer_scale"), Flag("pixel_offset", true)},
       .results = {{"MultiFpnRois", Result::kList},
                   {"MultiLevelRoIsNum", Result::kList, VarType::INT32},
                   {"RestoreIndex", 0, VarType::INT32}},
       .pir = {{"distribute_fpn_proposals", {"FpnRois", "RoisNum"}}},
       .infer = InferDistribute,
       .finish = CountInInt32,
       .define = Distribute,
       .for_pir = [](Call& c, Emit&) { c.needs_definition = !c.Has("RoisNum"); }},
      {.name = "generate_proposals_v2",
       .params = {Data("Scores"), Data("BboxDeltas"), Data("ImShape"), Data("Anchors"),
                  Data("Variances"), Int("pre_nms_topN"), Int("post_nms_topN"), Float("nms_thresh"),
                  Float("min_size"), Float("eta"), Flag("pixel_offset", true)},
       .results = {{"RpnRois"}, {"RpnRoiProbs"}, {"RpnRoisNum", 0, VarType::INT32}},
       .pir = {{"generate_proposals",
                {"Scores", "BboxDeltas", "ImShape", "Anchors", "Variances"},
                {{"pre_nms_topN", "pre_nms_top_n"}, {"post_nms_topN", "post_nms_top_n"}}}},
       .infer = InferProposals,
       .onnx = ProposalsToOnnx},
      {.name = "nms",
       .params = {Data("Boxes"), Float("iou_threshold", 1)},
       .results = {{"KeepBoxesIdxs", 0, VarType::INT64}},
       .pir = {{"nms", {"Boxes"}, {{"iou_threshold", "threshold"}}}},
       .infer = [](Call& c) { c.In("Boxes", 2), c.Out({Dim::Size()}); },
       .onnx =
           [](Call& c, Onnx& o) {
             return Survivors({c.Tensor("Boxes"), o}, c.Real("iou_threshold"), INT32_MAX, o).get();
           }},
      {.name = "anchor_generator",
       .params = {Data("Input"), FloatList("anchor_sizes"), FloatList("aspect_ratios"),
                  FloatList("variances"), FloatList("stride", Numbers{16.0, 16.0}),
                  Float("offset", 0.5)},
       .results = {{"Anchors"}, {"Variances"}},
       .pir = {{"anchor_generator", {"Input"}}},
       .define = Anchors},
  };
}

}  // namespace pdesc::ops
