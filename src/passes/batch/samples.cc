#include "passes/batch/samples.h"

#include <numeric>

#include "graph/spelling.h"
#include "ops/composites/algebra.h"
#include "ops/families/arithmetic.h"
#include "ops/families/layout.h"
#include "passes/batch/kinds.h"

namespace pdesc {
namespace {

using ops::Call;
using ops::Operand;
using proto::VarType;

[[noreturn]] void Mixes(std::string_view how) { throw MixesSamples{{std::string(how)}}; }

// As the model runs: the facts are those of the old batch.
const Operand* RunTimeSize(const Operand* x, size_t axis, int64_t unit, ops::Emit& emit) {
  const auto at = static_cast<int64_t>(axis);
  const Operand* size = emit.Cast(emit.Slice(emit.ShapeOf(x), 0, at, at + 1), VarType::INT32);
  return unit == 1 ? size
                   : emit.Binary("elementwise_floordiv", size, emit.Filled(unit, VarType::INT32));
}

// How many axes a broadcast operand lacks at its front.
int64_t LeadOf(const Call& c, std::string_view operand) {
  return std::ssize(Call::DimsOf(c.outputs[0][0])) - std::ssize(c.In(operand)) -
         ops::AxesLackedBy(c, operand);
}

}  // namespace

// One op that reads samples, or their number.
class Samples::Step {
 public:
  Step(Samples& samples, const Call& call)
      : samples_(samples), c_(call), wide_(call), name_(call.def().name) {
    for (size_t i = 0; i < c_.args.size(); ++i) {
      for (const Operand*& tensor : wide_.args[i].tensors) {
        if (samples.AxisOf(tensor)) batched_.push_back(tensor);
        if (!samples.HoldsTheirNumber(tensor)) continue;
        tensor = &samples.counts_.at(tensor);
        counted_.push_back(c_.def().params[i].name);
      }
    }
  }

  Rewrite Run() && {
    if (batched_.empty()) return counted_.empty() ? nullptr : (FromTheirNumber(), nullptr);
    const bool takes_sizes = name_.starts_with("reshape") || name_ == "expand_v2";
    if (!counted_.empty() && !takes_sizes) Mixes("it depends on the number of samples");
    if (name_ == "prior_box") return nullptr;
    if (name_ == "shape") return TakeShape(), nullptr;
    const auto names_them = [&](const Operand* x) { return samples_.NamesThem(x); };
    const auto indices = std::ranges::count_if(batched_, names_them);
    Give(indices > 0 ? FollowIndex(indices == 1) : Follow());
    return std::move(rewrite_);
  }

 private:
  const Operand* First() const { return c_.args[0].tensors[0]; }
  const Dims& In() const { return Call::DimsOf(First()); }
  const Dims& Out() const { return Call::DimsOf(c_.outputs[0][0]); }
  Dim Widened(const Dim& size) const {
    return FloorDiv(size, samples_.batch_) * samples_.any_batch_;
  }

  // That of the first operand, which alone may have samples.
  size_t OnlyAxis() const {
    if (batched_ != ops::Operands{First()})
      ops::Refuse("it has samples in an operand that all of them use");
    return *samples_.AxisOf(First());
  }

  void Give(size_t axis) {
    const auto is_read = [](const Operand* x) { return static_cast<const Value*>(x)->is_read; };
    if (c_.Takes("keep_top_k") && (!c_.def().results.back().name.ends_with("RoisNum") ||
                                   std::ranges::none_of(c_.outputs.back(), is_read)))
      ops::Refuse("the number of boxes of each sample is not used, so none could be told apart");
    for (size_t i = 0; i < c_.outputs.size(); ++i) {
      // The places that an NMS gives count through the whole batch.
      const std::string_view result = c_.def().results[i].name;
      const bool follows =
          i == 0 || result == "Indices" || result == "State" || result.ends_with("RoisNum") ||
          (result == "Scores" && name_ == "yolo_box") || (result == "Mask" && name_ != "dropout");
      for (const Operand* output : c_.outputs[i]) {
        if (!follows && !is_read(output)) continue;
        if (!follows) ops::Refuse("its result ", result, " is used");
        if (i == 0) ops::Axis(static_cast<int64_t>(axis), Call::DimsOf(output).size());
        samples_.axes_[output] = axis;
      }
    }
  }

