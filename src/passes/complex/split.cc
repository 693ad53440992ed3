#include "passes/complex/split.h"

#include "graph/infer.h"
#include "passes/complex/parts.h"

namespace pdesc {
namespace {

using ops::Call;
using ops::Term;

// Each is linear, and moves or adds its data's elements whatever they are.
constexpr auto kLinearOps = std::to_array<std::string_view>(
    {"assign",    "concat",       "cumsum",        "elementwise_add", "elementwise_sub",
     "expand_v2", "flip",         "frame",         "gather",          "flatten_contiguous_range",
     "gather_nd", "index_select", "overlap_add",   "reduce_mean",     "reduce_sum",
     "reshape2",  "roll",         "slice",         "squeeze2",        "stack",
     "sum",       "tile",         "strided_slice", "transpose2",      "unsqueeze2",
     "where"});
// These are so but for a real number that they add.
constexpr auto kRealOffsets =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"scale", "bias"},
                                                                  {"pad", "pad_value"},
                                                                  {"fill_any_like", "value"},
                                                                  {"fill_constant", "value"}});

Parts FromPairs(const Term& pairs) {
  return {pairs.At(-1, 0).Squeeze({-1}), pairs.At(-1, 1).Squeeze({-1})};
}

Parts Conjugate(const Parts& x) { return x.imaginary ? Parts{x.real, -*x.imaginary} : x; }

Term SquaredSize(const Parts& x) {
  return x.imaginary ? x.real * x.real + *x.imaginary * *x.imaginary : x.real * x.real;
}

class Splitter {
 public:
  explicit Splitter(Editor& editor) : editor_(editor) {}

  // A complex result stays as a `complex` of its parts, which nothing reads in the end.
  const ops::Operand* Rewrite(const Call& c) {
    const Parts result = PartsOfResult(c);
    const ops::Operand* old = c.outputs[0][0];
    if (!IsComplex(old->fact.type)) {
      if (result.imaginary) ops::Refuse("its result is declared as real");
      return result.real.get();
    }
    parts_.emplace(old, result);
    return result.real.With("complex", result.imaginary_or_zeros()).get();
  }

 private:
  Parts PartsOf(const ops::Operand* tensor) {
    if (!IsComplex(tensor->fact.type)) return {Term(tensor, editor_)};
    const auto* value = static_cast<const Value*>(tensor);
    // What is taken out of a vector is another name for what was put in.
    while (value->producer && value->producer->role == Role::kUnpack && value->sources.size() == 1)
      value = value->sources[0];
    if (const auto found = parts_.find(value); found != parts_.end()) return found->second;
    if (!value->is_weight())
      ops::Refuse("its operand is an input, or comes through a loop or a branch");
    const Fact pairs = {PartOf(value->fact.type), Joined(Call::DimsOf(value), {2})};
    return FromPairs(
        {editor_.Declare(*editor_.program().MutableBlock(0), value->var->Name(), pairs), editor_});
  }

  // The op itself, on the real tensors that `pick` gives for its data.
  Term Again(const Call& c, absl::FunctionRef<Term(std::string_view, const ops::Operand*)> pick,
             std::string_view zeroed = {}) {
    Call again(c.def());
    again.source = c.source;
    for (size_t i = 0; i < c.args.size(); ++i) {
      const ops::Param& param = c.def().params[i];
      ops::Arg& arg = again.args[i] = param.name == zeroed ? ops::Arg(0.0) : c.args[i];
      for (const ops::Operand*& tensor : arg.tensors) {
        if (param.kind == ops::Param::kData) tensor = pick(param.name, tensor).get();
        if (IsComplex(tensor->fact.type)) ops::Refuse("its ", param.name, " is complex");
      }
      if (param.kind == ops::Param::kDataType && arg.is_constant && c.Int(param.name) >= 0)
        arg = PartOf(static_cast<DataType>(c.Int(param.name)));
    }
    if (again.Takes("str_value") && !zeroed.empty()) again["str_value"] = {};
    return {editor_.Add(std::move(again)), editor_};
  }

  Parts OnEachPart(const Call& c, std::string_view offset = {}) {
    const DataType type = PartOf(c.Type());
    const auto real = [&](auto, const ops::Operand* x) { return PartsOf(x).real.Cast(type); };
    const auto imaginary = [&](auto, const ops::Operand* x) {
      return PartsOf(x).imaginary_or_zeros().Cast(type);
    };
    return {Again(c, real), Again(c, imaginary, offset)};
  }

