#include "onnx/builder.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>

#include "onnx/fallbacks.h"
#include "onnx/operators.h"
#include "onnx/shortcuts.h"
#include "ops/term.h"

namespace pdesc::onnx {
namespace {

using ops::Call;
using ops::Refuse;
using proto::VarType;

template <typename T>
void AppendRaw(std::string& key, const T& value) {
  key.append(reinterpret_cast<const char*>(&value),
             sizeof(T));  // NOLINT(bugprone-sizeof-expression)
}

// Equal for operations that give the same.
std::string KeyOf(std::string_view type, const Tensors& inputs,
                  const ops::Onnx::Attributes& attributes, size_t results) {
  std::string key = Cat(type, " ", inputs.size(), " ", results, " ");
  for (const Tensor* input : inputs) AppendRaw(key, input);
  for (const auto& [name, attribute] : attributes) {
    key += Cat(" ", name, "=");
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_arithmetic_v<T>) {
            AppendRaw(key, value);
          } else if constexpr (std::is_same_v<T, std::string>) {
            key += value;
          } else {
            key += absl::StrJoin(value, ",");
          }
        },
        attribute);
  }
  return key;
}

bool IsSingle(const Fact& fact) { return fact.dims == Dims() || fact.dims == Dims{1}; }

}  // namespace

Tensor* Builder::Given(Fact fact, bool is_sequence) {
  ElementType(fact.type);
  Tensor* tensor = model_.NewTensor(std::move(fact));
  tensor->is_sequence = is_sequence;
  return bound_[tensor] = tensor;
}

void Builder::StandIn(const Operand* result, bool is_sequence) {
  Tensor* tensor = bound_[result] = model_.NewTensor({result->fact.type});
  tensor->is_sequence = is_sequence;
  bound_[tensor] = tensor;
}

Tensor* Builder::TensorOf(const Operand* x) {
  if (const auto found = bound_.find(x); found != bound_.end()) return found->second;
  if (!ops::IsConstant(x)) Refuse("it reads a result that has no counterpart in ONNX");
  Tensor* tensor = bound_.at(Stored(ops::ArrayOf(x)));
  if (tensor->name.empty() && x->var) tensor->name = x->var->Name();
  return bound_[x] = tensor;
}

const ops::Operand* Builder::Stored(Array array) {
  Fact fact = Fact::Of(array.type, array.dims);
  Tensor* own = nullptr;
  Tensor** tensor = &own;
  if (array.size() <= kMostElements) {
    std::string bytes = array.Bytes();
    tensor = &constants_[Cat(array.type, ToString(array.dims), bytes)];
    array.data = Blob(std::move(bytes));
  }
  if (!*tensor) {
    fact.elements = ops::FewElements(array);
    *tensor = Given(std::move(fact));
    (*tensor)->array = std::make_shared<Array>(std::move(array));
  }
  return *tensor;
}

const ops::Operand* Builder::Shaped(const Operand* x, Dims dims) {
  if (ops::IsConstant(x)) return x;
  Tensor* tensor = TensorOf(x);
  Operand& handle = handles_.emplace_back(Operand{.fact = {x->fact.type, std::move(dims)}});
  if (handle.fact.dims && x->fact.elements &&
      Product(*handle.fact.dims) == std::ssize(*x->fact.elements))
    handle.fact.elements = x->fact.elements;
  bound_[&handle] = tensor;
  return &handle;
}

const ops::Operand* Builder::Uncast(const Operand* x) {
  const Operation* cast = TensorOf(x)->MadeBy("Cast");
  return cast && HoldsEvery(x->fact.type, cast->inputs[0]->fact.type) ? cast->inputs[0] : x;
}

bool Builder::IsZeros(const Operand* x) {
  const Tensor* tensor = TensorOf(x);
  if (const Operation* expand = tensor->MadeBy("Expand")) tensor = expand->inputs[0];
  return tensor->array && tensor->array->Bytes().find_first_not_of('\0') == std::string::npos;
}

void Builder::Give(const Operand* result, const Operand* value) {
  if (result == value) return;
  if (!TensorOf(value)->is_sequence) {
    value = Cast(value, result->fact.type);
    if (IsSingle(result->fact) && IsSingle(value->fact))
      value = WithRank(value, Call::DimsOf(result).size());
  }
  Tensor* tensor = bound_[result] = TensorOf(value);
  result->array = tensor->array;
  if (tensor->name.empty() && result->var) tensor->name = result->var->Name();
  if (!tensor->fact.dims && !result->fact.is_guess && tensor->producer &&
      tensor->producer->parent == body_)
    tensor->fact.dims = result->fact.dims;
}

const ops::Operand* Builder::ByRule(Call& call) {
  const ops::OnnxRule& rule = call.def().onnx;
  if (!rule) Refuse("ONNX has no operator for it");
  if (rule.function) return rule.function(call, *this);
  Operands inputs;
  for (const ops::Arg& arg : call.args)
    inputs.insert(inputs.end(), arg.tensors.begin(), arg.tensors.end());
  return Node(rule.type, std::move(inputs));
}

