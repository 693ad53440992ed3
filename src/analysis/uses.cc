#include "pdesc/analysis/uses.h"

#include "graph/accesses.h"
#include "graph/graph.h"

namespace pdesc {

Accesses CapturesOf(const BlockDesc& block) {
  return {CapturedBy(block, Side::kInput), CapturedBy(block, Side::kOutput)};
}

Accesses AccessesOf(const OpDesc& op) {
  return {AccessedBy(op, Side::kInput), AccessedBy(op, Side::kOutput)};
}

// The graph, by variable. No look-up reads the program, which may have been edited since.
struct Uses::Index {
  struct OfVar {
    std::vector<const OpDesc*> writers;
    std::vector<const OpDesc*> readers;
    std::vector<const Value*> values;
  };

  explicit Index(const ProgramDesc& program) : graph(program) {
    const auto add = [](std::vector<const OpDesc*>& ops, const OpDesc* op) {
      if (ops.empty() || ops.back() != op) ops.push_back(op);
    };
    for (const Node* node : graph.nodes()) {
      if (!nodes.try_emplace(node->op, node).second) continue;
      for (const Use& use : node->operands) {
        if (use.value && use.kind != Use::kImplied) add(vars[use.value->var].readers, node->op);
      }
      for (const Use& use : node->results) {
        if (use.value && (use.kind != Use::kImplied || use.value->kind == Value::kOverwrite))
          add(vars[use.value->var].writers, node->op);
      }
    }
    for (const Value& value : graph.values()) {
      if (value.kind != Value::kOutside) vars[value.var].values.push_back(&value);
    }
  }

  const OfVar& Of(const VarDesc& var) const {
    const auto found = vars.find(&var);
    return found == vars.end() ? unused : found->second;
  }

  Graph graph;
  absl::flat_hash_map<const OpDesc*, const Node*> nodes;
  absl::flat_hash_map<const VarDesc*, OfVar> vars;
  OfVar unused;
};

Uses::Uses(const ProgramDesc& program) : index_(std::make_shared<Index>(program)) {}

absl::Span<const OpDesc* const> Uses::Writers(const VarDesc& var) const {
  return index_->Of(var).writers;
}

absl::Span<const OpDesc* const> Uses::Readers(const VarDesc& var) const {
  return index_->Of(var).readers;
}

std::vector<const OpDesc*> Uses::Sources(const OpDesc& reader, const VarDesc& var) const {
  const auto found = index_->nodes.find(&reader);
  if (found == index_->nodes.end()) return {};
  const Node& node = *found->second;
  const auto is_in_sight = [&](const Value* value) {
    const Region* region = node.region;
    while (region != value->region && region->owner) region = region->owner->region;
    return region == value->region;
  };
  const std::vector<const Value*>& values = index_->Of(var).values;
  auto next = std::ranges::upper_bound(values, node.order, {}, &Value::order);
  // A loop or a branch also finds what is written inside it.
  if (!node.regions.empty() && next != values.end() && (*next)->producer == &node) ++next;
  const auto latest = std::find_if(std::reverse_iterator(next), values.rend(), is_in_sight);
  std::vector<const OpDesc*> sources;
  for (const Node* writer :
       latest == values.rend() ? std::vector<const Node*>() : WritersOf(**latest)) {
    if (writer != &node || node.regions.empty()) sources.push_back(writer->op);
  }
  return sources;
}

}  // namespace pdesc
