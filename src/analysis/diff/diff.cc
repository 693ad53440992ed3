#include "pdesc/analysis/diff.h"

#include <cmath>
#include <set>

#include "analysis/diff/align.h"
#include "analysis/diff/outline.h"
#include "analysis/diff/weights.h"
#include "desc/ports.h"
#include "desc/var_type.h"
#include "io/weight_files.h"
#include "pdesc/analysis/summary.h"
#include "support/status.h"

namespace pdesc {
namespace {

using DiffKind = Difference::Kind;

std::string Label(const Node& node) {
  const int block = node.op->Block()->ID();
  return Cat(Printable(node.op->Type()), " (op ", node.position,
             block == 0 ? "" : Cat(" of block ", block), ")");
}

std::string Spelled(const TensorInfo& tensor) {
  return Cat(Printable(tensor.name), " ", tensor.type ? DataTypeName(*tensor.type) : "?", " ",
             tensor.shape.value_or(Shape()).ToString());
}

std::vector<size_t> Tokens(const std::vector<Node>& nodes, bool with_attrs) {
  std::vector<size_t> tokens;
  for (const Node& node : nodes) {
    std::string text = node.op->Type();
    for (const auto& [name, value] : with_attrs ? node.attrs : std::map<std::string, std::string>())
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
        old_(Outline(a.program())),
        new_(Outline(b.program())),
        partner_(old_.size(), -1),
        partner_of_new_(new_.size(), -1) {}

  absl::StatusOr<std::vector<Difference>> Run() && {
    const Signature before = SignatureOf(a_.program());
    const Signature after = SignatureOf(b_.program());
    CompareInterface("input", before.inputs, after.inputs);
    CompareInterface("output", before.outputs, after.outputs);
    PairOps();
    for (size_t i = 0; i < old_.size(); ++i) {
      partner_[i] < 0 ? Add(DiffKind::kOp, "removed " + Label(old_[i]))
                      : CompareOps(old_[i], new_[partner_[i]]);
    }
    for (size_t i = 0; i < new_.size(); ++i) {
      if (partner_of_new_[i] < 0) Add(DiffKind::kOp, "added " + Label(new_[i]));
    }
    RETURN_IF_ERROR(CompareWeights());
    // Among weights, the largest difference comes first.
    const auto rank = [](const Difference& d) {
      return std::pair(d.kind, d.largest && !std::isnan(*d.largest) ? -*d.largest : -INFINITY);
    };
    std::stable_sort(found_.begin(), found_.end(),
                     [&](const Difference& x, const Difference& y) { return rank(x) < rank(y); });
    return std::move(found_);
  }

 private:
  // Differences with the same `key` are counted under the first.
  void Add(DiffKind kind, std::string message, const std::string& key = "") {
    if (!key.empty()) {
      const auto [entry, fresh] = counted_.try_emplace(key, found_.size());
      if (!fresh) return void(++found_[entry->second].count);
    }
    found_.push_back({kind, std::move(message)});
  }

  void CompareInterface(std::string_view noun, const std::vector<TensorInfo>& a,
                        const std::vector<TensorInfo>& b) {
    for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
      if (i < a.size() && i < b.size() && a[i] == b[i]) continue;
      Add(DiffKind::kInterface, Cat(noun, " ", i, ": ", i < a.size() ? Spelled(a[i]) : "none",
                                    " -> ", i < b.size() ? Spelled(b[i]) : "none"));
    }
  }

  void Pair(size_t i, size_t j) {
    partner_[i] = static_cast<int>(j);
    partner_of_new_[j] = static_cast<int>(i);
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
    for (const auto& [i, j] : pairs) Pair(i, j);
  }

  // The nearest paired op that a value comes from, looking through added and removed ones.
  static const Node::Input* Upstream(const Node::Input* input, const std::vector<Node>& nodes,
                                     const std::vector<int>& partners) {
    for (int steps = 0; input->producer >= 0 && partners[input->producer] < 0; ++steps) {
      if (nodes[input->producer].inputs.empty() || steps == 16) return nullptr;
      input = nodes[input->producer].inputs.data();
    }
    return input;
  }

  void CompareInputs(const Node& a, const Node& b) {
    const auto same_slot = [](const Node::Input& x, const Node::Input& y) {
      return x.slot == y.slot;
    };
    if (!std::equal(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), b.inputs.end(), same_slot))
      return Add(DiffKind::kOp, Label(a) + " has other inputs");
    for (size_t i = 0; i < a.inputs.size(); ++i) {
      const Node::Input* x = Upstream(&a.inputs[i], old_, partner_);
      const Node::Input* y = Upstream(&b.inputs[i], new_, partner_of_new_);
      if (!x || !y) continue;
      const bool weights = x->var && y->var && x->var->Persistable() && y->var->Persistable();
      bool same = x->producer < 0 ? y->producer < 0
                                  : partner_[x->producer] == y->producer && x->result == y->result;
      if (weights && x == &a.inputs[i] && y == &b.inputs[i])
        same = weight_partner_.try_emplace(x->var->Name(), y->var->Name()).first->second ==
               y->var->Name();
      if (!same)
        Add(DiffKind::kOp,
            Cat(Label(a), " takes its ", Printable(a.inputs[i].slot), " from somewhere else"));
    }
  }

