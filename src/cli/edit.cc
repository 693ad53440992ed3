#include "pdesc/passes/edit.h"

#include "cli/files.h"
#include "cli/words.h"
#include "pdesc/passes/surgery.h"
#include "support/status.h"

namespace pdesc::cli {

Outcome RunExtract(const Arguments& arguments) {
  if (arguments.inputs.empty() && arguments.outputs.empty() && arguments.op_type.empty())
    return Invalid("say where to cut, with --inputs, --outputs or --before");
  return Edit(arguments, [&](const Model& model, Report* report) -> absl::StatusOr<Model> {
    Cut cut{.before = arguments.op_type};
    ASSIGN_OR_RETURN(cut.inputs, ParseTensorNames(arguments.inputs, model.program()));
    ASSIGN_OR_RETURN(cut.outputs, ParseTensorNames(arguments.outputs, model.program()));
    return Extract(model, cut, report);
  });
}

Outcome RunStrip(const Arguments& arguments) { return Edit(arguments, Strip); }

Outcome RunRename(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto names, ParseAssignments(arguments.assignments, "OLD=NEW"));
  return Edit(arguments, [&](const Model& model, Report* report) {
    return Rename(model, {names.begin(), names.end()}, report);
  });
}

Outcome RunReshape(const Arguments& arguments) {
  if (arguments.assignments.empty() && !arguments.batch)
    return Invalid("SHAPES or --batch is required; see `pdesc reshape --help`");
  ASSIGN_OR_RETURN(const auto shapes, ParseShapes(arguments.assignments));
  ASSIGN_OR_RETURN(const CustomOps custom_ops, OpenCustomOps(arguments));
  return Edit(arguments, [&](const Model& model, Report* report) -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(Model batched,
                     arguments.batch ? SetBatch(model, *arguments.batch, report) : model);
    return shapes.empty() ? batched : Reshape(batched, shapes, custom_ops, report);
  });
}

Outcome RunSetAttr(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto values, ParseAssignments(arguments.assignments, "NAME=VALUE"));
  return Edit(arguments, [&](const Model& model, Report* report) {
    return SetAttrs(model, arguments.op_type, values, report);
  });
}

}  // namespace pdesc::cli
