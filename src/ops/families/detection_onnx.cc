// Decoding and suppressing boxes, in ONNX.

#include "ops/families/detection.h"
#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// Columns of the last axis.
const Operand* Columns(const Operand* x, int64_t begin, int64_t end, Onnx& o) {
  return o.Slice(x, -1, begin, end);
}

const Operand* Column(const Operand* table, int64_t index, Onnx& o) {
  return o.Node("Gather", {table, o.Scalar(index, VarType::INT64)}, {{"axis", 1}});
}

// The positions of the elements that are true, one to a row.
const Operand* PlacesOf(const Operand* mask, Onnx& o) {
  return o.Transpose(o.Node("NonZero", {mask}), {1, 0});
}

// As after the second stage of a detector: the boxes are [regions, classes, 4].
bool HasBoxesByClass(const Call& c) { return c.Takes("RoisNum") && c.Has("RoisNum"); }

// Makes the scores [images, classes, regions], with none for the regions of other images.
void SpreadOverImages(Call& c, Onnx& o) {
  c.In("Scores", 2);
  const Term scores(c.Tensor("Scores"), o);
  const Term counts = Term(c.Tensor("RoisNum"), o).Cast(VarType::INT32).Flat();
  const Term ends = counts.Apply("cumsum", {{"axis", 0}});
  const Term regions = scores.Size(0).Count();
  const Term is_own = (regions < ends.Along(0, 3)) & (regions >= (ends - counts).Along(0, 3));
  const Operand* spread =
      o.Where(is_own.get(), scores.Transpose({1, 0}).get(), o.Scalar(-INFINITY, c.Type()));
  c["Scores"] = spread;
}

// The scores, with none for the background.
const Operand* ClassScores(const Call& c, Onnx& o) {
  if (c.In("BBoxes", 3)[2].fixed().value_or(4) != 4) Refuse("its boxes are not four numbers each");
  if (c.Int("nms_top_k") == 0) Refuse("its nms_top_k is 0");
  if (c.Int("background_label") < 0) return c.Tensor("Scores");
  const Operand* classes = o.Unsqueeze(o.Iota(o.Size(c.Tensor("Scores"), 1)), {1});
  return o.Where(o.Binary("equal", classes, o.List({c.Int("background_label")})),
                 o.Scalar(-INFINITY, c.Type()), c.Tensor("Scores"));
}

const Operand* CandidateCount(const Call& c, Onnx& o) {
  const Operand* all = o.Size(c.Tensor("Scores"), 2);
  return c.Int("nms_top_k") < 0 ? all : o.Smaller(all, o.List({c.Int("nms_top_k")}));
}

// Each class's best, and their places.
Operands Candidates(const Call& c, const Operand* scores, Onnx& o) {
  return o.Nodes("TopK", {scores, CandidateCount(c, o)}, {{"axis", 2}}, 2);
}

// The row of the flattened boxes for an image, a class and a box.
const Operand* IndexOfBox(const Call& c, const Operand* image, const Operand* label,
                          const Operand* box, Onnx& o) {
  return o.Plus(o.Times(HasBoxesByClass(c) ? box : image, o.Size(c.Tensor("BBoxes"), 1)),
                HasBoxesByClass(c) ? label : box);
}

// Gives the op's results from the survivors, each a row of image, class and box, in that order.
// Only each image's best stay. They keep their order, unless they are to go `by_score`.
const Operand* Detections(const Call& c, const Operand* rows, const Operand* scores, bool by_score,
                          Onnx& o) {
  const auto take = [&](const Operand* x, const Operand* places) {
    return o.Node("Gather", {x, places});
  };
  const auto sorted = [&](const Operand* x, bool is_falling) {
    return o.Nodes("TopK", {x, o.Node("Shape", {x})}, {{"axis", 0}, {"largest", is_falling}}, 2);
  };
  const auto in_image = [&](const Operand* images) {
    const Operand* all = o.Iota(o.Size(c.Tensor("Scores"), 0));
    return o.Cast(o.Node("Equal", {o.Along("Unsqueeze", images, 1), all}), VarType::INT64);
  };
  if (c.Int("keep_top_k") >= 0 || by_score) {
    const Operand* order = sorted(scores, true)[1];
    if (c.Int("keep_top_k") >= 0) {
      const Operand* own = in_image(take(Column(rows, 0, o), order));
      const Operand* before =
          o.Node("CumSum", {own, o.Scalar(0, VarType::INT64)}, {{"exclusive", 1}});
      const Operand* rank = o.Along("ReduceSum", o.Times(before, own), 1);
      order = take(
          order, Column(PlacesOf(o.Node("Less", {rank, o.List({c.Int("keep_top_k")})}), o), 0, o));
    }
    const Operand* kept = by_score ? take(order, sorted(take(Column(rows, 0, o), order), false)[1])
                                   : sorted(order, false)[0];
    rows = take(rows, kept);
    scores = take(scores, kept);
  }
  const Operand* images = Column(rows, 0, o);
  const Operand* index = IndexOfBox(c, images, Column(rows, 1, o), Column(rows, 2, o), o);
  const Operand* found = o.Concat(
      {o.Along("Unsqueeze", o.Cast(Column(rows, 1, o), c.Type()), 1),
       o.Along("Unsqueeze", scores, 1), take(o.Reshape(c.Tensor("BBoxes"), {-1, 4}), index)},
      1);
  const Operands others = {o.Along("Unsqueeze", index, 1),
                           o.Along("ReduceSum", in_image(images), 0)};
  for (size_t i = 1; i < c.outputs.size(); ++i)
    GiveIfWanted(c, c.def().results[i].name, others[i - 1], o);
  return found;
}

