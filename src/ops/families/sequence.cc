// Recurrent layers, and ops on sequences. Before Paddle 2 a batch of sequences was one tensor of
// all their steps, so how many sequences it holds depends on the data.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void InferRnn(Call& c) {
  const Dims& x = c.In("Input", 3);
  if (c.Has("input_size")) Agree(x[2], c.Int("input_size"), "the input size does not match");
  c.Out({x[0], x[1], c.Int("hidden_size") * (c.Flag("is_bidirec") ? 2 : 1)});
  for (const Operand* state : c["PreState"].tensors) c.Set("State", Call::DimsOf(state));
  Dim per_step = 0;
  for (const Operand* weight : c["WeightList"].tensors) {
    const std::optional<Dims>& dims = weight->fact.dims;
    if (dims && dims->size() == 2) per_step = per_step + Product(*dims);
  }
  c.Cost({x[0], x[1], per_step});
}

// The input holds the gates of each step, already projected.
void InferGated(Call& c) {
  const Dims& x = c.In("Input", 2);
  const Dims& weight = c.In("Weight", 2);
  Agree(x[1], weight[1], "the input does not match the weight");
  for (const Result& result : c.def().results)
    c.Set(result.name, result.name == "BatchGate" ? x : Dims{x[0], weight[0]});
  c.Cost({x[0], Product(weight)});
}

void InferSequencePool(Call& c) {
  const Dims dims = Joined({Dim::Size()}, Part(c.In(), 1));
  for (const char* result : {"Out", "MaxIndex"}) c.Set(result, dims);
}

void InferCrfDecoding(Call& c) {
  const Dims& emission = c.In("Emission", c.Has("Length") ? 3 : 2);
  c.Out({emission[0], c.Has("Length") ? emission[1] : 1});
}

// The path is as long as the longest sequence.
void InferViterbi(Call& c) {
  const Dim& batch = c.In("Input", 3)[0];
  c.Set("Scores", {batch});
  c.Set("Path", {batch, Dim::Size()});
}

Param Gate(std::string_view name, const char* fallback) {
  return Text(name, fallback).OneOf({"sigmoid", "tanh", "relu", "identity"});
}

}  // namespace

std::vector<OpDef> SequenceOps() {
  return {
      {.name = "rnn",
       .params = {Data("Input"), Input("PreState").With(Param::kList),
                  Input("WeightList").With(Param::kList), Maybe("SequenceLength"),
                  Maybe("DropoutStateIn").With(Param::kPirOnly), Float("dropout_prob", 0),
                  Flag("is_bidirec", false), Int("input_size", 10), Int("hidden_size", 100),
                  Int("num_layers", 1),
                  Text("mode", "RNN_TANH").OneOf({"LSTM", "GRU", "RNN_TANH", "RNN_RELU"}),
                  Int("seed", 0), Flag("is_test", false)},
       .results = {{"Out"},
                   {"DropoutState", Result::kScratch, VarType::UINT8},
                   {"State", Result::kList},
                   {"Reserve", Result::kScratch, VarType::UINT8}},
       .pir = {{"rnn", {"Input", "PreState", "WeightList", "SequenceLength", "DropoutStateIn"}}},
       .infer = InferRnn,
       .finish = [](Call& c, Emit& emit) { emit.CastAll(c["SequenceLength"], VarType::INT32); }},
      {.name = "lstm",
       .params = {Data("Input"), Data("Weight"), Input("Bias"), Maybe("H0"), Maybe("C0"),
                  Flag("use_peepholes", true), Flag("is_reverse", false), Flag("is_test", false),
                  Gate("gate_activation", "sigmoid"), Gate("cell_activation", "tanh"),
                  Gate("candidate_activation", "tanh")},
       .results = {{"Hidden"}, {"Cell"}, {"BatchGate"}, {"BatchCellPreAct"}},
       .infer = InferGated},
      {.name = "gru",
       .params = {Data("Input"), Data("Weight"), Maybe("Bias"), Maybe("H0"),
                  Gate("activation", "tanh"), Gate("gate_activation", "sigmoid"),
                  Flag("is_reverse", false), Flag("origin_mode", false)},
       .results = {{"Hidden"}, {"BatchGate"}, {"BatchResetHiddenPrev"}, {"BatchHidden"}},
       .infer = InferGated},
      {.name = "sequence_pool",
       .params =
           {Data(),
            Text("pooltype", "AVERAGE").OneOf({"AVERAGE", "SUM", "SQRT", "LAST", "FIRST", "MAX"}),
            Float("pad_value", 0)},
       .results = {{"Out"}, {"MaxIndex", 0, VarType::INT32}},
       .infer = InferSequencePool},
      {.name = "crf_decoding",
       .params = {Data("Emission"), Input("Transition"), Maybe("Label"), Maybe("Length")},
       .results = {{"ViterbiPath", 0, VarType::INT64}},
       .infer = InferCrfDecoding},
      {.name = "viterbi_decode",
       .params = {Data("Input"), Input("Transition"), Input("Length"),
                  Flag("include_bos_eos_tag", true)},
       .results = {{"Scores"}, {"Path", 0, VarType::INT64}},
       .infer = InferViterbi},
  };
}

}  // namespace pdesc::ops
