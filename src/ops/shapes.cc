#include "ops/shapes.h"

#include <algorithm>
#include <cmath>

#include "desc/slots.h"
#include "pdesc/desc/block_desc.h"
#include "support/strings.h"

namespace pdesc::ops {
namespace {

constexpr size_t kMostDims = 32;
constexpr int64_t kLargestDim = int64_t{1} << 48;

// The elements of a tensor, known or not.
Numbers ElementsOf(const Known& tensor) {
  if (tensor.values) return *tensor.values;
  const std::optional<int64_t> count = tensor.dims ? ElementCount(*tensor.dims) : std::nullopt;
  if (!count || *count > static_cast<int64_t>(kMostValues)) throw CannotTell();
  return Numbers(*count, NAN);
}

}  // namespace

bool operator==(const Known& a, const Known& b) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return a.dims == b.dims && a.elements == b.elements &&
         a.values.has_value() == b.values.has_value() &&
         (!a.values ||
          std::equal(a.values->begin(), a.values->end(), b.values->begin(), b.values->end(), same));
}

Shapes::Shapes(const OpDesc& op, const OpSpec& spec, Lookup lookup)
    : op_(op), spec_(spec), lookup_(lookup), pir_(op.Type().starts_with("pd_op.")) {}

std::vector<Known> Shapes::InSlot(std::string_view own_slot) const {
  std::vector<Known> tensors;
  for (const std::string& name : InputsOf(op_, own_slot)) {
    const Known& known = lookup_(name);
    if (known.elements.empty()) tensors.push_back(known);
    tensors.insert(tensors.end(), known.elements.begin(), known.elements.end());
  }
  return tensors;
}

std::vector<Known> Shapes::Inputs(std::string_view slot) const {
  if (!pir_) return InSlot(slot);
  for (size_t i = 0; i < spec_.operands.size(); ++i) {
    if (spec_.operands[i].name == slot) return InSlot(std::to_string(i));
  }
  return {};
}

Known Shapes::Input(std::string_view slot) const {
  std::vector<Known> tensors = Inputs(slot);
  if (tensors.empty() || !tensors[0].dims) throw CannotTell();
  return std::move(tensors[0]);
}

Dims Shapes::In(std::string_view slot) const { return *Input(slot).dims; }

Dims Shapes::In(std::string_view slot, size_t rank) const {
  Dims dims = In(slot);
  if (dims.size() != rank)
    throw Mismatch{Cat("its ", slot, " must have ", Counted(rank, "dimension"))};
  return dims;
}

std::string_view Shapes::AttrName(std::string_view attr) const {
  for (const Attr& rule : spec_.attrs) {
    if (pir_ && rule.legacy == attr) return rule.pir;
  }
  return attr;
}

Numbers Shapes::Values(std::string_view attr) const {
  for (size_t i = 0; i < spec_.operands.size(); ++i) {
    const Operand& operand = spec_.operands[i];
    if (operand.form != Operand::Form::kFolded || operand.name != attr) continue;
    std::vector<Known> tensors = InSlot(pir_ ? std::to_string(i) : std::string(operand.list_slot));
    if (tensors.empty()) tensors = InSlot(operand.tensor_slot);
    Numbers values;
    for (const Known& tensor : tensors) {
      const Numbers elements = ElementsOf(tensor);
      values.insert(values.end(), elements.begin(), elements.end());
    }
    if (!tensors.empty()) return values;
  }
  const proto::OpDesc::Attr* stored = op_.FindAttr(AttrName(attr));
  if (stored && stored->type() == proto::VAR) return ElementsOf(lookup_(stored->var_name()));
  if (!stored || stored->type() != proto::VARS) return NumbersAttr(op_, AttrName(attr));
  Numbers values;
  for (const std::string& name : stored->vars_name())
    values.push_back(ElementsOf(lookup_(name)).at(0));
  return values;
}

Dims Shapes::Ints(std::string_view attr, Dims fallback) const {
  const Numbers values = Values(attr);
  if (std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); }))
    throw CannotTell();
  if (values.empty()) return fallback;
  Dims integers = ToIntegers(values);
  for (int64_t& integer : integers) integer = std::clamp(integer, -kLargestDim, kLargestDim);
  return integers;
}

