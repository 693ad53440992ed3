// The loss of YOLOv3. A box is its centre and its size, as shares of the image.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

Term AreaOf(const Term& size) { return size.At(-1, 0) * size.At(-1, 1); }

// The intersection over the union. It takes the last axis away.
Term OverlapOf(const Term& shared_size, const Term& size, const Term& other_size) {
  const Term shared = AreaOf(Max(shared_size, 0));
  return (shared / (AreaOf(size) + AreaOf(other_size) - shared))
      .Flatten(size.rank() - 2, size.rank() - 1);
}

// It has a row of guesses for each of its anchors in each cell, and a row for each true box.
class YoloLoss {
 public:
  explicit YoloLoss(const Defining& d)
      : d_(d),
        mask_(d.Integers("anchor_mask")),
        side_(d().Size(2).Cast(d.Type())),
        cells_(d().Size(2) * d().Size(3)),
        places_((cells_ * std::ssize(mask_)).Count()),
        guesses_(d().ToSizes({d().Size(0), d.Whole(std::ssize(mask_)),
                              d.Whole(5 + d.Int("class_num")), cells_})
                     .Move(2, 3)
                     .Flatten(1, 2)),
        anchors_(
            d.Constant(d.Type(), {std::ssize(d.Values("anchors")) / 2, 2}, d.Values("anchors")) /
            (side_ * d.Int("downsample_ratio"))),
        centres_(d("GTBox").Slice(2, 0, 2)),
        sizes_(d("GTBox").Slice(2, 2, 4)),
        is_box_(sizes_.Reduce("reduce_min", {2}) >= 1e-6) {}

  Term Total() const {
    // Each true box is for the anchor that is most like it, which may be another layer's.
    const Term sizes = sizes_.Unsqueeze({2});
    const Term anchor = OverlapOf(Min(sizes, anchors_), sizes, anchors_)
                            .Apply("arg_max", {{"axis", 2}})
                            .Cast(VarType::INT32);
    const Term slot = SlotsOfAnchors().Gather(0, anchor);
    const Term is_own = is_box_ & (slot >= 0);
    const Term whole = (centres_ * side_).Cast(VarType::INT32);
    const Term corner = whole.Cast(d_.Type());
    const Term place =
        slot.Unsqueeze({2}) * cells_ + whole.At(2, 1) * d_().Size(3) + whole.At(2, 0);
    const Term is_at = (Same(place, places_) & is_own.Unsqueeze({2})).Cast(d_.Type());
    const Term scores = d_.Has("GTScore") ? d_("GTScore").Unsqueeze({2}) : AreaOf(sizes_).Like(1);
    const Term of_boxes = OfBoxes(is_at.With("matmul_v2", guesses_), corner, anchor) * scores *
                          is_own.Cast(d_.Type()).Unsqueeze({2});
    return of_boxes.Reduce("reduce_sum", {1, 2}) +
           OfObjects(is_at, scores).Reduce("reduce_sum", {1});
  }

 private:
  // Where each anchor first is in the mask, or -1.
  Term SlotsOfAnchors() const {
    Numbers slots(anchors_.Fixed(0), -1);
    for (size_t i = mask_.size(); i-- > 0;) {
      Require(mask_[i] >= 0 && mask_[i] < std::ssize(slots), "its anchor_mask names no anchor");
      slots[mask_[i]] = i;
    }
    return d_.Constant(VarType::INT32, {std::ssize(slots)}, slots);
  }

  // For the centre, the size and the class of each true box, from the guess at its place.
  Term OfBoxes(const Term& guess, const Term& corner, const Term& anchor) const {
    const Term of_box =
        LossOfLogits(guess.Slice(2, 0, 2), centres_ * side_ - corner) +
        (guess.Slice(2, 2, 4) - (Max(sizes_, 1e-6) / anchors_.Gather(0, anchor)).Apply("log"))
            .Abs();
    const double doubt = d_.Flag("use_label_smooth") ? 1 / std::max(d_.Real("class_num"), 40.0) : 0;
    const Term is_class = OneHot(d_("GTLabel"), d_.Whole(d_.Int("class_num")));
    const Term of_class = LossOfLogits(guess.Slice(2, 5, INT32_MAX),
                                       is_class.Cast(d_.Type()) * (1 - 2 * doubt) + doubt);
    return of_box.Reduce("reduce_sum", {2}, true) * (2 - AreaOf(sizes_)) +
           of_class.Reduce("reduce_sum", {2}, true);
  }