// Sorts rows of image, class and region.
const Operand* InOrderOfRegions(const Call& c, const Operand* rows, Onnx& o) {
  const Operand* key = Column(rows, 0, o);
  for (const int64_t axis : {1, 2})
    key = o.Plus(o.Times(key, o.Size(c.Tensor("Scores"), axis)), Column(rows, axis, o));
  const Operands sorted =
      o.Nodes("TopK", {key, o.Node("Shape", {key})}, {{"axis", 0}, {"largest", 0}}, 2);
  return o.Node("Gather", {rows, sorted[1]});
}

// The far corner of a box in pixels is inside it.
double FarCornerGap(const Call& c, std::string_view flag) { return c.Flag(flag) ? 0 : 1; }

// For places of [images, classes, candidates].
const Operand* BoxesAt(const Call& c, const Operand* places, Onnx& o) {
  const Operand* index =
      IndexOfBox(c, o.Reshape(o.Iota(o.Size(c.Tensor("Scores"), 0)), {-1, 1, 1}),
                 o.Reshape(o.Iota(o.Size(c.Tensor("Scores"), 1)), {-1, 1}), places, o);
  return o.Shaped(o.Node("Gather", {o.Reshape(c.Tensor("BBoxes"), {-1, 4}), index}),
                  UnknownSizes(4));
}

// Their intersection over their union, which is NaN for two that touch and have no area. The
// corners are on the last axis, and the others broadcast.
Term Overlap(const Call& c, const Term& own, const Term& other) {
  const auto span = [](const Term& near, const Term& far) {
    return far.Slice(-1, 2, 4) - near.Slice(-1, 0, 2);
  };
  const auto area = [&](const Term& sides) {
    return (sides + FarCornerGap(c, "normalized")).Reduce("reduce_prod", {-1});
  };
  const auto unless_negative = [](const Term& gaps, const Term& x) {
    const Term is_negative = gaps.Reduce("reduce_min", {-1}) < 0;
    return Term(x.emit().Where(is_negative.get(), x.Beside(0).get(), x.get()), x.emit());
  };
  const auto own_area = [&](const Term& box) {
    return unless_negative(span(box, box), area(span(box, box)));
  };
  const Term shared = area(span(Max(own, other), Min(own, other)));
  return unless_negative(Min(span(own, other), span(other, own)),
                         shared / (own_area(own) + own_area(other) - shared));
}

// From the positions of candidates, to rows of image, class and box.
const Operand* RowsOf(const Operand* places, const Operand* boxes, Onnx& o) {
  return o.Concat({Columns(o.Shaped(places, {Dim::Size(), 3}), 0, 2, o),
                   o.Along("Unsqueeze", o.Node("GatherND", {boxes, places}), 1)},
                  1);
}

