#include "cli/hand_over.h"

#include <cerrno>
#include <cstring>

#include "support/status.h"
#include "sys/process.h"

namespace pdesc::cli {
namespace {

// The current folder must not stand in for a package.
constexpr const char* kHandOver = R"python(
import sys
sys.path = [folder for folder in sys.path if folder]
try:
    from pdesc._command import run
    main = __import__(sys.argv[1], fromlist=["main"]).main
except ImportError as error:
    print(f"pdesc: error: {sys.argv[2]} ({sys.executable}: {error})", file=sys.stderr)
    sys.exit(2)
sys.exit(run(main, *sys.argv[3:]))
)python";

}  // namespace

Outcome HandOver(const std::string& module, std::string_view needs, const Json& options,
                 const std::vector<std::string>& paths) {
  const std::string python = sys::Environment("PDESC_PYTHON");
  const std::string advice = Cat(needs, ". PDESC_PYTHON names the Python to use");
  std::vector<std::string> words = {
      python.empty() ? std::string(sys::PythonName()) : python,   "-c", kHandOver, module, advice,
      options.dump(-1, ' ', true, Json::error_handler_t::replace)};
  words.insert(words.end(), paths.begin(), paths.end());
  sys::Become(words);
  return absl::NotFoundError(
      Cat(advice, " (", Printable(words[0]), ": ", std::strerror(errno), ")"));
}

}  // namespace pdesc::cli
