// Recurrent layers, and ops on sequences. Before Paddle 2 a batch of sequences was one tensor of
// all their steps, so how many sequences it holds depends on the data.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void RnnShape(Shapes& s) {
  const Dims x = s.In("Input", 3);
  Agree(x[2], s.Int("input_size", x[2]), "the input size does not match");
  s.Out({x[0], x[1], Times(s.Int("hidden_size"), s.Flag("is_bidirec") ? 2 : 1)});
  for (const Known& state : s.Inputs("PreState")) {
    if (state.dims) s.Set("State", *state.dims);
  }
  int64_t per_step = 0;
  for (const Known& weight : s.Inputs("WeightList")) {
    if (weight.dims && weight.dims->size() == 2) per_step = Plus(per_step, Product(*weight.dims));
  }
  s.Cost({x[0], x[1], per_step});
}

// The input holds the gates of each step, already projected.
void GatedShape(Shapes& s) {
  const Dims x = s.In("Input", 2);
  const Dims weight = s.In("Weight", 2);
  Agree(x[1], weight[1], "the input does not match the weight");
  s.Set("BatchGate", x);
  for (const char* slot :
       {"Hidden", "Cell", "BatchHidden", "BatchResetHiddenPrev", "BatchCellPreAct"})
    s.Set(slot, {x[0], weight[0]});
  s.Cost({x[0], Product(weight)});
}

void SequencePoolShape(Shapes& s) {
  for (const char* slot : {"Out", "MaxIndex"}) s.Set(slot, Joined({kUnknown}, Part(s.In(), 1)));
}

void CrfDecodingShape(Shapes& s) {
  const Dims emission = s.In("Emission");
  s.Set("ViterbiPath", {emission.at(0), s.Has("Length") ? emission.at(1) : 1});
}

// The path is as long as the longest sequence.
void ViterbiShape(Shapes& s) {
  const int64_t batch = s.In("Input", 3)[0];
  s.Set("Scores", {batch});
  s.Set("Path", {batch, kUnknown});
}

}  // namespace

std::vector<OpSpec> SequenceOps() {
  return {
      {.pir = "rnn",
       .legacy = "rnn",
       .operands = {In("Input"), List("PreState"), List("WeightList"), Optional("SequenceLength"),
                    Dropped()},
       .results = {"Out", "DropoutState", "State", "Reserve"},
       .attrs = {Same("dropout_prob", FLOAT), Same("is_bidirec", BOOLEAN), Same("input_size", INT),
                 Same("hidden_size", INT), Same("num_layers", INT), Same("mode", STRING),
                 Same("seed", INT), Same("is_test", BOOLEAN)},
       .shape = RnnShape,
       .lower = [](Lowering& l) { l.CastInput("SequenceLength", VarType::INT32); }},
      {.legacy = "lstm",
       .operands = {In("Input"), In("Weight")},
       .results = {"Hidden", "Cell"},
       .shape = GatedShape},
      {.legacy = "gru",
       .operands = {In("Input"), In("Weight")},
       .results = {"Hidden"},
       .shape = GatedShape},
      {.legacy = "sequence_pool", .shape = SequencePoolShape},
      {.legacy = "crf_decoding",
       .operands = {In("Emission")},
       .results = {"ViterbiPath"},
       .shape = CrfDecodingShape},
      {.legacy = "viterbi_decode",
       .operands = {In("Input")},
       .results = {"Scores", "Path"},
       .shape = ViterbiShape},
  };
}

}  // namespace pdesc::ops
