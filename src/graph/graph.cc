#include "graph/graph.h"

#include <absl/container/flat_hash_set.h>

#include "graph/accesses.h"
#include "graph/spelling.h"
#include "pdesc/io/limits.h"

namespace pdesc {

class Graph::Walker {
 public:
  explicit Walker(Graph& graph)
      : graph_(graph),
        program_(graph.program_),
        entries_(program_.Size()),
        open_(program_.Size()),
        written_(program_.Size()) {
    for (const BlockDesc& block : program_.Blocks()) spare_ += 4 * (block.OpSize() + 1);
    now_.reserve(program_.Block(0).Vars().size());
  }

  void Run() {
    Walk(NewRegion(program_.Block(0), nullptr), {});
    graph_.running_ = graph_.ordered_.size();
    const bool has_idle_blocks = std::ranges::count(entries_, 0) > 0;
    graph_.last_ = has_idle_blocks ? now_ : std::move(now_);
    for (const BlockDesc& block : program_.Blocks()) {
      if (entries_[block.ID()] == 0) Walk(NewRegion(block, nullptr), {});
    }
    SpreadReads();
  }

 private:
  using Values = std::vector<Value*>;

  Region& NewRegion(const BlockDesc& block, const Node* owner) {
    return graph_.regions_.emplace_back(Region{&block, owner});
  }

  Value* NewValue(Value::Kind kind, const Node* producer, const proto::VarType& type) {
    Value& value = graph_.values_.emplace_back();
    value.declared = &type;
    value.kind = kind;
    value.producer = producer;
    value.region = kind == Value::kOutside ? &graph_.root() : region_;
    value.order = kind == Value::kOutside ? 0 : ++clock_;
    return &value;
  }

  Value* Write(Value::Kind kind, const Node* producer, const VarDesc& var) {
    Value* value = NewValue(kind, producer, var.Proto()->type());
    value->var = &var;
    return now_[&var] = value;
  }

  Value* Now(const VarDesc& var) {
    const auto found = now_.find(&var);
    return found == now_.end() ? Write(Value::kOutside, nullptr, var) : found->second;
  }

  static void Read(Node& node, Use use) {
    if (use.value && (use.value->users.empty() || use.value->users.back() != &node))
      use.value->users.push_back(&node);
    node.operands.push_back(use);
  }

  // `carried` are the variables of outer blocks that a turn takes from the one before.
  void Walk(Region& region, const Vars& carried) {
    const BlockDesc& block = *region.block;
    const Region* outer = std::exchange(region_, &region);
    ++entries_[block.ID()];
    open_[block.ID()] = true;
    ++depth_;
    for (const VarDesc* var : carried) {
      Value* before = Now(*var);
      region.arguments.push_back(Write(Value::kArgument, region.owner, *var));
      region.arguments.back()->sources = {before};
    }
    int index = 0;
    for (const auto* list :
         {&block.Proto()->pir_arguments(), &block.Proto()->pir_keyword_arguments()}) {
      for (const proto::PirArgument& argument : *list) {
        if (const VarDesc* var = block.FindVar(argument.name()))
          region.arguments.emplace_back(Write(Value::kArgument, region.owner, *var))->index = index;
        ++index;
      }
    }
    region.nodes.reserve(block.OpSize());
    for (const OpDesc& op : block.Ops()) Visit(op, region);
    for (size_t i = 0; i < carried.size(); ++i)
      region.arguments[i]->sources.push_back(Now(*carried[i]));
    --depth_;
    open_[block.ID()] = false;
    region_ = outer;
  }

  void Visit(const OpDesc& op, Region& region) {
    Node& node = graph_.nodes_.emplace_back();
    node.op = &op;
    node.role = RoleOf(op);
    node.region = &region;
    node.position = static_cast<int>(region.nodes.size());
    region.nodes.push_back(&node);
    const bool computes = node.role == Role::kCompute || node.role == Role::kConstant;
    if (computes && !program_.IsPir()) node.def = EntryOfLegacy(op);
    if (computes && program_.IsPir() && op.Type().starts_with("pd_op."))
      std::tie(node.def, node.spelling) = ops::FindPirOp(TypeOutOfPlace(op).substr(6));
    const bool has_blocks = node.role >= Role::kBranch;

    ReadOperands(node, has_blocks && !program_.IsPir());
    const absl::flat_hash_map<const VarDesc*, Values> merged =
        has_blocks ? EnterBlocks(node) : absl::flat_hash_map<const VarDesc*, Values>();
    node.order = ++clock_;
    graph_.ordered_.push_back(&node);
    WriteResults(node, merged);
    if (const VarDesc* var = OverwrittenBy(*node.op)) {
      const Values results = Named(node.results);
      node.results.push_back(
          {"", 0, var->Name(), Write(Value::kOverwrite, &node, *var), Use::kImplied});
      AddSources({node.results.back().value}, results, 0);
      has_overwrites_ = true;
    }
    if (program_.IsPir()) ConnectPir(node);
  }

