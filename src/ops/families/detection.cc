// Boxes: making them, decoding them and suppressing them.

#include "ops/families/detection.h"

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void InferPriorBox(Call& c) {
  const Dims& features = c.In("Input", 4);
  const Dim priors = std::ssize(PriorRatios(c)) * std::ssize(c.Values("min_sizes")) +
                     std::ssize(c.Values("max_sizes"));
  for (const char* result : {"Boxes", "Variances"})
    c.Set(result, {features[2], features[3], priors, 4});
}

void InferBoxCoder(Call& c) {
  c.Out(c.Text("code_type") == "decode_center_size"
            ? c.In("TargetBox")
            : Dims{c.In("TargetBox", 2)[0], c.In("PriorBox", 2)[0], 4});
}

void InferYoloBox(Call& c) {
  const Dims& x = c.In("X", 4);
  const Dim anchors = std::ssize(c.Values("anchors")) / 2;
  const Dim classes = c.Int("class_num");
  Agree(x[1], anchors * (classes + (c.Flag("iou_aware") ? 6 : 5)),
        "the channels do not match the anchors and classes");
  const Dim boxes = anchors * x[2] * x[3];
  c.Set("Boxes", {x[0], boxes, 4});
  c.Set("Scores", {x[0], boxes, classes});
}

// The results are the detections, their indices, and their count for each image.
void InferNms(Call& c) {
  const Dims& boxes = c.In("BBoxes", 3);
  const Dims& scores = c.In("Scores");
  if (scores.size() == 3) Agree(boxes[1], scores[2], "the numbers of boxes and of scores differ");
  const std::vector<Dims> shapes = {{Dim::Size(), boxes[2] + 2},
                                    {Dim::Size(), 1},
                                    {scores.size() == 3 ? scores[0] : Dim::Size()}};
  for (size_t i = 0; i < c.def().results.size(); ++i) c.Set(c.def().results[i].name, shapes[i]);
}

// With no boxes it gives [[-1]].
Term DefineFirstNms(Defining& d) {
  Call third("multiclass_nms3", {});
  for (const Param& param : d.def().params) third[param.name] = std::as_const(d)[param.name];
  const Term found(d.emit().Add(std::move(third)), d.emit());
  const Term count = found.Size(0);
  const Term padded = Join({found, d.Filled({d.Whole(1), found.Size(1)}, -1, d.Type())}, 0);
  return padded.Slice(0, 0, Max(count, 1)).Slice(1, 0, Min(count, 1) * (found.Size(1) - 1) + 1);
}

}  // namespace

std::vector<double> PriorRatios(const Call& c) {
  std::vector<double> ratios = {1};
  for (const Number& number : c.Values("aspect_ratios")) {
    const double ratio = number.real();
    if (std::ranges::any_of(ratios, [&](double seen) { return std::abs(seen - ratio) < 1e-6; }))
      continue;
    ratios.push_back(ratio);
    if (c.Flag("flip")) ratios.push_back(1 / ratio);
    Require(std::ssize(ratios) <= kMostElements, "it has too many aspect ratios");
  }
  return ratios;
}

std::vector<OpDef> DetectionOps() {
  const std::vector<Param> candidates = {Data("BBoxes"), Data("Scores")};
  const std::vector<Param> limits = {Float("score_threshold"), Int("nms_top_k"), Int("keep_top_k"),
                                     Flag("normalized", true), Int("background_label", 0)};
  const std::vector<Param> greedy =
      limits + std::vector{Float("nms_threshold", 0.3), Float("nms_eta", 1)};
  const Result index = {"Index", 0, VarType::INT32};
  return {
      {.name = "multiclass_nms",
       .params = candidates + greedy,
       .infer = InferNms,
       .define = DefineFirstNms},
      {.name = "multiclass_nms2",
       .params = candidates + greedy,
       .results = {{"Out"}, index},
       .infer = InferNms,
       .define = [](Defining& d) { return d.As("multiclass_nms3"); }},
      {.name = "multiclass_nms3",
       .params = candidates + std::vector{Maybe("RoisNum")} + greedy,
       .results = {{"Out"}, index, {"NmsRoisNum", 0, VarType::INT32}},
       .pir = {{"multiclass_nms3", {"BBoxes", "Scores", "RoisNum"}}},
       .infer = InferNms,
       .finish = [](Call& c, Emit& emit) { emit.CastAll(c["RoisNum"], VarType::INT32); },
       .onnx = NmsToOnnx},
      {.name = "matrix_nms",
       .params = candidates + limits +
                 std::vector{Float("post_threshold", 0), Flag("use_gaussian", false),
                             Float("gaussian_sigma", 2)},
       .results = {{"Out"}, index, {"RoisNum", Result::kOptional, VarType::INT32}},
       .pir = {{"matrix_nms", {"BBoxes", "Scores"}}},
       .infer = InferNms,
       .onnx = MatrixNmsToOnnx},
      {.name = "yolo_box",
       .params = {Data(), Input("ImgSize"), IntList("anchors", Ints()), Int("class_num", 1),
                  Float("conf_thresh", 0.01), Int("downsample_ratio", 32), Flag("clip_bbox", true),
                  Float("scale_x_y", 1), Flag("iou_aware", false), Float("iou_aware_factor", 0.5)},
       .results = {{"Boxes"}, {"Scores"}},
       .pir = {{"yolo_box", {"X", "ImgSize"}}},
       .infer = InferYoloBox},
      {.name = "prior_box",
       .params = {Data("Input"), Input("Image"), FloatList("min_sizes"),
                  FloatList("max_sizes", Ints()), FloatList("aspect_ratios", Ints()),
                  FloatList("variances", Ints()), Flag("flip", true), Flag("clip", true),
                  Float("step_w", 0), Float("step_h", 0), Float("offset", 0.5),
                  Flag("min_max_aspect_ratios_order", false)},
       .results = {{"Boxes"}, {"Variances"}},
       .pir = {{"prior_box", {"Input", "Image"}}},
       .types = kFloats | kBytes,
       .infer = InferPriorBox},
      {.name = "box_coder",
       .params = {Data("PriorBox"), Data("TargetBox"), Maybe("PriorBoxVar"),
                  Text("code_type", "encode_center_size")
                      .OneOf({"encode_center_size", "decode_center_size"}),
                  Flag("box_normalized", true), Int("axis", 0), FloatList("variance", Ints())},
       .results = {{"OutputBox"}},
       .pir = {{"box_coder", {"PriorBox", "PriorBoxVar", "TargetBox"}}},
       .infer = InferBoxCoder,
       .onnx = BoxCoderToOnnx},
  };
}

}  // namespace pdesc::ops
