#include "onnx/translate.h"

#include "desc/ports.h"
#include "graph/constants.h"
#include "graph/dead_code.h"
#include "graph/replay.h"
#include "graph/spelling.h"
#include "onnx/builder.h"
#include "onnx/operators.h"
#include "onnx/tensor_arrays.h"
#include "ops/families/constants.h"

namespace pdesc::onnx {
namespace {

using ops::Operand;
using ops::Operands;
using ops::Refuse;
using proto::VarType;

// ONNX has its sizes as int64, and so they stay.
void WidenSizes(Graph& graph) {
  const auto is_size = [](const Number& number) { return number.whole().IsFromSizes(); };
  for (Value& value : graph.values()) {
    Fact& fact = value.fact;
    const auto is_output = [](const Node* user) { return user->role == Role::kOutput; };
    if (fact.type == VarType::INT32 && std::ranges::none_of(value.users, is_output) &&
        fact.elements && !ops::IsConstant(&value) && std::ranges::all_of(*fact.elements, is_size))
      fact.type = VarType::INT64;
  }
}

class Translator final : RegionReplay {
 public:
  Translator(Graph& graph, const Weights* weights, int opset)
      : graph_(graph),
        result_{std::make_unique<Model>(opset)},
        builder_(*result_.model),
        arrays_(graph) {
    InferAsItRuns(graph, arrays_);
    arrays_.CorrectTypes(graph);
    AttachWeights(graph, weights);
    WidenSizes(graph);
    has_weights_ = weights != nullptr;
  }

  Translation Run() && {
    std::vector<const Value*> wanted;
    const std::vector<Port> outputs = Ports(graph_.program(), Side::kOutput);
    for (const Port& port : outputs) {
      for (const Use& use : graph_.root().nodes[port.op]->operands) wanted.push_back(use.value);
    }
    needed_ = NeededFor(graph_, wanted, [](const Value& value) { return ops::IsConstant(&value); });
    if (outputs.empty()) result_.obstacles.push_back({nullptr, "it has no outputs"});
    for (const Node* writer : WritersOfWeights(graph_))
      result_.obstacles.push_back({writer, "it changes a weight, and ONNX keeps no state"});
    for (const Port& port : Ports(graph_.program(), Side::kInput))
      Attempt(*graph_.root().nodes[port.op], [&](const Node& node) { AddInput(node, port.name); });
    ReplayNodes(graph_.root());
    for (const Port& port : outputs)
      Attempt(*graph_.root().nodes[port.op], [&](const Node& node) { AddOutput(node, port.name); });
    if (result_.obstacles.empty()) Tidy(*result_.model);
    return std::move(result_);
  }

 private:
  void Attempt(const Node& node, absl::FunctionRef<void(const Node&)> translate) {
    try {
      translate(node);
      for (const std::string& why : builder_.TakeWarnings())
        result_.warnings.push_back({&node, why});
      return;
    } catch (const ops::NeedsOpset& need) {
      result_.obstacles.push_back({&node, need.why, need.opset});
    } catch (const ops::Decline& decline) {
      result_.obstacles.push_back({&node, decline.why});
    }
    builder_.TakeWarnings();
    // So that the refusal does not spread to the ops that read its results.
    for (const Use& use : node.results) {
      for (const Value* value : TensorsOf(use)) builder_.StandIn(value, IsArray(*value));
    }
  }

  // Makes sure that the builder knows a value that no op has written.
  const Value* Ready(const Value* value) {
    const Value* origin = value;
    while (origin && !builder_.IsBound(origin) && origin->sources.size() == 1)
      origin = origin->sources[0];
    if (!origin) Refuse("it reads a variable that is not declared");
    if (!builder_.IsBound(origin) && origin->is_weight()) {
      if (has_weights_ || origin->declared->type() != VarType::LOD_TENSOR)
        Refuse("its weight ", Quote(origin->var->Name()),
               " is not stored as the dense tensor that it is declared as");
      builder_.Give(origin, builder_.Given(origin->fact));
    }
    if (origin != value) builder_.Give(value, origin);
    return value;
  }

  // What a variable holds where a loop or a branch may not have written it.
  const Operand* Held(const Value* value, const Value& like) override {
    while (!builder_.IsBound(value) && value->sources.size() == 1) value = value->sources[0];
    if (builder_.IsBound(value) || !value->is_undefined()) return Ready(value);
    if (IsArray(like)) return EmptySequence(like.fact.type, builder_);
    return BlankLike(like);
  }

  const Operand* BlankLike(const Operand& like) {
    return builder_.Literal(like.fact.type, Ints(like.fact.dims.value_or(Dims()).size(), 1), {0});
  }

