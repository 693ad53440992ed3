// The ops of detectors.

#include <algorithm>
#include <cmath>

#include "ops/families/detection.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

// An overlap is a ratio of areas, so it meets only a threshold that is a short number.
bool HasRoundThreshold(const Node&, const Call& c) {
  const auto threshold = static_cast<float>(c.Real("nms_threshold"));
  return static_cast<float>(std::round(threshold * 1e4) / 1e4) == threshold;
}

const Operand* ThresholdJustAbove(Call& c, Emit&) {
  c["nms_threshold"] = std::nextafter(static_cast<float>(c.Real("nms_threshold")), 2.0F);
  return nullptr;
}

bool HasUnlikeSteps(const Node&, const Call& c) {
  if (c.Real("step_w") != 0 && c.Real("step_h") != 0) return c.Real("step_w") != c.Real("step_h");
  return c.In("Image", 4)[2] * c.In("Input", 4)[3] != c.In("Image", 4)[3] * c.In("Input", 4)[2];
}

// Each prior's corners, from its centre.
Numbers PriorCorners(const Call& c) {
  std::vector<double> ratios = ops::PriorRatios(c);
  const Numbers largest = c.Values("max_sizes");
  Numbers corners;
  const auto add = [&](double width, double height) {
    corners.insert(corners.end(), {-width / 2, -height / 2, width / 2, height / 2});
  };
  size_t index = 0;
  for (const Number& smallest :
       c.Values("min_sizes", largest.empty() ? c.Values("min_sizes").size() : largest.size())) {
    const size_t between = c.Flag("min_max_aspect_ratios_order") ? 0 : ratios.size() - 1;
    for (size_t i = 0; i < ratios.size(); ++i) {
      add(smallest.real() * std::sqrt(ratios[i]), smallest.real() / std::sqrt(ratios[i]));
      if (i != between || largest.empty()) continue;
      const double side = std::sqrt(smallest.real() * largest[index].real());
      add(side, side);
    }
    ++index;
  }
  return corners;
}

const Operand* PriorsByArithmetic(Call& c, Emit& emit) {
  const Numbers corners = PriorCorners(c);
  const Operand* boxes = emit.Constant(VarType::FP32, {1, 1, std::ssize(corners) / 4, 4}, corners);
  const bool has_steps = c.Real("step_w") != 0 && c.Real("step_h") != 0;
  ops::Operands extent;
  for (const size_t axis : {3U, 2U}) {
    const bool is_x = axis == 3;
    const Operand* cells = emit.SizeOf(c.Tensor("Input"), axis);
    extent.push_back(emit.SizeOf(c.Tensor("Image"), axis));
    const Operand* step = has_steps ? emit.Filled(c.Value(is_x ? "step_w" : "step_h"))
                                    : emit.Over(extent.back(), cells);
    const Operand* centres = emit.Times(emit.Scale(emit.Count(cells), 1, c.Real("offset")), step);
    centres = emit.Reshape(centres, is_x ? Ints{1, -1, 1, 1} : Ints{-1, 1, 1, 1});
    boxes = emit.Plus(
        boxes, emit.Times(centres, emit.Constant(VarType::FP32, {4}, {is_x, !is_x, is_x, !is_x})));
  }
  boxes = emit.Over(boxes, emit.Concat({extent[0], extent[1], extent[0], extent[1]}, 0));
  for (const Operand* variances : c.Outputs("Variances")) {
    const Operand* four = emit.Constant(VarType::FP32, {4}, c.Values("variances", 4));
    emit.Into(variances, Call("elementwise_add", {{"X", emit.FilledLike(boxes, 0)}, {"Y", four}}));
  }
  return c.Flag("clip") ? emit.Clip(boxes, 0, 1) : boxes;
}

