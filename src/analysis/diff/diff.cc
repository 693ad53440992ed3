#include "pdesc/analysis/diff.h"

#include <ranges>
#include <set>

#include <absl/container/flat_hash_set.h>

#include "analysis/diff/align.h"
#include "analysis/diff/outline.h"
#include "analysis/diff/weights.h"
#include "analysis/sound.h"
#include "desc/var_type.h"
#include "graph/lower.h"
#include "graph/programs.h"
#include "io/weight_files.h"
#include "pdesc/analysis/summary.h"
#include "support/status.h"

namespace pdesc {
namespace {

using DiffKind = Difference::Kind;

std::string Label(const Step& step) {
  const int block = step.node->region->block->ID();
  return Cat(Printable(step.node->op->Type()), " (op ", step.node->position,
             block == 0 ? "" : Cat(" of block ", block), ")");
}

std::string Spelled(const TensorInfo& tensor) {
  return Cat(Printable(tensor.name), " ", tensor.type ? DataTypeName(*tensor.type) : "?", " ",
             tensor.shape.value_or(Shape()).ToString());
}

std::vector<size_t> Tokens(const std::vector<Step>& steps, bool with_attrs) {
  std::vector<size_t> tokens;
  for (const Step& step : steps) {
    std::string text = step.node->op->Type();
    for (const auto& [name, value] : with_attrs ? step.attrs : std::map<std::string, std::string>())
      text += Cat("\n", name, "=", value);
    tokens.push_back(std::hash<std::string>()(text));
  }
  return tokens;
}

class Differ {
 public:
  Differ(const Model& a, const Model& b)
      : a_(a),
        b_(b),
        old_graph_(a.program()),
        new_graph_(b.program()),
        old_(Outline(old_graph_)),
        new_(Outline(new_graph_)) {}

  absl::StatusOr<std::vector<Difference>> Run() && {
    const Signature before = SignatureOf(a_.program());
    const Signature after = SignatureOf(b_.program());
    CompareInterface("input", before.inputs, after.inputs);
    CompareInterface("output", before.outputs, after.outputs);
    PairOps();
    for (const Step& step : old_) {
      at_op_ = step.node;
      const Step* other = PartnerOf(step.node);
      other ? CompareOps(step, *other) : Add(DiffKind::kOp, "removed " + Label(step));
    }
    at_op_ = nullptr;
    const auto places = PlacesOfAdded();
    for (const Step& step : new_) {
      if (PartnerOf(step.node)) continue;
      at_op_ = places.contains(step.node) ? places.at(step.node) : nullptr;
      Add(DiffKind::kOp, "added " + Label(step));
    }
    at_op_ = nullptr;
    if ((old_graph_.cut_short() || new_graph_.cut_short()) && a_.program() != b_.program())
      Add(DiffKind::kOp, Cat("the programs differ, and ", kCutShort));
    RETURN_IF_ERROR(CompareWeights());
    SortDifferences(found_);
    return std::move(found_);
  }

 private:
  // Differences with the same `key` are counted under the first.
  void Add(DiffKind kind, std::string message, const std::string& key = "") {
    if (!key.empty()) {
      const auto [entry, fresh] = counted_.try_emplace(key, found_.size());
      if (!fresh) return ++found_[entry->second].count, Locate(found_[entry->second]);
    }
    Locate(found_.emplace_back(Difference{kind, std::move(message)}));
  }

  void Locate(Difference& difference) const {
    if (at_op_) difference.ops.emplace_back(at_op_->region->block->ID(), at_op_->position);
    if (difference.count == 1) difference.weight = at_weight_;
  }

  void CompareInterface(std::string_view noun, const std::vector<TensorInfo>& a,
                        const std::vector<TensorInfo>& b) {
    for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
      if (i < a.size() && i < b.size() && a[i] == b[i]) continue;
      Add(DiffKind::kInterface, Cat(noun, " ", i, ": ", i < a.size() ? Spelled(a[i]) : "none",
                                    " -> ", i < b.size() ? Spelled(b[i]) : "none"));
    }
  }

