#include "passes/cut/plan.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include "analysis/graph.h"
#include "desc/pir_names.h"
#include "desc/ports.h"
#include "support/status.h"

namespace pdesc {
namespace {

using VarSet = absl::flat_hash_set<const VarDesc*>;

bool Holds(const OpDesc& op, std::string_view type) {
  for (const int id : op.SubBlockIds()) {
    for (const OpDesc* inner : OpsInRunOrder(op.Block()->Program()->Block(id))) {
      if (inner->Type() == type) return true;
    }
  }
  return op.Type() == type;
}

// Walks block 0 backwards, keeping each op that writes something still needed.
class CutPlanner {
 public:
  CutPlanner(const ProgramDesc& program, const Cut& cut)
      : program_(program), root_(program.Block(0)), cut_(cut), uses_(program) {
    for (const OpDesc& op : root_.Ops()) accesses_.push_back(AccessesOf(op));
    plan_.kept.resize(root_.OpSize());
  }

  absl::StatusOr<CutPlan> Plan() && {
    RETURN_IF_ERROR(ChooseOutputs());
    RETURN_IF_ERROR(ChooseInputs());
    for (size_t i = root_.OpSize() + 1; i-- > 0;) {
      if (i < root_.OpSize()) RETURN_IF_ERROR(Visit(i));
      for (const VarDesc* var : wanted_before_[i]) {
        if (written_later_.contains(var))
          return Refused(Quote(var->Name()),
                         " is written again before the end of the cut, so it cannot be an output");
        RETURN_IF_ERROR(Need(var, i));
      }
    }
    RETURN_IF_ERROR(SettleInputs());
    return std::move(plan_);
  }

 private:
  absl::Status AddOutput(const std::string& name, const VarDesc* var, size_t before) {
    if (!output_names_.insert(name).second && !cut_.outputs.empty())
      return Invalid("output ", Quote(name), " is named twice");
    plan_.outputs.push_back({name, var});
    wanted_before_[before].push_back(var);
    return absl::OkStatus();
  }

  absl::Status ChooseOutputs() {
    if (!cut_.before.empty()) RETURN_IF_ERROR(ChooseBefore());
    for (const std::string& name : cut_.outputs) {
      ASSIGN_OR_RETURN(const VarDesc* var, FindTensor(program_, name));
      RETURN_IF_ERROR(AddOutput(name, var, root_.OpSize()));
    }
    if (!plan_.outputs.empty()) return absl::OkStatus();
    for (const Port& port : Ports(program_, Side::kOutput)) {
      const VarDesc* var = root_.FindVar(port.variable);
      if (!var) return Invalid("output ", Quote(port.name), " is not declared");
      RETURN_IF_ERROR(AddOutput(port.name, var, port.op));
    }
    return plan_.outputs.empty()
               ? Invalid("the program has no outputs of its own; name some with --outputs")
               : absl::OkStatus();
  }

  std::vector<const VarDesc*> ComputedInputsOf(size_t op) const {
    std::vector<const VarDesc*> inputs;
    for (const VarDesc* read : accesses_[op].reads) {
      const auto writers = uses_.Writers(*read);
      const bool is_vector = !writers.empty() && writers[0]->Type() == kPirCombine;
      for (const VarDesc* var : is_vector ? OwnAccessesOf(*writers[0]).reads : std::vector{read}) {
        const bool constant = var->Persistable() || (!uses_.Writers(*var).empty() &&
                                                     IsPirConstant(*uses_.Writers(*var)[0]));
        if (!constant && var->GetType() == proto::VarType::LOD_TENSOR) inputs.push_back(var);
      }
    }
    return inputs;
  }

