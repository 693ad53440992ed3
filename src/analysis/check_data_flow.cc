// Whether every value that is read has somewhere to come from.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "analysis/findings.h"
#include "io/weight_files.h"
#include "support/strings.h"

namespace pdesc {
namespace {

class DataFlowCheck {
 public:
  DataFlowCheck(const Graph& graph, Findings& findings) : graph_(graph), findings_(findings) {
    for (const Node* node : graph.root().nodes) {
      has_inputs_ |= node->role == Role::kInput;
      has_outputs_ |= node->role == Role::kOutput;
    }
  }

  void Run() {
    absl::flat_hash_set<std::string_view> read_weights;
    for (const Value& value : graph_.values()) {
      if (value.var && value.var->Persistable() && !value.users.empty())
        read_weights.insert(value.var->Name());
    }
    for (const Region& region : graph_.regions()) {
      for (const Node* node : region.nodes) {
        for (const Use& use : node->results) CheckDeclared(*node, use);
        for (const Use& use : node->operands)
          use.value ? CheckRead(*node, use) : CheckDeclared(*node, use);
      }
    }
    if (!has_outputs_) {
      return findings_.Warn("no-outputs", {},
                            "the program has no outputs, so it is for training, not inference",
                            "extracting some outputs makes an inference model of it");
    }
    for (const auto& [name, var] : DeclaredWeights(graph_.program())) {
      if (read_weights.contains(var->Name())) continue;
      findings_.Warn("unused-weight", {.variable = name}, Cat("no op reads weight ", Quote(name)),
                     "stripping removes it");
    }
  }

 private:
  void Add(bool is_error, const char* code, const Node& node, const Use& use, std::string_view what,
           const char* advice) {
    Place place = PlaceOf(node);
    place.variable = use.name;
    findings_.Add(is_error ? Severity::kError : Severity::kWarning, code, place,
                  Cat("variable ", Quote(use.name), " ", what), advice);
  }

  // A training program is fed by name, and may use variables that another program declares.
  void CheckDeclared(const Node& node, const Use& use) {
    // `recurrent` names variables of its own block.
    if (use.value || use.name == kEmptyVarName || use.slot.ends_with("states")) return;
    Add(has_outputs_, "undeclared-variable", node, use,
        Cat("is used by ", Quote(node.op->Type()), " but not declared"),
        "declare it in this block or one around it");
  }

  // Of each variable, one inside a block if there is one: that may run at any point of block 0.
  const Value* FirstWrite(const VarDesc& var) {
    if (!std::exchange(has_first_writes_, true)) {
      for (const Value& value : graph_.values()) {
        if (value.kind == Value::kOutside) continue;
        const Value*& first = first_writes_[value.var];
        if (!first || value.region != &graph_.root()) first = &value;
      }
    }
    return first_writes_[&var];
  }

  // Control-flow ops list what their blocks may use, and fill the blocks' own variables.
  void CheckRead(const Node& node, const Use& use) {
    const VarDesc& var = *use.value->var;
    if (!has_outputs_ || !use.value->is_undefined() ||
        var.GetType() != proto::VarType::LOD_TENSOR || node.role >= Role::kBranch)
      return;
    const Value* write = FirstWrite(var);
    const std::string read = Cat("is read by ", Quote(node.op->Type()));
    if (!write) {
      Add(has_inputs_ && graph_.root().block->FindVar(var.Name()) == &var, "never-written", node,
          use, read + " but never written", "make it an input or a weight");
    } else if (node.region == &graph_.root() && write->region == node.region && write->producer) {
      Add(has_inputs_, "read-before-write", node, use,
          Cat(read, " before op ", write->producer->position, " writes it"),
          "put the ops in the order that they must run");
    }
  }

  const Graph& graph_;
  Findings& findings_;
  bool has_inputs_ = false;
  bool has_outputs_ = false;
  bool has_first_writes_ = false;
  absl::flat_hash_map<const VarDesc*, const Value*> first_writes_;
};

}  // namespace

void CheckDataFlow(const Graph& graph, Findings& findings) { DataFlowCheck(graph, findings).Run(); }

}  // namespace pdesc