const ops::Operand* Builder::ByRuleOrFallback(const Call& call) {
  std::exception_ptr failure;
  // The first fallback gets further than the rule, and a higher opset is better advice than either.
  int weight = -1;
  const auto fail = [&](int more) {
    if (more > weight) weight = more, failure = std::current_exception();
  };
  const auto attempt = [&](absl::FunctionRef<const Operand*(Call&)> way) -> const Operand* {
    try {
      Call copy = call;
      return way(copy);
    } catch (const ops::NeedsOpset&) {
      fail(2);
    } catch (const ops::Decline&) {
      fail(failure ? 1 : 0);
    }
    return nullptr;
  };
  if (const Operand* value = attempt([&](Call& c) { return ByRule(c); })) return value;
  for (const Fallback* fallback : FallbacksFor(call)) {
    if (std::ranges::count(fallbacks_in_use_, fallback) > 0) continue;
    fallbacks_in_use_.push_back(fallback);
    const absl::Cleanup done = [&] { fallbacks_in_use_.pop_back(); };
    const Operand* value = attempt([&](Call& c) {
      const Operand* mended = fallback->mend(c, *this);
      return mended ? mended : ByRuleOrFallback(c);
    });
    if (value) return value;
  }
  const auto by_definition = [&](Call& c) { return ops::ByDefinition(c, *this); };
  if (const Operand* value = call.def().define ? attempt(by_definition) : nullptr) return value;
  std::rethrow_exception(failure);
}

const ops::Operand* Builder::Add(Call call) {
  Operand* fresh = nullptr;
  if (call.outputs[0].empty()) {
    try {
      call.Infer();
    } catch (const ops::CannotTell&) {
      call.facts[0] = {{call.def().results[0].type.value_or(call.Type())}};
    }
    if (call.def().name == "shape") call.facts[0][0].type = VarType::INT64;
    for (Fact& fact : call.facts[0])
      call.outputs[0].push_back(fresh = &handles_.emplace_back(Operand{.fact = std::move(fact)}));
  }
  const Operand* result = call.outputs[0][0];
  if (call.outputs[0].size() > 1 || (!ops::IsConstant(result) && !folder_.Fold(call)))
    Give(result, ByRuleOrFallback(call));
  if (fresh == result && result->array && !result->fact.elements)
    fresh->fact.elements = ops::FewElements(*result->array);
  return result;
}

ops::Operands Builder::Append(std::string_view type, Tensors inputs, Attributes attributes,
                              const std::vector<DataType>& results) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  Operation*& operation = operations_[KeyOf(type, inputs, attributes, results.size())];
  if (!operation || !operation->parent->is_open || type.starts_with("Random")) {
    Tensors outputs;
    for (const DataType result : results) outputs.push_back(Given({result}));
    operation = &model_.Append(*body_, type, std::move(inputs), std::move(outputs));
    operation->attributes = std::move(attributes);
  }
  return {operation->outputs.begin(), operation->outputs.end()};
}

ops::Operands Builder::Nodes(std::string_view name, Operands inputs, Attributes attributes,
                             size_t results) {
  const Operator& op = OperatorNamed(name);
  Need(op.since);
  const auto is_typed = [&](size_t i) {
    return inputs[i] && (op.typed_inputs >> std::min<size_t>(i, 31) & 1);
  };
  DataType own = VarType::BOOL;
  for (size_t i = 0; i < inputs.size(); ++i)
    own = is_typed(i) ? Promoted(own, inputs[i]->fact.type) : own;
  if ((name == "Max" || name == "Min") && IsIntegral(own) && opset() < op.integers_since)
    return {
        Node("Where", {Node(name == "Max" ? "Greater" : "Less", inputs), inputs[0], inputs[1]})};
  const DataType type = op.TypeFor(own, opset());
  if (!HoldsEvery(type, own))
    Warn(Cat("it is computed in float32, since ONNX Runtime has no ", name, " of float64"));
  Tensors tensors;
  for (size_t i = 0; i < inputs.size(); ++i) {
    tensors.push_back(inputs[i] ? TensorOf(is_typed(i) ? Cast(inputs[i], type) : inputs[i])
                                : nullptr);
    if (inputs[i] && tensors.back()->is_sequence) Refuse("it is given a tensor array");
  }
  std::vector<DataType> types(results, op.result.value_or(type));
  const bool gives_places = name == "TopK" || name == "MaxPool" || name == "Unique";
  if (gives_places) std::fill(types.begin() + 1, types.end(), VarType::INT64);
  if (name == "Cast") {
    types[0] = static_cast<DataType>(std::get<int64_t>(attributes[0].second));
    attributes[0].second = ElementType(types[0]);
  }
  if (const Operand* same = Shortcut(name, tensors, attributes, *this)) return {same};
  Operands outputs = Append(op.type, std::move(tensors), std::move(attributes), types);
  for (size_t i = 0; type != own && !op.result && i < (gives_places ? 1 : results); ++i)
    outputs[i] = Cast(outputs[i], own);
  return outputs;
}

