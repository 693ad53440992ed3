// Extract, and Strip, which is the extraction that keeps the model's own outputs.

#include "analysis/sound.h"
#include "desc/pir_names.h"
#include "desc/ports.h"
#include "io/weight_files.h"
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

// Less than a Summary, which measures every op.
struct Outline {
  explicit Outline(const ProgramDesc& program)
      : signature(SignatureOf(program)), weights(DeclaredWeights(program).size()) {
    for (const BlockDesc& block : program.Blocks()) {
      for (const OpDesc& op : block.Ops()) inner_ops += op.Type() != kPirParameter;
    }
    inner_ops -= signature.inputs.size() + signature.outputs.size();
  }

  Signature signature;
  uint64_t weights;
  uint64_t inner_ops = 0;
};

void ReportCut(const ProgramDesc& old_program, const ProgramDesc& program, Report* report) {
  const Outline before(old_program);
  const Outline after(program);
  Changed(report,
          Cat("kept ", WithCommas(after.inner_ops), " of ", Counted(before.inner_ops, "op"),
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
  const Graph graph(source);
  ASSIGN_OR_RETURN(const CutPlan plan, PlanCut(graph, cut));
  Editor editor(graph);
  for (const Value* value : plan.displaced)
    editor.OpFor(*value->producer)
        .RenameOutput(value->var->Name(), editor.DeclareTwin(*value->var));
  for (const Node* node : graph.root().nodes) {
    if (!plan.kept.contains(node)) editor.Remove(*node);
  }
  editor.Commit();
  RETURN_IF_ERROR(AddPorts(editor, plan));
  ProgramDesc program = std::move(editor.program());
  if (IsForTraining(source)) EnterTestMode(program, report);
  RemoveDead(program, Dead::kAll);
  RETURN_IF_ERROR(RequireSound(program, "the result would be faulty"));
  ReportCut(source, program, report);
  for (const std::string& warning : plan.warnings) Warn(report, warning);
  return program;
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
  ASSIGN_OR_RETURN(ProgramDesc program, CutProgram(model.program(), cut, report));
  ASSIGN_OR_RETURN(const Model part, model.WithProgram(std::move(program)));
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
  return WithSideFilesUpdated(model, stripped, {}, report);
}

}  // namespace pdesc
