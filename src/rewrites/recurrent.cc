// A recurrent layer as a loop over its steps.

#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

using ops::Operands;

// One layer in one direction. Each tensor of a step is [1, batch, size].
class Pass {
 public:
  Pass(const Call& rnn, size_t index, Emit& emit)
      : rnn_(rnn),
        emit_(emit),
        index_(index),
        mode_(rnn.Text("mode")),
        hidden_(rnn.Int("hidden_size")) {}

  // Gives the last states, and then the outputs of all steps. If those are not `wanted`, a tensor
  // of their shape stands in: a runtime may trip over a growing tensor that nothing reads.
  Operands Run(const Operand* input, bool backwards, bool wanted) {
    const Operand* projected = Projected(input, 0);
    const Operand* steps = emit_.SizeOf(input, 0);
    const Operand* lengths =
        rnn_.Has("SequenceLength")
            ? emit_.Reshape(emit_.Cast(rnn_.Tensor("SequenceLength"), VarType::FP32), {1, -1, 1})
            : nullptr;
    const Operand* zero = emit_.Filled(0);
    Operands state = {emit_.Binary("less_than", zero, steps), zero};
    const auto at = static_cast<int64_t>(index_);
    for (const Operand* all : rnn_["PreState"].tensors)
      state.push_back(emit_.Slice(all, 0, at, at + 1));
    const std::ptrdiff_t end = std::ssize(state);
    if (wanted)
      state.push_back(state[2]);  // The outputs grow from a row that is dropped afterwards.
    state = emit_.Loop(state, wanted, [&](const Operands& old) {
      const Operand* done = emit_.Scale(old[1], 1, 1);
      const Operand* step = backwards ? emit_.Minus(steps, done) : old[1];
      Operands next = {emit_.Binary("less_than", done, steps), done};
      const Operands fresh =
          Cell(emit_.Gather(projected, 0, step), {old.begin() + 2, old.begin() + end});
      const Operand* live =
          lengths ? emit_.Cast(emit_.Clip(emit_.Minus(lengths, step), 0, 1), rnn_.Type()) : nullptr;
      for (size_t i = 0; i < fresh.size(); ++i)
        next.push_back(live ? Mixed(live, fresh[i], old[2 + i]) : fresh[i]);
      if (!wanted) return next;
      const Operand* row = live ? emit_.Times(fresh[0], live) : fresh[0];
      next.push_back(
          emit_.Concat(backwards ? Operands{row, old.back()} : Operands{old.back(), row}, 0));
      return next;
    });
    if (wanted) {
      state.back() = emit_.Slice(state.back(), 0, backwards ? 0 : 1, backwards ? -1 : INT32_MAX);
    } else {
      state.push_back(Gate(projected, 0));
    }
    return {state.begin() + 2, state.end()};
  }

 private:
  // `side` is 0 for the input and 1 for the hidden state. All matrices come before all biases.
  const Operand* Projected(const Operand* x, size_t side) {
    const Operands& weights = rnn_["WeightList"].tensors;
    const size_t at = 2 * index_ + side;
    const Operand* product =
        emit_.Op("matmul_v2", {{"X", x}, {"Y", weights[at]}, {"trans_y", true}});
    return emit_.Plus(product, weights[weights.size() / 2 + at]);
  }

  const Operand* Gate(const Operand* all, int64_t index) {
    return emit_.Slice(all, 2, index * hidden_, (index + 1) * hidden_);
  }

  const Operand* Mixed(const Operand* share, const Operand* a, const Operand* b) {
    const Operand* first = emit_.Times(a, share);
    return emit_.Plus(first, emit_.Times(b, emit_.Scale(share, -1, 1)));
  }

  Operands Cell(const Operand* input, const Operands& state) {
    const Operand* hidden = Projected(state[0], 1);
    const Operand* sum = emit_.Plus(input, hidden);
    if (mode_.starts_with("RNN")) return {emit_.Unary(mode_ == "RNN_RELU" ? "relu" : "tanh", sum)};
    const Operand* open = emit_.Unary("sigmoid", sum);
    if (mode_ == "GRU") {
      const Operand* reset = Gate(open, 0);
      const Operand* recalled = emit_.Times(reset, Gate(hidden, 2));
      const Operand* candidate = emit_.Unary("tanh", emit_.Plus(Gate(input, 2), recalled));
      return {Mixed(Gate(open, 1), state[0], candidate)};
    }
    const Operand* candidate = emit_.Unary("tanh", Gate(sum, 2));
    const Operand* kept = emit_.Times(Gate(open, 1), state[1]);
    const Operand* cell = emit_.Plus(kept, emit_.Times(Gate(open, 0), candidate));
    const Operand* squashed = emit_.Unary("tanh", cell);
    return {emit_.Times(Gate(open, 3), squashed), cell};
  }

  const Call& rnn_;
  Emit& emit_;
  size_t index_;
  std::string mode_;
  int64_t hidden_;
};

const Operand* RnnAsLoop(Call& c, Emit& emit) {
  const size_t directions = c.Flag("is_bidirec") ? 2 : 1;
  const size_t passes = c["WeightList"].tensors.size() / 4;
  const size_t states = c.Text("mode") == "LSTM" ? 2 : 1;
  ops::Require(std::cmp_equal(passes, c.Int("num_layers") * static_cast<int64_t>(directions)) &&
                   passes > 0 && c["PreState"].tensors.size() == states,
               "its weights and states do not fit its layers");
  if (!c.Flag("is_test") && c.Real("dropout_prob") != 0) ops::Refuse("it is in training mode");
  const Operand* x = c.Tensor("Input");
  std::vector<Operands> last(states);
  for (size_t first = 0; first < passes; first += directions) {
    const bool wanted =
        first + directions < passes || static_cast<const Value*>(c.outputs[0][0])->is_read;
    Operands outputs;
    for (size_t way = 0; way < directions; ++way) {
      const Operands results = Pass(c, first + way, emit).Run(x, way == 1, wanted);
      for (size_t i = 0; i < states; ++i) last[i].push_back(results[i]);
      outputs.push_back(results.back());
    }
    x = directions == 1 ? outputs[0] : emit.Concat(outputs, 2);
  }
  for (size_t i = 0; i < std::min(states, c.Outputs("State").size()); ++i) {
    if (static_cast<const Value*>(c.Outputs("State")[i])->is_read)
      emit.Into(c.Outputs("State")[i], Call("concat", {{"X", last[i]}}));
  }
  return x;
}

bool HasStateThatIsRead(const Node&, const Call& c) {
  return std::ranges::any_of(
      c.Outputs("State"), [](const Operand* x) { return static_cast<const Value*>(x)->is_read; });
}

}  // namespace

Group Recurrent() {
  return {.mends = {{"rnn-as-loop", {"rnn"}, RnnAsLoop}},
          .tests = {{"has-state-that-is-read", {"rnn"}, HasStateThatIsRead}}};
}

}  // namespace pdesc::rewrites
