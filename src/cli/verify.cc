// `verify` runs real runtimes, which are Python packages. So it reads its arguments here, and hands
// over to pdesc's own package.

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include <absl/strings/ascii.h>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/words.h"
#include "support/lists.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

constexpr const char* kWhatToInstall =
    "verify needs pdesc's Python package and a runtime: pip install 'pdesc[paddle]'. "
    "PDESC_PYTHON names the Python to use";

// The current folder must not stand in for a package.
constexpr const char* kHandOver = R"python(
import sys
sys.path = [folder for folder in sys.path if folder]
try:
    from pdesc._verify.command import main
except ImportError as error:
    print(f"pdesc: error: {sys.argv[1]} ({sys.executable}: {error})", file=sys.stderr)
    sys.exit(2)
sys.exit(main(*sys.argv[2:]))
)python";

}  // namespace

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
  const char* python = std::getenv("PDESC_PYTHON");
  // A path need not be UTF-8, so it stays out of the JSON.
  std::vector<std::string> words = {python && *python ? python : "python3",
                                    "-c",
                                    kHandOver,
                                    kWhatToInstall,
                                    options.dump(-1, ' ', true, Json::error_handler_t::replace),
                                    arguments.model,
                                    arguments.second_file,
                                    arguments.input_file};
  words.insert(words.end(), arguments.pythons.begin(), arguments.pythons.end());
  std::vector<char*> command(words.size() + 1);
  std::ranges::transform(words, command.begin(), [](std::string& word) { return word.data(); });
  execvp(command[0], command.data());
  return absl::NotFoundError(
      Cat(kWhatToInstall, " (", Printable(words[0]), ": ", std::strerror(errno), ")"));
}

}  // namespace pdesc::cli
