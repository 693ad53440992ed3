#include "graph/infer.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include "desc/var_type.h"
#include "graph/spelling.h"
#include "ops/families/constants.h"

namespace pdesc {
namespace {

// Loops run until what is known stops changing, or this is spent.
constexpr int64_t kVisitsPerNode = 16;

// Before 2.5, Paddle gave shape [1] where it now gives rank 0.
bool LacksRank0(const ProgramDesc& program) {
  return program.Version() > 0 ? program.Version() < 2'005'000
                               : program.HasOpVersionMap() && program.OpVersion("set_value") < 4;
}

// Paddle starts a loop variable that has no value yet as a scalar, typed as what it will become.
bool IsStandIn(const ops::Call& call) {
  if (call.def().name != "fill_constant" || call.outputs[0].size() != 1) return false;
  const auto* declared = TensorOf(*call.outputs[0][0]->declared);
  const Numbers& shape = call["shape"].numbers;
  return call["shape"].is_constant && declared && ElementCount(declared->dims()) != 1 &&
         (shape.empty() || (shape == Numbers{1} && declared->dims_size() > 1));
}

class Inferrer {
 public:
  Inferrer(Graph& graph, const InferOptions& options)
      : graph_(graph),
        options_(options),
        is_legacy_(!graph.program().IsPir()),
        lacks_rank_0_(is_legacy_ && LacksRank0(graph.program())),
        visits_left_(kVisitsPerNode * std::ssize(graph.nodes())) {
    for (const auto& [var, dims] : options.inputs) ranks_hold_ &= var->Dims().size() == dims.size();
  }

  void Run() {
    for (Value& value : graph_.values()) {
      if (value.kind != Value::kOutside) continue;
      // A training program is fed by name.
      const bool is_fed = graph_.Last(*value.var) == &value &&
                          graph_.program().Block(0).FindVar(value.var->Name()) == value.var;
      value.fact = value.var->Persistable() || is_fed ? Believed(value) : Guessed(value);
    }
    RunRegion(graph_.root());
  }

 private:
  Fact Believed(const Value& value) const {
    const proto::VarType::TensorDesc* tensor = TensorOf(*value.declared);
    if (!tensor) return {};
    const auto given = options_.inputs.find(value.var);
    if (given != options_.inputs.end()) return Fact::Of(tensor->data_type(), given->second);
    Fact fact = Fact::Of(tensor->data_type(), tensor->dims());
    // A legacy program declares no shape in the same way as rank 0.
    fact.is_guess = is_legacy_ && tensor->dims().empty();
    return fact;
  }

  // All that is left when no rule can tell: the declared rank, unless an input's has changed.
  Fact Guessed(const Value& value) const {
    const proto::VarType::TensorDesc* tensor = TensorOf(*value.declared);
    Fact fact{.type = tensor ? tensor->data_type() : proto::VarType::FP32, .is_guess = true};
    if (ranks_hold_ && tensor && (tensor->dims_size() > 0 || !is_legacy_)) {
      fact.dims.emplace();
      for (size_t i = 0; i < static_cast<size_t>(tensor->dims_size()); ++i)
        fact.dims->push_back(Dim::SizeOf(&value, i));
    }
    return fact;
  }

  void Write(Value& value, Fact fact) const {
    const proto::VarType::TensorDesc* tensor = TensorOf(*value.declared);
    if (!tensor || !fact.dims || value.declared->type() == proto::VarType::LOD_TENSOR_ARRAY)
      return void(value.fact = Guessed(value));
    if (is_legacy_ && value.var->Persistable()) return void(value.fact = Believed(value));
    if (tensor->has_data_type()) fact.type = tensor->data_type();
    const bool declared_as_one = tensor->dims_size() == 1 && tensor->dims(0) == 1;
    if (is_legacy_ && fact.dims->empty() && (declared_as_one || lacks_rank_0_)) fact.dims = Dims{1};
    value.fact = std::move(fact);
  }