  size_t Follow() {
    switch (AxisUseOf(c_)) {
      case AxisUse::kEachElement:
        return OnlyAxis();
      case AxisUse::kBroadcasts:
        return LineUp({{"X", LeadOf(c_, "X")}, {"Y", LeadOf(c_, "Y")}}, true);
      case AxisUse::kOfOneShape:
        return LineUpAlike([](const ops::Param&) { return true; });
      case AxisUse::kEachImage:
        if (LineUpAlike(GoesWithTheFirst) != 0) Mixes("it works along the axis of the samples");
        return 0;
      case AxisUse::kAlongAxes:
        return BesideAxes(LineUpAlike(GoesWithTheFirst), AxesUsedBy(c_));
      case AxisUse::kUnknown:
        break;
    }
    if (name_.starts_with("transpose")) return Transposed();
    if (name_.starts_with("reshape")) return Reshaped();
    if (name_.starts_with("squeeze")) return Squeezed();
    if (name_.starts_with("unsqueeze")) return Past(OnlyAxis(), ops::InsertedAxes(c_));
    if (name_.starts_with("flatten")) return Flattened();
    if (name_.starts_with("matmul") || name_ == "bmm") return Multiplied();
    if (name_ == "einsum") return Contracted();
    if (name_ == "stack")
      return Past(LineUpAlike(GoesWithTheFirst),
                  {static_cast<int64_t>(ops::Axis(c_.Int("axis"), Out().size()))});
    if (name_ == "gather" || name_ == "index_select") return Gathered();
    if (name_ == "expand_v2" || name_ == "tile" || name_ == "expand") return Expanded();
    if (name_ == "rnn") return Recurrent();
    if (name_ == "set_value") return Assigned();
    if (name_ == "fill_constant_batch_size_like" &&
        ops::Axis(c_.Int("input_dim_idx"), In().size()) == OnlyAxis())
      return ops::Axis(c_.Int("output_dim_idx"), Out().size());
    if (name_ == "box_coder" && batched_ == c_["TargetBox"].tensors &&
        samples_.AxisOf(batched_[0]) == 0 && c_.Int("axis") == 0)
      return 0;
    if (name_ == "mean") Mixes("it works along the axis of the samples");
    ops::Refuse("there is no rule for what it does with a batch");
  }

  // A DETR picks from each sample by gather_nd, with pairs of the sample's place and another.
  size_t FollowIndex(bool is_only_index) {
    const auto is = [&](const Operand* x, Naming naming) {
      return is_only_index && samples_.NamesThem(x) && samples_.indices_.at(x) == naming;
    };
    if (name_ == "gather_nd" && is(c_.Tensor("Index"), Naming::kFirstOfLastAxis) &&
        samples_.AxisOf(First()) == 0 && In()[0] == samples_.batch_)
      return *samples_.AxisOf(c_.Tensor("Index"));
    const bool pairs = name_ == "stack" && ops::Axis(c_.Int("axis"), Out().size()) == In().size();
    const bool moves = name_.starts_with("unsqueeze") || name_.starts_with("reshape") ||
                       name_ == "tile" || name_ == "expand_v2";
    if (!is(First(), Naming::kAll) || (!pairs && !moves))
      ops::Refuse("it depends on the place of a sample in the batch");
    samples_.indices_[c_.outputs[0][0]] = pairs ? Naming::kFirstOfLastAxis : Naming::kAll;
    return Follow();
  }

  bool CountsThem() const {
    const auto holds = [&](const char* name, const Dim& size) {
      return wide_.Tensor(name)->fact.elements == Numbers{Number(size)};
    };
    return name_ == "range" && holds("Start", 0) && holds("Step", 1) &&
           holds("End", samples_.any_batch_);
  }

  void TakeShape() {
    const Operand* result = c_.outputs[0][0];
    Operand& wide = samples_.counts_[result] = *result;
    if (!wide.fact.elements) throw ops::CannotTell();
    Number& size = wide.fact.elements->at(OnlyAxis());
    size = Widened(size.whole());
  }

