#include "analysis/diff/outline.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/escaping.h>

#include "desc/attribute_storage.h"
#include "desc/pir_names.h"
#include "desc/ports.h"

namespace pdesc {
namespace {

bool HoldsNames(const Node& node, const proto::OpDesc::Attr& attr) {
  // The interface is compared on its own.
  const bool is_interface = node.role == Role::kInput || node.role == Role::kOutput;
  return (is_interface && attr.name() != "col") || attr.type() == proto::VAR ||
         attr.type() == proto::VARS || attr.type() == proto::BLOCK ||
         attr.type() == proto::BLOCKS || ListsVariables(attr);
}

std::map<std::string, std::string> ComparableAttrs(const Node& node) {
  std::map<std::string, std::string> attrs;
  for (const auto& attr : node.op->Proto()->attrs()) {
    if (IsBookkeeping(attr) || HoldsNames(node, attr)) continue;
    const Attribute value = AttributeFromProto(attr);
    attrs[attr.name()] = AttrTypeOf(value)
                             ? ToString(value)
                             : absl::BytesToHexString(attr.SerializePartialAsString());
  }
  // Paddle's versions differ in whether they write a default.
  for (size_t i = 0; node.def && !node.spelling && i < node.def->params.size(); ++i) {
    const ops::Param& param = node.def->params[i];
    const ops::Arg& fallback = param.fallback;
    if (!fallback.is_given() || param.Is(ops::Param::kPirOnly) || node.op->HasAttr(param.name))
      continue;
    attrs[std::string(param.name)] = ToString(
        fallback.words.empty() ? AttributeOf(fallback.numbers, param.type).value_or(Attribute())
                               : fallback.words[0]);
  }
  return attrs;
}

class Outliner {
 public:
  std::vector<Step> Run(const Graph& graph) && {
    for (const Side side : {Side::kInput, Side::kOutput}) {
      for (const Port& port : Ports(graph.program(), side)) Visit(graph.root().nodes[port.op]);
    }
    for (const Node* node : graph.nodes()) Visit(node);
    return std::move(steps_);
  }

 private:
  struct Pending {
    Step step;
    std::vector<const Node*> before = {};  // The producers of its inputs, then the nodes inside it.
    size_t next = 0;
  };

  static Pending Start(const Node& node) {
    Pending pending{{&node, ComparableAttrs(node)}};
    for (const Use& use : node.operands) {
      if (use.kind == Use::kListed || node.role == Role::kInput) continue;
      if (std::string constant = use.value ? ConstantText(*use.value) : ""; !constant.empty()) {
        pending.step.attrs[Cat("operand ", use.slot)] = std::move(constant);
        continue;
      }
      pending.step.inputs.push_back(&use);
      const Value* value = use.kind == Use::kNamed ? use.value : nullptr;
      while (value && value->kind == Value::kArgument && !value->sources.empty())
        value = value->sources[0];
      if (value) pending.before.push_back(value->producer);
    }
    for (const Region* region : node.regions)
      pending.before.insert(pending.before.end(), region->nodes.begin(), region->nodes.end());
    return pending;
  }

  bool Claim(const Node* node) {
    return node && node->role != Role::kWeight && node->role != Role::kConstant &&
           seen_.insert(node).second;
  }

  void Visit(const Node* root) {
    std::vector<Pending> stack;
    if (Claim(root)) stack.push_back(Start(*root));
    while (!stack.empty()) {
      Pending& top = stack.back();
      if (top.next == top.before.size()) {
        steps_.push_back(std::move(top.step));
        stack.pop_back();
      } else if (const Node* node = top.before[top.next++]; Claim(node)) {
        stack.push_back(Start(*node));
      }
    }
  }

  absl::flat_hash_set<const Node*> seen_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> Outline(const Graph& graph) { return Outliner().Run(graph); }

std::string ConstantText(const Value& value) {
  if (value.kind != Value::kResult || value.producer->role != Role::kConstant) return "";
  std::map<std::string, std::string> attrs = ComparableAttrs(*value.producer);
  return Cat(attrs["value"], attrs.contains("shape") ? " of shape " + attrs["shape"] : "", " as ",
             attrs["dtype"]);
}

}  // namespace pdesc
