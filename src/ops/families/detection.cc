// Boxes: making them, decoding them and suppressing them.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void PriorBoxShape(Shapes& s) {
  const Dims features = s.In("Input", 4);
  Numbers ratios = {1};
  for (const double ratio : s.Values("aspect_ratios")) {
    if (std::any_of(ratios.begin(), ratios.end(),
                    [&](double seen) { return std::abs(seen - ratio) < 1e-6; }))
      continue;
    ratios.push_back(ratio);
    if (s.Flag("flip", true)) ratios.push_back(1 / ratio);
    Require(ratios.size() <= kMostValues, "it has too many aspect ratios");
  }
  const auto priors = static_cast<int64_t>(ratios.size() * s.Values("min_sizes").size() +
                                           s.Values("max_sizes").size());
  for (const char* slot : {"Boxes", "Variances"})
    s.Set(slot, {features[2], features[3], priors, 4});
}

void BoxCoderShape(Shapes& s) {
  const bool decodes = s.Text("code_type") == "decode_center_size";
  s.Set("OutputBox",
        decodes ? s.In("TargetBox") : Dims{s.In("TargetBox").at(0), s.In("PriorBox").at(0), 4});
}

void YoloBoxShape(Shapes& s) {
  const Dims x = s.In("X", 4);
  const auto anchors = static_cast<int64_t>(s.Values("anchors").size() / 2);
  const int64_t classes = s.Int("class_num");
  Agree(x[1], Times(anchors, classes + (s.Flag("iou_aware") ? 6 : 5)),
        "the channels do not match the anchors and classes");
  const int64_t boxes = Product({anchors, x[2], x[3]});
  s.Set("Boxes", {x[0], boxes, 4});
  s.Set("Scores", {x[0], boxes, classes});
}

void NmsShape(Shapes& s) {
  const Dims boxes = s.In("BBoxes", 3);
  const Dims scores = s.In("Scores");
  if (scores.size() == 3) Agree(boxes[1], scores[2], "the numbers of boxes and of scores differ");
  s.Out({kUnknown, Plus(boxes[2], 2)});
  s.Set("Index", {kUnknown, 1});
  for (const char* slot : {"NmsRoisNum", "RoisNum"})
    s.Set(slot, {scores.size() == 3 ? scores[0] : kUnknown});
}

}  // namespace

std::vector<OpSpec> DetectionOps() {
  const std::vector<Operand> candidates = {In("BBoxes"), In("Scores"), Optional("RoisNum")};
  std::vector<OpSpec> specs = {
      {.pir = "multiclass_nms3",
       .legacy = "multiclass_nms3",
       .operands = candidates,
       .results = {"Out", "Index", "NmsRoisNum"},
       .attrs = {Same("score_threshold", FLOAT), Same("nms_top_k", INT), Same("keep_top_k", INT),
                 Same("nms_threshold", FLOAT), Same("normalized", BOOLEAN), Same("nms_eta", FLOAT),
                 Same("background_label", INT)},
       .shape = NmsShape},
      {.pir = "yolo_box",
       .legacy = "yolo_box",
       .operands = {In("X"), In("ImgSize")},
       .results = {"Boxes", "Scores"},
       .attrs = {Same("anchors", INTS), Same("class_num", INT), Same("conf_thresh", FLOAT),
                 Same("downsample_ratio", INT), Same("clip_bbox", BOOLEAN),
                 Same("scale_x_y", FLOAT), Same("iou_aware", BOOLEAN),
                 Same("iou_aware_factor", FLOAT)},
       .shape = YoloBoxShape},
      {.legacy = "prior_box",
       .operands = {In("Input"), In("Image")},
       .results = {"Boxes", "Variances"},
       .shape = PriorBoxShape},
      {.legacy = "box_coder",
       .operands = {In("PriorBox"), In("TargetBox")},
       .results = {"OutputBox"},
       .shape = BoxCoderShape},
  };
  for (const char* name : {"multiclass_nms", "multiclass_nms2", "matrix_nms"})
    specs.push_back({.legacy = name, .operands = candidates, .shape = NmsShape});
  return specs;
}

}  // namespace pdesc::ops
