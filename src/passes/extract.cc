// Extract, and Strip, which is the extraction that keeps the model's own outputs.

#include "desc/pir_names.h"
#include "desc/ports.h"
#include "io/weight_files.h"
#include "ops/emitter.h"
#include "passes/cut/plan.h"
#include "passes/sound.h"
#include "pdesc/analysis/summary.h"

namespace pdesc {
namespace {

void SetSpelled(OpDesc& op, const char* name, const Attribute& value,
                proto::PirSpelling::Kind kind) {
  op.SetAttr(name, value);
  op.Proto()->mutable_attrs()->rbegin()->mutable_pir()->set_kind(kind);
}

OpDesc PirInput(const std::string& name, const VarDesc& var) {
  OpDesc op(kPirData, {}, {{"0", {var.Name()}}}, {{"name", name}});
  SetSpelled(op, "shape", var.GetShape(), proto::PirSpelling::INT_ARRAY);
  SetSpelled(op, "dtype", std::string(DataTypeName(var.GetDataType())),
             proto::PirSpelling::DATA_TYPE);
  SetSpelled(op, "place", R"({"#":"1.a_place","D":[0,0,""]})", proto::PirSpelling::JSON);
  return op;
}

std::string DeclareTwin(BlockDesc& block, const VarDesc& var, ops::NameSource& names) {
  VarDesc twin = var;
  twin.SetName(names.Fresh("unused"));
  twin.SetPersistable(false);
  return (*block.Var(twin.Name()) = twin).Name();
}

void AddPorts(ProgramDesc& program, const CutPlan& plan, ops::NameSource& names) {
  BlockDesc& root = *program.MutableBlock(0);
  for (const CutPlan::End& input : plan.inputs) {
    VarDesc& var = *root.Var(input.var->Name());
    if (var.Persistable()) var.SetPersistable(false);
    std::vector<int64_t> dims = var.GetShape();
    for (int64_t& dim : dims) dim = std::max(dim, Shape::kUnknown);
    var.SetShape(dims);
    if (!program.IsPir()) program.AddFeedTarget(input.name);
  }
  for (size_t i = plan.inputs.size(); program.IsPir() && i-- > 0;)
    root.PrependOp(PirInput(plan.inputs[i].name, *root.FindVar(plan.inputs[i].var->Name())));
  int column = 0;
  for (const CutPlan::End& output : plan.outputs) {
    if (!program.IsPir()) {
      program.AddFetchTarget(output.name);
      continue;
    }
    OpDesc fetch(kPirFetch, {{"0", {output.var->Name()}}},
                 {{"0", {DeclareTwin(root, *output.var, names)}}}, {{"name", output.name}});
    fetch.SetAttr("col", column++);
    root.AppendOp(fetch);
  }
}

// An inference export runs dropout and batch_norm in test mode.
void EnterTestMode(ProgramDesc& program, Report* report) {
  uint64_t count = 0;
  for (BlockDesc& block : program.Blocks()) {
    for (OpDesc& op : block.Ops()) {
      if (op.GetNullableAttr("is_test") != Attribute(false)) continue;
      op.SetAttr("is_test", true);
      ++count;
    }
  }
  if (count > 0) Changed(report, Cat("put ", Counted(count, "op"), " into test mode"));
}

bool IsForTraining(const ProgramDesc& program) {
  const auto ops = program.Block(0).Ops();
  return Ports(program, Side::kOutput).empty() ||
         std::any_of(ops.begin(), ops.end(),
                     [](const OpDesc& op) { return (ops::IntAttr(op, "op_role") & 3) != 0; });
}

void ReportCut(const ProgramDesc& old_program, const ProgramDesc& program, Report* report) {
  const Summary before = Summarize(old_program);
  const Summary after = Summarize(program);
  const auto inner_ops = [](const Summary& summary) {
    return summary.ops - summary.signature.inputs.size() - summary.signature.outputs.size();
  };
  Changed(report,
          Cat("kept ", WithCommas(inner_ops(after)), " of ", Counted(inner_ops(before), "op"),
              " and ", WithCommas(after.weights), " of ", Counted(before.weights, "weight")));
  for (const auto& [label, side] :
       {std::pair("inputs: ", &Signature::inputs), std::pair("outputs: ", &Signature::outputs)}) {
    if (before.signature.*side == after.signature.*side) continue;
    std::string line;
    for (const TensorInfo& tensor : after.signature.*side)
      line += Cat(line.empty() ? "" : ", ", Printable(tensor.name), " ",
                  tensor.shape.value_or(Shape()).ToString());
    Changed(report, label + (line.empty() ? "none" : line));
  }
}

absl::StatusOr<ProgramDesc> CutProgram(const ProgramDesc& source, const Cut& cut, Report* report) {
  ASSIGN_OR_RETURN(const CutPlan plan, PlanCut(source, cut));
  ProgramDesc program = source;
  BlockDesc& root = *program.MutableBlock(0);
  ops::NameSource names(program);
  for (const auto& [index, var] : plan.displaced)
    root.Op(index)->RenameOutput(var->Name(), DeclareTwin(root, *var, names));
  size_t index = 0;
  root.RemoveOpsIf([&](const OpDesc&) { return !plan.kept[index++]; });
  // Paddle-Lite declares the holders with other kinds than Paddle does.
  root.RemoveVarsIf([&](const VarDesc& var) {
    return !program.IsPir() && (var.Name() == "feed" || var.Name() == "fetch") &&
           var.GetType() != proto::VarType::LOD_TENSOR;
  });
  try {
    AddPorts(program, plan, names);
  } catch (const Error& error) {
    return Refused(error.what());
  }
  if (IsForTraining(source)) EnterTestMode(program, report);
  ASSIGN_OR_RETURN(program, WithoutUnused(std::move(program)));
  RETURN_IF_ERROR(RequireSound(program, "the result would be faulty"));
  ReportCut(source, program, report);
  if (!plan.ambiguity.empty()) Warn(report, plan.ambiguity);
  if (!plan.unused_inputs.empty())
    Warn(report, Cat("no output depends on ", QuoteList(plan.unused_inputs),
                     ", which was left out of the inputs"));
  return program;
}

uint64_t StoredSize(const Model& model) {
  const ProgramDesc& program = model.program();
  uint64_t size = SerializeProgram(program, program.IsPir() ? Format::kPir : Format::kBinary)
                      .value_or("")
                      .size();
  for (const auto& [name, weight] : model.weights().value_or(Weights()))
    size += weight.record_size();
  return size;
}

}  // namespace

absl::StatusOr<Model> Extract(const Model& model, const Cut& cut, Report* report) {
  ASSIGN_OR_RETURN(ProgramDesc program, CutProgram(model.program(), cut, report));
  return model.WithProgram(std::move(program));
}

absl::StatusOr<Model> Strip(const Model& model, Report* report) {
  ProgramDesc program = model.program();
  uint64_t call_stacks = 0;
  for (BlockDesc& block : program.Blocks()) {
    for (OpDesc& op : block.Ops()) {
      call_stacks += op.HasAttr("op_callstack");
      op.RemoveAttr("op_callstack");
    }
  }
  if (call_stacks > 0) Changed(report, "dropped " + Counted(call_stacks, "call stack"));
  // Nothing in a training program is dead: its updates are what it is for.
  if (IsForTraining(program)) {
    RETURN_IF_ERROR(RequireSound(program, "the result would be faulty"));
  } else {
    ASSIGN_OR_RETURN(program, CutProgram(program, {}, report));
  }
  ASSIGN_OR_RETURN(Model stripped, model.WithProgram(std::move(program)));
  const uint64_t before = StoredSize(model);
  const uint64_t saved = before - std::min(before, StoredSize(stripped));
  Changed(report, Cat("saved ", Counted(saved, "byte"), " of ", WithCommas(before), " (",
                      before == 0 ? 0 : saved * 100 / before, "%)"));
  return stripped;
}

}  // namespace pdesc