  // A scalar may pass for [1], and a stand-in for anything.
  bool IsInDoubt(absl::Span<const Value* const> choices) const {
    std::optional<size_t> rank;
    bool differ = false;
    bool are_single = true;
    for (const Value* choice : options_.doubts_ranks ? choices : decltype(choices)()) {
      if (in_doubt_.contains(choice)) return true;
      if (!choice->fact.dims || choice->is_undefined() || stand_ins_.contains(choice)) continue;
      differ |= rank && *rank != choice->fact.dims->size();
      rank = choice->fact.dims->size();
      are_single &= choice->fact.dims == Dims() || choice->fact.dims == Dims{1};
    }
    return differ && !are_single;
  }

  void Doubt(Value& value) {
    Write(value, {});
    value.fact.dims.reset();
    in_doubt_.insert(&value);
  }

  void WriteMerged(Value& value, Fact fact) {
    const bool is_array = value.declared->type() == proto::VarType::LOD_TENSOR_ARRAY;
    const bool is_untold = options_.doubts_ranks && value.sources.empty() && !fact.dims;
    if (!is_array && (is_untold || IsInDoubt(value.sources))) return Doubt(value);
    Write(value, std::move(fact));
  }

  // What holds of all the sources, and of `so_far`. One that is undefined cannot be the one read.
  static Fact Merged(const Value& value, std::optional<Fact> so_far, size_t count = SIZE_MAX) {
    for (const Value* source : absl::MakeSpan(value.sources).subspan(0, count)) {
      if (source->is_undefined() && source->fact.is_guess) continue;
      so_far = so_far ? Either(*std::move(so_far), source->fact, &value) : source->fact;
    }
    return so_far.value_or(Fact());
  }

  void RunRegion(const Region& region) {
    for (Node* node : region.nodes) {
      --visits_left_;
      node->regions.empty() ? RunPlain(*node) : RunControlFlow(*node);
      for (const Use& use : node->results) {
        const bool merges =
            use.value && !use.value->sources.empty() && node->role != Role::kUnknownRegions;
        if (merges) WriteMerged(*use.value, Merged(*use.value, {}));
      }
    }
  }

  void GuessResults(const Node& node) const {
    for (const Use& use : node.results) {
      for (Value* value : node.role == Role::kPack ? absl::Span<Value* const>() : TensorsOf(use))
        Write(*value, {});
    }
  }

  void RunPlain(Node& node) {
    node.lacks_rule = node.role >= Role::kBranch;  // Its block could not be followed.
    if (node.role == Role::kInput || node.role == Role::kWeight) {
      for (const Use& use : node.results) {
        if (use.value) use.value->fact = Believed(*use.value);
      }
      return;
    }
    if (node.role != Role::kCompute && node.role != Role::kConstant) return GuessResults(node);
    if (options_.custom_rule && options_.custom_rule(node)) {
      for (const Use& use : node.results) {
        for (Value* value : TensorsOf(use)) WriteMerged(*value, value->fact);
      }
      return;
    }
    node.lacks_rule = !node.def;
    if (node.def && RunRule(node)) return;
    GuessResults(node);
    std::vector<const Value*> read;
    for (const Use& use : options_.doubts_ranks ? node.operands : decltype(node.operands)()) {
      for (const Value* value : TensorsOf(use)) {
        if (in_doubt_.contains(value) || (node.HasType("select_input") && use.slot == "X"))
          read.push_back(value);
      }
    }
    for (const Use& use : IsInDoubt(read) ? node.results : decltype(node.results)()) {
      for (Value* value : TensorsOf(use)) Doubt(*value);
    }
  }

