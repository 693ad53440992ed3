#include "passes/cut_plan.h"

#include <ranges>

#include <absl/strings/str_join.h>

#include "desc/ports.h"
#include "support/status.h"

namespace pdesc {
namespace {

bool IsTensor(const Value& value) {
  return value.var && value.var->GetType() == proto::VarType::LOD_TENSOR;
}

// What a reader op of a training program gives becomes an input.
bool IsFed(const Value& value) {
  return value.producer &&
         (value.producer->role == Role::kInput || value.producer->op->Type() == "read");
}

// The tensors from ahead of the node that it reads, other than weights and constants.
std::vector<const Value*> ComputedInputsOf(const Node& node) {
  std::vector<const Value*> inputs;
  for (const Use& use : node.operands) {
    for (const Value* value : TensorsOf(use)) {
      const bool is_constant = value->producer && value->producer->role == Role::kConstant;
      if (IsTensor(*value) && !value->var->Persistable() && !is_constant &&
          use.kind != Use::kImplied)
        inputs.push_back(value);
    }
  }
  return inputs;
}

class CutPlanner {
 public:
  CutPlanner(const Graph& graph, const Cut& cut)
      : graph_(graph), cut_(cut), finder_(graph.program()) {}

  absl::StatusOr<CutPlan> Plan() && {
    RETURN_IF_ERROR(ChooseOutputs());
    RETURN_IF_ERROR(ChooseInputs());
    needed_ = NeededFor(graph_, wanted_, [&](const Value& value) {
      return given_.contains(&value) || IsFed(value);
    });
    RETURN_IF_ERROR(CheckWrites());
    RETURN_IF_ERROR(SettleInputs());
    plan_.kept = std::move(needed_.nodes);
    return std::move(plan_);
  }

 private:
  void AddOutput(const std::string& name, const Value& value) {
    plan_.outputs.push_back({name, value.var->Name()});
    wanted_.push_back(&value);
  }

  absl::Status ChooseOutputs() {
    if (!cut_.before.empty()) RETURN_IF_ERROR(ChooseBefore());
    for (const std::string& name : cut_.outputs) {
      ASSIGN_OR_RETURN(const VarDesc* var, finder_.Find(name));
      if (!output_names_.insert(name).second)
        return Invalid("output ", Quote(name), " is named twice");
      if (!graph_.Last(*var)) return Invalid("no op uses ", Quote(name));
      AddOutput(name, *graph_.Last(*var));
    }
    if (!plan_.outputs.empty()) return absl::OkStatus();
    for (const Port& port : Ports(graph_.program(), Side::kOutput)) {
      const Node& fetch = *graph_.root().nodes[port.op];
      if (fetch.operands.empty() || !fetch.operands[0].value)
        return Invalid("output ", Quote(port.name), " is not declared");
      AddOutput(port.name, *fetch.operands[0].value);
    }
    return plan_.outputs.empty()
               ? Hinted(Invalid("the program has no outputs of its own; name some"),
                        Hint::kNameOutputs)
               : absl::OkStatus();
  }

  // The inputs of each op of the type that does not itself come after one.
  absl::Status ChooseBefore() {
    absl::flat_hash_set<const Node*> after;  // Nodes of block 0.
    std::vector<int> taken;
    std::vector<const Node*> passed;
    size_t inner = 0;
    for (const Node* node : graph_.nodes()) {
      const bool follows = std::ranges::any_of(node->operands, [&](const Use& use) {
        return use.value && use.value->producer && after.contains(use.value->producer);
      });
      const bool matches = node->HasType(cut_.before);
      if (node->region->owner) {
        inner += matches ? 1 : 0;
        if (follows) after.insert(&node->outermost());
      } else if (after.contains(node) || follows) {
        after.insert(node);
        if (matches) passed.push_back(node);
      } else if (matches) {
        after.insert(node);
        taken.push_back(node->position);
        for (const Value* value : ComputedInputsOf(*node)) {
          if (output_names_.insert(value->var->Name()).second)
            AddOutput(value->var->Name(), *value);
        }
      }
    }
    if (taken.empty() && inner == 0) return NoSuchOpType(graph_, cut_.before);
    if (taken.empty())
      return Invalid(Quote(cut_.before),
                     " is only inside a loop or a branch, where the model cannot be cut");
    if (passed.size() + inner > 0) WarnOfOthers(taken, passed, inner);
    return plan_.outputs.empty() ? Invalid("nothing is computed before ", Quote(cut_.before))
                                 : absl::OkStatus();
  }

  void WarnOfOthers(const std::vector<int>& taken, const std::vector<const Node*>& passed,
                    size_t inner) {
    constexpr size_t kShown = 5;
    std::string text = Cat("there are ", taken.size() + passed.size() + inner, " ops of type ",
                           Quote(cut_.before), ", and the cut is before ",
                           taken.size() == 1 ? "op " : "ops ", absl::StrJoin(taken, ", "), " only");
    for (size_t i = 0; i < passed.size(); ++i) {
      // The last is the likeliest to be meant.
      if (i == kShown && i + 1 < passed.size()) {
        text += Cat("\n  ", passed.size() - 1 - i, " more");
        i = passed.size() - 1;
      }
      std::vector<std::string> names;
      for (const Value* value : ComputedInputsOf(*passed[i]))
        names.push_back(Printable(value->var->Name()));
      text += Cat("\n  to cut before op ", passed[i]->position, ", take as outputs ",
                  absl::StrJoin(names, ","));
    }
    if (inner > 0)
      text += Cat("\n  ", inner, " inside a loop or a branch, where the model cannot be cut");
    plan_.warnings.push_back(std::move(text));
  }

