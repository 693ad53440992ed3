#include "ops/fold.h"

#include <algorithm>
#include <deque>

#include "ops/term.h"

namespace pdesc::ops {
namespace {

// A result may be larger than its operands only up to this. Past it, the op is the smaller thing.
constexpr int64_t kMostNewBytes = 1 << 20;

// Works a definition out, op by op, or cannot tell.
class Evaluator final : public Emit {
 public:
  explicit Evaluator(const Folder& folder) : folder_(folder) {}

  const Operand* Add(Call call) override {
    if (call.outputs[0].empty())
      call.Infer(), call.outputs[0] = {Temporary("", call.facts[0].at(0))};
    if (!IsConstant(call.outputs[0][0]) && !folder_.Fold(call)) throw CannotTell();
    return call.outputs[0][0];
  }
  const Operand* Temporary(std::string_view, Fact fact) override {
    return &tensors_.emplace_back(Operand{.fact = std::move(fact)});
  }
  void Give(const Operand* result, const Operand* value) override {
    if (result->fact.dims != value->fact.dims || result->fact.type != value->fact.type)
      throw CannotTell();
    result->array = std::make_shared<Array>(ArrayOf(value));
  }
  Operands If(const Operand*, absl::FunctionRef<Operands(bool)>) override { throw CannotTell(); }
  Operands While(const Operand*, const Operands&, const std::vector<Fact>&,
                 absl::FunctionRef<Operands(const Operands&)>) override {
    throw CannotTell();
  }

 private:
  Folder folder_;  // A copy, since what is between is freed.
  std::deque<Operand> tensors_;
};

// A runtime looks for the ops that quantise, so they stay.
bool FoldsByDefinition(const Call& c) {
  const std::string_view name = c.def().name;
  return c.def().define && name.find("quantize") == std::string::npos &&
         !name.starts_with("moving_average");
}

Array Evaluated(Call call, const Operand* (*in_steps)(Call&, Emit&), const Folder& folder) {
  Evaluator evaluator(folder);
  return ArrayOf(in_steps(call, evaluator));
}

}  // namespace

bool IsConstant(const Operand* tensor) {
  const Fact& fact = tensor->fact;
  return tensor->array || (fact.elements && fact.dims && IsReal(fact.type) &&
                           Product(*fact.dims) == std::ssize(*fact.elements) &&
                           std::ranges::all_of(*fact.elements, &Number::is_known));
}

Array ArrayOf(const Operand* tensor) {
  if (tensor->array) return *tensor->array;
  if (!IsConstant(tensor)) throw CannotTell();
  const Numbers elements = ElementsOf(tensor);
  std::optional<Array> array = Array::Of(tensor->fact.type, Declared(Call::DimsOf(tensor)),
                                         [&](int64_t i) { return elements[i]; });
  if (!array) throw CannotTell();
  return *std::move(array);
}

std::optional<Numbers> FewElements(const Array& array) {
  if (array.size() > kMostElements || !IsReal(array.type)) return std::nullopt;
  const Elements elements(array);
  Numbers numbers;
  for (int64_t i = 0; i < array.size(); ++i) numbers.push_back(elements[i]);
  return numbers;
}

bool Folder::Fold(const Call& c, const Operand* (*in_steps)(Call&, Emit&)) {
  if (!in_steps && FoldsByDefinition(c)) in_steps = ByDefinition;
  if (c.def().fold ? c.outputs[0].size() != 1 : c.outputs[0].empty() || !in_steps) return false;
  const Operand* result = c.outputs[0][0];
  int64_t given = 0;
  for (const Arg& arg : c.args) {
    for (const Operand* tensor : arg.tensors) {
      if (!IsConstant(tensor)) return false;
      given += tensor->array ? static_cast<int64_t>(tensor->array->data.size()) : 0;
    }
  }
  const std::optional<int64_t> bytes =
      result->fact.dims ? ByteSize(result->fact.type, Declared(*result->fact.dims)) : std::nullopt;
  const bool holds_nothing = c.def().fold == SameOrder || (c.def().name.starts_with("transpose") &&
                                                           given > kMostBytesMovedAtOnce);
  const int64_t cost = holds_nothing ? 0 : std::max(bytes.value_or(0), given);
  if (!bytes || *bytes > std::max(given, kMostNewBytes) || cost > bytes_left_) return false;
  try {
    const Array array = c.def().fold ? c.def().fold(c) : Evaluated(c, in_steps, *this);
    if (array.type != result->fact.type || std::cmp_not_equal(array.data.size(), *bytes))
      return false;
    result->array = std::make_shared<Array>(array.Reshaped(ResultShape(c)));
  } catch (const Decline&) {
    return false;
  }
  bytes_left_ -= cost * std::ssize(c.outputs[0]);
  return true;
}

Ints ResultShape(const Call& c) { return Declared(Call::DimsOf(c.outputs[0][0])); }

Array Generated(const Call& c, absl::FunctionRef<Number(int64_t)> element) {
  std::optional<Array> array = Array::Of(c.outputs[0][0]->fact.type, ResultShape(c), element);
  if (!array) throw CannotTell();
  return *std::move(array);
}

Array Mapped(const Call& c, const std::vector<Array>& arrays,
             absl::FunctionRef<Number(const Numbers&)> element) {
  const Ints shape = ResultShape(c);
  const Dims dims(shape.begin(), shape.end());
  std::vector<Elements> all;
  for (const Array& array : arrays) {
    if (Broadcast({array.dims.begin(), array.dims.end()}, dims) != dims) throw CannotTell();
    all.emplace_back(array.BroadcastTo(shape));
  }
  Numbers place(arrays.size());
  return Generated(c, [&](int64_t i) {
    for (size_t k = 0; k < all.size(); ++k) place[k] = all[k][i];
    return element(place);
  });
}

Array SameOrder(const Call& c) { return ArrayOf(c.Tensor()); }

}  // namespace pdesc::ops