// With nms_eta, each survivor lowers the threshold of its class. So this takes one rank at a time,
// in all classes at once, as long as any has a candidate left.
const Operand* SurvivorsOfFallingThreshold(const Call& c, const Operand* scores, Onnx& o) {
  const Operands best = Candidates(c, scores, o);
  const Term boxes(BoxesAt(c, best[1], o), o);
  const Term is_high = Term(o.Shaped(best[0], UnknownSizes(3)), o) > c.Real("score_threshold");
  const Term highs = is_high.Cast(VarType::INT32);
  const Term end = highs.Reduce("reduce_sum", {2}).Reduce("reduce_max", {0, 1}).Flat();
  const Term first_threshold = highs.At(2, 0).Cast(VarType::FP32).Like(c.Real("nms_threshold"));
  const Terms last = Repeat(
      {end > 0, end.Like(0), first_threshold, highs.Like(0).Cast(VarType::BOOL)}, false,
      [&](const Terms& now) {
        const Term &rank = now[1], &threshold = now[2], &kept = now[3];
        const Term overlap = Overlap(c, boxes.Gather(2, rank), boxes);
        const Term is_hidden = kept & !(overlap <= threshold.Cast(c.Type()));
        const Term stays = is_high.Gather(2, rank) & !is_hidden.Reduce("reduce_any", {2}, true);
        return Terms{rank + 1 < end, rank + 1,
                     Choose(stays & (threshold > 0.5), threshold * c.Real("nms_eta"), threshold),
                     kept | (stays & Same(kept.Places(2), rank))};
      });
  return RowsOf(PlacesOf(last[3].get(), o), best[1], o);
}

const Operand* Suppressed(const Call& c, const Term& boxes, const Operand* scores, double threshold,
                          Onnx& o) {
  const int64_t survivors = c.Int("keep_top_k") > 0 ? c.Int("keep_top_k") : INT32_MAX;
  return o.Node("NonMaxSuppression", {boxes.get(), scores, o.List({survivors}), o.Filled(threshold),
                                      o.Filled(c.Value("score_threshold"))});
}

// Clipping to the image leaves boxes with no area. In Paddle such a line hides any other that it
// touches, and in ONNX none. So the lines go through a round of their own, a last bit thicker.
const Operand* WithoutHiddenLines(const Call& c, const Term& boxes, const Operand* scores,
                                  Onnx& o) {
  const Term sides = boxes.Slice(2, 2, 4) - boxes.Slice(2, 0, 2);
  const Term least = sides.Reduce("reduce_min", {2}).Unsqueeze({1});
  const Operand* is_line = o.Node("Equal", {least.get(), o.Scalar(0, c.Type())});
  const Term narrow = boxes.Cast(VarType::FP32);
  const Term outwards(o.Literal(VarType::FP32, {4}, {-0x1p-23, -0x1p-23, 0x1p-23, 0x1p-23}), o);
  const Operand* none = o.Scalar(-INFINITY, c.Type());
  // Some runtimes suppress at the threshold itself, so it is not 0.
  const Operand* rows = Suppressed(c, narrow + (narrow.Abs() + 1e-8) * outwards,
                                   o.Where(is_line, scores, none), 1e-37, o);
  return o.Node("ScatterND",
                {o.Where(is_line, none, scores), rows, o.Node("GatherND", {scores, rows})});
}

const Operand* SurvivorsOfOneThreshold(const Call& c, const Operand* scores, Onnx& o) {
  const int64_t most = c.Int("nms_top_k");
  // Paddle looks for a gap before it adds the pixel, which no box that ONNX is given can imitate.
  if (!c.Flag("normalized"))
    o.Warn("it may suppress other boxes among those that are only a few pixels wide");
  // Paddle cuts each class before it suppresses, and ONNX's own limit counts the survivors.
  if (most >= 0 && !Dim(most).IsAtLeast(c.In("Scores")[2])) {
    const Operands best = Candidates(c, scores, o);
    const Operand* none =
        o.Node("Expand", {o.Scalar(-INFINITY, c.Type()), o.Node("Shape", {scores})});
    scores = o.Node("ScatterElements", {none, best[1], best[0]}, {{"axis", 2}});
  }
  // With boxes by class, the classes go as ONNX's batch, and the images as its classes.
  const auto turned = [&](const Operand* x) {
    return HasBoxesByClass(c) ? o.Transpose(x, {1, 0, 2}) : x;
  };
  const Term boxes(turned(c.Tensor("BBoxes")), o);
  scores = turned(scores);
  if (c.Flag("normalized")) scores = WithoutHiddenLines(c, boxes, scores, o);
  // A box that is inside out has no area. ONNX would turn it round.
  const Term near = boxes.Slice(2, 0, 2);
  const Term far = Max(boxes.Slice(2, 2, 4) + FarCornerGap(c, "normalized"), near);
  const Operand* rows =
      Suppressed(c, Join({near, far}, 2), scores, std::clamp(c.Real("nms_threshold"), 0.0, 1.0), o);
  return HasBoxesByClass(c) ? o.Node("Gather", {rows, o.List({1, 0, 2})}, {{"axis", 1}}) : rows;
}

}  // namespace