const ops::Operand* Builder::OnSequence(std::string_view type, const Operands& inputs,
                                        DataType result, bool gives_sequence,
                                        Attributes attributes) {
  Need(14);  // From then on a sequence can pass through Identity, Loop and If.
  Tensors tensors;
  for (const Operand* input : inputs) tensors.push_back(TensorOf(input));
  if (!tensors.empty() && !tensors[0]->is_sequence) Refuse("it is not given a tensor array");
  Tensor* output = TensorOf(Append(type, std::move(tensors), std::move(attributes), {result})[0]);
  output->is_sequence = gives_sequence;
  return output;
}

// In Paddle a variable may change its type from one turn or branch to the other. In ONNX it cannot.
Tensor* Builder::OfOneType(const Operand* x, DataType type) {
  if (!AreAlike(x->fact.type, type))
    Refuse("a value in it may be ", DataTypeName(type), " or ", DataTypeName(x->fact.type));
  return TensorOf(TensorOf(x)->is_sequence ? x : Cast(x, type));
}

Body& Builder::InNewBody(absl::FunctionRef<void(Body&)> build) {
  Body& inner = model_.bodies.emplace_back();
  Body* outer = std::exchange(body_, &inner);
  inner.is_open = true;
  const absl::Cleanup leave = [&] { inner.is_open = false, body_ = outer; };
  build(inner);
  return inner;
}

ops::Operands Builder::AppendWithBodies(std::string_view type, Tensors inputs,
                                        std::vector<Body*> bodies, const Tensors& like) {
  Tensors outputs;
  for (const Tensor* one : like) outputs.push_back(Given({one->fact.type}, one->is_sequence));
  Operation& operation = model_.Append(*body_, type, std::move(inputs), outputs);
  for (Body* body : bodies) body->owner = &operation;
  operation.bodies = std::move(bodies);
  return {outputs.begin(), outputs.end()};
}

ops::Operands Builder::If(const Operand* condition, absl::FunctionRef<Operands(bool)> branch) {
  Tensor* truth = TensorOf(Cast(condition, VarType::BOOL));
  std::vector<Body*> bodies;
  for (const bool is_true : {true, false}) {
    bodies.push_back(&InNewBody([&](Body& body) {
      for (const Operand* value : branch(is_true)) {
        const size_t index = body.outputs.size();
        ops::Require(is_true || index < bodies[0]->outputs.size(), "its branches differ");
        body.outputs.push_back(is_true ? TensorOf(value)
                                       : OfOneType(value, bodies[0]->outputs[index]->fact.type));
      }
    }));
  }
  ops::Require(std::ranges::equal(bodies[0]->outputs, bodies[1]->outputs, {}, &Tensor::is_sequence,
                                  &Tensor::is_sequence),
               "its branches differ");
  return AppendWithBodies("If", {truth}, bodies, bodies[0]->outputs);
}

ops::Operands Builder::While(const Operand* condition, const Operands& initial,
                             const std::vector<Fact>& facts,
                             absl::FunctionRef<Operands(const Operands&)> turn) {
  const auto as_truth = [&](const Operand* x) {
    return TensorOf(WithRank(Cast(x, VarType::BOOL), 0));
  };

  Tensors inputs = {nullptr, as_truth(condition)};
  Tensors state;
  for (size_t i = 0; i < initial.size(); ++i) {
    inputs.push_back(OfOneType(initial[i], facts[i].type));
    state.push_back(Given({inputs.back()->fact.type, facts[i].dims}, inputs.back()->is_sequence));
  }
  Body& inner = InNewBody([&](Body& body) {
    body.inputs = {Given({VarType::INT64, Dims()}), Given({VarType::BOOL, Dims()})};
    body.inputs.insert(body.inputs.end(), state.begin(), state.end());
    for (Tensor* input : body.inputs) input->input_of = &body;
    const Operands next = turn({state.begin(), state.end()});
    ops::Require(next.size() == 1 + state.size(), "its state changes in length");
    body.outputs = {as_truth(next[0])};
    for (size_t i = 0; i < state.size(); ++i)
      body.outputs.push_back(OfOneType(next[1 + i], facts[i].type));
  });
  Operands last = AppendWithBodies("Loop", std::move(inputs), {&inner}, state);
  for (size_t i = 0; i < last.size(); ++i) {
    if (!state[i]->is_sequence && facts[i].dims) last[i] = Shaped(last[i], *facts[i].dims);
  }
  return last;
}

}  // namespace pdesc::onnx