int64_t Shapes::Int(std::string_view attr, int64_t fallback) const {
  return Ints(attr, {fallback})[0];
}

std::string Shapes::Text(std::string_view attr, std::string_view fallback) const {
  return StringAttr(op_, AttrName(attr), fallback);
}

std::string Shapes::ResultSlot(std::string_view slot) const {
  if (!pir_) return std::string(slot);
  return std::to_string(std::find(spec_.results.begin(), spec_.results.end(), slot) -
                        spec_.results.begin());
}

size_t Shapes::ResultCount(std::string_view slot) const {
  const NameList& names = OutputsOf(op_, ResultSlot(slot));
  return pir_ && !names.empty() ? lookup_(names[0]).elements.size() : names.size();
}

size_t Shapes::DeclaredRank(std::string_view slot) const {
  const NameList& names = OutputsOf(op_, ResultSlot(slot));
  const VarDesc* var =
      names.empty() || !op_.Block() ? nullptr : op_.Block()->FindVarRecursive(names[0]);
  return var ? var->Dims().size() : 0;
}

DataType Shapes::ResultType() const {
  const NameList& names = OutputsOf(op_, ResultSlot(spec_.results[0]));
  if (names.empty()) throw CannotTell();
  return lookup_(names[0]).type;
}

void Shapes::Set(std::string_view slot, Dims dims, std::optional<Numbers> values) {
  Require(dims.size() <= kMostDims, "its result has too many dimensions");
  for (const int64_t dim : dims)
    Require(dim >= kUnknown && dim <= kLargestDim, "its result would have an impossible size");
  if (values &&
      (values->size() > kMostValues || ElementCount(dims) != static_cast<int64_t>(values->size())))
    values.reset();
  results[ResultSlot(slot)].push_back({std::move(dims), std::move(values)});
}

void Shapes::Cost(std::initializer_list<int64_t> factors) {
  cost = ElementCount(factors).value_or(kUnknown);
}

int64_t Plus(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (a == kUnknown || b == kUnknown) return kUnknown;
  Require(!__builtin_add_overflow(a, b, &sum), "a size is too large");
  return sum;
}

int64_t Times(int64_t a, int64_t b) {
  int64_t product = 0;
  if (a == kUnknown || b == kUnknown) return a == 0 || b == 0 ? 0 : kUnknown;
  Require(!__builtin_mul_overflow(a, b, &product) && product / 4096 < kLargestDim &&
              product / 4096 > -kLargestDim,
          "a size is too large");
  return product;
}

int64_t Product(const Dims& dims, size_t begin, size_t end) {
  int64_t product = 1;
  for (const int64_t dim : Part(dims, begin, end)) product = Times(product, dim);
  return product;
}

int64_t DimOf(double value) {
  return std::isnan(value) ? kUnknown : std::clamp(ToInteger(value), -kLargestDim, kLargestDim + 1);
}

Dims DimsOf(const Numbers& values) {
  Dims dims(values.size());
  std::transform(values.begin(), values.end(), dims.begin(), DimOf);
  return dims;
}

void Require(bool holds, std::string_view why) {
  if (!holds) throw Mismatch{std::string(why)};
}

size_t Axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) throw Mismatch{Cat("there is no axis ", axis)};
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

int64_t Agree(int64_t a, int64_t b, std::string_view why) {
  Require(a == b || a == kUnknown || b == kUnknown, why);
  return std::max(a, b);
}

Dims Broadcast(Dims a, Dims b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t i = 0; i < a.size(); ++i)
    a[i] = a[i] == 1 ? b[i] : b[i] == 1 ? a[i] : Agree(a[i], b[i], "the shapes do not broadcast");
  return a;
}

Dims Joined(Dims a, const Dims& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Dims Part(const Dims& dims, size_t begin, size_t end) {
  end = std::min(end, dims.size());
  return {dims.begin() + static_cast<ptrdiff_t>(std::min(begin, end)),
          dims.begin() + static_cast<ptrdiff_t>(end)};
}

void SameShape(Shapes& s) { s.Out(s.In()); }

}  // namespace pdesc::ops