  const Step* PartnerOf(const Node* node) const {
    const auto found = partners_.find(node);
    return found == partners_.end() ? nullptr : found->second;
  }

  // For an op that was added, the op of the first model that its result leads to.
  absl::flat_hash_map<const Node*, const Node*> PlacesOfAdded() const {
    absl::flat_hash_map<const Node*, const Node*> places;
    for (const Step& step : new_ | std::views::reverse) {
      const Step* other = PartnerOf(step.node);
      const Node* place = other ? other->node : places[step.node];
      for (const Use* use : step.inputs) {
        if (place && use->value && use->value->producer) places[use->value->producer] = place;
      }
    }
    return places;
  }

  bool ArePartners(const Node* a, const Node* b) const {
    return a ? PartnerOf(a) && PartnerOf(a)->node == b : !b;
  }

  // Equal ops anchor the alignment, and ops of one type fill the gaps. But where attributes changed
  // all over, the equal ones are equal by chance, and types alone pair more.
  void PairOps() {
    const std::vector<size_t> old_types = Tokens(old_, false);
    const std::vector<size_t> new_types = Tokens(new_, false);
    std::vector<std::pair<size_t, size_t>> anchors = Align(Tokens(old_, true), Tokens(new_, true));
    std::vector<std::pair<size_t, size_t>> pairs = anchors;
    anchors.emplace_back(old_.size(), new_.size());
    size_t old_start = 0;
    size_t new_start = 0;
    for (const auto& [i, j] : anchors) {
      for (const auto& [x, y] :
           Align(absl::MakeSpan(old_types).subspan(old_start, i - old_start),
                 absl::MakeSpan(new_types).subspan(new_start, j - new_start))) {
        pairs.emplace_back(old_start + x, new_start + y);
      }
      old_start = i + 1;
      new_start = j + 1;
    }
    if (auto by_type = Align(old_types, new_types); by_type.size() > pairs.size())
      pairs = std::move(by_type);
    for (const auto& [i, j] : pairs) {
      partners_[old_[i].node] = &new_[j];
      partners_[new_[j].node] = &old_[i];
    }
  }

  // Looks through ops that were added or removed. Those are differences already, so it may give up.
  const Value* Upstream(const Value* value) const {
    for (int steps = 0; value && value->producer && !PartnerOf(value->producer); ++steps) {
      if (value->is_weight() || !ConstantText(*value).empty()) break;
      value = value->producer->operands.empty() || steps == 16 ? nullptr
                                                               : value->producer->operands[0].value;
    }
    return value;
  }

  bool SameWeight(const VarDesc& a, const VarDesc& b) {
    return weight_partner_.try_emplace(a.Name(), b.Name()).first->second == b.Name();
  }

  // Whether the two play the same part, given that the sources of each do.
  bool SameOrigin(const Value& a, const Value& b, bool is_direct) {
    if (a.is_weight() || b.is_weight())
      return a.is_weight() && b.is_weight() && (!is_direct || SameWeight(*a.var, *b.var));
    // What no op writes is fed by name. What one does may be called anything before that.
    if (a.kind == Value::kOutside || b.kind == Value::kOutside) {
      return a.kind == b.kind && (a.var->Name() == b.var->Name() ||
                                  (old_graph_.Last(*a.var) != &a && new_graph_.Last(*b.var) != &b));
    }
    if (const std::string constant = ConstantText(a); !constant.empty())
      return constant == ConstantText(b);
    return a.kind == b.kind && ArePartners(a.producer, b.producer) && a.slot == b.slot &&
           a.index == b.index && a.sources.size() == b.sources.size();
  }