  // For each guess that there is an object. Of the true boxes at one place, the last counts.
  Term OfObjects(const Term& is_at, const Term& scores) const {
    const Term turns = is_at * (is_at.Places(1).Cast(d_.Type()) + 1);
    const Term last = turns.Reduce("reduce_max", {1}, true);
    const Term score = ((turns >= last).Cast(d_.Type()) * is_at * scores).Reduce("reduce_sum", {1});
    const Term wanted = Choose(last.Flatten(0, 1) > 0, score, -IsNearABox().Cast(d_.Type()));
    const Term logits = guesses_.At(2, 4).Flatten(1, 2);
    return Choose(wanted > 1e-5, (-logits).Apply("softplus") * wanted,
                  logits.Apply("softplus") * (wanted > -0.5).Cast(d_.Type()));
  }

  Term IsNearABox() const {
    const Term cell = places_.With("elementwise_mod", cells_);
    const Term corner = Stack({cell.With("elementwise_mod", d_().Size(3)), cell / d_().Size(3)}, 1);
    const Term offset =
        (guesses_.Slice(2, 0, 2).Apply("sigmoid") - 0.5) * d_.Real("scale_x_y") + 0.5;
    const Term centre = ((corner.Cast(d_.Type()) + offset) / side_).Unsqueeze({2});
    const Term anchor =
        d_.Constant(VarType::INT32, {std::ssize(mask_)}, {mask_.begin(), mask_.end()})
            .Gather(0, places_ / cells_);
    const Term size =
        (guesses_.Slice(2, 2, 4).Apply("exp") * anchors_.Gather(0, anchor)).Unsqueeze({2});
    const Term other = centres_.Unsqueeze({1});
    const Term other_size = sizes_.Unsqueeze({1});
    const Term overlap = OverlapOf(Min(centre + size * 0.5, other + other_size * 0.5) -
                                       Max(centre - size * 0.5, other - other_size * 0.5),
                                   size, other_size);
    return Choose(is_box_.Unsqueeze({1}), overlap, overlap.Like(0)).Reduce("reduce_max", {2}) >
           d_.Value("ignore_thresh");
  }

  const Defining& d_;
  const Ints mask_;
  const Term side_;
  const Term cells_;
  const Term places_;
  const Term guesses_;
  const Term anchors_;
  const Term centres_;
  const Term sizes_;
  const Term is_box_;
};

void InferYoloLoss(Call& c) {
  const size_t sides = c.Values("anchors").size();
  Require(sides > 0 && sides % 2 == 0, "its anchors must be pairs");
  Require(!c.Values("anchor_mask").empty() && c.Int("class_num") > 0,
          "it needs a mask and classes");
  Agree(c.In("X", 4)[1], (5 + c.Int("class_num")) * std::ssize(c.Values("anchor_mask")),
        "the channels do not match the anchors and the classes");
  Agree(c.In()[2], c.In()[3], "its grid must be square");
  Agree(c.In("GTBox", 3)[2], 4, "a box must have four numbers");
  c.In("GTLabel", 2);
  c.Out({c.In()[0]});
}

}  // namespace

std::vector<OpDef> YoloLossOps() {
  return {{.name = "yolov3_loss",
           .params = {Data(), Data("GTBox"), Input("GTLabel"), Data("GTScore").Optional(),
                      IntList("anchors", Ints()), IntList("anchor_mask", Ints()),
                      Int("class_num", 1), Float("ignore_thresh", 0.7), Int("downsample_ratio", 32),
                      Flag("use_label_smooth", true), Float("scale_x_y", 1)},
           .results = {{"Loss"},
                       {"ObjectnessMask", Result::kScratch},
                       {"GTMatchMask", Result::kScratch, VarType::INT32}},
           .pir = {{"yolo_loss", {"X", "GTBox", "GTLabel", "GTScore"}}},
           .infer = InferYoloLoss,
           .define = [](Defining& d) { return d.Infer(), YoloLoss(d).Total(); }}};
}

}  // namespace pdesc::ops