  void ReadOperands(Node& node, bool lists_captures) {
    ForEachName(
        *node.op, Side::kInput, [&](std::string_view slot, int index, const std::string& name) {
          const VarDesc* var = node.op->Block()->FindVarRecursive(name);
          const bool listed = lists_captures && node.role != Role::kUnknownRegions &&
                              slot != "Condition" && slot != "Cond";
          Value* value = var ? Now(*var) : nullptr;
          Read(node, {slot, index, name, value, listed ? Use::kListed : Use::kNamed});
          // A vector holds its elements themselves, not copies.
          for (size_t i = 0; value && has_overwrites_ && i < value->elements.size(); ++i) {
            const Value* element = value->elements[i];
            if (element->var && Now(*element->var) != element)
              Read(node, {"element", static_cast<int>(i), {}, Now(*element->var), Use::kImplied});
          }
        });
  }

  const BlockDesc* BlockAt(int id) const {
    return static_cast<size_t>(id) < program_.Size() ? &program_.Block(id) : nullptr;
  }

  // The variables of outer blocks that this one may write.
  const Vars& WrittenBy(const BlockDesc& block, size_t depth) {
    std::optional<Vars>& known = written_[block.ID()];
    if (known) return *known;
    known.emplace();  // A block that runs itself finds this.
    Vars vars;
    absl::flat_hash_set<const VarDesc*> seen = {nullptr};
    const auto add = [&](const VarDesc* var) {
      if (seen.insert(var).second && block.FindVar(var->Name()) != var) vars.push_back(var);
    };
    for (const OpDesc& op : block.Ops()) {
      for (const int id : op.SubBlockIds()) {
        if (BlockAt(id) && depth < Limits::kEnclosingBlocksCeiling)
          std::ranges::for_each(WrittenBy(*BlockAt(id), depth + 1), add);
      }
      ForEachName(op, Side::kOutput, [&](std::string_view, int, const std::string& name) {
        if (!block.HasVar(name)) add(block.FindVarRecursive(name));
      });
      add(OverwrittenBy(op));
    }
    return known.emplace(std::move(vars));
  }

  // Gives what each variable that the blocks write may hold afterwards.
  absl::flat_hash_map<const VarDesc*, Values> EnterBlocks(Node& node) {
    std::vector<const BlockDesc*> blocks;
    absl::flat_hash_map<const VarDesc*, Values> merged;
    Vars written;
    for (const int id : node.op->SubBlockIds()) {
      const BlockDesc* block = BlockAt(id);
      if (!block || open_[id] || depth_ > Limits::kEnclosingBlocksCeiling ||
          (entries_[id] > 0 && spare_ <= block->OpSize())) {
        graph_.cut_short_ = &node;
        continue;
      }
      if (entries_[id] > 0) spare_ -= block->OpSize() + 1;
      blocks.push_back(block);
      for (const VarDesc* var : WrittenBy(*block, depth_)) {
        if (merged.try_emplace(var, Values{Now(*var)}).second) written.push_back(var);
      }
    }
    for (const BlockDesc* block : blocks) {
      Region& region = *node.regions.emplace_back(&NewRegion(*block, &node));
      Walk(region, node.role == Role::kBranch ? Vars() : written);
      const NameList& condition = InputsOf(*node.op, "Condition");
      if (const VarDesc* var = condition.empty() ? nullptr : block->FindVarRecursive(condition[0]))
        Read(node, {"next condition", 0, {}, Now(*var), Use::kImplied});
      for (const VarDesc* var : written) {
        Values& sources = merged[var];
        sources.push_back(std::exchange(now_[var], sources[0]));
      }
    }
    for (const VarDesc* var : written) {
      // One of two branches is sure to run.
      if (node.role == Role::kBranch && blocks.size() == 2) merged[var].erase(merged[var].begin());
      node.results.push_back({"", 0, var->Name(), nullptr, Use::kImplied});
      node.results.back().value = Now(*var);
    }
    return merged;
  }