const Operand* NmsToOnnx(Call& c, Onnx& o) {
  if (HasBoxesByClass(c)) SpreadOverImages(c, o);
  c.In("Scores", 3);
  const Operand* scores = ClassScores(c, o);
  const bool falls = c.Real("nms_eta") < 1 && c.Real("nms_threshold") > 0.5;
  const Operand* rows =
      (falls ? SurvivorsOfFallingThreshold : SurvivorsOfOneThreshold)(c, scores, o);
  if (HasBoxesByClass(c)) rows = InOrderOfRegions(c, rows, o);
  return Detections(c, rows, o.Node("GatherND", {c.Tensor("Scores"), rows}), false, o);
}

// A score decays by the overlap with each better box, less so if that is itself overlapped.
const Operand* MatrixNmsToOnnx(Call& c, Onnx& o) {
  const auto real = [&](double value) { return o.Scalar(value, c.Type()); };
  c.In("Scores", 3);
  const Operands best = Candidates(c, ClassScores(c, o), o);
  const Term boxes(BoxesAt(c, best[1], o), o);
  const Term ranks = Term(CandidateCount(c, o), o).Count();
  const Operand* is_better = (ranks < ranks.Unsqueeze({1})).get();
  // Each pair has the box itself on axis 2, and the other on axis 3.
  const Term any = Overlap(c, boxes.Unsqueeze({3}), boxes.Unsqueeze({2}));
  const Operand* overlap = o.Where(o.Node("And", {is_better, (any > 0).get()}), any.get(), real(0));
  const Operand* worst = o.Along("Unsqueeze", o.Along("ReduceMax", overlap, 3), 2);
  const Operand* decay =
      c.Flag("use_gaussian")
          ? o.Unary("exp", o.Scale(o.Minus(o.Times(worst, worst), o.Times(overlap, overlap)),
                                   c.Real("gaussian_sigma")))
          : o.Over(o.Scale(overlap, -1, 1), o.Scale(worst, -1, 1));
  const Operand* counts = o.Node("And", {is_better, o.Node("Less", {decay, real(1)})});
  const Operand* scores =
      o.Times(best[0], o.Along("ReduceMin", o.Where(counts, decay, real(1)), 3));
  const Operand* places =
      PlacesOf(o.Node("And", {o.Node("Greater", {best[0], real(c.Real("score_threshold"))}),
                              o.Node("Greater", {scores, real(c.Real("post_threshold"))})}),
               o);
  return Detections(c, RowsOf(places, best[1], o), o.Node("GatherND", {scores, places}), true, o);
}

const Operand* BoxCoderToOnnx(Call& c, Onnx& o) {
  const bool decodes = c.Text("code_type") == "decode_center_size";
  const double gap = FarCornerGap(c, "box_normalized");
  if (decodes && c.Type() == VarType::FP64 && !c.Has("PriorBoxVar") &&
      !c.Values("variance").empty())
    Refuse("Paddle misreads its variance for float64");
  const auto lined_up = [&](const Operand* x) {
    return decodes && c.Int("axis") == 1 ? o.Unsqueeze(x, {1}) : x;
  };
  const auto sides = [&](const Operand* x) {
    return o.Scale(o.Minus(Columns(x, 2, 4, o), Columns(x, 0, 2, o)), 1, gap);
  };
  const Operand* prior = lined_up(c.Tensor("PriorBox"));
  const Operand* size = sides(prior);
  const Operand* centre = o.Plus(Columns(prior, 0, 2, o), o.Scale(size, 0.5));
  const Operand* variance = c.Has("PriorBoxVar") ? lined_up(c.Tensor("PriorBoxVar"))
                            : c.Values("variance").empty()
                                ? nullptr
                                : o.Literal(c.Type(), {4}, c.Values("variance"));
  const Operand* x = c.Tensor("TargetBox");
  if (decodes) {
    if (variance) x = o.Times(x, variance);
    const Operand* middle = o.Plus(o.Times(Columns(x, 0, 2, o), size), centre);
    const Operand* half = o.Times(o.Unary("exp", Columns(x, 2, 4, o)), o.Scale(size, 0.5));
    return o.Concat({o.Minus(middle, half), o.Scale(o.Plus(middle, half), 1, -gap)}, -1);
  }
  x = o.Unsqueeze(x, {1});
  const Operand* middle = o.Scale(o.Plus(Columns(x, 0, 2, o), Columns(x, 2, 4, o)), 0.5);
  x = o.Concat({o.Over(o.Minus(middle, centre), size),
                o.Unary("log", o.Unary("abs", o.Over(sides(x), size)))},
               -1);
  return variance ? o.Over(x, variance) : x;
}

}  // namespace pdesc::ops
