#include "pdesc/analysis/draw.h"

#include "cli/files.h"
#include "cli/terminal.h"
#include "cli/words.h"
#include "support/status.h"

namespace pdesc::cli {

Outcome RunDraw(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* any, OpenAny(arguments));
  if (const auto* checkpoint = std::get_if<TrainingCheckpoint>(any))
    return At(checkpoint->path.native(),
              Invalid("a checkpoint holds tensors, and no graph to draw"));
  const auto* lite = std::get_if<LiteModel>(any);
  const ProgramDesc& program = lite ? lite->program : std::get<Model>(*any).program();
  Selection selection{.scope = arguments.scope};
  ASSIGN_OR_RETURN(selection.inputs, ParseTensorNames(arguments.inputs, program));
  ASSIGN_OR_RETURN(selection.outputs, ParseTensorNames(arguments.outputs, program));
  if (!arguments.role.empty())
    selection.role =
        arguments.role == "forward" ? Selection::Role::kForward : Selection::Role::kBackward;
  RETURN_IF_ERROR(SaveDrawing(program, arguments.output, selection, arguments.force));
  Say("wrote " + Printable(arguments.output));
  return 0;
}

}  // namespace pdesc::cli
