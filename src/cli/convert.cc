#include "cli/files.h"
#include "cli/terminal.h"
#include "pdesc/model/model_io.h"
#include "support/status.h"

namespace pdesc::cli {

Outcome RunConvert(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Model model, OpenToEdit(arguments));
  return Save(model, arguments);
}

Outcome RunRecover(const Arguments& arguments) {
  std::vector<std::filesystem::path> leftovers;
  ASSIGN_OR_RETURN(const auto programs, RecoverModel(ToPath(arguments.model), &leftovers));
  for (const auto& program : programs) Say("undid the interrupted save of " + Printable(program));
  for (const auto& path : leftovers)
    Say(Cat("removed ", Printable(path), ", which a killed save left"));
  if (programs.empty() && leftovers.empty()) Say("no save was interrupted there");
  return 0;
}

}  // namespace pdesc::cli