  // It gives other sizes, the places of the samples, or copies of one thing for each.
  void FromTheirNumber() {
    if (CountsThem()) return samples_.indices_[c_.outputs[0][0]] = Naming::kAll, Give(0);
    wide_.Infer();
    const bool repeats = (name_ == "fill_constant" || name_ == "expand_v2" || name_ == "tile") &&
                         (counted_.back() == "shape" || counted_.back() == "repeat_times") &&
                         counted_.front() == counted_.back();
    for (size_t i = 0; i < c_.outputs[0].size() && i < wide_.facts[0].size(); ++i) {
      const Operand* result = c_.outputs[0][i];
      const Fact& fact = wide_.facts[0][i];
      const Dims& old = Call::DimsOf(result);
      if (fact.elements && result->fact.elements &&
          fact.elements->size() == result->fact.elements->size()) {
        if (fact.elements != result->fact.elements)
          (samples_.counts_[result] = *result).fact.elements = fact.elements;
        continue;
      }
      const size_t axis =
          fact.dims ? std::ranges::mismatch(old, *fact.dims).in1 - old.begin() : old.size();
      Dims wanted = old;
      if (axis < old.size()) wanted[axis] = Widened(old[axis]);
      if (!repeats || axis == old.size() || wanted != fact.dims)
        ops::Refuse("it depends on the number of samples");
      samples_.axes_[result] = axis;
    }
    if (wide_.facts[0].size() != c_.outputs[0].size()) throw ops::CannotTell();
  }

  // Takes operands, each with the place of its first axis among some others, and gives that of the
  // samples there. One without samples is repeated for each, unless it `broadcasts`.
  size_t LineUp(const std::vector<std::pair<std::string_view, int64_t>>& operands,
                bool broadcasts) {
    const Operand* lead = nullptr;
    int64_t place = 0;
    size_t seen = 0;
    const auto size_of = [&](const Operand* x) { return Call::DimsOf(x)[*samples_.AxisOf(x)]; };
    for (const auto& [name, offset] : operands) {
      for (const Operand* x : c_[name].tensors) {
        if (!samples_.AxisOf(x)) continue;
        const int64_t own = static_cast<int64_t>(*samples_.AxisOf(x)) + offset;
        if (lead && own != place) Mixes("its operands have their samples along different axes");
        if (lead && broadcasts && size_of(x) != size_of(lead) &&
            (size_of(x).fixed() || size_of(lead).fixed()))
          ops::Refuse("its operands have different numbers of rows for each sample");
        lead = x, place = own, ++seen;
      }
    }
    if (seen != batched_.size()) ops::Refuse("it has samples in an operand that all of them use");
    absl::flat_hash_map<const Operand*, size_t> lacking;
    for (const auto& [name, offset] : operands) {
      for (const Operand* x : c_[name].tensors) {
        const Dims& dims = Call::DimsOf(x);
        const int64_t axis = place - offset;
        const bool has_axis = axis >= 0 && axis < std::ssize(dims);
        if (samples_.AxisOf(x) || (broadcasts && (!has_axis || dims[axis] == 1))) continue;
        if (!has_axis || samples_.batch_ != 1 || !size_of(lead).fixed() ||
            (broadcasts && dims[axis] != size_of(lead)))
          ops::Refuse("an operand that does not come from the inputs has the size of the batch");
        lacking[x] = axis;
      }
    }
    if (lacking.empty()) return place;
    rewrite_ = [=, axis = *samples_.AxisOf(lead), unit = size_of(lead).declared()](
                   Call& c, ops::Emit& emit) {
      const Operand* count = RunTimeSize(lead, axis, unit, emit);
      for (const auto& operand : operands) {
        for (const Operand*& x : c[operand.first].tensors)
          x = lacking.contains(x) ? RepeatedAlong(x, lacking.at(x), count, emit) : x;
      }
      return nullptr;
    };
    return place;
  }

  size_t LineUpAlike(bool (*is_among)(const ops::Param&)) {
    std::vector<std::pair<std::string_view, int64_t>> operands;
    for (const ops::Param& param : c_.def().params) {
      if (param.is_tensor() && is_among(param)) operands.emplace_back(param.name, 0);
    }
    return LineUp(operands, false);
  }

  size_t BesideAxes(size_t axis, Ints used) const {
    if (std::ranges::count(used, axis) > 0) Mixes("it works along the axis of the samples");
    if (c_.Takes("decrease_axis")) used = c_.Integers("decrease_axis");
    const auto is_before = [&](int64_t other) { return ops::Axis(other, In().size()) < axis; };
    return Out().size() < In().size() ? axis - std::ranges::count_if(used, is_before) : axis;
  }

  // `inserted` are places in the result, in order.
  static size_t Past(size_t axis, const Ints& inserted) {
    for (const int64_t place : inserted) axis += std::cmp_less_equal(place, axis);
    return axis;
  }

  size_t Transposed() const {
    const Ints order = c_.Integers("axis");
    const auto is_it = [&](int64_t axis) { return ops::Axis(axis, order.size()) == OnlyAxis(); };
    return std::ranges::find_if(order, is_it) - order.begin();
  }

