// The losses of CTC and RNN-T, which add up the chances of all ways to align labels with frames.
// Each keeps a row of logarithms for each sample, with a place for each count of labels so far.

#include <limits>

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

// For the logarithm of 0. The difference of two infinities would be no number.
constexpr double kNoChance = -1e30;

// The row before the first frame, in which no label has been given yet.
Term StartingRow(const Defining& d, const Term& labels) {
  const Terms sizes = {labels.Size(0), labels.Size(1) + 1};
  return d.Filled(sizes, 0, d.Type()) + (sizes[1].Count() > 0).Cast(d.Type()) * kNoChance;
}

// Each place takes what the one before it held.
Term Advanced(const Term& row) {
  return Join({row.At(1, 0).Like(kNoChance), row}, 1).Slice(1, 0, -1);
}

// Gives the rows after the last frame of each sample. `step` takes a frame's number and the rows.
Terms AfterAllFrames(const Defining& d, const Term& frames, const Term& lengths, const Terms& rows,
                     absl::FunctionRef<Terms(const Term&, const Terms&)> step) {
  const Term ends = lengths.Cast(VarType::INT32).Reshape({-1, 1});
  const Terms last = Repeat(Terms{frames > 0, d.Whole(0)} + rows, false, [&](const Terms& now) {
    const Terms before(now.begin() + 2, now.end());
    const Terms after = step(now[1], before);
    Terms next = {now[1] + 1 < frames, now[1] + 1};
    for (size_t i = 0; i < after.size(); ++i)
      next.push_back(Choose(ends > now[1], after[i], before[i]));
    return next;
  });
  return {last.begin() + 2, last.end()};
}

// The first row is of the ways that end in a blank, and the second of those that end in a label.
Term Ctc(Defining& d) {
  if (!d.Has("LogitsLength") || !d.Has("LabelLength")) Refuse("its lengths are in the LoD");
  d.In("Logits", 3);
  d.In("Label", 2);
  // Paddle takes no chance to be less than the least normal number.
  const Term logs = Max(LogShares(d("Logits")),
                        std::log(d.Type() == VarType::FP64 ? std::numeric_limits<double>::min()
                                                           : std::numeric_limits<float>::min()));
  const Term own = d("Label").Cast(VarType::INT32);
  const Term none = d.Filled({own.Size(0), d.Whole(1)}, -1, VarType::INT32);
  const Term latest = Join({none, own}, 1);
  const Term next = Join({own, none}, 1);
  const Term needs_a_blank = Same(latest, next) | Same(next, next.Beside(d.Int("blank")));
  const Term picks = OneHot(latest, logs.Size(2)).Cast(d.Type());
  const Term start = StartingRow(d, own);
  const Terms rows = AfterAllFrames(
      d, logs.Size(0), d("LogitsLength"), {start, start.Like(kNoChance)},
      [&](const Term& frame, const Terms& now) {
        const Term classes = logs.Gather(0, frame).Flatten(0, 1);
        const Term either = LogAddExp(now[0], now[1]);
        return Terms{either + classes.At(1, d.Int("blank")),
                     LogAddExp(now[1], Advanced(Choose(needs_a_blank, now[0], either))) +
                         (picks * classes.Unsqueeze({1})).Reduce("reduce_sum", {2})};
      });
  const Term loss = -OneOfEachRow(LogAddExp(rows[0], rows[1]), d("LabelLength"));
  // As in Paddle, labels that the frames have no room for cost nothing.
  return Choose(loss > kNoChance / -2, loss.Like(0), loss);
}

// Joins two stretches of a row. Each is the chance to be at its end, and that to cross it.
Term Climb(const Term& later, const Term& earlier) {
  const Term crossed = earlier + later.At(0, 1);
  return Join({LogAddExp(later.At(0, 0), crossed.At(0, 0)), crossed.At(0, 1)}, 0);
}

// A frame gives any number of labels, and then a blank. As on a CPU, the input is logarithms of
// chances already, and `fastemit_lambda` changes only the gradient.
Term Transducer(Defining& d) {
  d.In("input", 4);
  d.In("label", 2);
  const Term logs = Max(d("input"), kNoChance);
  const Term own = d("label").Cast(VarType::INT32);
  const Term next = Join({own, d.Filled({own.Size(0), d.Whole(1)}, -1, VarType::INT32)}, 1);
  const Term is_next = OneHot(next, logs.Size(3)).Unsqueeze({1});
  const Term of_labels = Choose(is_next, logs, logs.Like(0)).Reduce("reduce_sum", {3});
  const Term blanks = logs.At(3, d.Int("blank")).Flatten(2, 3);
  const Terms rows = AfterAllFrames(
      d, logs.Size(1), d("input_lengths"), {StartingRow(d, own)},
      [&](const Term& frame, const Terms& now) {
        const Term steps = Advanced(of_labels.Gather(1, frame).Flatten(0, 1));
        const Term reached = Scan(Stack({now[0], steps}, 0), 2, Climb).At(0, 0).Flatten(0, 1);
        return Terms{reached + blanks.Gather(1, frame).Flatten(0, 1)};
      });
  return -OneOfEachRow(rows[0], d("label_lengths")).Flat();
}

}  // namespace

std::vector<OpDef> AlignmentOps() {
  return {
      {.name = "warpctc",
       .params = {Data("Logits"), Input("Label"), Maybe("LogitsLength"), Maybe("LabelLength"),
                  Int("blank", 0), Flag("norm_by_times", false)},
       .results = {{"Loss"}, {"WarpCTCGrad", Result::kScratch}},
       .pir = {{"warpctc", {"Logits", "Label", "LogitsLength", "LabelLength"}}},
       .infer =
           [](Call& c) {
             c.Out({c.Has("LogitsLength") ? c.In("Logits", 3)[1] : Dim::Size(), 1});
           },
       .define = Ctc},
      {.name = "warprnnt",
       .params = {Data("input"), Input("label"), Input("input_lengths"), Input("label_lengths"),
                  Int("blank", 0), Float("fastemit_lambda", 0)},
       .results = {{"loss"}, {"warprnntgrad", Result::kScratch}},
       .pir = {{"warprnnt", {"input", "label", "input_lengths", "label_lengths"}}},
       .infer = [](Call& c) { c.Out({c.In("input", 4)[0]}); },
       .define = Transducer},
  };
}

}  // namespace pdesc::ops
