#include "analysis/traits.h"

#include <algorithm>

#include "desc/pir_names.h"
#include "graph/spelling.h"

namespace pdesc {
namespace {

using ops::Param;

constexpr size_t kHighestRank = 7;

std::string_view KindOfNode(const Node* node) {
  if (!node || node->role == Role::kWeight) return "a weight";
  return node->def ? node->def->name : ShortType(*node->op);
}

bool IsAxis(const Param& param) {
  return param.name.find("axis") != std::string::npos ||
         param.name.find("axes") != std::string::npos || param.name == "dim";
}

std::string_view ClassOfInteger(const Number& number) {
  const double value = number.real();
  if (std::abs(value) >= INT32_MAX - 1) return value < 0 ? "lowest" : "highest";
  return value < 0 ? "negative" : value == 0 ? "0" : value == 1 ? "1" : "above 1";
}

std::string_view ClassOfReal(const Number& number) {
  const double value = number.real();
  if (!std::isfinite(value)) return "not finite";
  if (value > 0 && value < 1) return "below 1";
  return value > 1 && !number.exact() ? "above 1 with a fraction" : ClassOfInteger(number);
}

class Describer {
 public:
  explicit Describer(const Node& node) : node_(node) {}

  std::vector<Trait> Run() && {
    traits_.reserve(32);
    node_.def ? DescribeCall() : DescribeWithoutEntry();
    return std::move(traits_);
  }

 private:
  void Add(std::string_view subject, std::string_view value, bool is_context = false) {
    const auto same = [&](const Trait& t) { return t.subject == subject && t.value == value; };
    if (std::ranges::none_of(traits_, same))
      traits_.push_back({subject, std::string(value), is_context});
  }

  void DescribeTensor(std::string_view subject, const Fact& fact) {
    Add(subject, DataTypeName(fact.type));
    if (!fact.dims) return Add(subject, "unknown rank");
    const size_t rank = std::min(fact.dims->size(), kHighestRank);
    Add(subject, Cat("rank ", rank, rank == kHighestRank ? " or more" : ""));
    if (std::ranges::count(*fact.dims, Dim(0)) > 0) Add(subject, "empty");
  }

  void DescribeOperand(const Param& param, const ops::Arg& arg) {
    if (arg.tensors.empty()) return Add(param.name, "none");
    if (param.Is(Param::kList)) Add(param.name, arg.tensors.size() == 1 ? "one" : "several");
    for (const ops::Operand* tensor : arg.tensors) DescribeTensor(param.name, tensor->fact);
    const auto is_unlike = [&](const ops::Operand* x) {
      const std::optional<Dims>& dims = arg.tensors[0]->fact.dims;
      return dims && x->fact.dims && Declared(*dims) != Declared(*x->fact.dims);
    };
    if (std::any_of(arg.tensors.begin() + 1, arg.tensors.end(), is_unlike))
      Add(param.name, "of unlike shapes", true);
    const auto& first = static_cast<const Value&>(*arg.tensors[0]);
    const Ints sizes = first.fact.dims ? Declared(*first.fact.dims) : Ints{-1};
    const bool is_fixed = ElementCount(sizes) || std::ranges::count(sizes, 0) > 0;
    Add(param.name, is_fixed ? "fixed size" : "open size", /*is_context=*/is_fixed);
    Add(param.name, Cat("from ", KindOfNode(first.producer)), true);
    if (first.users.size() > 1) Add(param.name, "read by others too", true);
  }

  void DescribeNumbers(const Param& param, const Numbers& numbers) {
    if (IsListType(param.type)) {
      const bool are_alike =
          std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end();
      Add(param.name, numbers.empty()       ? "none"
                      : numbers.size() == 1 ? "one"
                      : are_alike           ? "several alike"
                                            : "several unlike");
    }
    if (param.type == proto::SCALARS || (param.Is(Param::kInternal) && IsListType(param.type)))
      return;
    const auto as_stored = [](const Number& number) { return number.As(proto::VarType::FP32); };
    if (param.type == proto::FLOAT && param.fallback.is_given() &&
        std::ranges::equal(numbers, param.fallback.numbers, {}, as_stored, as_stored))
      return Add(param.name, "default");
    for (const Number& number : numbers) {
      Add(param.name, IsRealType(param.type) ? ClassOfReal(number) : ClassOfInteger(number));
      if (IsAxis(param) && rank_ > 0 && (number == Number(-1) || number == Number(rank_ - 1)))
        Add(param.name, "last");
    }
  }

