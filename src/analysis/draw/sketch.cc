#include "analysis/draw/sketch.h"

#include <algorithm>
#include <array>

#include "desc/pir_names.h"
#include "desc/ports.h"

namespace pdesc {
namespace {

bool IsStored(const Node& node) {
  return node.role == Role::kWeight || node.role == Role::kConstant;
}

bool ComesFrom(const Use& use, Role role) {
  return use.value && use.value->producer && use.value->producer->role == role;
}

// As PIR lines a bias up.
bool OnlyPreparesAWeight(const Node& node) {
  constexpr auto kPreparing = std::to_array<std::string_view>({"reshape2", "cast", "unsqueeze2"});
  const auto is_stored = [](const Use& use) {
    return use.value && (use.value->is_weight() || ComesFrom(use, Role::kConstant));
  };
  return node.def && std::ranges::count(kPreparing, node.def->name) > 0 && !node.operands.empty() &&
         std::ranges::all_of(node.operands, is_stored) && !node.results.empty() &&
         node.results[0].value && !node.results[0].value->var->Persistable();
}

class Sketcher {
 public:
  Sketcher(const Graph& graph, const NodeSet& selected) : graph_(graph), selected_(selected) {}

  Sketch Run() && {
    absl::flat_hash_map<const Node*, std::string> port_names;
    for (const Side side : {Side::kInput, Side::kOutput}) {
      for (const Port& port : Ports(graph_.program(), side))
        port_names[graph_.root().nodes[port.op]] = port.name;
    }
    absl::flat_hash_set<const VarDesc*> read_outside;
    for (const Node* node : graph_.nodes()) {
      if (!selected_.contains(node)) {
        for (const Use& use : node->operands)
          read_outside.insert(use.value ? use.value->var : nullptr);
      } else if (HandsOver(*node)) {
        handing_over_.insert(node);
      } else if (!IsStored(*node)) {
        const bool is_port = port_names.contains(node);
        sketch_.box_of[node] = static_cast<int>(sketch_.boxes.size());
        sketch_.boxes.push_back(
            {node, is_port ? port_names[node] : std::string(ShortType(*node->op)), is_port});
      }
    }
    for (Box& box : sketch_.boxes) {
      seen_.clear();
      for (const Use& use : box.node->operands) Trace(use, use.slot, box);
      for (const Use& use : box.node->results) {
        if (use.value && use.kind != Use::kImplied && read_outside.contains(use.value->var) &&
            !use.value->var->Persistable())
          box.leaving.push_back(use.value);
      }
    }
    return std::move(sketch_);
  }

 private:
  // None hands over what another of its kind made, so that tracing stays shallow.
  bool HandsOver(const Node& node) const {
    const auto is_read_outside = [&](const Use& use) {
      return use.value && std::ranges::any_of(use.value->users, [&](const Node* user) {
               return !selected_.contains(user);
             });
    };
    const auto is_read = [](const Use& use) { return use.value && !use.value->users.empty(); };
    if (std::ranges::any_of(node.results, is_read_outside) ||
        std::ranges::none_of(node.results, is_read))
      return false;
    if (node.role == Role::kUnpack) {
      return node.operands.size() == 1 && ComesFrom(node.operands[0], Role::kCompute) &&
             sketch_.box_of.contains(node.operands[0].value->producer);
    }
    if (node.role != Role::kPack) return OnlyPreparesAWeight(node);
    return std::ranges::none_of(node.operands,
                                [](const Use& use) { return ComesFrom(use, Role::kPack); });
  }

  void Trace(const Use& use, std::string_view slot, Box& box) {
    const Value* value = use.value;
    if (!value || use.kind == Use::kListed || !seen_.insert(value).second ||
        value->var->GetType() == proto::VarType::FEED_MINIBATCH)
      return;
    const int own = sketch_.box_of.at(box.node);
    if (value->var->Persistable()) {
      if (ComesFrom(use, Role::kWeight)) sketch_.box_of.try_emplace(value->producer, own);
      return box.weights.push_back(value);
    }
    bool is_from_outside = true;
    for (const Node* source : WritersOf(*value)) {
      is_from_outside &= !selected_.contains(source) && !IsStored(*source);
      if (IsStored(*source)) {
        sketch_.box_of.try_emplace(source, own);
        if (source->role == Role::kConstant) box.constants.push_back(source);
      } else if (!handing_over_.contains(source)) {
        if (selected_.contains(source))
          box.inputs.push_back({value, slot, sketch_.box_of.at(source)});
      } else if (source->role == Role::kUnpack) {
        const int maker = sketch_.box_of.at(source->operands[0].value->producer);
        sketch_.box_of.try_emplace(source, maker);
        box.inputs.push_back({value, slot, maker});
      } else {
        sketch_.box_of.try_emplace(source, own);
        for (const Use& operand : source->operands) Trace(operand, slot, box);
      }
    }
    if (is_from_outside) box.inputs.push_back({value, slot, StartOf(*value)});
  }

  // The box that gives a loop's argument its first value.
  int StartOf(const Value& value) const {
    const Node* maker = value.kind == Value::kArgument && !value.sources.empty() && value.sources[0]
                            ? value.sources[0]->producer
                            : nullptr;
    const auto found = sketch_.box_of.find(maker);
    const bool has_box = found != sketch_.box_of.end() &&
                         sketch_.boxes[found->second].node == maker && maker->order < value.order;
    return has_box ? found->second : kFromOutside;
  }

  const Graph& graph_;
  const NodeSet& selected_;
  NodeSet handing_over_;
  absl::flat_hash_set<const Value*> seen_;  // By one box.
  Sketch sketch_;
};

}  // namespace

Sketch SketchOf(const Graph& graph, const NodeSet& selected) {
  return Sketcher(graph, selected).Run();
}

}  // namespace pdesc