// Each field is [batch, anchors, 1, height, width] until the end.
const Operand* YoloByArithmetic(Call& c, Emit& emit) {
  c.Infer();
  const Numbers anchors = c.Values("anchors");
  const int64_t count = std::ssize(anchors) / 2;
  const int64_t fields = 5 + c.Int("class_num");
  const auto by_anchor = [&](const Operand* channels, int64_t each) {
    const Operand* last =
        emit.Reshape(emit.Transpose(channels, {0, 2, 3, 1}), {0, 0, 0, count, each});
    return emit.Transpose(last, {0, 3, 4, 1, 2});
  };
  const int64_t skipped = c.Flag("iou_aware") ? count : 0;
  const Operand* raw = by_anchor(emit.Slice(c.Tensor(), 1, skipped, INT32_MAX), fields);
  const Operand* squashed = emit.Unary("sigmoid", raw);
  const Operand* confidence = emit.Slice(squashed, 2, 4, 5);
  if (skipped > 0) {
    const double share = c.Real("iou_aware_factor");
    const Operand* overlap =
        emit.Unary("sigmoid", by_anchor(emit.Slice(c.Tensor(), 1, 0, count), 1));
    confidence = emit.Op("pow", {{"X", confidence}, {"factor", 1 - share}});
    confidence = emit.Times(confidence, emit.Op("pow", {{"X", overlap}, {"factor", share}}));
  }
  const Operand* kept = emit.Cast(
      emit.Binary("greater_equal", confidence, emit.Filled(c.Value("conf_thresh"))), VarType::FP32);
  const Operand* image = emit.Cast(c.Tensor("ImgSize"), VarType::FP32);
  ops::Operands corners(4);
  for (const int64_t i : {0, 1}) {  // x, and then y.
    const Operand* cells = emit.SizeOf(c.Tensor(), static_cast<size_t>(3 - i));
    const Operand* extent = emit.Reshape(emit.Slice(image, 1, 1 - i, 2 - i), {-1, 1, 1, 1, 1});
    const double stretch = c.Real("scale_x_y");
    const Operand* centre =
        emit.Scale(emit.Slice(squashed, 2, i, i + 1), stretch, (1 - stretch) / 2);
    centre = emit.Plus(centre, emit.Reshape(emit.Count(cells), i == 0 ? Ints{1, -1} : Ints{-1, 1}));
    Numbers halves;
    for (int64_t k = 0; k < count; ++k)
      halves.emplace_back(anchors[2 * k + i].real() / 2 / c.Real("downsample_ratio"));
    const Operand* half = emit.Unary("exp", emit.Slice(raw, 2, 2 + i, 3 + i));
    half = emit.Times(half, emit.Constant(VarType::FP32, {count, 1, 1, 1}, halves));
    const Operand* pixels = emit.Over(extent, cells);
    corners[i] = emit.Times(emit.Minus(centre, half), pixels);
    corners[i + 2] = emit.Times(emit.Plus(centre, half), pixels);
    if (!c.Flag("clip_bbox")) continue;
    corners[i] = emit.Unary("relu", corners[i]);
    corners[i + 2] = emit.Smaller(corners[i + 2], emit.Scale(extent, 1, -1));
  }
  const auto as_rows = [&](const Operand* all) {
    return emit.Flatten(emit.Transpose(emit.Times(all, kept), {0, 1, 3, 4, 2}), 1, 3);
  };
  for (const Operand* scores : c.Outputs("Scores"))
    emit.Assign(as_rows(emit.Times(emit.Slice(squashed, 2, 5, fields), confidence)), scores);
  return as_rows(emit.Concat(corners, 2));
}

}  // namespace

Group Boxes() {
  return {
      .mends = {{"threshold-just-above", {"multiclass_nms3"}, ThresholdJustAbove},
                {"priors-by-arithmetic", {"prior_box"}, PriorsByArithmetic},
                {"yolo-by-arithmetic", {"yolo_box"}, YoloByArithmetic}},
      .tests = {{"has-round-threshold", {"multiclass_nms3"}, HasRoundThreshold},
                {"has-open-size",
                 {"prior_box"},
                 [](const Node&, const Call& c) {
                   return !Product(c.In("Input", 4), 2).fixed() ||
                          !Product(c.In("Image", 4), 2).fixed();
                 }},
                {"may-have-several-images",
                 {"roi_align"},
                 [](const Node&, const Call& c) { return c.In("X", 4)[0] != 1; }},
                {"has-unlike-steps", {"prior_box"}, HasUnlikeSteps},
                {"may-not-be-square",
                 {"yolo_box"},
                 [](const Node&, const Call& c) { return c.In("X", 4)[2] != c.In("X", 4)[3]; }}},
  };
}

}  // namespace pdesc::rewrites