  static const Value& OnlyTensor(absl::Span<const Use> uses, const std::string& name) {
    const auto is_tensor = [](const Use& use) {
      return use.value && use.value->declared->type() == VarType::LOD_TENSOR;
    };
    const auto* const found = std::ranges::find_if(uses, is_tensor);
    if (found == uses.end()) Refuse(Quote(name), " is not a plain tensor");
    if (!found->value->fact.dims) Refuse("the rank of ", Quote(name), " is not known");
    if (name.empty() || !IsUtf8(name)) Refuse("the name ", Quote(name), " is not UTF-8 text");
    return *found->value;
  }

  void AddInput(const Node& node, const std::string& name) {
    const Value& value = OnlyTensor(node.results, name);
    Tensor* input = result_.model->root.inputs.emplace_back(builder_.Given(value.fact));
    input->name = name;
    input->input_of = &result_.model->root;
    if (!ends_.try_emplace(name, input, input).second)
      Refuse("two inputs are called ", Quote(name));
    builder_.Give(&value, input);
  }

  void AddOutput(const Node& node, const std::string& name) {
    const Value& value = OnlyTensor(node.operands, name);
    const DataType type = value.fact.type;
    Tensor* source = builder_.TensorOf(builder_.Cast(Ready(&value), type));
    Model& model = *result_.model;
    auto [end, is_new] = ends_.try_emplace(name, source, nullptr);
    if (end->second.first != source) Refuse("two values are called ", Quote(name), "; rename one");
    if (is_new) {
      end->second.second = model.NewTensor({type, value.fact.dims});
      end->second.second->name = name;
      model.Append(model.root, "Identity", {source}, {end->second.second});
    }
    model.root.outputs.push_back(end->second.second);
  }

  void ReplayNodes(const Region& region) override {
    for (const Node* node : region.nodes) {
      if (!needed_.nodes.contains(node)) continue;
      if (node->role == Role::kCompute || node->role == Role::kConstant)
        Attempt(*node, [&](const Node& one) { TranslateCall(one); });
      if (node->role >= Role::kBranch)
        Attempt(*node, [&](const Node& one) { ReplayRegions(one, builder_); });
    }
  }

  void TranslateCall(const Node& node) {
    const auto is_wanted = [&](const Use& use) {
      return use.value && (needed_.values.contains(use.value) || use.value->is_read) &&
             !std::ranges::all_of(TensorsOf(use), ops::IsConstant);
    };
    if (std::ranges::none_of(node.results, is_wanted)) return;
    if (const ArrayUse use = ArrayUse::Of(node); use.job != ArrayUse::kNone) {
      if (use.job == ArrayUse::kWrite) arrays_.RequireOneRank(use);
      return TranslateArrayUse(
          node, use, [&](const Value* value) { return Held(value, *value); }, builder_);
    }
    if (!node.def) Refuse("pdesc has no rule for this op");
    Departures departures;
    ops::Call own = CallOf(node, &departures);
    if (!departures.empty()) Refuse(departures[0].why);
    if (!node.mismatch.empty()) Refuse(node.mismatch);
    if (own.outputs[0].empty()) Refuse("it has no result");
    for (size_t i = 0; i < own.args.size(); ++i) {
      if (own.args[i].is_constant || node.def->params[i].Is(ops::Param::kPirOnly))
        own.args[i].tensors.clear();
      for (const Operand*& tensor : own.args[i].tensors) {
        const Value& value = *static_cast<const Value*>(tensor);
        // A legacy array is empty until it is written.
        tensor = IsArray(value) ? Held(&value, value) : Ready(&value);
      }
    }
    ForgetUnreadResults(own);
    const Operand* result = own.outputs[0][0];
    if (ops::MarksUndefined(own)) {
      builder_.Give(result, BlankLike(*result));
    } else if (HasBecomeAScalar(own)) {
      builder_.Give(result, builder_.Afresh(std::move(own)));
    } else {
      builder_.Add(std::move(own));
    }
  }

  void Bind(const Value* value, const Operand* tensor) override { builder_.Give(value, tensor); }
  bool IsPassed(const Value& value) const override {
    return IsArray(value) || value.declared->type() == VarType::LOD_TENSOR;
  }

  Graph& graph_;
  Translation result_;
  Builder builder_;
  TensorArrays arrays_;
  Needed needed_;
  bool has_weights_;
  // By name: what an input or an output is, and the tensor that has the name.
  absl::flat_hash_map<std::string, std::pair<Tensor*, Tensor*>> ends_;
};

}  // namespace

Translation Translate(Graph& graph, const Weights* weights, int opset) {
  return Translator(graph, weights, opset).Run();
}

}  // namespace pdesc::onnx
