// Recurrent layers, and ops on sequences. Before Paddle 2 a batch of sequences was one tensor of
// all their steps, so how many sequences it holds depends on the data.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void FinishRnn(Call& c, Emit& emit) {
  emit.CastAll(c["SequenceLength"], VarType::INT32);
  if (!c.Has("input_size") && c.In("Input", 3)[2].fixed())
    c["input_size"] = c.In("Input")[2].declared();
}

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

const Operand* NeedsLoD(Call&, Onnx&) { Refuse("it needs LoD, which ONNX does not have"); }

// The weights of one layer, as ONNX stacks them. `side` is 0 for the input and 1 for the state.
// Paddle has all matrices before all biases, and its gates in another order.
const Operand* LayerWeights(const Call& c, size_t layer, size_t side, bool is_bias, Onnx& o) {
  const Operands& all = c["WeightList"].tensors;
  const size_t directions = c.Flag("is_bidirec") ? 2 : 1;
  const int64_t hidden = c.Int("hidden_size");
  const Ints gates = c.Text("mode") == "LSTM"  ? Ints{0, 3, 1, 2}
                     : c.Text("mode") == "GRU" ? Ints{1, 0, 2}
                                               : Ints{0};
  Operands parts;
  for (size_t way = 0; way < directions; ++way) {
    const Operand* weight =
        all[(is_bias ? all.size() / 2 : 0) + 2 * (layer * directions + way) + side];
    for (const int64_t gate : gates)
      parts.push_back(o.Slice(weight, 0, gate * hidden, (gate + 1) * hidden));
  }
  Ints shape = {static_cast<int64_t>(directions), std::ssize(gates) * hidden};
  if (!is_bias) shape.push_back(-1);
  return o.Reshape(o.Concat(parts, 0), shape);
}

const Operand* RnnToOnnx(Call& c, Onnx& o) {
  const std::string& mode = c.Text("mode");
  const int64_t directions = c.Flag("is_bidirec") ? 2 : 1;
  const Operands& states = c["PreState"].tensors;
  Require(std::ssize(c["WeightList"].tensors) == 4 * directions * c.Int("num_layers") &&
              states.size() == (mode == "LSTM" ? 2 : 1),
          "its weights and states do not fit its layers");
  if (!c.Flag("is_test") && c.Real("dropout_prob") != 0) Refuse("it is in training mode");
  Onnx::Attributes attributes = {{"direction", directions == 2 ? "bidirectional" : "forward"},
                                 {"hidden_size", c.Int("hidden_size")}};
  if (mode == "GRU") attributes.emplace_back("linear_before_reset", 1);
  if (mode == "RNN_RELU")
    attributes.emplace_back("activations", std::vector<std::string>(directions, "Relu"));
  const Operand* x = c.Tensor("Input");
  std::vector<Operands> last(states.size());
  for (int64_t layer = 0; layer < c.Int("num_layers"); ++layer) {
    const auto weights = [&](size_t side, bool is_bias) {
      return LayerWeights(c, layer, side, is_bias, o);
    };
    Operands inputs = {
        x, weights(0, false), weights(1, false), o.Concat({weights(0, true), weights(1, true)}, 1),
        c.Has("SequenceLength") ? o.Cast(c.Tensor("SequenceLength"), VarType::INT32) : nullptr};
    for (const Operand* state : states) {
      // ONNX starts from zeros by itself.
      inputs.push_back(o.IsZeros(state)
                           ? nullptr
                           : o.Slice(state, 0, layer * directions, (layer + 1) * directions));
    }
    const Operands results =
        o.Nodes(mode.substr(0, mode.find('_')), inputs, attributes, 1 + states.size());
    for (size_t i = 0; i < states.size(); ++i) {
      // For a sequence of length 0 Paddle keeps the first state, and ONNX Runtime gives zeros.
      const Operand* first = inputs[4] ? inputs[5 + i] : nullptr;
      const Operand* is_empty =
          first ? o.Binary("equal", o.Reshape(inputs[4], {-1, 1}), o.Filled(0, VarType::INT32))
                : nullptr;
      last[i].push_back(first ? o.Where(is_empty, first, results[1 + i]) : results[1 + i]);
    }
    x = directions == 1 ? o.Along("Squeeze", results[0], 1)
                        : o.ToShape(o.Transpose(results[0], {0, 2, 1, 3}), {0, 0, -1});
  }
  for (size_t i = 0; i < std::min(last.size(), c.Outputs("State").size()); ++i)
    o.Give(c.Outputs("State")[i], o.Concat(last[i], 0));
  return x;
}

