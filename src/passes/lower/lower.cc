#include "passes/lower/lower.h"

#include <set>

#include "builder/control_flow.h"
#include "desc/pir_names.h"
#include "desc/ports.h"
#include "desc/var_type.h"
#include "ops/lowering.h"
#include "passes/lower/in_place.h"
#include "passes/lower/value.h"

namespace pdesc {
namespace {

using ops::NoRule;
using Values = std::vector<LoweredValue>;

constexpr int kDeepestLoweredRegion = 256;
constexpr int64_t kMostFolded = 64;

class ProgramLowering {
 public:
  explicit ProgramLowering(const ProgramDesc& pir)
      : pir_(pir), names_(pir), in_place_(pir), lowered_(pir.Size()) {}

  Lowered Run() && {
    ops::Emitter emit(*out_.program.MutableBlock(0), names_);
    if (!pir_.Block(0).Proto()->pir_arguments().empty() ||
        !pir_.Block(0).Proto()->pir_keyword_arguments().empty()) {
      ++out_.refusals[{"the program", "its block takes arguments"}];
    }
    LowerBlock(pir_.Block(0), emit);
    if (!out_.refusals.empty()) return std::move(out_);
    try {
      DropUnusedConstants();
      AddInterface(emit);
      ops::DropUnusedVariables(out_.program);
    } catch (const NoRule& refusal) {
      ++out_.refusals[{"the program", refusal.why}];
    }
    return std::move(out_);
  }

 private:
  // Gives what the block yields.
  Values LowerBlock(const BlockDesc& block, ops::Emitter& emit) {
    if (lowered_[block.ID()] || depth_ >= kDeepestLoweredRegion)
      throw NoRule{"its region is shared, or nested too deeply"};
    lowered_[block.ID()] = true;
    ++depth_;
    Values yielded;
    for (const OpDesc& op : block.Ops()) {
      Values operands;
      for (const auto& slot : op.Proto()->inputs()) {
        operands.push_back(slot.arguments().empty()
                               ? LoweredValue()
                               : values_[block.FindVarRecursive(slot.arguments(0))]);
      }
      try {
        op.Type() == kPirYield ? void(yielded = operands) : LowerOp(op, operands, emit);
      } catch (const NoRule& refusal) {
        ++out_.refusals[{op.Type(), refusal.why}];
      }
    }
    --depth_;
    return yielded;
  }

  static LoweredValue Declare(const proto::VarType& type, const std::string& name,
                              ops::Emitter& emit) {
    if (type.type() == proto::VarType::LOD_TENSOR) {
      const ops::TensorType tensor{TensorOf(type)->data_type(),
                                   RepeatedToVector(TensorOf(type)->dims())};
      if (name.empty()) return {LoweredValue::Form::kTensor, emit.Declare("element", tensor)};
      VarDesc& var = *emit.block().Var(name);
      var.SetDataType(tensor.type);
      var.SetShape(tensor.dims);
      return {LoweredValue::Form::kTensor, name};
    }
    LoweredValue value{type.type() == proto::VarType::TUPLE ? LoweredValue::Form::kList
                                                            : LoweredValue::Form::kOther};
    for (const proto::VarType& element : type.pir_elements())
      value.elements.push_back(Declare(element, "", emit));
    return value;
  }

  static const VarDesc* ResultVar(const OpDesc& op, size_t index) {
    const NameList& names(op.Proto()->outputs(static_cast<int>(index)).arguments());
    const VarDesc* var = names.size() == 1 ? op.Block()->FindVar(names[0]) : nullptr;
    if (!var) throw NoRule{"a result is not one variable of its block"};
    return var;
  }

