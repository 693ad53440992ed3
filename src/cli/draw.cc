#include "pdesc/analysis/draw.h"

#include "cli/files.h"
#include "cli/terminal.h"
#include "cli/words.h"
#include "support/status.h"

namespace pdesc::cli {

Outcome RunDraw(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Model model, Open(arguments));
  Selection selection{.scope = arguments.scope};
  ASSIGN_OR_RETURN(selection.inputs, ParseTensorNames(arguments.inputs, model.program()));
  ASSIGN_OR_RETURN(selection.outputs, ParseTensorNames(arguments.outputs, model.program()));
  if (!arguments.role.empty())
    selection.role =
        arguments.role == "forward" ? Selection::Role::kForward : Selection::Role::kBackward;
  RETURN_IF_ERROR(SaveDrawing(model.program(), arguments.output, selection, arguments.force));
  Say("wrote " + Printable(arguments.output));
  return 0;
}

}  // namespace pdesc::cli
