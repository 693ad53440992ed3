#include "ops/term.h"

#include <algorithm>
#include <deque>

#include "ops/fold.h"
#include "support/arithmetic.h"

namespace pdesc::ops {
namespace {

using proto::VarType;

// Constants, if all of them are known.
Arg SizesArg(const Terms& sizes) {
  Numbers known;
  for (const Term& size : sizes) {
    const std::optional<Numbers>& elements = size.get()->fact.elements;
    if (!elements || elements->size() != 1 || !(*elements)[0].is_known()) return sizes;
    known.push_back((*elements)[0]);
  }
  return known;
}

Terms TermsOf(const Operands& tensors, Emit& emit) {
  Terms terms;
  for (const Operand* tensor : tensors) terms.emplace_back(tensor, emit);
  return terms;
}

Term Scaled(const Term& x, double factor, double bias) {
  if (factor == 1 && bias == 0) return x;
  return {x.emit().Scale(x.get(), factor, bias), x.emit()};
}

// Follows the facts through ops, and writes none.
class Tracer final : public Emit {
 public:
  const Operand* Add(Call call) override {
    call.Infer();
    if (const int64_t so_far = cost.value_or(0); call.cost)
      cost = std::min(so_far, *call.cost) < 0 ? -1 : CheckedSum(so_far, *call.cost).value_or(-1);
    return Temporary("", call.facts[0][0]);
  }
  const Operand* Temporary(std::string_view, Fact fact) override {
    return &tensors_.emplace_back(Operand{.fact = std::move(fact)});
  }
  void Give(const Operand*, const Operand*) override {}
  Operands If(const Operand*, absl::FunctionRef<Operands(bool)>) override { throw CannotTell(); }
  Operands While(const Operand*, const Operands&, const std::vector<Fact>& facts,
                 absl::FunctionRef<Operands(const Operands&)>) override {
    Operands last;
    for (const Fact& fact : facts) last.push_back(Temporary("", fact));
    return last;
  }

  std::optional<int64_t> cost;