  std::string DescribeAmbiguity(const std::vector<size_t>& taken,
                                const std::vector<size_t>& passed) const {
    constexpr size_t kShown = 5;
    const std::vector<const OpDesc*> all = OpsInRunOrder(root_);
    const auto count = static_cast<size_t>(std::count_if(
        all.begin(), all.end(), [&](const OpDesc* op) { return HasType(*op, cut_.before); }));
    if (count == taken.size()) return "";
    std::string text =
        Cat("there are ", count, " ops of type ", Quote(cut_.before), ", and the cut is before ",
            taken.size() == 1 ? "op " : "ops ", absl::StrJoin(taken, ", "), " only");
    for (size_t i = 0; i < passed.size(); ++i) {
      // The last is the likeliest to be meant.
      if (i == kShown && i + 1 < passed.size()) {
        text += Cat("\n  ", passed.size() - 1 - i, " more; `pdesc inspect --ops` lists them");
        i = passed.size() - 1;
      }
      std::vector<std::string> names;
      for (const VarDesc* var : ComputedInputsOf(passed[i]))
        names.push_back(Printable(var->Name()));
      text +=
          Cat("\n  to cut before op ", passed[i], ", use --outputs ", absl::StrJoin(names, ","));
    }
    if (const size_t inner = count - taken.size() - passed.size())
      text += Cat("\n  ", inner, " inside a loop or a branch, where the model cannot be cut");
    return text;
  }

  // The inputs of each op of the type that does not itself come after one.
  absl::Status ChooseBefore() {
    VarSet after;
    std::vector<size_t> taken;
    std::vector<size_t> passed;
    for (size_t i = 0; i < root_.OpSize(); ++i) {
      const Accesses& accesses = accesses_[i];
      const bool follows = std::any_of(accesses.reads.begin(), accesses.reads.end(),
                                       [&](const VarDesc* var) { return after.contains(var); });
      const bool matches = HasType(*root_.Op(i), cut_.before);
      if (follows || matches) after.insert(accesses.writes.begin(), accesses.writes.end());
      if (matches) (follows ? passed : taken).push_back(i);
    }
    for (const size_t i : taken) {
      for (const VarDesc* var : ComputedInputsOf(i)) {
        if (!output_names_.contains(var->Name())) RETURN_IF_ERROR(AddOutput(var->Name(), var, i));
      }
    }
    if (!taken.empty()) {
      plan_.ambiguity = DescribeAmbiguity(taken, passed);
      return plan_.outputs.empty() ? Invalid("nothing is computed before ", Quote(cut_.before))
                                   : absl::OkStatus();
    }
    for (const OpDesc* op : OpsInRunOrder(root_)) {
      if (HasType(*op, cut_.before))
        return Invalid(Quote(cut_.before),
                       " is only inside a loop or a branch, where the model cannot be cut");
    }
    return NoSuchOpType(program_, cut_.before);
  }

  absl::Status ChooseInputs() {
    for (const Port& port : Ports(program_, Side::kInput)) {
      const VarDesc* var = root_.FindVar(port.variable);
      own_inputs_.push_back({port.name, var});
      fed_.insert(var);
    }
    for (const std::string& name : cut_.inputs) {
      ASSIGN_OR_RETURN(const VarDesc* var, FindTensor(program_, name));
      if (!asked_.insert(var).second) return Invalid("input ", Quote(name), " is named twice");
      plan_.inputs.push_back({var->Name(), var});
    }
    // A new input takes the place of every write to it. One that PIR makes in place comes after.
    for (size_t i = 0; i < root_.OpSize(); ++i) {
      for (const VarDesc* var : accesses_[i].writes) {
        if (asked_.contains(var) && !fed_.contains(var) &&
            !(program_.IsPir() && last_write_.contains(var)))
          last_write_[var] = i;
      }
    }
    return absl::OkStatus();
  }

  bool IsReplaced(const VarDesc* var, size_t op) const {
    const auto last = last_write_.find(var);
    return last != last_write_.end() && op <= last->second;
  }

  absl::Status Need(const VarDesc* var, size_t reader) {
    if (IsReplaced(var, reader) && !var->Persistable()) {
      return Refused(Quote(var->Name()),
                     " is written more than once, and the cut needs an earlier value of it than "
                     "the last, so it cannot be an input");
    }
    if (needed_.insert(var).second) order_.push_back(var);
    return absl::OkStatus();
  }