  size_t Flattened() const {
    const size_t axis = OnlyAxis();
    const bool is_range = c_.Takes("start_axis");
    const size_t cut = ops::Axis(c_.Int(is_range ? "start_axis" : "axis"), In().size() + !is_range);
    const size_t last = is_range ? ops::Axis(c_.Int("stop_axis"), In().size()) : In().size();
    if (is_range && (axis < cut || axis > last)) return axis < cut ? axis : axis - (last - cut);
    if (Product(In(), axis < cut ? 0 : cut, axis) != 1) ops::Refuse("it interleaves the samples");
    return is_range ? cut : axis >= cut;
  }

  size_t Squeezed() {
    const size_t axis = OnlyAxis();
    const Ints named = c_.Integers("axes");
    size_t before = 0;
    bool is_named = named.empty();
    for (const int64_t one : named) {
      const size_t other = ops::Axis(one, In().size());
      is_named |= other == axis;
      before += other < axis && In()[other].fixed().value_or(1) == 1;
    }
    return is_named ? Reshaped() : axis - before;
  }

  // The samples stay in one run each, so they are along the axis that has as much before it.
  size_t PlaceAfterReshape(size_t axis, const Numbers& old, const Numbers& wide) const {
    std::optional<size_t> found;
    for (size_t i = 0; i < Out().size(); ++i) {
      const Dim& size = Out()[i];
      if (Product(Out(), 0, i) != Product(In(), 0, axis) ||
          FloorDiv(size, samples_.batch_) * samples_.batch_ != size)
        continue;
      if (!old.empty() && old[i] != wide[i]) return i;
      if (!found || (i == axis && size == In()[axis])) found = i;
    }
    if (!found) ops::Refuse("it interleaves the samples, or leaves no axis for them");
    return *found;
  }

  size_t Reshaped() {
    const size_t axis = OnlyAxis();
    const bool has_shape = c_.Takes("shape");
    const Numbers old = has_shape ? c_.Values("shape", Out().size()) : Numbers();
    const Numbers wide = has_shape ? wide_.Values("shape", Out().size()) : Numbers();
    const size_t place = PlaceAfterReshape(axis, old, wide);
    const auto is_right = [&](size_t i) {
      if (i != place)
        return (counted_.empty() || old[i] == wide[i]) && (i != axis || old[i] != Number(0));
      return old[i] == Number(-1) || (old[i] == Number(0) && i == axis)
                 ? counted_.empty() || old[i] == wide[i]
                 : wide[i] == Number(Widened(Out()[i]));
    };
    if (has_shape && std::ranges::all_of(ops::AxesFrom(0, Out().size()), is_right)) return place;

    // Nothing stands for a size that is taken as the model runs.
    std::vector<std::optional<int64_t>> shape(Out().size());
    for (size_t i = 0; i < shape.size(); ++i) {
      const bool stays = i < In().size() && In()[i] == Out()[i] && (i == axis) == (i == place);
      if (i != place && Out()[i].fixed()) {
        shape[i] = Out()[i].fixed();
      } else if (stays) {
        shape[i] = 0;
      } else if (i != place && (!has_shape || old[i] == Number(-1) || !is_right(i))) {
        shape[i] = -1;
      }
    }
    if (std::ranges::count(shape, -1) == 0 && !shape[place]) shape[place] = -1;
    if (std::ranges::count(shape, -1) > 1 ||
        (!shape[place] && !(In()[axis].fixed() && Out()[place].fixed())))
      ops::Refuse("its sizes cannot be written for any batch");
    rewrite_ = [=, unit = In()[axis].declared(), rows = Out()[place].declared()](Call& c,
                                                                                 ops::Emit& emit) {
      return ReshapedTo(c, shape, emit, [&](size_t i) {
        if (i != place) return PieceOfShape(c, i, emit);
        const Operand* count = RunTimeSize(c.Tensor(), axis, unit / std::gcd(unit, rows), emit);
        return emit.Times(count, emit.Filled(rows / std::gcd(unit, rows), VarType::INT32));
      });
    };
    return place;
  }

  static const Operand* PieceOfShape(const Call& c, size_t i, ops::Emit& emit) {
    const ops::Arg& shape = c["shape"];
    const auto at = static_cast<int64_t>(i);
    const Operand* piece =
        shape.in_pieces ? shape.tensors[i] : emit.Slice(shape.tensors.at(0), 0, at, at + 1);
    return emit.Reshape(emit.Cast(piece, VarType::INT32), {1});
  }

