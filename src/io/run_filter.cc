#include "io/run_filter.h"

#include "io/file.h"
#include "sys/process.h"

namespace pdesc {

absl::StatusOr<std::string> RunFilter(const std::vector<std::string>& command,
                                      std::string_view input) {
  // Files, unlike pipes, cannot fill up while we wait.
  const Path folder = sys::TemporaryFolder();
  std::array streams = {sys::CreateNameless(folder), sys::CreateNameless(folder),
                        sys::CreateNameless(folder)};
  if (!streams[0] || !streams[1] || !streams[2])
    return SystemError(folder, "make a temporary file");
  RETURN_IF_ERROR(WriteAll(streams[0], input, folder));
  const std::optional<int> status = sys::Run(command, streams);
  if (!status) return SystemError(ToPath(command[0]), "run it");
  ASSIGN_OR_RETURN(const Blob printed, BlobOver(std::move(streams[*status == 0 ? 1 : 2]), folder));
  ASSIGN_OR_RETURN(std::string text, printed.ReadAll());
  if (*status == 0) return text;
  return absl::InternalError(Cat(command[0], " failed: ", Printable(text.substr(0, 300))));
}

}  // namespace pdesc
