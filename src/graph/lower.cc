#include "graph/lower.h"

#include <set>

#include "desc/pir_names.h"
#include "desc/ports.h"
#include "desc/var_type.h"
#include "graph/arrays.h"
#include "graph/dead_code.h"
#include "graph/editor.h"
#include "graph/infer.h"
#include "graph/spelling.h"
#include "ops/term.h"
#include "pdesc/io/limits.h"
#include "support/status.h"

namespace pdesc {
namespace {

class Lowerer {
 public:
  explicit Lowerer(const Graph& graph) : graph_(graph), editor_(ProgramDesc()) {
    editor_.names().Avoid(graph.program());
  }

  Rewritten Run() && {
    if (!graph_.root().arguments.empty()) ++refusals_[{"the program", "its block takes arguments"}];
    LowerRegion(graph_.root());
    try {
      if (refusals_.empty()) AddInterface();
    } catch (const ops::Decline& refusal) {
      ++refusals_[{"the program", refusal.why}];
    }
    RemoveDead(editor_.program(), Dead::kConstants);
    return {std::move(editor_.program()), std::move(refusals_)};
  }

 private:
  // An op in place is lowered as the plain one, so all values of a variable are one tensor.
  static const void* KeyOf(const ops::Operand* value) {
    return value->var ? static_cast<const void*>(value->var) : value;
  }

  const ops::Operand* Now(const ops::Operand* value) const {
    const auto found = value ? now_.find(KeyOf(value)) : now_.end();
    if (found == now_.end()) ops::Refuse("it uses a value that is not a plain tensor");
    return found->second;
  }

  ops::Operands AllNow(absl::Span<const Use> uses) const {
    ops::Operands tensors;
    for (const Use& use : uses) {
      if (use.kind == Use::kNamed) tensors.push_back(Now(use.value));
    }
    return tensors;
  }

  // It is declared as PIR declares it, and rules go by what was inferred.
  void Declare(const Value& value, BlockDesc& block, const std::string& name) {
    if (value.declared->type() != proto::VarType::LOD_TENSOR) return;
    now_[KeyOf(&value)] = editor_.Declare(block, name, value.fact);
    block.FindVar(name)->SetShape(RepeatedToVector(TensorOf(*value.declared)->dims()));
  }

  // Gives the node that yields, if there is one.
  const Node* LowerRegion(const Region& region) {
    for (const Node* node : region.nodes) {
      try {
        LowerNode(*node);
      } catch (const ops::Decline& refusal) {
        ++refusals_[{node->op->Type(), refusal.why}];
      }
    }
    return region.nodes.empty() || region.nodes.back()->role != Role::kYield ? nullptr
                                                                             : region.nodes.back();
  }

  void LowerNode(const Node& node) {
    if (node.role == Role::kOutput || node.role == Role::kYield || IsAssertion(*node.op)) return;
    if (node.role == Role::kInput || node.role == Role::kWeight) return LowerNamed(node);
    // Results come first, so that a refusal of this op does not spread to its users.
    for (const Use& use : node.results) {
      if (use.kind != Use::kNamed || node.role == Role::kPack) continue;
      if (!use.value) ops::Refuse("a result is not one variable of its block");
      for (const Value* value : TensorsOf(use))
        Declare(*value, editor_.block(),
                value->var ? value->var->Name() : editor_.names().Fresh("element"));
    }
    // Vectors have no legacy form: they dissolve into the slots of the ops that use them.
    if (node.role == Role::kPack) return void(AllNow(node.operands));
    if (node.role == Role::kUnpack) return Unpack(node);
    if (!node.regions.empty()) return LowerControlFlow(node);
    if (ArrayUse use = ArrayUse::Of(node); use.job != ArrayUse::kNone) return LowerArrayOp(use);
    if (!node.def) ops::Refuse("there is no rule for this op");
    LowerCall(node);
  }

  void LowerCall(const Node& node) {
    for (const Use& use : node.results) {
      if (use.kind == Use::kImplied && (use.value->is_read || use.value->var->Persistable()))
        ops::Refuse("it overwrites a value that is used again");
    }
    Departures departures;
    ops::Call call = CallOf(node, &departures);
    for (const Departure& departure : departures) {
      if (departure.kind != Departure::kUnknownWord) ops::Refuse(departure.why);
    }
    if (node.def->finish == ops::Define) ForgetUnreadResults(call);
    for (size_t i = 0; i < call.args.size(); ++i) {
      ops::Arg& arg = call.args[i];
      if (arg.is_constant || node.def->params[i].Is(ops::Param::kPirOnly)) arg.tensors.clear();
      for (const ops::Operand*& tensor : arg.tensors) tensor = Now(tensor);
    }
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      const ops::Result& result = node.def->results[i];
      ops::Operands& tensors = call.outputs[i];
      // PIR leaves out a result that is for training.
      if (i > 0)
        std::erase_if(tensors,
                      [&](const ops::Operand* tensor) { return !now_.contains(KeyOf(tensor)); });
      for (const ops::Operand*& tensor : tensors) {
        if (!result.same_as.empty()) now_[KeyOf(tensor)] = call.Tensor(result.same_as);
        tensor = Now(tensor);
      }
    }
    editor_.Add(std::move(call));
  }

