// `verify` runs real runtimes, which are Python packages. So it reads its arguments here, and hands
// over to pdesc's own package.

#include <absl/strings/ascii.h>

#include "cli/hand_over.h"
#include "cli/words.h"
#include "support/lists.h"
#include "support/status.h"

namespace pdesc::cli {

Outcome RunVerify(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto shapes, ParseShapes(arguments.assignments));
  const Json options = {
      {"runtimes",
       SplitList(absl::AsciiStrToLower(WithAsciiPunctuation(arguments.runtimes)), ListOf::kWords)},
      {"shapes", JsonObject(shapes, [](const Shape& shape) { return shape.dims(); })},
      {"seed", arguments.seed},
      {"tolerance", ToString(Attribute(arguments.tolerance))},
      {"paddle_defaults", arguments.paddle_defaults},
      {"json", arguments.json}};
  std::vector<std::string> paths = {arguments.model, arguments.second_file, arguments.input_file,
                                    arguments.images};
  paths.insert(paths.end(), arguments.pythons.begin(), arguments.pythons.end());
  return HandOver("pdesc._verify.command",
                  "verify needs pdesc's Python package and a runtime: `pip install '.[paddle]'` in "
                  "its checkout",
                  options, paths);
}

}  // namespace pdesc::cli
