#include "graph/editor.h"

#include "desc/block_access.h"
#include "desc/pir_names.h"
#include "desc/ports.h"
#include "graph/spelling.h"
#include "ops/term.h"

namespace pdesc {
namespace {

bool MayBeAlike(const Fact& a, const Fact& b) {
  const auto fits = [](const Dim& x, const Dim& y) { return x == y || !x.fixed() || !y.fixed(); };
  return a.type == b.type && (!a.dims || !b.dims || std::ranges::equal(*a.dims, *b.dims, fits));
}

}  // namespace

void FreshNames::Avoid(const ProgramDesc& program) {
  for (const BlockDesc& block : program.Blocks()) {
    for (const VarDesc& var : block.Vars()) Avoid(var.Name());
  }
}

void FreshNames::Avoid(const std::string& name) {
  if (EndsInDotAndNumber(name)) taken_.insert(name);
}

std::string FreshNames::Fresh(std::string_view stem) {
  std::string name;
  do {
    name = Cat(stem, ".", next_++);
  } while (taken_.contains(name));
  return name;
}

Editor::Editor(ProgramDesc start) : program_(std::move(start)), block_(program_.MutableBlock(0)) {
  names_.Avoid(program_);
  for (const BlockDesc& block : program_.Blocks()) own_ops_.push_back(block.OpSize());
}

const ops::Operand* Editor::Declare(BlockDesc& block, const std::string& name, Fact fact) {
  VarDesc& var = *block.Var(name);
  var.SetDataType(fact.type);
  var.SetShape(fact.dims ? Declared(*fact.dims) : Ints{-1});
  names_.Avoid(name);
  return known_[&var] = &operands_.emplace_back(
             Operand{&var, &std::as_const(var).Proto()->type(), std::move(fact)});
}

const ops::Operand* Editor::Temporary(std::string_view stem, Fact fact) {
  return Declare(*block_, names_.Fresh(stem), std::move(fact));
}

const ops::Operand* Editor::DeclareWeight(const std::string& name, Fact fact) {
  BlockDesc& root = *program_.MutableBlock(0);
  const Operand* weight = Declare(root, name, std::move(fact));
  root.FindVar(name)->SetPersistable(true);
  if (program_.IsPir()) weight_ops_.push_back(root.AppendOp(PirParameter(name)));
  return weight;
}

const ops::Operand* Editor::Of(const VarDesc& var) {
  const Operand*& known = known_[&var];
  if (!known) {
    known = &operands_.emplace_back(
        Operand{&var, &var.Proto()->type(),
                Fact::Of(var.TryGetDataType().value_or(proto::VarType::FP32), var.Dims())});
  }
  return known;
}

void Editor::DeclareOutputs(ops::Call& call) {
  const std::vector<ops::Result>& results = call.def().results;
  const auto is_lacking = [&](size_t i) {
    const bool is_wanted =
        program_.IsPir() ? !results[i].Is(ops::Result::kLegacyOnly)
                         : !results[i].Is(ops::Result::kOptional) && results[i].same_as.empty();
    return is_wanted && call.outputs[i].empty();
  };
  bool inferred = false;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!is_lacking(i)) continue;
    try {
      if (!std::exchange(inferred, true)) call.Infer();
    } catch (const ops::Decline&) {
      if (i == 0) throw;  // The others need only a place.
    }
    std::vector<Fact> facts = call.facts[i];
    if (facts.empty()) facts.push_back({results[i].type.value_or(call.Type())});
    for (Fact& fact : facts)
      call.outputs[i].push_back(
          Temporary(i == 0 ? call.def().name : results[i].name, std::move(fact)));
  }
}

const ops::Operand* Editor::Add(ops::Call call) {
  const bool is_pir = program_.IsPir();
  std::vector<Operands> asked;
  for (const ops::OpDef* finished = nullptr; finished != &call.def();) {
    finished = &call.def();
    asked = call.outputs;
    DeclareOutputs(call);
    if (call.def().name == "where_index") selections_.insert(call.outputs[0][0]);
    const auto finish = !is_pir ? finished->finish : call.spelling ? nullptr : finished->for_pir;
    if (finish) finish(call, *this);
  }
  const Operand* result = call.outputs[0][0];
  if (call.def().define && (call.needs_definition || !(is_pir ? FitsPir : FitsLegacy)(call))) {
    std::copy(asked.begin() + 1, asked.end(), call.outputs.begin() + 1);
    const size_t first_op = block_->OpSize();
    Redirect(ops::ByDefinition(call, *this), result, first_op);
  } else {
    (is_pir ? WritePir : WriteLegacy)(call, *this);
  }
  return result;
}

void Editor::Give(const Operand* result, const Operand* value) {
  if (result->var && result->var == value->var) return void(unchanged_.insert(result));
  Redirect(value, result, block_->OpSize());
}

bool Editor::WritesSince(size_t first_op, const Operand* tensor) const {
  for (size_t i = first_op; tensor->var && i < block_->OpSize(); ++i) {
    if (std::ranges::count(block_->Op(i)->OutputArgumentNames(), tensor->var->Name()) > 0)
      return true;
  }
  return false;
}