  void LowerOp(const OpDesc& op, const Values& operands, ops::Emitter& emit) {
    if (op.Type() == kPirFetch) return;
    // Results come first, so that a refusal of this op does not spread to its users.
    const bool named = !PirNameAttr(op.Type()).empty();
    ops::Emitter root(*out_.program.MutableBlock(0), names_);
    Values results;
    for (int i = 0; i < op.Proto()->outputs_size(); ++i) {
      const VarDesc* var = ResultVar(op, i);
      results.push_back(values_[var] =
                            Declare(var->Proto()->type(), named ? PirNameOf(op) : var->Name(),
                                    named ? root : emit));
    }
    if (named) return LowerNamed(op, results);
    if (op.Type().starts_with("builtin.")) return LowerVectorOp(op, operands, results);
    if (!op.SubBlockIds().empty()) return LowerControlFlow(op, operands, results, emit);

    const ops::OpSpec* spec = op.Type().starts_with("pd_op.") ? ops::FindOp(op.Type()) : nullptr;
    if (!spec) throw NoRule{"there is no rule for this op"};
    if (in_place_.IsOverwriteSeen(op)) throw NoRule{"it overwrites a value that is used again"};
    LowerByTable(op, *spec, operands, results, emit);
    if (spec->pir == "batch_norm" && results.size() > 2) {
      for (const size_t statistic : {1, 2}) values_[ResultVar(op, statistic)] = operands[statistic];
    }
    if (spec->pir == "full" || spec->pir == "full_int_array")
      NoteConstant(op, emit.TypeOf(results[0].Tensor()).type);
  }

  void NoteConstant(const OpDesc& op, DataType type) {
    ops::Numbers numbers = ops::NumbersAttr(op, "value");
    if (op.Type() == "pd_op.full") {
      const int64_t count = ElementCount(ops::IntsAttr(op, "shape")).value_or(INT64_MAX);
      if (count > kMostFolded || numbers.size() != 1) return;
      numbers.assign(count, ops::AsStored(numbers[0], type));
    }
    values_[ResultVar(op, 0)].constant = std::move(numbers);
  }

  void LowerNamed(const OpDesc& op, const Values& results) {
    if (results.size() != 1 || PirNameOf(op).empty())
      throw NoRule{"it needs one result and a name"};
    VarDesc& var = *out_.program.MutableBlock(0)->Var(results[0].Tensor());
    const bool is_parameter = op.Type() == kPirParameter;
    if (!is_parameter && op.Block()->ID() != 0) throw NoRule{"it is inside a region"};
    if (!fixed_names_.insert(var.Name()).second && !(is_parameter && var.Persistable()))
      throw NoRule{Cat("the name ", Quote(var.Name()), " is used twice")};
    is_parameter ? var.SetPersistable(ResultVar(op, 0)->Persistable()) : var.SetNeedCheckFeed(true);
  }

  // Vectors have no legacy form: they dissolve into the slots of the ops that use them.
  void LowerVectorOp(const OpDesc& op, const Values& operands, const Values& results) {
    if (op.Type() == kPirCombine && results.size() == 1) {
      LoweredValue list{.form = LoweredValue::Form::kList, .constant = ops::Numbers()};
      for (const LoweredValue& element : operands) {
        list.elements.push_back({LoweredValue::Form::kTensor, element.Tensor(), element.constant});
        if (!element.constant) list.constant.reset();
        if (list.constant)
          list.constant->insert(list.constant->end(), element.constant->begin(),
                                element.constant->end());
      }
      values_[ResultVar(op, 0)] = std::move(list);
      return;
    }
    if (op.Type() != kPirSplit && op.Type() != kPirSlice)
      throw NoRule{"there is no rule for this op"};
    const auto first = static_cast<size_t>(ops::IntAttr(op, "index"));
    const size_t count = operands.size() == 1 ? operands[0].elements.size() : 0;
    if (first >= count || results.size() > count - first)
      throw NoRule{"its operand has too few elements"};
    for (size_t i = 0; i < results.size(); ++i)
      values_[ResultVar(op, i)] = operands[0].elements[first + i];
  }

  static VarNames TensorNames(const Values& values, size_t from = 0) {
    VarNames names;
    for (size_t i = from; i < values.size(); ++i) names.push_back(values[i].Tensor());
    return names;
  }

