#include "analysis/shapes.h"
#include "analysis/sound.h"
#include "desc/ports.h"
#include "model/model_access.h"
#include "passes/batch/batch.h"
#include "passes/inputs.h"
#include "passes/reporting.h"
#include "passes/side_files/updating.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/passes/edit.h"
#include "support/status.h"

namespace pdesc {
namespace {

using InputShapes = absl::flat_hash_map<const VarDesc*, Ints>;

absl::StatusOr<InputShapes> ByVariable(const Graph& graph,
                                       const std::map<std::string, Shape>& inputs) {
  const std::vector<Input> all = InputsOf(graph);
  InputShapes given;
  for (const auto& [name, shape] : inputs) {
    ASSIGN_OR_RETURN(const Input input, FindInput(all, name));
    for (const int64_t dim : shape.dims()) {
      if (dim == 0 || dim < Shape::kUnknown || dim > INT32_MAX)
        return Invalid("input ", Quote(name), " cannot have a dimension of ", dim,
                       "; give a size, or -1 for any");
    }
    if (shape.IsStatic() && !ByteSize(proto::VarType::COMPLEX128, shape.dims()))
      return Invalid("input ", Quote(name), " would be too large for any memory");
    given[input.value->var] = shape.dims();
  }
  return given;
}

// What the export declared is as true as it was if the inputs stay as they are. If open sizes are
// only being fixed, it is still the best that is known after an op with no rule.
Keep WhatStillHolds(const InputShapes& given) {
  Keep keep = Keep::kAll;
  for (const auto& [var, dims] : given) {
    if (Shape(var->Dims()).Merge(Shape(dims)) != Shape(dims)) return Keep::kNone;
    if (var->Dims() != dims) keep = Keep::kAfterUnknownOps;
  }
  return keep;
}

void ReportEnds(const Signature& before, const Signature& after, Report* report) {
  for (const auto& [label, side] :
       {std::pair("input ", &Signature::inputs), std::pair("output ", &Signature::outputs)}) {
    for (size_t i = 0; i < (after.*side).size(); ++i) {
      const TensorInfo& old_tensor = (before.*side)[i];
      Changed(report, Cat(label, Printable(old_tensor.name), ": ",
                          old_tensor.shape.value_or(Shape()).ToString(), " -> ",
                          (after.*side)[i].shape.value_or(Shape()).ToString()));
    }
  }
}

}  // namespace

absl::StatusOr<Model> Reshape(const Model& model, const std::map<std::string, Shape>& inputs,
                              const CustomOps& custom_ops, Report* report) {
  ProgramDesc program = ModelAccess::ProgramSharingOps(
      model, [](const OpDesc& op) { return IsPortOp(op, Side::kInput); });
  Graph graph(program);
  RETURN_IF_ERROR(RequireSound(graph, "the program cannot be reshaped"));
  ASSIGN_OR_RETURN(const InputShapes given, ByVariable(graph, inputs));
  const std::string doubt = DoubtAboutBatch(graph, custom_ops, given);
  const Inference inference = InferShapes(graph, custom_ops, given);
  if (!inference.mismatch.ok() && !doubt.empty())
    return Hinted(Invalid(MessageOf(inference.mismatch), "; ", doubt), Hint::kSetBatch);
  RETURN_IF_ERROR(inference.mismatch);
  if (!doubt.empty()) Warn(report, doubt);
  Redeclare(program, ShapesOf(graph, WhatStillHolds(given)));

  ReportEnds(SignatureOf(model.program()), SignatureOf(program), report);
  for (const auto& [type, count] : inference.ops_without_rule) {
    Warn(report, Cat("there is no shape rule for ", Quote(type), " (", Counted(count, "op"),
                     "), so the shapes after it were not worked out; declaring it as a custom op "
                     "gives one"));
  }
  ASSIGN_OR_RETURN(const Model reshaped, model.WithProgram(std::move(program)));
  return WithSideFilesUpdated(model, reshaped, {}, report);
}

}  // namespace pdesc