  bool SameValue(const Value* first, const Value* second) {
    std::vector<std::pair<const Value*, const Value*>> pending = {{first, second}};
    bool same = true;
    while (!pending.empty()) {
      const auto [from_a, from_b] = pending.back();
      pending.pop_back();
      const Value* a = Upstream(from_a);
      const Value* b = Upstream(from_b);
      if (!a || !b) continue;
      const bool alike = SameOrigin(*a, *b, a == from_a && b == from_b);
      same &= alike;
      if (!alike || a->sources.empty() || !compared_.emplace(a, b).second) continue;
      for (size_t i = 0; i < a->sources.size(); ++i)
        pending.emplace_back(a->sources[i], b->sources[i]);
    }
    return same;
  }

  static size_t RegionIndex(const Node& node) {
    const Node* owner = node.region->owner;
    return owner ? static_cast<size_t>(std::ranges::find(owner->regions, node.region) -
                                       owner->regions.begin())
                 : 0;
  }

  void CompareInputs(const Step& a, const Step& b) {
    const Node* owner = a.node->region->owner;
    if ((!owner || PartnerOf(owner)) && (!ArePartners(owner, b.node->region->owner) ||
                                         RegionIndex(*a.node) != RegionIndex(*b.node)))
      Add(DiffKind::kOp, Label(a) + " is in another block");
    const auto same_slot = [](const Use* x, const Use* y) {
      return x->slot == y->slot && x->index == y->index;
    };
    if (!std::ranges::equal(a.inputs, b.inputs, same_slot))
      return Add(DiffKind::kOp, Label(a) + " has other inputs");
    for (size_t i = 0; i < a.inputs.size(); ++i) {
      const Use& x = *a.inputs[i];
      const Use& y = *b.inputs[i];
      if (x.value && y.value ? SameValue(x.value, y.value)
                             : !x.value && !y.value && x.name == y.name)
        continue;
      Add(DiffKind::kOp, Cat(Label(a), " takes its ", Printable(x.slot),
                             x.index > 0 ? Cat("[", x.index, "]") : "", " from somewhere else"));
    }
  }

  void CompareResults(const Step& a, const Step& b) {
    absl::flat_hash_map<std::pair<std::string_view, int>, const VarDesc*> others;
    for (const Use& use : b.node->results) {
      if (use.value && use.kind == Use::kNamed) others[{use.slot, use.index}] = use.value->var;
    }
    for (const Use& use : a.node->results) {
      const VarDesc* y =
          use.value && use.kind == Use::kNamed ? others[{use.slot, use.index}] : nullptr;
      if (!y) continue;
      const VarDesc* x = use.value->var;
      // The next run finds what is written to a weight.
      if (x->Persistable() != y->Persistable() || (x->Persistable() && !SameWeight(*x, *y)))
        Add(DiffKind::kOp, Cat(Label(a), " writes its ", Printable(use.slot), " somewhere else"));
      if (SameType(x->Proto()->type(), y->Proto()->type())) continue;
      Add(DiffKind::kShape,
          Cat(Quote(use.name), " from ", Label(a), ": ", TypeToString(x->Proto()->type()), " -> ",
              TypeToString(y->Proto()->type())));
    }
  }

  void CompareOps(const Step& a, const Step& b) {
    CompareInputs(a, b);
    std::map<std::string, std::pair<std::string, std::string>> attrs;
    for (const auto& [name, value] : a.attrs) attrs[name] = {value, "absent"};
    for (const auto& [name, value] : b.attrs)
      attrs.try_emplace(name, "absent", "").first->second.second = value;
    for (const auto& [name, values] : attrs) {
      // Paddle's versions differ in whether they write these switches when they are off.
      const bool off =
          std::set{values.first, values.second} == std::set<std::string>{"absent", "false"};
      if (values.first == values.second ||
          (off && (name == "with_quant_attr" || name == "use_mkldnn" || name == "use_onednn")))
        continue;
      const std::string change = Cat(Printable(name), " ", Printable(values.first.substr(0, 200)),
                                     " -> ", Printable(values.second.substr(0, 200)));
      Add(DiffKind::kAttribute, Label(a) + ": " + change, a.node->op->Type() + change);
    }
    // The interface has said it all for these.
    if (a.node->role != Role::kInput && a.node->role != Role::kOutput) CompareResults(a, b);
  }

