#include "ops/call.h"

#include <algorithm>

#include <glog/logging.h>

#include "desc/var_type.h"
#include "ops/term.h"

namespace pdesc::ops {
namespace {

constexpr size_t kMostDims = 32;

// So that a rule can add and multiply two of them.
int64_t Bounded(const Number& number) {
  const std::optional<int64_t> integer = number.whole().fixed();
  if (!integer) throw CannotTell();
  return std::clamp<int64_t>(*integer, -INT32_MAX, INT32_MAX);
}

}  // namespace

Call::Call(const OpDef& def, Args given)
    : args(def.params.size()), outputs(def.results.size()), def_(&def) {
  for (auto&& [name, arg] : Args(std::move(given))) (*this)[name] = std::move(arg);
}

size_t Call::IndexOf(std::string_view name) const {
  const Param* param = def_->Find(name);
  CHECK(param) << def_->name << " has no " << name;
  return static_cast<size_t>(param - def_->params.data());
}

size_t Call::ResultIndex(std::string_view name) const {
  size_t index = 0;
  while (index < def_->results.size() && def_->results[index].name != name) ++index;
  CHECK(index < def_->results.size()) << def_->name << " has no " << name;
  return index;
}

const Arg& Call::At(size_t index) const {
  return args[index].is_given() ? args[index] : def_->params[index].fallback;
}

const Operand* Call::Tensor(std::string_view name) const {
  const Operands& tensors = (*this)[name].tensors;
  if (tensors.empty()) throw CannotTell();
  return tensors[0];
}

const Dims& Call::DimsOf(const Operand* tensor) {
  if (!tensor->fact.dims) throw CannotTell();
  return *tensor->fact.dims;
}

const Dims& Call::In(std::string_view name, size_t rank) const {
  const Dims& dims = In(name);
  Require(dims.size() == rank, "its ", name, " must have rank ", rank);
  return dims;
}

Numbers Call::Values(std::string_view name) const {
  const Arg& arg = (*this)[name];
  if (!arg.is_given()) throw CannotTell();
  if (arg.is_constant) return arg.numbers;
  Numbers values;
  for (const Operand* tensor : arg.tensors) {
    const bool is_one = arg.in_pieces || !IsListType(def_->Find(name)->type);
    const Numbers elements = is_one && !def_->Find(name)->is_tensor() && !tensor->fact.elements
                                 ? Numbers{Number::Unknown()}
                                 : ElementsOf(tensor);
    values.insert(values.end(), elements.begin(), elements.end());
  }
  return values;
}

Numbers Call::Values(std::string_view name, size_t count) const {
  const Arg& arg = (*this)[name];
  const bool untold = arg.is_run_time() && !arg.in_pieces && !arg.tensors[0]->fact.elements;
  Numbers values = untold ? Numbers(count) : Values(name);
  if (untold) std::generate(values.begin(), values.end(), Number::Unknown);
  Require(values.size() == count, "its ", name, " must have length ", count);
  return values;
}

Ints Call::Integers(std::string_view name) const {
  const Arg& arg = (*this)[name];
  const Numbers from_tensors = arg.is_constant ? Numbers() : Values(name);
  Ints integers;
  integers.reserve(arg.numbers.size());
  for (const Number& number : arg.is_constant ? arg.numbers : from_tensors)
    integers.push_back(Bounded(number));
  return integers;
}

Number Call::Value(std::string_view name) const {
  const Arg& arg = (*this)[name];
  return arg.is_constant && arg.numbers.size() == 1 ? arg.numbers[0] : Values(name, 1)[0];
}

int64_t Call::Int(std::string_view name) const { return Bounded(Value(name)); }

double Call::Real(std::string_view name) const {
  const Number number = Value(name);
  if (!number.is_known()) throw CannotTell();
  return number.real();
}

const std::string& Call::Text(std::string_view name) const {
  const Arg& arg = (*this)[name];
  if (arg.words.empty()) throw CannotTell();
  return arg.words[0];
}

DataType Call::Type() const {
  return outputs[0].empty() || def_->results[0].type ? KernelType() : outputs[0][0]->fact.type;
}

DataType Call::KernelType() const {
  if (def_->type) return def_->type(*this);
  for (size_t i = 0; i < args.size(); ++i) {
    if (def_->params[i].kind == Param::kData && !args[i].tensors.empty())
      return args[i].tensors[0]->fact.type;
  }
  return proto::VarType::FP32;
}

std::optional<size_t> Call::DeclaredRank(std::string_view result) const {
  const Operands& tensors = Outputs(result);
  const auto* tensor =
      tensors.empty() || !tensors[0]->declared ? nullptr : TensorOf(*tensors[0]->declared);
  return tensor ? std::optional<size_t>(tensor->dims_size()) : std::nullopt;
}

void Call::Infer() {
  facts.assign(outputs.size(), {});
  (def_->infer ? def_->infer : InferByDefinition)(*this);
}

void Call::Out(Dims dims, std::optional<Numbers> elements) {
  Set(def_->results[0].name, std::move(dims), std::move(elements));
}

void Call::Set(std::string_view result, Dims dims, std::optional<Numbers> elements) {
  Require(dims.size() <= kMostDims, "its result has too many dimensions");
  for (const Dim& dim : dims) {
    const int64_t size = dim.fixed().value_or(0);
    Require(size >= 0 && size <= kLargestSize, "its result would have an impossible size");
  }
  const size_t index = ResultIndex(result);
  const std::optional<DataType> own = def_->results[index].type;
  const DataType type = own ? *own : Type();
  if (elements && (std::ssize(*elements) > kMostElements || Product(dims) != std::ssize(*elements)))
    elements.reset();
  for (size_t i = 0; elements && i < elements->size(); ++i)
    (*elements)[i] = (*elements)[i].As(type);
  facts[index].push_back({type, std::move(dims), std::move(elements)});
}

void Call::Become(std::string_view name, Args new_args) {
  Call other(name, std::move(new_args));
  other.outputs[0] = outputs[0];
  other.source = source;
  *this = std::move(other);
}

size_t Axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  Require(axis >= -count && axis < count, "there is no axis ", axis);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Dim Agree(const Dim& a, const Dim& b, std::string_view why) {
  if (a == b) return a;
  Require(!(a - b).fixed(), why);
  return b.fixed() ? b : a;
}

Dims Broadcast(Dims a, Dims b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t i = 0; i < a.size(); ++i) {
    if (b[i] == 1 || a[i] == b[i]) continue;
    Require(a[i] == 1 || !a[i].fixed() || !b[i].fixed(), "the shapes do not broadcast");
    // Of two unknown sizes, either may be 1.
    if (a[i] == 1 || !a[i].fixed()) a[i] = a[i] == 1 || b[i].fixed() ? b[i] : Max(a[i], b[i]);
  }
  return a;
}

Dim AsSize(const Number& number) {
  const Dim size = number.whole();
  return size.IsFromSizes() ? size : Dim::Size();
}

Dims AsSizes(const Numbers& numbers) {
  Dims dims(numbers.size());
  std::transform(numbers.begin(), numbers.end(), dims.begin(), AsSize);
  return dims;
}

Numbers ElementsOf(const Operand* tensor) {
  if (tensor->fact.elements) return *tensor->fact.elements;
  const int64_t count = Product(Call::DimsOf(tensor)).declared();
  if (count < 0 || count > kMostElements) throw CannotTell();
  Numbers elements(static_cast<size_t>(count));
  std::generate(elements.begin(), elements.end(), Number::Unknown);
  return elements;
}

}  // namespace pdesc::ops