  Parts Product(const Call& c) {
    return ProductOf(PartsOf(c.Tensor()), PartsOf(c.Tensor("Y")),
                     [&](const Term& x, const Term& y) {
                       return Again(c, [&](std::string_view name, auto) {
                         return (name == "X" ? x : y).Cast(PartOf(c.Type()));
                       });
                     });
  }

  Parts Quotient(const Call& c) {
    if (c.Int("axis") != -1) ops::Refuse("it lines its operands up by an axis");
    const Parts divisor = PartsOf(c.Tensor("Y"));
    const Parts product = ProductOf(PartsOf(c.Tensor()), Conjugate(divisor), std::multiplies());
    const Term size = SquaredSize(divisor);
    return {product.real / size, product.imaginary_or_zeros() / size};
  }

  Parts PartsOfResult(const Call& c) {
    const std::string_view name = c.def().name;
    if (c.outputs[0].size() != 1) ops::Refuse("it has several results");
    if (std::ranges::count(kLinearOps, name) > 0) return OnEachPart(c);
    for (const auto& [op, offset] : kRealOffsets) {
      if (name == op) return OnEachPart(c, offset);
    }
    if (name == "elementwise_mul" || name == "matmul_v2" || name == "bmm") return Product(c);
    if (name == "elementwise_div") return Quotient(c);
    if (c.args.empty() || c.args[0].tensors.size() != 1) ops::Refuse(kNoRule);
    const Parts x = PartsOf(c.args[0].tensors[0]);
    if (name.starts_with("fft_")) return Transformed(c, x);
    if (name == "as_complex") return FromPairs(x.real);
    if (name == "conj") return Conjugate(x);
    if (name == "square") return ProductOf(x, x, std::multiplies());
    if (name == "real") return {x.real};
    if (name == "imag") return {x.imaginary_or_zeros()};
    if (name == "as_real") return {ops::Stack({x.real, x.imaginary_or_zeros()}, x.real.rank())};
    if (name == "abs") return {SquaredSize(x).Apply("sqrt")};
    if (name == "shape") return {Again(c, [&](auto, auto) { return x.real; })};
    if (name == "angle")
      return {{editor_.Op("atan2", {{"X1", x.imaginary_or_zeros()}, {"X2", x.real}}), editor_}};
    if (name == "exp") {
      const Term size = x.real.Apply("exp");
      const Term angle = x.imaginary_or_zeros();
      return {size * angle.Apply("cos"), size * angle.Apply("sin")};
    }
    // These two keep copies, since a variable may be written again before the parts are read.
    if (name == "complex") {
      const ops::Terms both = ops::Together({x.real, PartsOf(c.Tensor("Y")).real});
      return {both[0].Apply("assign"), both[1].Apply("assign")};
    }
    if (name != "cast" || c.Type() == proto::VarType::BOOL) ops::Refuse(kNoRule);
    Parts cast = {x.real.Cast(PartOf(c.Type())).Apply("assign")};
    if (x.imaginary && IsComplex(c.Type())) cast.imaginary = x.imaginary->Cast(cast.real.type());
    return cast;
  }

  static constexpr char kNoRule[] = "there is no rule for its real and imaginary parts";

  Editor& editor_;
  absl::flat_hash_map<const ops::Operand*, Parts> parts_;
};

}  // namespace

bool HasComplexNumbers(const ProgramDesc& program) {
  return std::ranges::any_of(program.Blocks(), [](const BlockDesc& block) {
    return std::ranges::any_of(block.Vars(), [](const VarDesc& var) {
      return IsComplex(var.TryGetDataType().value_or(proto::VarType::FP32));
    });
  });
}

bool HasComplexNumbers(const Node& node) {
  const auto holds_some = [](const Use& use) {
    return use.value && std::ranges::any_of(TensorsOf(use), [](const Value* tensor) {
             return IsComplex(tensor->fact.type);
           });
  };
  return std::ranges::any_of(node.operands, holds_some) ||
         std::ranges::any_of(node.results, holds_some);
}

std::optional<Unsplit> SplitComplexNumbers(Graph& graph, Editor& editor) {
  Infer(graph);
  Splitter splitter(editor);
  for (const Node* node : graph.nodes()) {
    const bool only_names =
        node->role == Role::kPack || node->role == Role::kUnpack || node->role == Role::kWeight;
    if (only_names || !HasComplexNumbers(*node)) continue;
    std::optional<std::string> why = "it takes them whole";
    if (node->def)
      why = editor.Replace(*node, [&](Call& c, ops::Emit&) { return splitter.Rewrite(c); });
    if (why) {
      return Unsplit{*node, Cat("has no complex numbers, and ", Quote(node->op->Type()),
                                " cannot do without: ", *why)};
    }
  }
  return std::nullopt;
}

}  // namespace pdesc
