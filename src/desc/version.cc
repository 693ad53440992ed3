#include "pdesc/desc/version.h"

#include <ostream>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "pdesc/desc/program_desc.h"
#include "support/status.h"

namespace pdesc {

absl::StatusOr<Version> Version::Parse(std::string_view text) {
  std::vector<std::string> parts = absl::StrSplit(ForAbseil(text), '.');
  const absl::Status failure = Invalid(Quote(text), " is not a version such as 2.4.1 or 2004001");
  if (parts.size() > 3 || text.find_first_not_of("0123456789.") != std::string_view::npos)
    return failure;
  int64_t number = 0;
  if (parts.size() == 1 && absl::SimpleAtoi(parts[0], &number) && number >= 1000)
    return Version(number);
  parts.resize(3, "0");
  number = 0;
  for (const std::string& part : parts) {
    int value = 0;
    if (!absl::SimpleAtoi(part, &value) || value > 999) return failure;
    number = number * 1000 + value;
  }
  return Version(number);
}

std::string Version::ToString() const {
  return Cat(number_ / 1'000'000, ".", number_ / 1000 % 1000, ".", number_ % 1000);
}

std::ostream& operator<<(std::ostream& out, Version version) { return out << version.ToString(); }

absl::Status RequireVersion(const ProgramDesc& program, Version min, std::optional<Version> max) {
  const Version version(program.Version());
  if (version.IsDevelopment() || (min <= version && (!max || version <= *max)))
    return absl::OkStatus();
  return Refused("the program is from Paddle ", version.ToString(), ", and must be from ",
                 min.ToString(), max ? " to " + max->ToString() : " or later");
}

}  // namespace pdesc