  void WriteResults(Node& node, const absl::flat_hash_map<const VarDesc*, Values>& merged) {
    for (Use& use : node.results) {
      const Values& sources = merged.at(use.value->var);
      use.value = Write(Value::kResult, &node, *use.value->var);
      use.value->sources.assign(sources.begin(), sources.end());
    }
    const bool lists = node.role >= Role::kBranch && !program_.IsPir();
    ForEachName(
        *node.op, Side::kOutput, [&](std::string_view slot, int index, const std::string& name) {
          Use& use = node.results.emplace_back(
              Use{slot, index, name, nullptr, lists ? Use::kListed : Use::kNamed});
          const VarDesc* var = node.op->Block()->FindVarRecursive(name);
          if (!var) return;
          Value* before =
              lists || var->GetType() == proto::VarType::LOD_TENSOR_ARRAY ? Now(*var) : nullptr;
          use.value =
              lists && before->producer == &node ? before : Write(Value::kResult, &node, *var);
          if (before && before != use.value) use.value->sources = {before};
          if (lists && node.role != Role::kUnknownRegions) return;
          use.value->slot = slot;
          use.value->index = index;
        });
  }

  static Values Named(absl::Span<const Use> uses) {
    Values values;
    for (const Use& use : uses) {
      if (use.kind == Use::kNamed && use.value) values.push_back(use.value);
    }
    return values;
  }

  static void AddSources(const Values& values, const Values& sources, size_t first) {
    for (size_t i = 0; i < values.size() && first + i < sources.size(); ++i)
      values[i]->sources.push_back(sources[first + i]);
  }

  void ConnectPir(Node& node) {
    for (const Use& use : node.results) {
      if (!use.value || use.kind != Use::kNamed || node.role == Role::kPack) continue;
      for (const proto::VarType& type : use.value->declared->pir_elements()) {
        Value* element = NewValue(Value::kResult, &node, type);
        element->slot = use.slot;
        element->index = static_cast<int>(use.value->elements.size());
        use.value->elements.push_back(element);
      }
    }
    if (node.role == Role::kCompute || node.role == Role::kConstant) return;
    const Values operands = Named(node.operands);
    const Values results = Named(node.results);
    if (node.role == Role::kOutput) AddSources(results, operands, 0);
    if (node.role == Role::kPack && !results.empty()) results[0]->elements = operands;
    if (node.role == Role::kUnpack && !operands.empty()) {
      const proto::OpDesc::Attr* first = node.op->FindAttr("index");
      AddSources(results, operands[0]->elements, first ? static_cast<uint32_t>(first->i()) : 0);
    }
    if (node.role != Role::kLoop && node.role != Role::kBranch) return;
    // A loop's first operand, and the first thing that it yields, is its condition.
    const size_t first = node.role == Role::kLoop ? 1 : 0;
    if (node.role == Role::kLoop) AddSources(results, operands, 1);
    for (const Region* region : node.regions) {
      const bool yields = !region->nodes.empty() && region->nodes.back()->role == Role::kYield;
      const Values yielded = yields ? Named(region->nodes.back()->operands) : Values();
      Values arguments = region->arguments;
      std::erase_if(arguments, [](const Value* argument) { return argument->index < 0; });
      AddSources(arguments, operands, first);
      AddSources(arguments, yielded, first);
      AddSources(results, yielded, first);
    }
  }

  void SpreadReads() {
    Values stack;
    for (Value& value : graph_.values_) {
      value.is_read = !value.users.empty();
      if (value.is_read && !value.sources.empty()) stack.push_back(&value);
    }
    while (!stack.empty()) {
      const Value* value = stack.back();
      stack.pop_back();
      for (Value* source : value->sources) {
        if (!std::exchange(source->is_read, true)) stack.push_back(source);
      }
    }
  }

  Graph& graph_;
  const ProgramDesc& program_;
  absl::flat_hash_map<const VarDesc*, Value*> now_;
  std::vector<int> entries_;  // By block, as are the next two.
  std::vector<bool> open_;
  std::vector<std::optional<Vars>> written_;
  const Region* region_ = nullptr;
  size_t clock_ = 0;
  size_t depth_ = 0;
  size_t spare_ = 0;  // Of ops that may yet be seen again, in blocks that several ops run.
  bool has_overwrites_ = false;
};

Graph::Graph(const ProgramDesc& program) : program_(program) { Walker(*this).Run(); }

const Value* Graph::Last(const VarDesc& var) const {
  const auto found = last_.find(&var);
  return found == last_.end() ? nullptr : found->second;
}

}  // namespace pdesc