 private:
  std::deque<Operand> tensors_;
};

std::vector<Operands> Defined(const Call& call, Emit& emit, bool wants_all) {
  const auto is_complex = [](const Operand* x) { return IsComplex(x->fact.type); };
  for (const Arg& arg : call.args) {
    if (std::ranges::any_of(arg.tensors, is_complex)) Refuse("it is complex");
  }
  Defining defining(call, emit, wants_all);
  const Term first = call.def().define(defining);
  if (defining.made[0].empty()) defining.made[0] = {first.get()};
  return std::move(defining.made);
}

}  // namespace

Arg::Arg(const Term& term) : Arg(term.get()) {}
Arg::Arg(const Terms& terms) : Arg(TensorsOf(terms)) {}

int64_t Term::Fixed(int64_t axis) const {
  const int64_t size = dims()[Axis(axis)].declared();
  if (size < 0) Refuse("the size of its input is not fixed");
  return size;
}

Term Term::Apply(std::string_view op, Args others) const {
  others.emplace_back("X", tensor_);
  return Then(emit_->Op(op, std::move(others)));
}

// Arithmetic on sizes that are known adds only its result.
Term Term::With(std::string_view op, const Term& y) const {
  Call call(op, {{"X", tensor_}, {"Y", y}});
  const auto is_known_size = [](const Operand* x) {
    return x->fact.type == VarType::INT32 && x->fact.dims == Dims{1} && IsConstant(x);
  };
  if (is_known_size(tensor_) && is_known_size(y.get())) {
    call.Infer();
    const std::optional<Numbers>& result = call.facts[0][0].elements;
    if (result && (*result)[0].is_known()) return Then(emit_->Filled((*result)[0], type()));
  }
  return Then(emit_->Add(std::move(call)));
}

Term Term::Reduce(std::string_view op, const Ints& axes, bool keep) const {
  if (axes.empty()) return *this;
  Ints from_front = axes;
  for (int64_t& axis : from_front) axis = Axis(axis);
  return Apply(op, {{"dim", from_front}, {"keep_dim", keep}}).Cast(type());
}

Term Term::Beside(const Number& value) const {
  return tensor_->fact.dims && rank() > 0 ? Then(emit_->Filled(value, type())) : Like(value);
}

Arg Term::AsArg() const {
  const Arg known = SizesArg({*this});
  return known.is_constant ? known : Arg(tensor_);
}

Term Term::Size(int64_t axis) const {
  return Then(emit_->SizeOf(tensor_, static_cast<size_t>(Axis(axis)), VarType::INT32));
}

Terms Term::Sizes(int64_t begin, int64_t end) const {
  Terms sizes;
  for (int64_t axis = begin; axis < std::min(end, rank()); ++axis) sizes.push_back(Size(axis));
  return sizes;
}

Term Term::Slice(int64_t axis, Arg begin, Arg end) const {
  for (Arg* bound : {&begin, &end}) {
    if (bound->is_run_time()) *bound = SizesArg({Then(bound->tensors[0])});
  }
  return Then(emit_->Op(
      "slice", {{"Input", tensor_}, {"axes", Axis(axis)}, {"starts", begin}, {"ends", end}}));
}

Term Term::Gather(int64_t axis, const Term& index) const {
  axis = Axis(axis);
  const Term picked = Then(emit_->Gather(tensor_, axis, index.Flat().get()));
  if (index.rank() == 0) return picked.Squeeze({axis});
  return index.rank() == 1 ? picked
                           : picked.ToSizes(Sizes(0, axis) + index.Sizes() + Sizes(axis + 1));
}

Term Term::ToSizes(const Terms& sizes) const {
  return Apply("reshape2", {{"shape", SizesArg(sizes)}});
}

Term Term::Expand(const Terms& sizes) const {
  Require(std::ssize(sizes) >= rank(), "the shapes do not broadcast");
  if (sizes.empty()) return *this;
  return Unsqueeze(AxesFrom(0, sizes.size() - dims().size()))
      .Apply("expand_v2", {{"shape", SizesArg(sizes)}});
}

Term Term::Flatten(int64_t first, int64_t last) const {
  return Then(emit_->Flatten(tensor_, first, last));
}

Term Term::Squeeze(const Ints& axes) const {
  if (std::ranges::all_of(axes, [&](int64_t axis) { return dims()[Axis(axis)] == 1; }))
    return Then(emit_->Squeeze(tensor_, axes));
  Terms kept;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (std::ranges::none_of(axes, [&](int64_t one) { return Axis(one) == axis; }))
      kept.push_back(Size(axis));
  }
  return ToSizes(kept);
}

Term Term::Transpose(const Ints& order) const {
  return std::ranges::is_sorted(order) ? *this : Then(emit_->Transpose(tensor_, order));
}

Term Term::Move(int64_t from, int64_t to) const {
  Ints order = AxesFrom(0, dims().size());
  order.erase(order.begin() + Axis(from));
  order.insert(order.begin() + Axis(to), Axis(from));
  return Transpose(order);
}

Term Term::Along(int64_t axis, int64_t rank) const {
  return Unsqueeze(AxesFrom(1, static_cast<size_t>(rank - axis)));
}

Term operator+(const Term& x, const Term& y) { return x.With("elementwise_add", y); }
Term operator-(const Term& x, const Term& y) { return x.With("elementwise_sub", y); }
Term operator*(const Term& x, const Term& y) { return x.With("elementwise_mul", y); }
Term operator/(const Term& x, const Term& y) {
  return x.With(IsIntegral(x.type()) ? "elementwise_floordiv" : "elementwise_div", y);
}
Term operator+(const Term& x, const Number& y) {
  return IsIntegral(x.type()) && y != Number(0) ? x + x.Beside(y) : Scaled(x, 1, y.real());
}
Term operator-(const Term& x, const Number& y) { return x + Number(-y.real()); }
Term operator*(const Term& x, const Number& y) {
  return IsIntegral(x.type()) && y != Number(1) ? x * x.Beside(y) : Scaled(x, y.real(), 0);
}
Term operator/(const Term& x, const Number& y) { return y == Number(1) ? x : x / x.Beside(y); }
Term operator-(const Number& x, const Term& y) {
  return IsIntegral(y.type()) ? y.Beside(x) - y : Scaled(y, -1, x.real());
}
Term operator/(const Number& x, const Term& y) { return y.Beside(x) / y; }