  // A new input takes the place of every write to its variable. One that is made in place comes
  // after.
  absl::Status ChooseInputs() {
    for (const std::string& name : cut_.inputs) {
      ASSIGN_OR_RETURN(const VarDesc* var, finder_.Find(name));
      if (!asked_.emplace(var, nullptr).second)
        return Invalid("input ", Quote(name), " is named twice");
      named_.push_back(var);
    }
    for (const Node* node : asked_.empty() ? std::vector<Node*>() : graph_.root().nodes) {
      for (const Use& use : node->results) {
        const auto entry =
            use.value && use.kind != Use::kImplied ? asked_.find(use.value->var) : asked_.end();
        if (entry != asked_.end() &&
            (!entry->second || entry->second->producer->role != Role::kInput))
          entry->second = use.value;
      }
    }
    for (const auto& [var, value] : asked_) given_.insert(value);
    return absl::OkStatus();
  }

  // A variable has one name, so the cut can take only its last value, and be given only its last.
  absl::Status CheckWrites() {
    absl::flat_hash_map<const VarDesc*, size_t> last_write;
    for (const Node* node : graph_.root().nodes) {
      for (const Use& use :
           needed_.nodes.contains(node) ? node->results : absl::Span<const Use>()) {
        if (!use.value) continue;
        const auto input = asked_.find(use.value->var);
        if (input == asked_.end() || !input->second ||
            input->second->producer->order < node->order) {
          last_write[use.value->var] = use.value->order;
        } else if (use.kind == Use::kNamed) {
          plan_.displaced.push_back(use.value);
        } else {
          return Refused(Quote(use.name), " is written inside ", Quote(node->op->Type()),
                         ", which the cut needs, so it cannot be an input");
        }
      }
    }
    for (const Value* value : wanted_) {
      if (const auto last = last_write.find(value->var);
          last != last_write.end() && last->second > value->order)
        return Refused(Quote(value->var->Name()),
                       " is written again before the end of the cut, so it cannot be an output");
    }
    for (const Value& value : graph_.values()) {
      const auto input = asked_.find(value.var);
      if (input != asked_.end() && input->second && value.order < input->second->order &&
          needed_.values.contains(&value) && !value.var->Persistable())
        return Refused(Quote(value.var->Name()),
                       " is written more than once, and the cut needs an earlier value of it than "
                       "the last, so it cannot be an input");
      if (needed_.values.contains(&value)) read_.insert(value.var);
    }
    for (const auto& [var, order] : last_write) written_.insert(var);
    return absl::OkStatus();
  }

  // What is still needed at the top must come from outside.
  absl::Status SettleInputs() {
    std::vector<Editor::End> open;
    const auto add = [&](const std::string& name, const VarDesc* var) {
      if (asked_.emplace(var, nullptr).second) open.push_back({name, var->Name()});
    };
    for (const Port& port : Ports(graph_.program(), Side::kInput)) {
      const Node& feed = *graph_.root().nodes[port.op];
      const Value* value = feed.results.empty() ? nullptr : feed.results[0].value;
      if (value && needed_.values.contains(value)) add(port.name, value->var);
    }
    // The others go in the order of their last use.
    const size_t own = open.size();
    const auto consider = [&](const Value* value) {
      if (value && IsTensor(*value) && (value->is_undefined() || IsFed(*value)) &&
          !written_.contains(value->var) &&
          graph_.root().block->FindVar(value->var->Name()) == value->var)
        add(value->var->Name(), value->var);
    };
    std::ranges::for_each(wanted_, consider);
    for (const Node* node : graph_.nodes() | std::views::reverse) {
      for (const Use& use : needed_.nodes.contains(node) ? node->operands : absl::Span<const Use>())
        consider(use.value);
    }
    std::reverse(open.begin() + static_cast<ptrdiff_t>(own), open.end());

    std::vector<std::string> unused;
    for (const VarDesc* var : named_) {
      read_.contains(var) ? plan_.inputs.push_back({var->Name(), var->Name()})
                          : unused.push_back(var->Name());
    }
    if (!unused.empty())
      plan_.warnings.push_back(
          Cat("no output depends on ", QuoteList(unused), ", which was left out of the inputs"));
    if (named_.empty()) plan_.inputs.swap(open);
    if (open.empty()) return absl::OkStatus();
    std::vector<std::string> names(open.size());
    std::ranges::transform(open, names.begin(), &Editor::End::name);
    return Refused("the outputs also depend on ", QuoteList(names),
                   ", which the cut leaves dangling; add ", names.size() == 1 ? "it" : "them",
                   " to the inputs");
  }

  const Graph& graph_;
  const Cut& cut_;
  const TensorFinder finder_;
  std::vector<const Value*> wanted_;
  absl::flat_hash_set<std::string> output_names_;
  std::vector<const VarDesc*> named_;                        // The cut's inputs.
  absl::flat_hash_map<const VarDesc*, const Value*> asked_;  // With the write that each replaces.
  absl::flat_hash_set<const Value*> given_;
  absl::flat_hash_set<const VarDesc*> read_, written_;  // By what is kept.
  Needed needed_;
  CutPlan plan_;
};

}  // namespace

absl::StatusOr<CutPlan> PlanCut(const Graph& graph, const Cut& cut) {
  RETURN_IF_ERROR(CheckStructure(*graph.program().Proto()));
  if (graph.cut_short()) return Refused(kCutShort);
  return CutPlanner(graph, cut).Plan();
}

}  // namespace pdesc