  absl::Status Visit(size_t index) {
    const OpDesc& op = *root_.Op(index);
    const Accesses& accesses = accesses_[index];
    // What a reader op of a training program gives becomes an input.
    if (IsPortOp(op, Side::kInput) || IsPortOp(op, Side::kOutput) || op.Type() == "read")
      return absl::OkStatus();
    const auto is_needed = [&](const VarDesc* var) {
      return needed_.contains(var) && !IsReplaced(var, index);
    };
    // A push has no result, but a pop depends on it.
    if (std::none_of(accesses.writes.begin(), accesses.writes.end(), is_needed) &&
        !(pops_ && Holds(op, "cf.tuple_push")))
      return absl::OkStatus();
    plan_.kept[index] = true;
    pops_ = pops_ || (program_.IsPir() && Holds(op, "cf.tuple_pop"));
    const bool plain = op.SubBlockIds().empty();
    for (const VarDesc* var : accesses.writes) {
      if (IsReplaced(var, index)) {
        if (!plain && !program_.IsPir())
          return Refused(Quote(var->Name()), " is written inside ", Quote(op.Type()),
                         ", which the cut needs, so it cannot be an input");
        plan_.displaced.emplace_back(index, var);
        continue;
      }
      written_later_.insert(var);
      // Whatever a block writes may go unwritten, and an array is written a part at a time.
      const bool whole = program_.IsPir()
                             ? var != OverwrittenBy(op) && (plain || uses_.Writers(*var)[0] == &op)
                             : plain && var->GetType() == proto::VarType::LOD_TENSOR;
      if (whole) needed_.erase(var);
    }
    for (const VarDesc* var : accesses.reads) RETURN_IF_ERROR(Need(var, index));
    return absl::OkStatus();
  }

  // What is still needed at the top must come from outside.
  absl::Status SettleInputs() {
    std::erase_if(plan_.inputs, [&](const CutPlan::End& input) {
      if (!needed_.contains(input.var)) plan_.unused_inputs.push_back(input.name);
      return !needed_.contains(input.var);
    });
    std::vector<CutPlan::End> open;
    for (const CutPlan::End& input : own_inputs_) {
      if (needed_.contains(input.var) && asked_.insert(input.var).second) open.push_back(input);
    }
    std::reverse(order_.begin(), order_.end());
    for (const VarDesc* var : order_) {
      const bool is_data = var->GetType() == proto::VarType::LOD_TENSOR && !var->Persistable() &&
                           !written_later_.contains(var);
      if (is_data && needed_.contains(var) && asked_.insert(var).second)
        open.push_back({var->Name(), var});
    }
    if (cut_.inputs.empty()) {
      plan_.inputs = std::move(open);
      return absl::OkStatus();
    }
    std::vector<std::string> names;
    names.reserve(open.size());
    for (const CutPlan::End& input : open) names.push_back(input.name);
    return names.empty() ? absl::OkStatus()
                         : Refused("the outputs also depend on ", QuoteList(names),
                                   ", which the cut leaves dangling; add ",
                                   names.size() == 1 ? "it" : "them", " to the inputs");
  }

  const ProgramDesc& program_;
  const BlockDesc& root_;
  const Cut& cut_;
  const Uses uses_;
  std::vector<Accesses> accesses_;
  absl::flat_hash_map<size_t, std::vector<const VarDesc*>> wanted_before_;  // By op.
  absl::flat_hash_map<const VarDesc*, size_t> last_write_;                  // Of each new input.
  absl::flat_hash_set<std::string> output_names_;
  std::vector<CutPlan::End> own_inputs_;
  std::vector<const VarDesc*> order_;  // In which they became needed.
  VarSet fed_, asked_, needed_, written_later_;
  bool pops_ = false;
  CutPlan plan_;
};

}  // namespace

absl::StatusOr<CutPlan> PlanCut(const ProgramDesc& program, const Cut& cut) {
  RETURN_IF_ERROR(CheckStructure(*program.Proto()));
  return CutPlanner(program, cut).Plan();
}

}  // namespace pdesc