  // An array is one variable, whatever PIR calls it after each write.
  void LowerArrayOp(ArrayUse& use) {
    if (use.IsOnlyForOnnx()) ops::Refuse("there is no rule for this op");
    BlockDesc& block = editor_.block();
    if (use.job == ArrayUse::kCreate) {
      if (!IsArray(*use.result)) ops::Refuse("its result is not a tensor array");
      VarDesc& var = *block.Var(use.result->var->Name());
      var.SetType(proto::VarType::LOD_TENSOR_ARRAY);
      var.SetDataType(use.result->fact.type);
      var.SetShape(Ints(use.result->var->Dims().size(), -1));
      return void(now_[KeyOf(use.result)] = editor_.Of(var));
    }
    const auto name = [](const ops::Operand* x) { return std::vector{x->var->Name()}; };
    const ops::Operand* array = Now(use.array);
    const auto measure = [&](const ops::Operand* length) {
      return block.AppendOp(
                 OpDesc("lod_array_length", {{"X", name(array)}}, {{"Out", name(length)}})),
             length;
    };
    const auto index = [&] {
      for (const ops::Operand*& tensor : use.index.tensors) tensor = Now(tensor);
      return name(IndexIn(
          use,
          [&] {
            return measure(editor_.Temporary("length", {proto::VarType::INT64, Dims{1}}));
          },
          editor_));
    };
    if (use.job == ArrayUse::kWrite) {
      now_[KeyOf(use.result)] = array;
      block.AppendOp(OpDesc("write_to_array", {{"I", index()}, {"X", name(Now(use.element))}},
                            {{"Out", name(array)}}));
    } else if (use.job == ArrayUse::kRead) {
      block.AppendOp(OpDesc("read_from_array", {{"I", index()}, {"X", name(array)}},
                            {{"Out", name(Now(use.result))}}));
    } else if (use.job == ArrayUse::kLength) {
      measure(Now(use.result));
    } else {
      block.AppendOp(
          OpDesc("tensor_array_to_tensor", {{"X", name(array)}},
                 {{"Out", name(Now(use.result))},
                  {"OutIndex", name(editor_.Temporary("sizes", {proto::VarType::INT32}))}},
                 {{"axis", static_cast<int32_t>(use.axis)}, {"use_stack", use.stacks}}));
    }
  }

  void Unpack(const Node& node) {
    for (const Use& use : node.results) {
      if (use.value->sources.empty()) ops::Refuse("its operand has too few elements");
      const ops::Operand* element = Now(use.value->sources[0]);
      now_[KeyOf(use.value)] = element;
    }
  }

  void LowerNamed(const Node& node) {
    const std::string name = PirNameOf(*node.op);
    if (node.results.size() != 1 || !node.results[0].value || name.empty())
      ops::Refuse("it needs one result and a name");
    const Value& value = *node.results[0].value;
    BlockDesc& root = *editor_.program().MutableBlock(0);
    Declare(value, root, name);
    VarDesc& var = *root.Var(Now(&value)->var->Name());
    const bool is_weight = node.role == Role::kWeight;
    if (!is_weight && node.region->owner) ops::Refuse("it is inside a region");
    if (!fixed_names_.insert(name).second && !(is_weight && var.Persistable()))
      ops::Refuse("the name ", Quote(name), " is used twice");
    is_weight ? var.SetPersistable(value.var->Persistable()) : var.SetNeedCheckFeed(true);
  }

  // A legacy block adds to an array where it is. So each that goes in or out must stay the same
  // one, and is then left out. `values` end with one for each of `ends`.
  ops::Operands WithoutArrays(ops::Operands values, const std::vector<const Value*>& ends) {
    for (size_t i = 1; i <= std::min(ends.size(), values.size()); ++i) {
      const Value* end = ends[ends.size() - i];
      const ops::Operand*& value = values[values.size() - i];
      if (!IsArray(*end)) continue;
      const ops::Operand* array = std::exchange(value, nullptr);
      if (now_.try_emplace(KeyOf(end), array).first->second != array)
        ops::Refuse("it puts one tensor array in the place of another");
    }
    return std::erase(values, nullptr), values;
  }

