#include "analysis/diff/outline.h"

#include <absl/container/flat_hash_map.h>

#include "analysis/graph.h"
#include "desc/attribute_storage.h"
#include "desc/pir_names.h"
#include "desc/ports.h"
#include "support/strings.h"

namespace pdesc {
namespace {

bool HoldsNames(const OpDesc& op, const proto::OpDesc::Attr& attr) {
  // The interface is compared on its own.
  const bool is_interface = IsPortOp(op, Side::kInput) || IsPortOp(op, Side::kOutput);
  return (is_interface && attr.name() != "col") || attr.type() == proto::VAR ||
         attr.type() == proto::VARS || attr.type() == proto::BLOCK ||
         attr.type() == proto::BLOCKS || ListsVariables(attr);
}

std::map<std::string, std::string> ComparableAttrs(const OpDesc& op) {
  std::map<std::string, std::string> attrs;
  for (const auto& attr : op.Proto()->attrs()) {
    if (!IsBookkeeping(attr) && !HoldsNames(op, attr))
      attrs[attr.name()] = ToString(AttributeFromProto(attr));
  }
  return attrs;
}

class Outliner {
 public:
  explicit Outliner(const ProgramDesc& program) : program_(program), uses_(program) {
    for (const BlockDesc& block : program.Blocks()) {
      int position = 0;
      for (const OpDesc& op : block.Ops()) {
        positions_[&op] = position++;
        for (const auto& slot : op.Proto()->outputs()) {
          for (int i = 0; i < slot.arguments_size(); ++i)
            results_[{&op, block.FindVarRecursive(slot.arguments(i))}] =
                Cat(slot.parameter(), " ", i);
        }
      }
    }
  }

  std::vector<Node> Run() && {
    for (const Side side : {Side::kInput, Side::kOutput}) {
      for (const Port& port : Ports(program_, side)) Visit(program_.Block(0).Op(port.op));
    }
    for (const OpDesc* op : OpsInRunOrder(program_.Block(0))) Visit(op);
    return std::move(nodes_);
  }

 private:
  struct Pending {
    Node node;
    std::vector<const OpDesc*> producers;  // Parallel to the inputs, then the ops inside it.
    size_t next = 0;
  };

  void AddInput(Pending& pending, const std::string& slot, const std::string& name) const {
    const OpDesc& op = *pending.node.op;
    const VarDesc* var = op.Block()->FindVarRecursive(name);
    const std::vector<const OpDesc*> sources =
        var && !var->Persistable() ? uses_.Sources(op, *var) : std::vector<const OpDesc*>();
    const OpDesc* producer = sources.empty() ? nullptr : sources[0];
    if (producer && IsPirConstant(*producer)) {
      std::map<std::string, std::string> constant = ComparableAttrs(*producer);
      pending.node.attrs["operand " + slot] =
          Cat(constant["value"],
              producer->Type() == "pd_op.full" ? " of shape " + constant["shape"] : "", " as ",
              constant["dtype"]);
      return;
    }
    const auto result = results_.find({producer, var});
    pending.node.inputs.push_back({slot, var, -1, result == results_.end() ? "" : result->second});
    pending.producers.push_back(producer);
  }

  Pending Start(const OpDesc* op) {
    Pending pending{{op, positions_[op], ComparableAttrs(*op)}};
    const std::vector<int> blocks = op->SubBlockIds();
    for (const auto& [slot, names] : op->Inputs()) {
      // A legacy control-flow op lists what its block uses in no set order; the ops there show it.
      if (!blocks.empty() && !program_.IsPir() && (slot == "X" || slot == "Input")) continue;
      for (size_t i = 0; i < names.size(); ++i)
        AddInput(pending, names.size() > 1 ? Cat(slot, "[", i, "]") : slot, names[i]);
    }
    for (const auto& attr : op->Proto()->attrs()) {
      if (attr.type() == proto::VAR) AddInput(pending, attr.name(), attr.var_name());
      for (int i = 0; attr.type() == proto::VARS && i < attr.vars_name_size(); ++i)
        AddInput(pending, Cat(attr.name(), "[", i, "]"), attr.vars_name(i));
    }
    for (const int id : blocks) {
      for (const OpDesc& inner : program_.Block(id).Ops()) pending.producers.push_back(&inner);
    }
    return pending;
  }

  bool Claim(const OpDesc* op) {
    return op && op->Type() != kPirParameter && !IsPirConstant(*op) &&
           indices_.try_emplace(op, -1).second;
  }

  void Visit(const OpDesc* root) {
    std::vector<Pending> stack;
    if (Claim(root)) stack.push_back(Start(root));
    while (!stack.empty()) {
      Pending& top = stack.back();
      if (top.next < top.producers.size()) {
        if (const OpDesc* producer = top.producers[top.next++]; Claim(producer))
          stack.push_back(Start(producer));
        continue;
      }
      for (size_t i = 0; i < top.node.inputs.size(); ++i) {
        if (const auto found = indices_.find(top.producers[i]); found != indices_.end())
          top.node.inputs[i].producer = found->second;
      }
      indices_[top.node.op] = static_cast<int>(nodes_.size());
      nodes_.push_back(std::move(top.node));
      stack.pop_back();
    }
  }

  const ProgramDesc& program_;
  const Uses uses_;
  absl::flat_hash_map<const OpDesc*, int> positions_;
  absl::flat_hash_map<const OpDesc*, int> indices_;
  absl::flat_hash_map<std::pair<const OpDesc*, const VarDesc*>, std::string> results_;
  std::vector<Node> nodes_;
};

}  // namespace

std::vector<Node> Outline(const ProgramDesc& program) { return Outliner(program).Run(); }

}  // namespace pdesc