  void DescribeAttribute(const Param& param, const ops::Arg& arg) {
    if (arg.is_run_time()) {
      Add(param.name, arg.in_pieces ? "run-time pieces" : "run-time");
      for (const ops::Operand* tensor : arg.tensors) DescribeTensor(param.name, tensor->fact);
    } else if (!arg.is_given() || param.kind == Param::kDataType) {
      return;  // The types of the operands and the result say it.
    } else if (!arg.words.empty()) {
      if (!param.words.empty()) Add(param.name, arg.words[0]);
    } else if (param.type == proto::BOOLEAN) {
      Add(param.name, arg.numbers == Numbers{0} ? "false" : "true");
    } else {
      DescribeNumbers(param, arg.numbers);
    }
  }

  void DescribeBroadcast(const Fact& x, const Fact& y) {
    if (!x.dims || !y.dims) return;
    const auto is_end_of = [](const Ints& part, const Ints& whole) {
      return part.size() <= whole.size() && std::equal(part.rbegin(), part.rend(), whole.rbegin());
    };
    const Ints a = Declared(*x.dims);
    const Ints b = Declared(*y.dims);
    for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
      if (a[a.size() - i] == 1 && b[b.size() - i] != 1) Add("X", "stretched", true);
    }
    Add("X and Y", a == b                 ? "alike"
                   : ElementCount(b) == 1 ? "Y is one element"
                   : ElementCount(a) == 1 ? "X is one element"
                   : is_end_of(b, a)      ? "Y repeats"
                   : is_end_of(a, b)      ? "X repeats"
                   : a.size() == b.size() ? "of one rank"
                   : a.size() < b.size()  ? "X has the lower rank"
                                          : "Y has the lower rank");
  }

  void DescribeCall() {
    Departures departures;
    const ops::Call call = CallOf(node_, &departures);
    const ops::OpDef& def = call.def();
    for (const Departure& departure : departures) Add("unlike its entry", departure.why);
    if (!call.args[0].tensors.empty() && call.args[0].tensors[0]->fact.dims)
      rank_ = call.args[0].tensors[0]->fact.dims->size();
    for (size_t i = 0; i < def.params.size(); ++i) {
      const Param& param = def.params[i];
      param.is_tensor() ? DescribeOperand(param, call.At(i)) : DescribeAttribute(param, call.At(i));
    }
    if (call.Takes("X") && call.Takes("Y") && call.Has("X") && call.Has("Y"))
      DescribeBroadcast(call.Tensor()->fact, call.Tensor("Y")->fact);
    for (size_t i = 0; i < def.results.size(); ++i) {
      for (const ops::Operand* output : call.outputs[i]) {
        const auto& value = static_cast<const Value&>(*output);
        if (i == 0) DescribeTensor("result", value.fact);
        if (i > 0 && value.is_read) Add(def.results[i].name, "read");
        if (i == 0 && !value.users.empty())
          Add("result", Cat("to ", KindOfNode(value.users[0])), true);
      }
      if (call.outputs[i].empty()) Add(def.results[i].name, "left out", true);
    }
  }

  // Nothing is known of what its attributes mean, so only the very same values count as seen.
  void DescribeWithoutEntry() {
    const bool is_plain = node_.role == Role::kCompute;
    for (const Use& use : node_.operands) {
      for (const Value* value :
           use.kind == Use::kNamed ? TensorsOf(use) : absl::Span<Value* const>()) {
        DescribeTensor(is_plain ? use.slot : "operand", value->fact);
        Add("operand", Cat("from ", KindOfNode(value->producer)), true);
      }
    }
    for (const Use& use : node_.results) {
      for (const Value* value :
           node_.role == Role::kOutput ? absl::Span<Value* const>() : TensorsOf(use)) {
        if (value->is_read)
          Add(is_plain ? use.slot : "result", Cat("gives ", DataTypeName(value->fact.type)));
      }
    }
    for (const auto& attr : node_.op->Proto()->attrs()) {
      if (is_plain && !IsBookkeeping(attr))
        Add(attr.name(), Quote(pdesc::ToString(node_.op->GetAttr(attr.name()))));
    }
    Add("op", "any use");
  }

  const Node& node_;
  size_t rank_ = 0;  // Of the first operand.
  std::vector<Trait> traits_;
};

}  // namespace

std::vector<Trait> TraitsOf(const Node& node) {
  const bool computes = node.role == Role::kCompute || node.role == Role::kConstant ||
                        node.role == Role::kOutput || node.role >= Role::kBranch;
  return computes ? Describer(node).Run() : std::vector<Trait>();
}

}  // namespace pdesc