  static const Operand* ReshapedTo(const Call& c, const std::vector<std::optional<int64_t>>& shape,
                                   ops::Emit& emit,
                                   absl::FunctionRef<const Operand*(size_t)> computed,
                                   std::string_view op = "reshape2") {
    const bool is_constant = std::ranges::count(shape, std::optional<int64_t>()) == 0;
    Ints sizes;
    ops::Operands pieces;
    for (const std::optional<int64_t>& size : shape) {
      sizes.push_back(size.value_or(0));
      if (!is_constant)
        pieces.push_back(size ? emit.Filled(*size, VarType::INT32) : computed(pieces.size()));
    }
    return emit.Op(
        op, {{"X", c.Tensor()}, {"shape", is_constant ? ops::Arg(sizes) : ops::Arg(pieces)}});
  }

  size_t Expanded() {
    const size_t axis = OnlyAxis();
    const size_t place = axis + Out().size() - In().size();
    if (Out()[place] != In()[axis]) ops::Refuse("it repeats along the axis of the samples");
    if (name_ != "expand_v2") return place;
    const Numbers old = c_.Values("shape", Out().size());
    const Numbers wide = wide_.Values("shape", Out().size());
    std::vector<std::optional<int64_t>> shape;
    for (size_t i = 0; i < old.size(); ++i) {
      if (i != place && !counted_.empty() && old[i] != wide[i])
        Mixes("it depends on the number of samples");
      shape.push_back(i == place ? -1 : old[i].exact());
    }
    if (wide[place] == Number(-1) || wide[place] == Number(Widened(Out()[place]))) return place;
    rewrite_ = [shape](Call& c, ops::Emit& emit) {
      return ReshapedTo(
          c, shape, emit, [&](size_t i) { return PieceOfShape(c, i, emit); }, "expand_v2");
    };
    return place;
  }

  size_t Multiplied() {
    const int64_t rank = std::ssize(Out());
    const int64_t left = std::ssize(In());
    const int64_t right = std::ssize(c_.In("Y"));
    if (left < 2 || right < 2) {
      if (left < 2 || c_.Takes("alpha") || c_.Flag("trans_x"))
        ops::Refuse("it multiplies a vector, or a transpose by one");
      return BesideAxes(OnlyAxis(), {left - 1});
    }
    const auto is_in_matrix = [&](const Operand* x) {
      return *samples_.AxisOf(x) + 2 >= Call::DimsOf(x).size();
    };
    if (std::ranges::none_of(batched_, is_in_matrix))
      return LineUp({{"X", rank - left}, {"Y", rank - right}}, name_ != "bmm");
    const bool is_left = batched_[0] == First();
    const char* flag = c_.Takes("alpha") ? (is_left ? "transpose_X" : "transpose_Y")
                       : is_left         ? "trans_x"
                                         : "trans_y";
    const bool is_last = *samples_.AxisOf(batched_[0]) + 1 == Call::DimsOf(batched_[0]).size();
    if (batched_.size() > 1 || (is_last != (c_.Takes(flag) && c_.Flag(flag))) == is_left)
      Mixes("it multiplies along the axis of the samples");
    return rank - (is_left ? 2 : 1);
  }

  // The samples have one letter, which the result has too, and no operand without samples.
  size_t Contracted() const {
    const ops::Subscripts labels = ops::SubscriptsOf(c_);
    const ops::Operands& all = c_["Operands"].tensors;
    const size_t axis = *samples_.AxisOf(batched_[0]);
    const char letter = labels.operands[std::ranges::find(all, batched_[0]) - all.begin()][axis];
    for (size_t i = 0; i < all.size(); ++i) {
      const size_t place = labels.operands[i].find(letter);
      if (place != samples_.AxisOf(all[i]).value_or(std::string::npos) ||
          (place != std::string::npos &&
           Call::DimsOf(all[i])[place] != Call::DimsOf(batched_[0])[axis]))
        ops::Refuse("its operands do not line up at the samples");
    }
    if (labels.result.find(letter) == std::string::npos)
      Mixes("it multiplies along the axis of the samples");
    return labels.result.find(letter);
  }

  size_t Gathered() const {
    const size_t along = ops::Axis(c_.Int(c_.Takes("dim") ? "dim" : "axis"), In().size());
    if (batched_ == c_["Index"].tensors && *samples_.AxisOf(batched_[0]) == 0) return along;
    const size_t axis = OnlyAxis();
    if (axis == along) Mixes("it picks along the axis of the samples");
    return axis < along ? axis : axis + Out().size() - In().size();
  }