  bool RunRule(Node& node) {
    Departures departures;
    ops::Call call = CallOf(node, &departures);
    node.lacks_rule = std::ranges::count(departures, Departure::kFused, &Departure::kind) > 0;
    if (node.lacks_rule) return false;
    if (IsStandIn(call) || (options_.doubts_ranks && ops::MarksUndefined(call)))
      return stand_ins_.insert(call.outputs[0][0]), false;
    for (const ops::Operand* output : call.outputs[0]) {
      const auto* tensor = TensorOf(*output->declared);
      if (tensor) AsValue(output).fact.type = tensor->data_type();
    }
    const bool is_misdeclared = node.def->is_misdeclared;
    try {
      if (is_misdeclared && !call.outputs[0].empty())
        AsValue(call.outputs[0][0]).fact.type = call.KernelType();
      call.Infer();
    } catch (const ops::Mismatch& mismatch) {
      if (node.mismatch.empty()) node.mismatch = mismatch.why;
      return false;
    } catch (const ops::CannotTell&) {
      return false;
    }
    node.cost = call.cost;
    const bool is_guess = std::ranges::any_of(call.args, [](const ops::Arg& arg) {
      return std::ranges::any_of(arg.tensors,
                                 [](const ops::Operand* x) { return x->fact.is_guess; });
    });
    size_t written = 0;
    for (const ops::Operands& outputs : call.outputs) written += outputs.size();
    if (written != node.results.size()) GuessResults(node);
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      call.facts[i].resize(call.outputs[i].size());
      for (size_t k = 0; k < call.outputs[i].size(); ++k) {
        call.facts[i][k].is_guess = is_guess;
        const DataType type = call.facts[i][k].type;
        Value& value = AsValue(call.outputs[i][k]);
        Write(value, std::move(call.facts[i][k]));
        if (is_misdeclared && !AreAlike(type, value.fact.type)) value.fact.type = type;
      }
    }
    return true;
  }

  // The Call came from the graph that is being filled in.
  static Value& AsValue(const ops::Operand* operand) {
    return const_cast<Value&>(static_cast<const Value&>(*operand));
  }

  // What an argument has lost stays lost when an outer loop comes round again, so that loops inside
  // loops do not multiply the work.
  void RunControlFlow(Node& node) {
    GuessResults(node);
    node.lacks_rule = node.role == Role::kUnknownRegions;
    for (const Region* region : node.regions) {
      const bool first_time = entered_.insert(region).second;
      for (Value* argument : region->arguments)
        Write(
            *argument,
            node.lacks_rule
                ? Fact()
                : Merged(*argument, first_time ? std::nullopt : std::optional(argument->fact), 1));
      for (bool changed = true; changed;) {
        const bool is_last = visits_left_ <= 0;
        for (Value* argument : is_last ? region->arguments : std::vector<Value*>())
          Write(*argument, {});
        RunRegion(*region);
        changed = false;
        for (Value* argument :
             is_last || node.lacks_rule ? std::vector<Value*>() : region->arguments)
          changed |= Widen(*argument);
      }
    }
  }

  bool Widen(Value& argument) {
    // Nothing can read it on the first turn.
    if (argument.sources.empty() || (argument.sources[0]->is_undefined() && argument.fact.is_guess))
      return false;
    const Fact before = argument.fact;
    WriteMerged(argument, Merged(argument, before));
    return argument.fact != before;
  }

  Graph& graph_;
  const InferOptions& options_;
  const bool is_legacy_;
  const bool lacks_rank_0_;
  int64_t visits_left_;
  bool ranks_hold_ = true;
  absl::flat_hash_set<const Region*> entered_;
  absl::flat_hash_set<const ops::Operand*> stand_ins_;
  absl::flat_hash_set<const Value*> in_doubt_;
};

}  // namespace

void Infer(Graph& graph, const InferOptions& options) {
  const bool is_plain = options.inputs.empty() && !options.custom_rule && !options.doubts_ranks;
  if (!std::exchange(graph.is_inferred, is_plain) || !is_plain) Inferrer(graph, options).Run();
}

std::string DescribeMismatch(const Node& node) {
  constexpr size_t kShown = 6;
  std::vector<std::string> inputs;
  for (const Use& use : node.operands) {
    for (const Value* value : TensorsOf(use)) {
      const bool is_attribute = value->producer && value->producer->role == Role::kConstant;
      if (value->fact.dims && inputs.size() < kShown && (!is_attribute || inputs.empty()))
        inputs.push_back(
            Cat(value->var ? Quote(value->var->Name()) + " " : "", ToString(*value->fact.dims)));
    }
  }
  return Cat("cannot take ", inputs.empty() ? "its arguments" : absl::StrJoin(inputs, " and "),
             ": ", node.mismatch);
}

}  // namespace pdesc