  void CompareOps(const Node& a, const Node& b) {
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
          (off && (name == "with_quant_attr" || name == "use_mkldnn")))
        continue;
      const std::string change = Cat(Printable(name), " ", Printable(values.first.substr(0, 200)),
                                     " -> ", Printable(values.second.substr(0, 200)));
      Add(DiffKind::kAttribute, Label(a) + ": " + change, a.op->Type() + change);
    }
    // The interface has said it all for these, and a control-flow op's list has no set order.
    if (IsPortOp(*a.op, Side::kInput) || IsPortOp(*a.op, Side::kOutput) ||
        (!a.op->SubBlockIds().empty() && !a_.program().IsPir()))
      return;
    for (const auto& [slot, names] : a.op->Outputs()) {
      const NameList& others = OutputsOf(*b.op, slot);
      for (size_t i = 0; i < std::min<size_t>(names.size(), others.size()); ++i) {
        const VarDesc* x = a.op->Block()->FindVarRecursive(names[i]);
        const VarDesc* y = b.op->Block()->FindVarRecursive(others[i]);
        if (!x || !y || SameType(x->Proto()->type(), y->Proto()->type())) continue;
        Add(DiffKind::kShape,
            Cat(Quote(names[i]), " from ", Label(a), ": ", TypeToString(x->Proto()->type()), " -> ",
                TypeToString(y->Proto()->type())));
      }
    }
  }

  absl::Status CompareWeights() {
    std::map<std::string, const VarDesc*> theirs;
    for (const auto& [name, var] : DeclaredWeights(b_.program())) theirs[name] = var;
    std::set<std::string> claimed;
    for (const auto& [name, other] : weight_partner_) claimed.insert(other);
    for (const auto& [name, var] : DeclaredWeights(a_.program())) {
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
        if (difference) found_.push_back(*difference);
      } else if (!SameType(var->Proto()->type(), theirs[other]->Proto()->type())) {
        Add(DiffKind::kWeight, Cat("weight ", Quote(name), ": ", TypeToString(var->Proto()->type()),
                                   " -> ", TypeToString(theirs[other]->Proto()->type())));
      }
    }
    for (const auto& [name, var] : theirs) {
      if (!claimed.contains(name)) Add(DiffKind::kWeight, "added weight " + Quote(name));
    }
    return absl::OkStatus();
  }

  const Model& a_;
  const Model& b_;
  const std::vector<Node> old_;
  const std::vector<Node> new_;
  std::vector<int> partner_;
  std::vector<int> partner_of_new_;
  std::map<std::string, std::string> weight_partner_;
  std::map<std::string, size_t> counted_;
  std::vector<Difference> found_;
};

}  // namespace

absl::StatusOr<std::vector<Difference>> Diff(const Model& a, const Model& b) {
  for (const Model* model : {&a, &b}) {
    RETURN_IF_ERROR(CheckStructure(*model->program().Proto()));
    if (model->HasUnusableWeights()) return model->weights().status();
  }
  return Differ(a, b).Run();
}

}  // namespace pdesc
