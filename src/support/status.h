#pragma once

#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "pdesc/support/hint.h"
#include "support/strings.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

#define PDESC_JOIN_TOKENS(a, b) a##b
#define PDESC_JOIN(a, b) PDESC_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define PDESC_ASSIGN_OR_RETURN(result, target, ...)    \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define ASSIGN_OR_RETURN(target, ...) \
  PDESC_ASSIGN_OR_RETURN(PDESC_JOIN(result_, __COUNTER__), target, __VA_ARGS__)

namespace pdesc {

// The input or the request is wrong.
template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(Cat(pieces...));
}

// The input is of the right kind, but cut short or corrupt.
template <typename... Pieces>
absl::Status Damaged(const Pieces&... pieces) {
  return absl::DataLossError(Cat(pieces...));
}

// The input is sound, but pdesc has no way to do this with it.
template <typename... Pieces>
absl::Status Unsupported(const Pieces&... pieces) {
  return absl::UnimplementedError(Cat(pieces...));
}

// Doing it would lose data or leave a wrong model.
template <typename... Pieces>
absl::Status Refused(const Pieces&... pieces) {
  return absl::FailedPreconditionError(Cat(pieces...));
}

inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// Gives a failure the code of the advice that its message ends with. Front ends append their words.
absl::Status Hinted(absl::Status status, std::optional<Hint> hint, std::string_view subject = {});

// The same code and hint.
absl::Status WithMessage(const absl::Status& status, std::string_view message);

// Puts "place: " before the message of a failure.
inline absl::Status At(std::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return WithMessage(status, Cat(Printable(place), ": ", MessageOf(status)));
}

template <typename T>
absl::StatusOr<T> At(std::string_view place, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return At(place, result.status());
}

template <typename Result = absl::Status>
Result At(const std::same_as<Path> auto& path, Result result) {
  if (result.ok()) return result;
  return At(ToText(path), std::move(result));
}

}  // namespace pdesc
