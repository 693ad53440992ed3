#include "pdesc/passes/convert.h"

#include "cli/files.h"
#include "cli/terminal.h"
#include "pdesc/model/model_io.h"
#include "support/status.h"

namespace pdesc::cli {

Outcome RunConvert(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Model model, OpenToEdit(arguments));
  if (arguments.target.empty()) return Save(model, arguments);
  ASSIGN_OR_RETURN(const Target target, Target::Find(arguments.target));
  Report report;
  ASSIGN_OR_RETURN(const Model converted,
                   At(model.origin().program.native(),
                      ConvertForTarget(model, target, FormatForPath(arguments.output), &report)));
  return Save(converted, arguments, report);
}

Outcome RunRecover(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto programs, RecoverModel(arguments.model));
  for (const auto& program : programs)
    Say("undid the interrupted save of " + Printable(program.native()));
  if (programs.empty()) Say("no save was interrupted there");
  return 0;
}

}  // namespace pdesc::cli