  void LowerControlFlow(const OpDesc& op, const Values& operands, const Values& results,
                        ops::Emitter& emit) {
    const std::vector<int> regions = op.SubBlockIds();
    const auto lower = [&](size_t index, ops::Emitter& inner) {
      return TensorNames(LowerBlock(pir_.Block(regions[index]), inner));
    };
    if (op.Type() == kPirIf && regions.size() == 2 && operands.size() == 1) {
      const auto merge = [&](const VarNames&, const VarNames&) { return TensorNames(results); };
      EmitIf(operands[0].Tensor(), merge, lower, emit, names_);
      return;
    }
    if (op.Type() != kPirWhile) throw NoRule{"there is no rule for this op"};
    const BlockDesc& body = pir_.Block(regions[0]);
    const auto& arguments = body.Proto()->pir_arguments();
    if (regions.size() != 1 || operands.size() != results.size() + 1 ||
        static_cast<size_t>(arguments.size()) != results.size()) {
      throw NoRule{"its operands, arguments and results do not match"};
    }
    for (size_t i = 0; i < results.size(); ++i)
      values_[body.FindVar(arguments[static_cast<int>(i)].name())] = results[i];
    EmitWhile(operands[0].Tensor(), TensorNames(operands, 1), TensorNames(results), lower, emit,
              names_);
  }

  // Most constants were folded into every op that used them.
  void DropUnusedConstants() {
    std::set<std::string> read;
    for (const Port& port : Ports(pir_, Side::kOutput))
      read.insert(values_[pir_.Block(0).FindVar(port.variable)].Tensor());
    for (const BlockDesc& block : out_.program.Blocks()) {
      for (const OpDesc& op : block.Ops()) {
        for (std::string& name : op.InputArgumentNames()) read.insert(std::move(name));
      }
    }
    for (BlockDesc& block : out_.program.Blocks()) {
      block.RemoveOpsIf([&](const OpDesc& op) {
        return (op.Type() == "fill_constant" || op.Type() == "assign_value") &&
               !read.contains(OutputsOf(op, "Out")[0]);
      });
    }
  }

  // A legacy output is called as its variable is, so that variable takes the name, or a copy does.
  void AddInterface(ops::Emitter& emit) {
    BlockDesc& root = emit.block();
    std::map<std::string, std::string> renames;
    const std::vector<Port> outputs = Ports(pir_, Side::kOutput);
    for (const Port& port : outputs) {
      const std::string& source = values_[pir_.Block(0).FindVar(port.variable)].Tensor();
      if (source == port.name || (renames.contains(source) && renames[source] == port.name))
        continue;
      if (port.name.empty() || !fixed_names_.insert(port.name).second)
        throw NoRule{Cat("two values are called ", Quote(port.name))};
      if (!fixed_names_.contains(source) && renames.emplace(source, port.name).second) continue;
      const std::string copy = emit.Unary("assign", source);
      renames[copy] = port.name;
    }
    if (fixed_names_.contains("feed") || fixed_names_.contains("fetch"))
      throw NoRule{"the names 'feed' and 'fetch' are reserved"};
    const auto rename = [&](std::string& name) {
      if (const auto found = renames.find(name); found != renames.end()) name = found->second;
    };
    for (BlockDesc& block : out_.program.Blocks()) {
      for (OpDesc& op : block.Ops()) op.EditVarNames(rename);
    }
    for (const auto& [from, to] : renames) {
      VarDesc* var = root.FindVar(from);
      if (!var || root.HasVar(to)) throw NoRule{Cat("two values are called ", Quote(to))};
      var->SetName(to);
    }
    for (const Port& port : Ports(pir_, Side::kInput)) out_.program.AddFeedTarget(port.name);
    for (const Port& port : outputs) out_.program.AddFetchTarget(port.name);
  }

  const ProgramDesc& pir_;
  ops::NameSource names_;
  InPlaceAnalysis in_place_;
  std::vector<bool> lowered_;
  absl::flat_hash_map<const VarDesc*, LoweredValue> values_;
  std::set<std::string> fixed_names_;  // Of inputs, weights and outputs.
  int depth_ = 0;
  Lowered out_;
};

}  // namespace

Lowered LowerProgram(const ProgramDesc& pir) { return ProgramLowering(pir).Run(); }

}  // namespace pdesc
