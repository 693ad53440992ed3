// Extract, and Strip, which is the extraction that keeps the model's own outputs.

#include "analysis/sound.h"
#include "desc/ports.h"
#include "graph/programs.h"
#include "model/model_access.h"
#include "passes/cut_plan.h"
#include "passes/reporting.h"
#include "passes/side_files/updating.h"
#include "pdesc/analysis/summary.h"
#include "support/status.h"

namespace pdesc {
namespace {

absl::Status AddPorts(Editor& editor, const CutPlan& plan) {
  BlockDesc& root = editor.block();
  // Paddle-Lite declares the holders with other kinds than Paddle does.
  root.RemoveVarsIf([&](const VarDesc& var) {
    return (var.Name() == "feed" || var.Name() == "fetch") &&
           var.GetType() != proto::VarType::LOD_TENSOR;
  });
  try {
    for (const Editor::End& input : plan.inputs) {
      VarDesc& var = *root.Var(input.variable);
      if (var.Persistable()) var.SetPersistable(false);
      Ints dims = var.GetShape();
      for (int64_t& dim : dims) dim = std::max(dim, Shape::kUnknown);
      var.SetShape(dims);
    }
    editor.AddPorts(plan.inputs, plan.outputs);
  } catch (const Error& error) {
    return Refused(error.what());
  }
  return absl::OkStatus();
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
         std::any_of(ops.begin(), ops.end(), [](const OpDesc& op) {
           const proto::OpDesc::Attr* role = op.FindAttr("op_role");
           return role && (role->i() & 3) != 0;
         });
}

void ReportCut(const Model& whole, const Model& part, Report* report) {
  const Signature before = SignatureOf(whole.program());
  const Signature after = SignatureOf(part.program());
  const auto inner_ops = [](const Model& model, const Signature& ends) {
    return CountOps(model.program()) - ends.inputs.size() - ends.outputs.size();
  };
  Changed(report, Cat("kept ", WithCommas(inner_ops(part, after)), " of ",
                      Counted(inner_ops(whole, before), "op"), " and ",
                      WithCommas(ModelAccess::Declared(part).size()), " of ",
                      Counted(ModelAccess::Declared(whole).size(), "weight")));
  for (const auto& [label, side] :
       {std::pair("inputs: ", &Signature::inputs), std::pair("outputs: ", &Signature::outputs)}) {
    if (before.*side == after.*side) continue;
    std::string line;
    for (const TensorInfo& tensor : after.*side)
      line += Cat(line.empty() ? "" : ", ", Printable(tensor.name), " ",
                  tensor.shape.value_or(Shape()).ToString());
    Changed(report, label + (line.empty() ? "none" : line));
  }
}

absl::StatusOr<Model> CutOut(const Model& model, const Cut& cut, Report* report) {
  const Graph graph(model.program());
  ASSIGN_OR_RETURN(const CutPlan plan, PlanCut(graph, cut));
  const bool is_for_training = IsForTraining(model.program());
  absl::flat_hash_set<const OpDesc*> renamed;
  for (const Value* value : plan.displaced) renamed.insert(value->producer->op);
  Editor editor(ModelAccess::ProgramSharingOps(
      model, [&](const OpDesc& op) { return is_for_training || renamed.contains(&op); }));
  for (const Value* value : plan.displaced)
    editor.OpFor(*value->producer)
        .RenameOutput(value->var->Name(), editor.DeclareTwin(*value->var));
  for (const Node* node : graph.root().nodes) {
    if (!plan.kept.contains(node)) editor.Remove(*node);
  }
  editor.Commit();
  RETURN_IF_ERROR(AddPorts(editor, plan));
  ProgramDesc program = std::move(editor.program());
  if (is_for_training) EnterTestMode(program, report);
  RemoveDead(program, Dead::kAll);
  RETURN_IF_ERROR(RequireSound(program, "the result would be faulty"));
  ASSIGN_OR_RETURN(Model part, model.WithProgram(std::move(program)));
  ReportCut(model, part, report);
  for (const std::string& warning : plan.warnings) Warn(report, warning);
  return part;
}

uint64_t StoredSize(const Model& model) {
  const ProgramDesc& program = model.program();
  uint64_t size = SerializeProgram(program, OwnFormat(program)).value_or("").size();
  for (const auto& [name, weight] : model.weights().value_or(Weights()))
    size += weight.record_size();
  return size;
}

}  // namespace

absl::StatusOr<Model> Extract(const Model& model, const Cut& cut, Report* report) {
  ASSIGN_OR_RETURN(const Model part, CutOut(model, cut, report));
  return WithSideFilesUpdated(model, part, {}, report);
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
  ASSIGN_OR_RETURN(Model stripped, model.WithProgram(std::move(program)));
  // Nothing in a training program is dead: its updates are what it is for.
  if (IsForTraining(stripped.program())) {
    RETURN_IF_ERROR(RequireSound(stripped.program(), "the result would be faulty"));
  } else {
    ASSIGN_OR_RETURN(stripped, CutOut(stripped, {}, report));
  }
  const uint64_t before = StoredSize(model);
  const uint64_t saved = before - std::min(before, StoredSize(stripped));
  Changed(report, Cat("saved ", Counted(saved, "byte"), " of ", WithCommas(before), " (",
                      before == 0 ? 0 : saved * 100 / before, "%)"));
  return WithSideFilesUpdated(model, stripped, {}, report);
}

}  // namespace pdesc