  absl::Status CompareWeights() {
    std::map<std::string, const VarDesc*> theirs;
    for (const auto& [name, var] : DeclaredWeights(b_.program())) theirs[name] = var;
    std::set<std::string> claimed;
    for (const auto& [name, other] : weight_partner_) claimed.insert(other);
    for (const auto& [name, var] : DeclaredWeights(a_.program())) {
      at_weight_ = name;
      const auto paired = weight_partner_.find(name);
      const std::string& other = paired == weight_partner_.end() ? name : paired->second;
      if (!theirs.contains(other) ||
          (paired == weight_partner_.end() && !claimed.insert(name).second)) {
        Add(DiffKind::kWeight, "removed weight " + Quote(name));
        continue;
      }
      if (other != name)
        Add(DiffKind::kWeight, Cat("weight ", Quote(name), " is called ", Quote(other)), "renamed");
      if (a_.weights().ok() && b_.weights().ok()) {
        ASSIGN_OR_RETURN(const auto difference,
                         DiffWeight(Quote(name), a_.weights()->at(name), b_.weights()->at(other)));
        if (difference) Locate(found_.emplace_back(*difference));
      } else if (!SameType(var->Proto()->type(), theirs[other]->Proto()->type())) {
        Add(DiffKind::kWeight, Cat("weight ", Quote(name), ": ", TypeToString(var->Proto()->type()),
                                   " -> ", TypeToString(theirs[other]->Proto()->type())));
      }
    }
    at_weight_.clear();
    for (const auto& [name, var] : theirs) {
      if (!claimed.contains(name)) Add(DiffKind::kWeight, "added weight " + Quote(name));
    }
    return absl::OkStatus();
  }

  const Model& a_;
  const Model& b_;
  const Graph old_graph_;
  const Graph new_graph_;
  const std::vector<Step> old_;
  const std::vector<Step> new_;
  absl::flat_hash_map<const Node*, const Step*> partners_;  // Both ways.
  absl::flat_hash_set<std::pair<const Value*, const Value*>> compared_;
  std::map<std::string, std::string> weight_partner_;
  std::map<std::string, size_t> counted_;
  const Node* at_op_ = nullptr;  // Of the first model, as is the next.
  std::string at_weight_;
  std::vector<Difference> found_;
};

absl::StatusOr<Model> AsLegacy(const Model& model) {
  if (OwnFormat(model.program()) == Format::kBinary) return model;
  Graph graph(model.program());
  RETURN_IF_ERROR(RequireSound(graph, "the program cannot be lowered"));
  Rewritten lowered = Lower(graph);
  RETURN_IF_ERROR(lowered.status());
  return model.WithProgram(std::move(lowered.program));
}

}  // namespace

std::string_view NameOf(Difference::Kind kind) {
  constexpr std::array kNames = {"interface", "op", "attribute", "shape", "weight"};
  return kNames[static_cast<size_t>(kind)];
}

absl::StatusOr<std::vector<Difference>> Diff(const Model& a, const Model& b) {
  for (const Model* model : {&a, &b}) {
    RETURN_IF_ERROR(CheckStructure(*model->program().Proto()));
    if (model->HasUnusableWeights()) return model->weights().status();
  }
  if (OwnFormat(a.program()) == OwnFormat(b.program())) return Differ(a, b).Run();
  ASSIGN_OR_RETURN(const Model first, AsLegacy(a));
  ASSIGN_OR_RETURN(const Model second, AsLegacy(b));
  ASSIGN_OR_RETURN(std::vector<Difference> found, Differ(first, second).Run());
  if (OwnFormat(a.program()) == Format::kBinary) return found;
  const auto origins = OriginsIn(a.program(), first.program());
  for (Difference& difference : found) {
    for (const auto& [block, position] : std::exchange(difference.ops, {})) {
      const auto origin = origins.find(first.program().Block(block).Op(position));
      if (origin != origins.end()) difference.ops.push_back(origin->second);
    }
  }
  return found;
}

}  // namespace pdesc
