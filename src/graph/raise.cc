#include "graph/raise.h"

#include "desc/pir_names.h"
#include "desc/ports.h"
#include "graph/constants.h"
#include "graph/dead_code.h"
#include "graph/editor.h"
#include "graph/replay.h"
#include "graph/spelling.h"
#include "io/weight_files.h"
#include "ops/families/constants.h"

namespace pdesc {
namespace {

using proto::VarType;

class Raiser final : RegionReplay {
 public:
  explicit Raiser(Graph& graph) : graph_(graph), editor_(EmptyPir(1)), arrays_(graph) {
    editor_.names().Avoid(graph.program());
    InferAsItRuns(graph, arrays_);
  }

  Rewritten Run() && {
    needed_ = NeededForOutputs(graph_);
    if (Ports(graph_.program(), Side::kOutput).empty())
      ++refusals_[{"the program", "it has no outputs"}];
    for (const Node* writer : WritersOfWeights(graph_))
      ++refusals_[{writer->op->Type(), "it changes a weight"}];
    std::vector<Editor::End> inputs;
    Attempt("the program", [&] { inputs = AddWeightsAndInputs(); });
    if (refusals_.empty()) ReplayNodes(graph_.root());
    if (refusals_.empty()) Attempt("the program", [&] { editor_.AddPorts(inputs, Outputs()); });
    RemoveDead(editor_.program(), Dead::kConstants);
    return {std::move(editor_.program()), std::move(refusals_)};
  }

 private:
  using Operand = ops::Operand;

  bool Attempt(const std::string& what, absl::FunctionRef<void()> job) {
    try {
      return job(), true;
    } catch (const ops::Decline& refusal) {
      return ++refusals_[{what, refusal.why}], false;
    }
  }

  const Operand* DeclareLike(const VarDesc& var) {
    if (var.GetType() != VarType::LOD_TENSOR)
      ops::Refuse(Quote(var.Name()), " is not a plain tensor");
    if (editor_.block().HasVar(var.Name()))
      ops::Refuse("the name ", Quote(var.Name()), " is used twice");
    return editor_.Declare(editor_.block(), var.Name(), Fact::Of(var.GetDataType(), var.Dims()));
  }

  // Even the weights that nothing reads stay, so that their file still fits.
  std::vector<Editor::End> AddWeightsAndInputs() {
    for (const auto& [name, var] : DeclaredWeights(graph_.program())) {
      weights_[name] = DeclareLike(*var);
      editor_.block().FindVar(name)->SetPersistable(true);
      editor_.block().AppendOp(PirParameter(name));
    }
    std::vector<Editor::End> inputs;
    for (const Port& port : Ports(graph_.program(), Side::kInput)) {
      const Value* value = graph_.root().nodes[port.op]->results[0].value;
      Bind(value, DeclareLike(*value->var));
      inputs.push_back({port.name, value->var->Name()});
    }
    return inputs;
  }

  std::vector<Editor::End> Outputs() {
    std::vector<Editor::End> outputs;
    for (const Port& port : Ports(graph_.program(), Side::kOutput)) {
      const Value* value = graph_.root().nodes[port.op]->operands[0].value;
      if (!IsPassed(*value)) ops::Refuse(Quote(port.name), " is not a plain tensor");
      outputs.push_back({port.name, Held(value, *value)->var->Name()});
    }
    return outputs;
  }

  void Bind(const Value* value, const Operand* tensor) override { now_[value] = tensor; }
  bool IsPassed(const Value& value) const override {
    return value.declared->type() == VarType::LOD_TENSOR;
  }

  const Operand* Held(const Value* value, const Value& like) override {
    if (const auto found = now_.find(value); found != now_.end()) return found->second;
    if (!value || !IsPassed(*value)) ops::Refuse("it uses a value that is not a plain tensor");
    if (value->is_weight() && weights_.contains(value->var->Name()))
      return weights_[value->var->Name()];
    if (!value->is_undefined()) ops::Refuse("it reads a result that PIR does not give");
    return BlankLike(like);
  }