  // The value is lined up with the slice at their ends, and has the same samples or serves all.
  size_t Assigned() const {
    const std::optional<size_t> axis = samples_.AxisOf(First());
    const Operand* value = c_.Has("ValueTensor") ? c_.Tensor("ValueTensor") : nullptr;
    const std::optional<size_t> own = samples_.AxisOf(value);
    if (!axis || batched_.size() > (own ? 2U : 1U) || !c_.Integers("none_axes").empty())
      ops::Refuse("it adds axes, or has samples only in its value or its bounds");
    const auto is_at = [&](int64_t other) { return ops::Axis(other, In().size()) == *axis; };
    const auto is_after = [&](int64_t other) { return ops::Axis(other, In().size()) > *axis; };
    if (std::ranges::any_of(c_.Integers("axes"), is_at))
      Mixes("it works along the axis of the samples");
    const Dims dims = value ? Call::DimsOf(value) : ops::AsSizes(c_.Values("shape"));
    const int64_t place = std::ssize(dims) - std::ssize(In()) + static_cast<int64_t>(*axis) +
                          std::ranges::count_if(c_.Integers("decrease_axes"), is_after);
    if (own ? std::cmp_not_equal(*own, place) || dims[*own] != In()[*axis]
            : place >= 0 && (place >= std::ssize(dims) || dims[place] != 1))
      ops::Refuse("its value does not line up with the samples");
    return *axis;
  }

  size_t Recurrent() {
    if (LineUp({{"Input", 0}, {"PreState", 0}, {"SequenceLength", 1}}, false) != 1)
      Mixes("it runs along the axis of the samples");
    return 1;
  }

  Samples& samples_;
  const Call& c_;
  Call wide_;  // With the sizes of any batch.
  const std::string_view name_;
  ops::Operands batched_;
  ops::Words counted_;  // The arguments that hold the number of samples.
  Rewrite rewrite_;
};

std::optional<size_t> Samples::AxisOf(const Operand* tensor) const {
  const auto found = axes_.find(tensor);
  return found == axes_.end() ? std::nullopt : std::optional(found->second);
}

Samples::Rewrite Samples::Follow(const Node& node) {
  const auto reads_batch = [&](const Node& reader) {
    return std::ranges::any_of(reader.operands, [&](const Use& use) {
      return std::ranges::any_of(TensorsOf(use),
                                 [&](const Value* x) { return AxisOf(x) || HoldsTheirNumber(x); });
    });
  };
  for (std::vector<const Node*> stack = {&node}; node.role >= Role::kBranch && !stack.empty();) {
    const Node& inner = *stack.back();
    stack.pop_back();
    if (reads_batch(inner)) ops::Refuse("samples are not followed through a loop or a branch");
    for (const Region* region : inner.regions)
      stack.insert(stack.end(), region->nodes.begin(), region->nodes.end());
  }
  if (!reads_batch(node)) return nullptr;
  Rewrite rewrite;
  if (node.role == Role::kCompute) {
    if (!node.def) ops::Refuse("there is no rule for what it does with a batch");
    Departures departures;
    const Call call = CallOf(node, &departures);
    if (!departures.empty()) ops::Refuse(departures[0].why);
    if (!node.mismatch.empty() || call.outputs[0].empty())
      ops::Refuse("it does not take the old batch: ", node.mismatch);
    rewrite = Step(*this, call).Run();
  }
  // What is taken out of a vector, or is overwritten, is another name for something.
  for (const Use& use : node.results) {
    const Value* source =
        use.value && use.value->sources.size() == 1 ? use.value->sources[0] : nullptr;
    if (const std::optional<size_t> axis = AxisOf(source)) axes_[use.value] = *axis;
    if (HoldsTheirNumber(source)) counts_[use.value] = counts_.at(source);
    if (NamesThem(source)) indices_.emplace(use.value, Naming(indices_.at(source)));
  }
  return rewrite;
}

const Operand* RepeatedAlong(const Operand* x, size_t axis, const Operand* times, ops::Emit& emit) {
  ops::Operands counts(Call::DimsOf(x).size(), emit.Filled(1, VarType::INT32));
  counts[axis] = times;
  return emit.Op("tile", {{"X", x}, {"repeat_times", counts}});
}

}  // namespace pdesc