void Editor::Redirect(const Operand* result, const Operand* old, size_t first_op) {
  if (result == old) return;
  if (!old->var) ops::Refuse("its results are a vector");
  if (IsIntegral(result->fact.type) && IsIntegral(old->fact.type))
    result = Cast(result, old->fact.type);
  if (old->fact.dims == Dims() && result->fact.dims == Dims{1}) result = Squeeze(result, {0});
  if (old->fact.dims == Dims{1} && result->fact.dims == Dims()) result = Reshape(result, {1});
  if (!MayBeAlike(result->fact, old->fact))
    ops::Refuse("its result would have another type or shape");
  OpDesc* last = block_->OpSize() > first_op ? block_->Op(block_->OpSize() - 1) : nullptr;
  if (last && last->SubBlockIds().empty() &&
      std::ranges::count(last->OutputArgumentNames(), result->var->Name()) > 0) {
    last->RenameOutput(result->var->Name(), old->var->Name());
  } else {
    Assign(result, old);
  }
}

std::optional<std::string> Editor::Replace(
    const Node& node, absl::FunctionRef<const Operand*(ops::Call&, ops::Emit&)> mend) {
  block_ = program_.MutableBlock(node.region->block->ID());
  const size_t first_op = block_->OpSize();
  auto& replacements = replacements_[block_->ID()];
  try {
    Departures departures;
    ops::Call call = CallOf(node, &departures);
    if (!departures.empty()) ops::Refuse(departures[0].why);
    if (call.outputs[0].empty()) ops::Refuse("it has no result");
    const Operand* old = call.outputs[0][0];
    const Operand* result = mend(call, *this);
    for (const Use& use : node.results) {
      if (!use.value || !use.value->is_read || use.value == old) continue;
      if (use.kind == Use::kImplied) ops::Refuse("it overwrites a value that is used again");
      if (result && !unchanged_.contains(use.value) && !WritesSince(first_op, use.value))
        ops::Refuse("more than one of its results is used");
    }

    result ? Redirect(result, old, first_op) : void(Add(std::move(call)));
  } catch (const ops::Decline& decline) {
    return decline.why;
  }
  std::vector<OpDesc*>& added = replacements[node.position] = {};
  for (size_t i = first_op; i < block_->OpSize(); ++i) added.push_back(block_->Op(i));
  return std::nullopt;
}

void Editor::Commit(absl::FunctionRef<void(const OpDesc&, int, int)> trace) {
  for (BlockDesc& block : program_.Blocks()) {
    if (block.ID() == std::ssize(own_ops_)) {  // A mend has added it.
      own_ops_.push_back(block.OpSize());
      continue;
    }
    const auto& replacements = replacements_[block.ID()];
    std::vector<OpDesc*> order = std::exchange(weight_ops_, {});
    for (int position = 0; position < static_cast<int>(own_ops_[block.ID()]); ++position) {
      OpDesc* own = block.Op(position);
      const auto found = replacements.find(position);
      for (OpDesc* op :
           found == replacements.end() ? absl::MakeConstSpan(&own, 1) : found->second) {
        order.push_back(op);
        trace(*op, block.ID(), position);
      }
    }
    BlockAccess::Arrange(block, order);
    own_ops_[block.ID()] = order.size();
  }
  replacements_.clear();
}

void Editor::RenameUses(const absl::flat_hash_map<std::string, std::string>& renames) {
  if (renames.empty()) return;
  for (BlockDesc& block : program_.Blocks()) {
    for (OpDesc& op : block.Ops()) {
      const std::string own_name = PirNameOf(op);
      op.EditVarNames([&](std::string& name) {
        if (const auto found = renames.find(name); found != renames.end()) name = found->second;
      });
      if (renames.contains(own_name)) op.SetAttr(PirNameAttr(op.Type()), own_name);
    }
  }
}

std::string Editor::DeclareTwin(const VarDesc& var) {
  proto::VarDesc twin = *var.Proto();
  twin.set_name(names_.Fresh("unused"));
  twin.set_persistable(false);
  *program_.MutableBlock(0)->Var(twin.name()) = VarDesc(twin);
  return twin.name();
}

void Editor::AddPorts(const std::vector<End>& inputs, const std::vector<End>& outputs) {
  BlockDesc& root = *program_.MutableBlock(0);
  if (!program_.IsPir()) {
    for (const Side side : {Side::kInput, Side::kOutput}) {
      std::vector<std::string> names;
      for (const End& end : side == Side::kInput ? inputs : outputs) names.push_back(end.variable);
      AddLegacyPorts(program_, side, names);
    }
    return;
  }
  for (const End& input : inputs)
    root.AppendOp(PirInput(input.name, *root.FindVar(input.variable)));
  BlockAccess::MoveToFront(root, inputs.size());
  int column = 0;
  for (const End& output : outputs) {
    OpDesc fetch(kPirFetch, {{"0", {output.variable}}},
                 {{"0", {DeclareTwin(*root.FindVar(output.variable))}}}, {{"name", output.name}});
    fetch.SetAttr("col", column++);
    root.AppendOp(fetch);
  }
}

}  // namespace pdesc