  void LowerControlFlow(const Node& node) {
    if (depth_ >= Limits().max_enclosing_blocks) ops::Refuse("it is nested too deeply");
    if (node.role == Role::kUnknownRegions) ops::Refuse("there is no rule for this op");
    std::vector<const Value*> ends;
    ops::Operands results;
    for (const Use& use : node.results) {
      if (use.kind != Use::kNamed) continue;
      if (!IsArray(*ends.emplace_back(use.value))) results.push_back(Now(use.value));
    }
    const auto region = [&](size_t index) {
      ++depth_;
      const Node* yield = LowerRegion(*node.regions[index]);
      --depth_;
      return yield ? WithoutArrays(AllNow(yield->operands), ends) : ops::Operands();
    };
    ops::Operands operands = AllNow(node.operands);
    if (node.role == Role::kBranch && node.regions.size() == 2 && operands.size() == 1)
      return void(editor_.LegacyIf(
          operands[0], region, [&](const auto&, const auto&) { return ops::Operands(results); }));
    std::vector<Value*> arguments = node.regions[0]->arguments;
    std::erase_if(arguments, [](const Value* argument) { return argument->index < 0; });
    if (node.role != Role::kLoop || node.regions.size() != 1 ||
        operands.size() != ends.size() + 1 || arguments.size() != ends.size())
      ops::Refuse("its operands, arguments and results do not match");
    operands = WithoutArrays(operands, ends);
    for (size_t i = 0; i < ends.size(); ++i) {
      const ops::Operand* held = Now(ends[i]);
      now_[KeyOf(arguments[i])] = held;
    }
    editor_.LegacyWhile(operands[0], {operands.begin() + 1, operands.end()}, results, region);
  }

  // A legacy output is called as its variable is, so that variable takes the name, or a copy does.
  void AddInterface() {
    BlockDesc& root = editor_.block();
    absl::flat_hash_map<std::string, std::string> renames;
    std::vector<Editor::End> inputs;
    std::vector<Editor::End> outputs;
    for (const Port& port : Ports(graph_.program(), Side::kInput))
      inputs.push_back({port.name, port.name});
    for (const Port& port : Ports(graph_.program(), Side::kOutput)) {
      outputs.push_back({port.name, port.name});
      const ops::Operands fetched = AllNow(graph_.root().nodes[port.op]->operands);
      if (fetched.size() != 1) ops::Refuse("an output is not one tensor");
      const std::string& source = fetched[0]->var->Name();
      if (source == port.name || (renames.contains(source) && renames[source] == port.name))
        continue;
      if (port.name.empty() || !fixed_names_.insert(port.name).second)
        ops::Refuse("two values are called ", Quote(port.name));
      if (!fixed_names_.contains(source) && renames.emplace(source, port.name).second) continue;
      const ops::Operand* copy =
          editor_.Temporary("assign", Fact::Of(fetched[0]->fact.type, fetched[0]->var->Dims()));
      editor_.Assign(fetched[0], copy);
      renames[copy->var->Name()] = port.name;
    }
    if (fixed_names_.contains("feed") || fixed_names_.contains("fetch"))
      ops::Refuse("the names 'feed' and 'fetch' are reserved");
    const auto rename = [&](std::string& name) {
      if (const auto found = renames.find(name); found != renames.end()) name = found->second;
    };
    for (BlockDesc& block : editor_.program().Blocks()) {
      for (OpDesc& op : block.Ops()) op.EditVarNames(rename);
    }
    for (VarDesc& var : root.Vars()) {
      const auto found = renames.find(var.Name());
      if (found == renames.end()) continue;
      if (root.HasVar(found->second)) ops::Refuse("two values are called ", Quote(found->second));
      var.SetName(found->second);
    }
    for (const Editor::End& output : outputs) {
      if (!root.HasVar(output.name))
        ops::Refuse("the output ", Quote(output.name), " is inside a region");
    }
    editor_.AddPorts(inputs, outputs);
  }

  const Graph& graph_;
  Editor editor_;
  absl::flat_hash_map<const void*, const ops::Operand*> now_;
  std::set<std::string> fixed_names_;  // Of inputs, weights and outputs.
  size_t depth_ = 0;
  Rewritten::Refusals refusals_;
};

}  // namespace

absl::Status Rewritten::status() const {
  std::string list;
  for (const auto& [what, count] : refusals)
    list += Cat("\n  ", Printable(what.first), count > 1 ? Cat(" (", count, " times)") : "", ": ",
                what.second);
  return list.empty()
             ? absl::OkStatus()
             : Unsupported("these ops cannot be ",
                           program.IsPir() ? "written as PIR:" : "lowered to a ProgramDesc:", list);
}

Rewritten Lower(Graph& graph) {
  if (!graph.program().IsPir()) return {graph.program()};
  Infer(graph);
  return Lowerer(graph).Run();
}

}  // namespace pdesc
