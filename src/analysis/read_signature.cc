#include "io/wire.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/io/identify.h"
#include "pdesc/io/program_io.h"
#include "support/status.h"

namespace pdesc {

// The small program that is left is read as any other, so there is one meaning of a signature.
absl::StatusOr<Signature> ReadSignature(std::string_view bytes, const Limits& limits) {
  if (Identify(bytes) == FileKind::kBinaryProgram && bytes.size() <= limits.max_program_bytes) {
    const absl::StatusOr<ProgramDesc> ports = ParseProgram(OnlyPorts(bytes), {limits});
    if (ports.ok()) return SignatureOf(*ports);
  }
  // Other formats have no short cut, and a damaged file gets its diagnosis here.
  ASSIGN_OR_RETURN(const ProgramDesc program, ParseProgram(bytes, {limits, false}));
  return SignatureOf(program);
}

}  // namespace pdesc
