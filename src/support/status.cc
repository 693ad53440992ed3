#include "support/status.h"

#include <absl/strings/cord.h>
#include <absl/strings/numbers.h>

namespace pdesc {
namespace {

constexpr const char* kHintPayload = "pdesc/hint";
constexpr const char* kSubjectPayload = "pdesc/hint-subject";

std::string PayloadOf(const absl::Status& status, const char* key) {
  return std::string(status.GetPayload(key).value_or(absl::Cord()));
}

}  // namespace

absl::Status Hinted(absl::Status status, std::optional<Hint> hint, std::string_view subject) {
  if (hint) status.SetPayload(kHintPayload, absl::Cord(Cat(static_cast<int>(*hint))));
  if (!subject.empty()) status.SetPayload(kSubjectPayload, absl::Cord(ForAbseil(subject)));
  return status;
}

std::optional<Hint> HintOf(const absl::Status& status) {
  int number = 0;
  if (!absl::SimpleAtoi(PayloadOf(status, kHintPayload), &number)) return std::nullopt;
  return static_cast<Hint>(number);
}

std::string HintSubjectOf(const absl::Status& status) { return PayloadOf(status, kSubjectPayload); }

absl::Status WithMessage(const absl::Status& status, std::string_view message) {
  return Hinted({status.code(), ForAbseil(message)}, HintOf(status), HintSubjectOf(status));
}

}  // namespace pdesc