  const Operand* BlankLike(const Operand& like) {
    return editor_.Op(
        "fill_constant",
        {{"dtype", like.fact.type}, {"shape", Ints(like.fact.dims.value_or(Dims()).size(), 1)}});
  }

  // An array is made anew each time that the block which declares it runs.
  void CreateArrays(const Region& region) {
    for (const VarDesc& var : region.block->Vars()) {
      if (var.GetType() != VarType::LOD_TENSOR_ARRAY) continue;
      handles_[&var] = Create(NewArray(var));
    }
  }

  const Operand* Create(const Operand* array) {
    OpDesc create("pd_op.create_array", {}, {{"0", {array->var->Name()}}});
    SetPirDataType(create, "dtype", array->fact.type);
    return editor_.block().AppendOp(create), array;
  }

  // Paddle 3 drops a branch whose results nothing reads, even if it writes to an array. It never
  // drops a write, so such a branch gets one more result, which is written to a spare array.
  ops::Operands AddBranch(const Node& node, const Operand* truth,
                          absl::FunctionRef<ops::Operands(bool)> branch, ops::Emit& emit) override {
    if (std::ranges::none_of(node.results,
                             [](const Use& use) { return use.value && IsArray(*use.value); }))
      return emit.If(truth, branch);
    ops::Operands values = emit.If(truth, [&](bool is_true) {
      ops::Operands own = branch(is_true);
      return own.push_back(emit.Filled(0, VarType::INT64)), own;
    });
    const Operand* zero = values.back();
    AppendArrayOp("array_write_", {Create(NewArray(*zero->var)), zero, zero},
                  {NewArray(*zero->var)});
    return values.pop_back(), values;
  }

  const Operand* NewArray(const VarDesc& like) {
    VarDesc& var = *editor_.block().Var(editor_.names().Fresh("array"));
    var.SetType(VarType::LOD_TENSOR_ARRAY);
    var.SetDataType(like.TryGetDataType().value_or(VarType::FP32));
    var.SetShape(Ints(like.Dims().size(), -1));
    return editor_.Of(var);
  }

  void ReplayNodes(const Region& region) override {
    CreateArrays(region);
    for (const Node* node : region.nodes) {
      const bool has_regions = node->role >= Role::kBranch;
      if (!needed_.nodes.contains(node) || (node->role != Role::kCompute && !has_regions)) continue;
      if (Attempt(node->op->Type(),
                  [&] { has_regions ? ReplayRegions(*node, editor_) : RaiseOp(*node); }))
        continue;
      // So that the refusal does not spread to the ops that read its results.
      for (const Use& use : node->results) {
        if (use.value) Bind(use.value, editor_.Temporary("refused", use.value->fact));
      }
    }
  }

  void MapTensors(ops::Arg& arg) {
    for (const Operand*& tensor : arg.tensors) {
      const auto* value = static_cast<const Value*>(tensor);
      tensor = Held(value, *value);
    }
  }

  const Operand* ResultFor(const Value& value) {
    return now_[&value] = editor_.Temporary(value.var->Name(), value.fact);
  }

  void RaiseOp(const Node& node) {
    const auto is_wanted = [&](const Use& use) { return use.value && use.value->is_read; };
    if (std::ranges::none_of(node.results, is_wanted)) return;
    if (ArrayUse use = ArrayUse::Of(node); use.job != ArrayUse::kNone) return RaiseArrayOp(use);
    if (!node.def) ops::Refuse("there is no rule for this op");
    Departures departures;
    ops::Call call = CallOf(node, &departures);
    if (!departures.empty()) ops::Refuse(departures[0].why);
    if (!node.mismatch.empty()) ops::Refuse(node.mismatch);
    if (call.outputs[0].empty()) ops::Refuse("it has no result");
    const auto* first = static_cast<const Value*>(call.outputs[0][0]);
    if (IsArray(*first) && node.def->name == "select_input")
      return ShareArray(*first, call["X"].tensors);
    if (ops::MarksUndefined(call)) return Bind(first, BlankLike(*first));
    const bool has_become_a_scalar = HasBecomeAScalar(call);
    ForgetUnreadResults(call);
    for (size_t i = 0; i < call.outputs.size(); ++i) RaiseResult(node, call, i);
    for (ops::Arg& arg : call.args) MapTensors(arg);
    if (!has_become_a_scalar) return void(editor_.Add(std::move(call)));
    Bind(first, editor_.Reshape(editor_.Afresh(std::move(call)), {1}));
  }