// The best score of each sequence, and its path, which is `steps` long and 0 past its end.
// `emission` is [batch, time, tags], and each of `start` and `stop` is a row.
Terms BestPaths(const Defining& d, const Term& emission, const Term& transition, const Term& start,
                const Term& stop, const Term& steps) {
  Require(emission.rank() == 3, "its scores must have rank 3");
  const auto at = [](const Term& all, int64_t axis, const Term& step) {
    return all.Gather(axis, step).Squeeze({axis});
  };
  const auto best_of = [](const Term& x, bool keep) {
    return x.Apply("arg_max", {{"axis", 1}, {"keepdims", keep}}).Cast(VarType::INT32);
  };
  const Term lengths = d("Length").Cast(VarType::INT32).Flat().Unsqueeze({1});
  const Term first = at(emission, 1, d.Whole(0)) + start;
  // Past the end of a sequence, each tag comes from itself.
  const Term selves = first.Like(0).Cast(VarType::INT32) + emission.Places(2);
  const Terms forward =
      Repeat({steps > 1, d.Whole(1), first, selves.Unsqueeze({0})}, true, [&](const Terms& now) {
        const Term all = now[2].Unsqueeze({2}) + transition;
        const Term is_live = lengths > now[1];
        const Term best = all.Reduce("reduce_max", {1}) + at(emission, 1, now[1]);
        const Term from = Choose(is_live, best_of(all, false), selves);
        const Term next = now[1] + 1;
        return Terms{next < steps, next, Choose(is_live, best, now[2]),
                     Join({now[3], from.Unsqueeze({0})}, 0)};
      });
  const Term totals = forward[2] + stop;
  const Term last = best_of(totals, true);
  const Terms backward =
      Repeat({steps > 1, steps - 1, last, last.Transpose({1, 0})}, true, [&](const Terms& now) {
        const Term tags =
            d.Op("take_along_axis",
                 {{"Input", at(forward[3], 0, now[1])}, {"Index", now[2]}, {"Axis", 1}});
        return Terms{now[1] > 1, now[1] - 1, tags, Join({tags.Transpose({1, 0}), now[3]}, 0)};
      });
  const Term path = backward[3].Transpose({1, 0}) * (lengths > steps.Count()).Cast(VarType::INT32);
  return {totals.Reduce("reduce_max", {1}), path.Cast(VarType::INT64)};
}

Term DefineViterbi(Defining& d) {
  const Term transition = d("Transition");
  const auto row = [&](int64_t index) {
    return d.Flag("include_bos_eos_tag") ? transition.At(0, index) : transition.Beside(0);
  };
  const Term longest = d("Length").Cast(VarType::INT32).Flat().Reduce("reduce_max", {0}, true);
  const Terms best = BestPaths(d, d("Input"), transition, row(-1), row(-2), longest);
  return d.Give("Path", {best[1]}), best[0];
}

Term DefineCrf(Defining& d) {
  if (!d.Has("Length")) Refuse("it needs LoD");
  if (d.Has("Label")) Refuse("it compares with labels");
  const Term all = d("Transition");
  return BestPaths(d, d("Emission"), all.Slice(0, 2, INT32_MAX), all.At(0, 0), all.At(0, 1),
                   d("Emission").Size(1))[1];
}

void RnnForPir(Call& c, Emit& emit) {
  emit.CastAll(c["SequenceLength"], VarType::INT32);
  c["DropoutStateIn"] = emit.Filled(0, VarType::UINT8);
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
       .finish = FinishRnn,
       .onnx = RnnToOnnx,
       .for_pir = RnnForPir},
      {.name = "lstm",
       .params = {Data("Input"), Data("Weight"), Input("Bias"), Maybe("H0"), Maybe("C0"),
                  Flag("use_peepholes", true), Flag("is_reverse", false), Flag("is_test", false),
                  Gate("gate_activation", "sigmoid"), Gate("cell_activation", "tanh"),
                  Gate("candidate_activation", "tanh")},
       .results = {{"Hidden"}, {"Cell"}, {"BatchGate"}, {"BatchCellPreAct"}},
       .infer = InferGated,
       .onnx = NeedsLoD},
      {.name = "gru",
       .params = {Data("Input"), Data("Weight"), Maybe("Bias"), Maybe("H0"),
                  Gate("activation", "tanh"), Gate("gate_activation", "sigmoid"),
                  Flag("is_reverse", false), Flag("origin_mode", false)},
       .results = {{"Hidden"}, {"BatchGate"}, {"BatchResetHiddenPrev"}, {"BatchHidden"}},
       .infer = InferGated,
       .onnx = NeedsLoD},
      {.name = "sequence_pool",
       .params =
           {Data(),
            Text("pooltype", "AVERAGE").OneOf({"AVERAGE", "SUM", "SQRT", "LAST", "FIRST", "MAX"}),
            Float("pad_value", 0)},
       .results = {{"Out"}, {"MaxIndex", 0, VarType::INT32}},
       .infer = InferSequencePool,
       .onnx = NeedsLoD},
      {.name = "crf_decoding",
       .params = {Data("Emission"), Input("Transition"), Maybe("Label"), Maybe("Length")},
       .results = {{"ViterbiPath", 0, VarType::INT64}},
       .infer = InferCrfDecoding,
       .define = DefineCrf},
      {.name = "viterbi_decode",
       .params = {Data("Input"), Input("Transition"), Input("Length"),
                  Flag("include_bos_eos_tag", true)},
       .results = {{"Scores"}, {"Path", 0, VarType::INT64}},
       .pir = {{"viterbi_decode", {"Input", "Transition", "Length"}}},
       .infer = InferViterbi,
       .define = DefineViterbi,
       .is_misdeclared = true},
  };
}

}  // namespace pdesc::ops