Term Same(const Term& x, const Term& y) {
  return IsIntegral(x.type()) ? x.With("equal", y) : (x >= y) & (x <= y);
}

// Adding the others' zeros needs no sizes.
Terms Together(Terms terms) {
  Dims whole;
  for (const Term& term : terms) whole = Broadcast(whole, term.dims());
  const auto as_number = [](const Term& x) {
    return x.type() == VarType::BOOL ? x.Cast(VarType::FP32) : x;
  };
  const auto is_whole = [&](const Term& x) { return x.dims() == whole; };
  if (std::ranges::all_of(terms, is_whole)) return terms;
  const auto model = std::ranges::find_if(terms, is_whole);
  Term zeros = as_number(model == terms.end() ? terms[0] : *model).Like(0);
  for (size_t i = 1; model == terms.end() && i < terms.size(); ++i)
    zeros = zeros + as_number(terms[i]).Like(0).Cast(zeros.type());
  for (Term& term : terms) {
    if (is_whole(term)) continue;
    const Term number = as_number(term);
    const Term sum = zeros.Cast(number.type()) + number;
    term = term.type() == VarType::BOOL ? sum > 0 : sum;
  }
  return terms;
}

Term Choose(const Term& condition, const Term& if_true, const Term& if_false) {
  if (if_true.type() == VarType::BOOL) return (condition & if_true) | ((!condition) & if_false);
  const Terms all = Together({if_true, if_false, condition});
  return all[0].Apply("where", {{"Condition", all[2]}, {"Y", all[1]}});
}

Term Join(const Terms& parts, int64_t axis) {
  Require(!parts.empty(), "its result would be empty");
  Emit& emit = parts[0].emit();
  return parts.size() == 1 ? parts[0] : Term(emit.Concat(TensorsOf(parts), axis), emit);
}

Term Stack(const Terms& parts, int64_t axis) {
  Terms widened;
  for (const Term& part : parts) widened.push_back(part.Unsqueeze({axis}));
  return Join(widened, axis);
}

Term FromFront(const Term& places, const Term& size) {
  const Term narrow = places.Cast(VarType::INT32);
  return narrow.With("elementwise_mod", narrow.rank() == 0 ? size.Squeeze({0}) : size);
}