  // After a branch that adds to an array, both choices are that array.
  void ShareArray(const Value& result, const ops::Operands& choices) {
    const auto is_other = [&](const Operand* one) {
      return handles_[one->var] != handles_[choices[0]->var];
    };
    if (std::ranges::any_of(choices, is_other) || !handles_[choices[0]->var])
      ops::Refuse("it chooses between two tensor arrays");
    const Operand* shared = handles_[choices[0]->var];
    handles_[result.var] = shared;
  }

  void RaiseResult(const Node& node, ops::Call& call, size_t index) {
    const ops::Result& result = call.def().results[index];
    ops::Operands& tensors = call.outputs[index];

    const auto* weight = index > 0 && !tensors.empty() && tensors[0]->var->Persistable()
                             ? static_cast<const Value*>(tensors[0])
                             : nullptr;
    for (const Operand*& tensor : tensors) {
      const auto* value = static_cast<const Value*>(tensor);
      if (result.Is(ops::Result::kLegacyOnly)) ops::Refuse("its ", result.name, " is used");
      tensor = ResultFor(*value);
    }
    // No op that is left changes a weight, although some name one as a result.
    if (tensors.size() != 1 || !weight) return;
    for (const Use& use : node.operands) {
      if (use.value && use.value->var == weight->var)
        return Bind(weight, Held(use.value, *use.value)), tensors.clear();
    }
  }

  const Operand* AppendArrayOp(std::string_view type, const ops::Operands& operands,
                               const ops::Operands& results, const AttributeMap& attributes = {}) {
    OpDesc op(Cat("pd_op.", type), {}, {}, attributes);
    SetPositional(op, operands, results);
    editor_.block().AppendOp(op);
    return results[0];
  }

  void RaiseArrayOp(ArrayUse& use) {
    if (use.IsOnlyForOnnx()) ops::Refuse("there is no rule for a slice of a tensor array");
    if (!use.array || !handles_[use.array->var]) ops::Refuse("it is not given a tensor array");
    const Operand* array = handles_[use.array->var];
    const auto length = [&] {
      return AppendArrayOp("array_length", {array},
                           {editor_.Temporary("length", {VarType::INT64, Dims{1}})});
    };
    MapTensors(use.index);
    if (use.job == ArrayUse::kLength) return Bind(use.result, length());
    if (use.job == ArrayUse::kWrite) {
      arrays_.RequireOneRank(use);
      const Operand* element = Held(use.element, *use.element);
      if (element->fact.type != array->fact.type)
        ops::Refuse("its array is declared with another type");
      return void(AppendArrayOp("array_write_", {array, element, IndexIn(use, length, editor_)},
                                {NewArray(*array->var)}));
    }
    if (use.job == ArrayUse::kRead)
      return void(AppendArrayOp("array_read", {array, IndexIn(use, length, editor_)},
                                {ResultFor(*use.result)}));
    AppendArrayOp("array_to_tensor", {array},
                  {ResultFor(*use.result), editor_.Temporary("sizes", {VarType::INT32})},
                  {{"axis", static_cast<int32_t>(use.axis)}, {"use_stack", use.stacks}});
  }

  Graph& graph_;
  Editor editor_;
  TensorArrays arrays_;
  Needed needed_;
  absl::flat_hash_map<const Value*, const Operand*> now_;
  absl::flat_hash_map<std::string, const Operand*> weights_;
  absl::flat_hash_map<const VarDesc*, const Operand*> handles_;  // Of the arrays.
  Rewritten::Refusals refusals_;
};

}  // namespace

Rewritten Raise(Graph& graph) { return Raiser(graph).Run(); }

}  // namespace pdesc