Terms operator+(Terms first, const Terms& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Operands TensorsOf(const Terms& terms) {
  Operands tensors;
  for (const Term& term : terms) tensors.push_back(term.get());
  return tensors;
}

Terms Repeat(const Terms& state, bool last_grows, absl::FunctionRef<Terms(const Terms&)> turn) {
  Emit& emit = state[0].emit();
  return TermsOf(
      emit.Loop(TensorsOf(state), last_grows,
                [&](const Operands& now) { return TensorsOf(turn(TermsOf(now, emit))); }),
      emit);
}

// The reach doubles with each step.
Term Scan(const Term& x, int64_t axis, absl::FunctionRef<Term(const Term&, const Term&)> combine) {
  axis = x.Axis(axis);
  const Term size = x.Size(axis);
  const auto step = [&](const Term& sofar, const Term& reach) {
    const Term earlier = size.Count() - reach;
    return Choose((earlier >= 0).Along(axis, x.rank()),
                  combine(sofar, sofar.Gather(axis, Max(earlier, 0))), sofar);
  };
  const Term one = size.Beside(1);
  if (!x.dims()[axis].fixed()) {
    return Repeat({one < size, one, x}, false, [&](const Terms& now) {
      const Term reach = now[1] * 2;
      return Terms{reach < size, reach, step(now[2], now[1])};
    })[2];
  }
  Term sofar = x;
  for (int64_t reach = 1; reach < x.Fixed(axis); reach *= 2)
    sofar = step(sofar, size.Beside(reach));
  return sofar;
}

Term LogShares(const Term& x) {
  const Term shifted = x - x.Reduce("reduce_max", {-1}, true);
  return shifted - shifted.Apply("exp").Reduce("reduce_sum", {-1}, true).Apply("log");
}

Term OneHot(const Term& labels, const Term& classes) {
  return Same(labels.Cast(VarType::INT32).Unsqueeze({labels.rank()}), classes.Count());
}

Term OneOfEachRow(const Term& rows, const Term& places) {
  return Choose(OneHot(places.Flat(), rows.Size(1)), rows, rows.Like(0))
      .Reduce("reduce_sum", {1}, true);
}

Terms Defining::List(std::string_view input) const {
  Tensor(input);
  return TermsOf((*this)[input].tensors, emit_);
}

Term Defining::Scalar(std::string_view name, DataType type) const {
  const Number known = Value(name).As(type);
  if (known.is_known()) return {emit_.Filled(known, type), emit_};
  return (*this)(name).Cast(type).Reshape({1});
}

Term Defining::Item(std::string_view name, size_t index, size_t count) const {
  const Number known = Values(name, count)[index];
  if (known.is_known()) return {emit_.Filled(known, VarType::INT32), emit_};
  const Term item = (*this)[name].in_pieces
                        ? List(name)[index]
                        : (*this)(name).Flat().At(0, static_cast<int64_t>(index));
  return item.Cast(VarType::INT32).Reshape({1});
}

Ints Defining::Several(std::string_view name, size_t count, int64_t least) const {
  Ints values = Integers(name);
  Require(values.size() == count, "its ", name, " must have length ", count);
  Require(std::ranges::all_of(values, [&](int64_t value) { return value >= least; }), "its ", name,
          " must be at least ", least);
  return values;
}

Term Defining::Op(std::string_view name, Args given) const {
  return {emit_.Op(name, std::move(given)), emit_};
}

Term Defining::As(std::string_view name, Args others) const {
  Call other(name, std::move(others));
  other.source = source;
  for (size_t i = 0; i < args.size(); ++i) {
    const std::string_view param = def().params[i].name;
    if (other.Takes(param) && !other.Has(param)) other[param] = At(i);
  }
  for (size_t i = 0; i < std::min(outputs.size(), other.outputs.size()); ++i) {
    if (i == 0 || def().results[i].name == other.def().results[i].name)
      other.outputs[i] = outputs[i];
  }
  return {emit_.Add(std::move(other)), emit_};
}

std::vector<Terms> Defining::Results(std::string_view name, Args given) const {
  Call call(name, std::move(given));
  call.Infer();
  std::vector<Terms> results;
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    for (const Fact& fact : call.facts[i]) call.outputs[i].push_back(emit_.Temporary(name, fact));
    results.push_back(TermsOf(call.outputs[i], emit_));
  }
  emit_.Add(std::move(call));
  return results;
}

Term Defining::Constant(DataType type, const Ints& shape, Numbers elements) const {
  return {emit_.Constant(type, shape, std::move(elements)), emit_};
}

Term Defining::Filled(const Terms& sizes, const Number& value, DataType type) const {
  return Op("fill_constant",
            {{"shape", SizesArg(sizes)}, {"value", Numbers{value}}, {"dtype", type}});
}

Term Defining::Give(std::string_view result, const Terms& values) {
  Require(!values.empty(), "it has no results");
  made[ResultIndex(result)] = TensorsOf(values);
  return values[0];
}

const Operand* ByDefinition(Call& call, Emit& emit) {
  const std::vector<Operands> made = Defined(call, emit, false);
  for (size_t i = 0; i < made.size(); ++i) {
    if (made[i].empty()) continue;
    Require(call.outputs[i].size() <= made[i].size(), "it has too many results");
    for (size_t k = i == 0 ? 1 : 0; k < call.outputs[i].size(); ++k)
      emit.Give(call.outputs[i][k], made[i][k]);
  }
  return made[0][0];
}

void InferByDefinition(Call& call) {
  Tracer tracer;
  std::vector<Operands> made;
  try {
    made = Defined(call, tracer, true);
  } catch (const Decline&) {
    throw CannotTell();  // The op may take what its definition does not.
  }
  call.cost = tracer.cost;
  for (size_t i = 0; i < made.size(); ++i) {
    for (const Operand* tensor : made[i])
      call.Set(call.def().results[i].name, Call::DimsOf(tensor), tensor->fact.elements);
  }
}

}  // namespace pdesc::ops
